import os

import datamodel_code_generator  # noqa: F401 - or each build would load it anew
import pytest
from hypothesis import HealthCheck, settings

from tests.support import Project, build_desk

pytest_plugins = ["tests.shop", "tests.toolboxes"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# No SDK may look for real credentials, report usage or check for updates.
os.environ |= {
    "AWS_EC2_METADATA_DISABLED": "true",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
}
# Many tests start toolgen anew, which would compile its source each time.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project, which is also the current folder."""
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


@pytest.fixture(scope="session")
def desk(tmp_path_factory):
    """The support desk example, built from specs/ in a folder of its own."""
    return build_desk(tmp_path_factory.mktemp("desk"))
