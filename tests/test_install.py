"""Real installs, outside the checkout."""

import json
import shutil
import subprocess
import sys
from itertools import islice

import pytest

from tests.corpus.data import listed_tools
from tests.support import ROOT, needs_corpus, snapshot
from tests.test_manual import follow
from toolgen.integrations import NEEDS

pytestmark = pytest.mark.full


NEIGHBOURS = (
    "crewai",
    "semantic-kernel",
    "langchain-mcp-adapters",
    "strands-agents",
    "instructor",
    "langgraph-cli[inmem]",
)
#: What this repository's own tests import.
TEST_LIBRARIES = (
    "pytest",
    "hypothesis",
    "jsonschema[format]",
    "markdown-it-py",
    "mypy",
    "ruff",
)
UV = (sys.executable, "-m", "uv")
TOOLGEN = (sys.executable, "-m", "toolgen")


def run(*command, cwd, status=0):
    result = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, check=False
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result.stderr if status else result.stdout


def environment_with(folder, *requirements):
    """The folder of its programs."""
    run(*UV, "venv", "--python", sys.executable, folder, cwd=folder.parent)
    install(folder / "bin", *requirements)
    return folder / "bin"


def install(programs, *requirements):
    run(
        *UV,
        "pip",
        "install",
        "--python",
        programs / "python",
        *requirements,
        cwd=programs,
    )


def installed(programs):
    return run(
        *UV, "pip", "freeze", "--python", programs / "python", cwd=programs
    ).split()


def support_desk(folder):
    shutil.copytree(ROOT / "specs", folder / "specs")
    for name in ("desk.py", "database.py", "pyproject.toml"):
        shutil.copy(ROOT / "examples/support_desk" / name, folder)
    return folder


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the files that a build needs."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("generator", "templates"):
        shutil.copytree(
            ROOT / name,
            folder / name,
            ignore=shutil.ignore_patterns("*.egg-info", "__pycache__"),
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run(
        "git",
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
        "commit",
        "-qm",
        "Source",
        cwd=folder,
    )
    return folder


def test_the_readme_works_with_an_install_from_git(source, tmp_path):
    programs = environment_with(tmp_path / "venv", f"git+{source.as_uri()}")
    (tmp_path / "work").mkdir()
    assert follow("README.md", tmp_path / "work", programs) >= 6


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, source, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def lowest(source, wheel, tmp_path_factory):
    """toolgen, with the lowest version of each of its dependencies."""
    programs = environment_with(
        tmp_path_factory.mktemp("lowest") / "venv",
        *("--resolution", "lowest-direct", "-r", source / "pyproject.toml"),
    )
    install(programs, wheel, *TEST_LIBRARIES)
    assert {"jiter==0.14.0", "jsonschema-rs==0.44.0"} < {*installed(programs)}
    return programs


def test_the_page_on_wheels_gives_one_that_runs_without_toolgen(tmp_path):
    (work := tmp_path / "work").mkdir()
    assert follow("docs/how-to/wheel.md", work) == 2
    programs = environment_with(tmp_path / "venv", *work.glob("dist/*.whl"))
    call = "from billing_tools import validate; print(validate('get_invoice', {}).code)"
    assert run(programs / "python", "-c", call, cwd=tmp_path) == "missing_argument\n"


def test_what_a_wheel_builds_runs_without_toolgen(wheel, tmp_path):
    builder = environment_with(tmp_path / "builder", wheel)
    run(
        builder / "toolgen", "build", ROOT / "specs", "--out", "app/tools", cwd=tmp_path
    )
    # The editable install of the checkout has to agree.
    run(
        *TOOLGEN, "build", ROOT / "specs", "--out", "app/tools", "--check", cwd=tmp_path
    )

    production = environment_with(tmp_path / "production", "pip", "pytest")
    run(production / "pip", "install", "-r", "app/tools/requirements.txt", cwd=tmp_path)
    (tmp_path / "app/__init__.py").touch()
    assert " passed" in run(
        production / "pytest", "-q", "app/tools/tests", cwd=tmp_path
    )

    install(production, "jiter==0.13.0")
    said = run(production / "python", "-c", "import app.tools", cwd=tmp_path, status=1)
    assert "needs jiter 0.14 or newer, but 0.13.0 is installed" in said.splitlines()[-1]


def test_the_lowest_versions_give_the_same_text_and_verdicts(lowest):
    tests = (
        "golden",
        "runtime/validation",
        "runtime/schema",
        "cases",
        "corpus/test_official_suite.py",
    )
    options = ("-q", "-p", "no:cacheprovider", "-k", "not is_clean")  # which is slow
    run(lowest / "pytest", *options, *(f"tests/{name}" for name in tests), cwd=ROOT)


@needs_corpus
def test_the_lowest_versions_build_the_same_package_for_real_tools(lowest, tmp_path):
    tools = [*islice(listed_tools(), 0, None, 8)]
    (tmp_path / "tools.json").write_text(json.dumps({"tools": tools}))
    subprocess.run([*TOOLGEN, "import", "tools.json"], cwd=tmp_path, check=False)
    assert len([*tmp_path.glob("specs/*")]) > 300
    run(*TOOLGEN, "build", "specs", "--out", "newest", cwd=tmp_path)
    run(lowest / "toolgen", "build", "specs", "--out", "lowest", cwd=tmp_path)
    assert snapshot(tmp_path / "lowest") == snapshot(tmp_path / "newest")
    assert " passed" in run(lowest / "pytest", "-q", "lowest/tests", cwd=tmp_path)


@pytest.mark.parametrize(
    ("command", "needed"),
    [
        (["serve", "desk:toolbox"], "mcp 2.3"),
        (["import", "--stdio", "a-server"], "mcp 2.3"),
        (["diff", "specs", "specs"], "jsonschema-rs 0.68"),
    ],
)
def test_a_command_says_that_it_needs_a_newer_library(
    lowest, tmp_path, command, needed
):
    folder = support_desk(tmp_path)
    (line,) = run(lowest / "toolgen", *command, cwd=folder, status=2).splitlines()
    assert f"needs {needed} or newer" in line
    assert command[0] in run(lowest / "toolgen", "--help", cwd=folder)


def test_the_integrations_work_at_their_lowest_versions(wheel, tmp_path):
    needs = [line for need in NEEDS.values() for line in need.values()]
    programs = environment_with(
        tmp_path / "venv", "--resolution", "lowest-direct", *needs
    )
    clients = (
        "langchain",
        "langchain-anthropic",
        "langchain-openai",
        "psycopg[binary]",
    )
    # With the versions that are there, or the clients would bring newer ones.
    lowest = [line.split(",")[0].replace(">=", "~=") + ".0" for line in needs]
    install(programs, wheel, *TEST_LIBRARIES, *clients, *lowest)
    options = ("-q", "-p", "no:cacheprovider", "-m", "not full")
    # The client of that test takes an option that came with mcp 2.4.
    options += ("-k", "not (test_a_client_that_cannot_ask_is_denied and client1)")
    run(programs / "pytest", *options, "tests/integrations", cwd=ROOT)


@pytest.mark.parametrize("neighbour", NEIGHBOURS)
def test_it_works_beside_the_newest_release_of(neighbour, wheel, tmp_path):
    programs = environment_with(tmp_path / "venv", neighbour)
    # With all of that pinned, the install fails if toolgen needs another version.
    install(programs, wheel, *installed(programs))

    folder = support_desk(tmp_path / "desk")
    run(programs / "toolgen", "build", "specs", cwd=folder)
    run(*TOOLGEN, "build", "specs", "--check", cwd=folder)
    order = '{"lines": [{"unit_cents": "1250", "quantity": 2}], "tax_percent": 20}'
    said = run(
        programs / "toolgen",
        "call",
        "desk:toolbox",
        "calculate_total",
        order,
        cwd=folder,
    )
    assert json.loads(said)["total_cents"] == 3000
    assert " passed" in run(programs / "pytest", "-q", "generated", cwd=folder)
