"""`init`, `call`, the output's encoding, and the generated tests of an implementation."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import Project, contract, run_python, snapshot
from toolgen import __version__

TESTS = ("-m", "pytest", "-q", "-rs", "generated/tests/test_implementation.py")


def test_init_never_overwrites(project):
    (project.root / "pyproject.toml").write_text("[project]\n")
    (project.root / "tools.py").write_text("mine")
    assert 'toolbox = "tools:toolbox"' in project.run("init").stdout
    first = snapshot(project.root)
    assert (first["pyproject.toml"], first["tools.py"]) == (b"[project]\n", b"mine")
    assert project.run("init").exit_code == 0
    assert snapshot(project.root) == first


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ("desk", "MODULE:ATTRIBUTE"),
        ("nowhere:box", "nowhere"),
        ("desk:box", "box"),
        ("desk:Desk", "not a Toolbox"),
    ],
)
def test_call_says_why_it_cannot_load_the_toolbox(desk, reference, words):
    result = run_python(
        "-m", "toolgen", "call", reference, "open_session", cwd=desk.root
    )
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr
    assert "Traceback" not in result.stderr


@pytest.fixture
def copy(desk, tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", ".*_cache")
    return Project(shutil.copytree(desk.root, tmp_path / "desk", ignore=ignored))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("path", "old", "new", "version"),
    [
        ("__init__.py", __version__, "7.0.0", "7.0.0"),
        ("validation/catalog.py", "built_by = __version__", "", "0.1.0"),
    ],
)
def test_a_package_from_another_version_has_to_be_rebuilt(
    copy, path, old, new, version
):
    edit(copy.out / "_runtime" / path, old, new)
    result = run_python(
        "-m", "toolgen", "call", "desk:toolbox", "open_session", cwd=copy.root
    )
    assert result.returncode == 2
    assert result.stderr == (
        f"Error: The package `generated` was built by toolgen {version}, and this is "
        f"{__version__}. Rebuild it with `toolgen build`.\n"
    )


@pytest.mark.full
def test_only_read_tools_are_called_unless_the_user_opts_in(desk):
    assert "2 passed, 6 skipped" in run_python(*TESTS, cwd=desk.root).stdout
    assert (
        "8 passed in"
        in run_python(
            *TESTS, cwd=desk.root, env={"TOOLGEN_TEST_EFFECTS": "write,destructive"}
        ).stdout
    )


@pytest.mark.full
def test_a_fault_at_a_boundary_fails_the_tests(copy):
    edit(
        copy.root / "desk.py",
        "args.tax_percent",
        "Decimal(1 // (999 - args.lines[0].quantity))",
    )
    result = run_python(*TESTS, cwd=copy.root)
    assert "1 failed, 1 passed" in result.stdout
    assert "ZeroDivisionError" in result.stdout


@pytest.mark.full
def test_a_toolbox_that_cannot_load_fails_and_an_unset_one_skips(copy):
    (copy.root / "desk.py").unlink()
    assert "8 failed" in run_python(*TESTS, cwd=copy.root).stdout
    (copy.root / "pyproject.toml").write_text("")
    copy.build()
    result = run_python(*TESTS, cwd=copy.root)
    assert "8 skipped" in result.stdout
    assert "no `toolbox` setting" in result.stdout


@pytest.mark.full
def test_mypy_flags_the_line_that_a_renamed_field_made_stale(copy):
    edit(copy.specs / "calculate_total.yaml", "tax_percent", "vat_percent")
    copy.build()
    lines = (copy.root / "desk.py").read_text().splitlines()
    (stale,) = [number for number, line in enumerate(lines, 1) if "tax_percent" in line]
    result = run_python("-m", "mypy", "--strict", "desk.py", cwd=copy.root)
    assert result.stdout.startswith(
        f'desk.py:{stale}: error: "CalculateTotalArgs" has no attribute "tax_percent"'
    )
    assert "Found 1 error" in result.stdout


APPROVING = """
from generated import Toolbox

class Handlers:
    def wipe(self, args, ctx):
        return "wiped"

chat = Toolbox(Handlers()).conversation().using(approve=lambda call: True)
"""


def test_call_keeps_the_approver_of_a_conversation_that_it_resumes(project):
    project.build(contract("wipe", effect="destructive"))
    (project.root / "app.py").write_text(APPROVING)
    call = ("-m", "toolgen", "call", "app:chat", "wipe", "--state", "state.json")
    for _ in range(2):
        assert run_python(*call, cwd=project.root).stdout == "wiped\n"


def test_output_is_utf8_whatever_the_code_page(project):
    project.write("予約🍽.json", contract())

    def lint(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "toolgen", "lint", *arguments],
            env=os.environ | {"PYTHONIOENCODING": "cp1252"},
            capture_output=True,
            check=False,
        )

    assert "予約🍽.json" in lint("specs").stdout.decode()
    assert "予約" in lint("予約").stderr.decode()
