"""Real installs, outside the checkout."""

import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, snapshot
from tests.test_manual import follow

pytestmark = pytest.mark.full


def run(*command, cwd):
    result = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def environment_with(folder, *requirements):
    run(sys.executable, "-m", "venv", folder, cwd=folder.parent)
    run(
        folder / "bin/pip",
        "install",
        "--quiet",
        "--no-compile",
        *requirements,
        cwd=folder,
    )
    return folder / "bin"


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


def test_what_a_wheel_builds_runs_without_toolgen(source, tmp_path):
    run(
        sys.executable,
        "-m",
        "build",
        "--outdir",
        tmp_path / "dist",
        source,
        cwd=tmp_path,
    )
    builder = environment_with(tmp_path / "builder", *(tmp_path / "dist").glob("*.whl"))
    said = run(
        builder / "toolgen", "build", ROOT / "specs", "--out", "app/tools", cwd=tmp_path
    )
    # The editable install of the checkout has to agree, manifest and all.
    run(
        sys.executable,
        "-m",
        "toolgen",
        "build",
        ROOT / "specs",
        "--out",
        "other",
        cwd=tmp_path,
    )
    assert snapshot(tmp_path / "other") == snapshot(tmp_path / "app/tools")

    production = environment_with(
        tmp_path / "production", "pytest", *said.partition("it needs:")[2].split()
    )
    (tmp_path / "app/__init__.py").touch()
    assert " passed" in run(
        production / "pytest", "-q", "app/tools/tests", cwd=tmp_path
    )
