"""Where the package may go, and files that are not regular ones."""

import os
import shutil
import socket
import sys

import pytest

from tests.support import contract
from toolgen.building.cache import CACHE_FOLDER

needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs special files")


def test_a_package_among_the_contracts_hides_none(project):
    def summary():
        return project.run("build", "specs", "--out", "specs/billing").stdout

    project.add(contract("one"))
    project.write("billing/charge.json", contract("charge"))
    assert "Built 2 tools" in summary()
    assert "up to date (2 tools)" in summary()
    project.write("billing/validators/later.yaml", contract("refund"))
    assert "Built 3 tools" in summary()
    linted = {finding["tool"] for finding in project.findings("lint", "specs")}
    assert linted == {"one", "charge", "refund"}


@pytest.mark.parametrize(
    ("specs", "status"),
    [("app/specs", 0), ("app", 2), ("app/definitions", 2), ("app/tests", 2)],
)
def test_contracts_within_the_package_need_a_folder_of_their_own(
    project, specs, status
):
    project.add(contract())
    shutil.copytree(project.specs, project.root / specs)
    for _ in range(2):
        assert project.run("build", specs, "--out", "app").exit_code == status
    assert (project.root / "app/stubs.py").exists() == (status == 0)


def make_socket(path):
    with socket.socket(socket.AF_UNIX) as unbound:
        unbound.bind(path)


@pytest.fixture(params=["pipe", "socket", "device"])
def special(request, project):
    """Puts a file that is not a regular one at a path of the project."""

    def make(path):
        (project.root / path).parent.mkdir(parents=True, exist_ok=True)
        (project.root / path).unlink(missing_ok=True)
        if request.param == "device":
            os.symlink(os.devnull, path)
        else:
            (os.mkfifo if request.param == "pipe" else make_socket)(path)

    return make


@needs_posix
def test_a_special_file_is_never_read(project, special):
    project.add(contract("one", {"a": {"$ref": "part.txt"}}))
    for name in ("x.yaml", "_shared.yaml", "part.txt"):
        special(f"specs/{name}")
    for command in ("build", "lint"):
        errors = project.errors(command, "specs")
        assert {e["file"] for e in errors if "regular file" in e["message"]} == {
            "specs/_shared.yaml",
            "specs/x.yaml",
        }
        assert any("no file `part.txt`" in error["message"] for error in errors)
    special("pyproject.toml")
    result = project.run("build", "specs")
    assert result.exit_code == 2
    assert "Not a regular file" in result.stderr and "pyproject.toml" in result.stderr


@needs_posix
def test_a_special_file_is_never_written(project, special):
    project.build(contract())
    special(f"generated/{CACHE_FOLDER}/renderings")
    special("generated/toolgen-manifest.tmp")
    project.build(contract("more"))
    shutil.rmtree(project.out / "definitions")
    paths = {"generated/stubs.py", "generated/definitions"}
    for path in paths:
        special(path)
    found = {(error["file"], error["rule"]) for error in project.errors()}
    assert found == {(path, "foreign-file") for path in paths}


@needs_posix
def test_import_still_reads_a_pipe(project):
    listing = b'[{"name": "one", "inputSchema": {"type": "object"}}]'
    reader, writer = os.pipe()
    with open(reader, "rb"):
        with open(writer, "wb") as pipe:
            pipe.write(listing)
        assert "Wrote 1 contract" in project.run("import", f"/dev/fd/{reader}").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="others refuse such a name")
def test_a_file_name_need_not_be_unicode(project):
    project.write(os.fsdecode(b"caf\xe9.json"), contract())
    assert project.build().ToolArgs
    assert project.errors("build", "specs", "--check") == []
