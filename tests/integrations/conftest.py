import importlib
import itertools
import json
import shutil
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import pytest

from tests.integrations.bank import CONTRACTS, Bank
from tests.support import ROOT, Project, contract, load_package
from toolgen.settings import INTEGRATION_NAMES
from toolgen.stores import SqliteStore

SETTINGS = f"""[tool.toolgen]
integrations = {json.dumps(INTEGRATION_NAMES)}
stores = ["sqlite", "postgres"]
"""

#: Names that a framework uses for itself, and one that providers refuse.
AWKWARD_NAMES = ["config", "callbacks", "run_manager", "runtime", "self", "user name"]
ECHO = contract(
    "echo",
    {name: {"type": "string", "pattern": "^[a-z]*$"} for name in AWKWARD_NAMES},
)


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    """A folder with the support desk and every integration, for other processes to run."""
    project = Project(tmp_path_factory.mktemp("app"))
    shutil.copytree(ROOT / "specs", project.specs, dirs_exist_ok=True)
    for name in ("desk.py", "database.py"):
        shutil.copy(ROOT / "examples" / "support_desk" / name, project.root)
    shutil.copy(ROOT / "tests" / "integrations" / "deployment.py", project.root)
    (project.root / "pyproject.toml").write_text(SETTINGS)
    assert project.run("build", "specs").exit_code == 0
    return project.root


@pytest.fixture(scope="session")
def loaded_app(app, tmp_path_factory):
    """The same in this process, under names that the `desk` fixture leaves free."""
    root = tmp_path_factory.mktemp("loaded")
    shutil.copytree(app / "generated", root / "integrated")
    shutil.copy(app / "database.py", root)
    handlers = (
        (app / "desk.py").read_text().replace("from generated", "from integrated")
    )
    (root / "integrated_desk.py").write_text(handlers)
    sys.path.append(str(root))
    return importlib.import_module("integrated_desk")


@pytest.fixture
def new_desk(loaded_app):
    """Makes toolboxes that share one new database."""
    handlers = loaded_app.Desk()
    return lambda **options: loaded_app.Toolbox(handlers, **options)


@pytest.fixture(scope="session")
def echo_package(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("echo"))
    (project.root / "pyproject.toml").write_text(SETTINGS)
    project.build(ECHO)
    return load_package(project.out)


@pytest.fixture
def echo(echo_package):
    """A toolbox whose tool returns its arguments, and notes each `ctx` in `seen`."""
    seen = []

    def handler(args, ctx):
        seen.append(ctx)
        return echo_package.to_json(args)

    box = echo_package.Toolbox(SimpleNamespace(echo=handler))
    return SimpleNamespace(box=box, seen=seen)


@pytest.fixture(scope="session")
def node_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    packages = ["@modelcontextprotocol/sdk", "@modelcontextprotocol/server-filesystem"]
    options = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run(["npm", "install", *options, *packages], check=True, timeout=600)
    return folder


@pytest.fixture(scope="session")
def bank_folder(tmp_path_factory):
    """Other processes can serve `served:toolbox` here, with $BANK as their folder."""
    project = Project(tmp_path_factory.mktemp("bank"))
    (project.root / "pyproject.toml").write_text(SETTINGS)
    project.build(*CONTRACTS)
    shutil.copy(ROOT / "tests" / "integrations" / "served.py", project.root)
    return project.root


@pytest.fixture(scope="session")
def bank_packages(bank_folder):
    """Two copies that share nothing, as two processes would have."""
    return [load_package(bank_folder / "generated") for _ in range(2)]


@pytest.fixture
def bank():
    return Bank()


@pytest.fixture
def new_box(bank_packages, bank):
    return partial(bank_packages[0].Toolbox, bank)


@pytest.fixture
def new_worker(bank_packages, bank, tmp_path):
    """Makes toolboxes that share a store, in one copy of the package after the other."""
    packages = itertools.cycle(bank_packages)
    return lambda **options: next(packages).Toolbox(
        bank, store=SqliteStore(tmp_path / "store.db"), **options
    )


@pytest.fixture(params=["new_box", "new_worker"])
def per_request(request):
    return request.getfixturevalue(request.param)
