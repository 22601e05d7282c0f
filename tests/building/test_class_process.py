"""A new process has its classes written by another, which loads the library meanwhile."""

import shutil

import pytest

from tests.support import contract, run_python, snapshot
from toolgen.building.processes import cores

pytestmark = [pytest.mark.full, pytest.mark.skipif(cores() < 2, reason="needs 2 cores")]

BUILD = """
import multiprocessing, pathlib, sys
from toolgen.building import assemble, build
from toolgen.settings import Settings

multiprocessing.set_start_method(sys.argv[1])
if sys.argv[2] == "killed":
    whole = assemble.assemble

    def assemble_alone(*arguments):
        for child in multiprocessing.active_children():
            child.kill()
        return whole(*arguments)

    assemble.assemble = assemble_alone
assert build(pathlib.Path("specs"), Settings()).written
assert not multiprocessing.active_children()
print("datamodel_code_generator" in sys.modules)
"""


@pytest.mark.parametrize(
    ("start_method", "fate", "loads_it_itself"),
    [("fork", "alive", False), ("spawn", "alive", False), ("fork", "killed", True)],
)
def test_the_package_is_the_same(project, start_method, fate, loads_it_itself):
    project.build(contract("tool", {"n": {"type": "integer"}}))
    expected = snapshot(project.out)
    shutil.rmtree(project.out)
    ran = run_python("-c", BUILD, start_method, fate, cwd=project.root)
    assert (ran.stdout.strip(), ran.stderr) == (str(loads_it_itself), "")
    assert snapshot(project.out) == expected
