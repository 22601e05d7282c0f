from datetime import date

import pytest

from tests.support import Project
from toolgen.diff import diff
from toolgen.settings import Settings


class Versions:
    today = date(2030, 6, 15)

    def __init__(self, root):
        self.old, self.new = Project(root / "old"), Project(root / "new")

    def diff(self, old=(), new=()):
        """Each side is a contract or a list of them."""
        for project, contracts in ((self.old, old), (self.new, new)):
            project.add(*([contracts] if isinstance(contracts, dict) else contracts))
        return diff(self.old.specs, self.new.specs, Settings(), self.today)

    def rules(self, old=(), new=(), level=None):
        return sorted(f.rule for f in self.diff(old, new) if level in (None, f.level))


@pytest.fixture
def versions(tmp_path):
    return Versions(tmp_path)
