import tomllib

import pytest

from tests.support import ROOT
from toolgen.integrations import NEEDS
from toolgen.runtime.core.libraries import RUNTIME_NEEDS, LibraryError, require
from toolgen.settings import INTEGRATION_NAMES

SOME_NEEDS = {"some_library": "some-library>=0.10,<1"}


@pytest.fixture
def site(tmp_path, monkeypatch):
    (tmp_path / "some_library").mkdir()
    (tmp_path / "some_library/__init__.py").touch()
    (tmp_path / "some_library_extra-0.1.dist-info").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


@pytest.mark.parametrize("version", ["0.10", "0.10.1", "0.100.0", "0.11.0rc1"])
def test_only_an_older_version_is_refused(site, version):
    record = site / f"some_library-{version}.dist-info"
    record.mkdir()
    require("This", SOME_NEEDS)
    record.rename(site / "some_library-0.9.12.dist-info")
    with pytest.raises(LibraryError) as refused:
        require("This", SOME_NEEDS)
    assert str(refused.value) == (
        "This needs some-library 0.10 or newer, but 0.9.12 is installed. "
        'Run: pip install "some-library>=0.10,<1"'
    )


def test_a_library_without_metadata_passes_and_a_missing_one_does_not(site):
    with pytest.raises(LibraryError, match="needs absent 1 or newer, but it is not"):
        require("This", SOME_NEEDS | {"absent": "absent>=1"})


def test_the_needs_agree_with_the_project_and_the_docs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert {*RUNTIME_NEEDS.values()} < {*project["dependencies"]}
    assert {*NEEDS} == {*INTEGRATION_NAMES}
    integrations = {line for needs in NEEDS.values() for line in needs.values()}
    assert integrations < {*project["optional-dependencies"]["dev"]}
    page = (ROOT / "docs/installing.md").read_text()
    for requirement in (*project["dependencies"], *integrations):
        assert f"`{requirement}`" in page
