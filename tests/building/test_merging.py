"""Branches that change different contracts, merged by git."""

from functools import reduce
from itertools import product
from operator import or_

import pytest

from tests.building.repository import Repository
from tests.support import contract, snapshot

STRING = {"type": "string"}
WITH_ID = {"type": "object", "properties": {"id": STRING}}
RULE = {"code": "unmet", "description": "A rule."}
BASE = "bdefh"


def tool(name, **keys):
    return contract(name, {"id": STRING}, **keys)


def edits(name):
    """The contracts that each kind of edit writes."""
    keys = {
        "description": {"description": "Does another thing."},
        "argument": {"input_schema": {"type": "object", "properties": {"x": STRING}}},
        "effect": {"effect": "destructive"},
        "guard": {"preconditions": [RULE | {"guard": "allowed"}]},
        "after": {"preconditions": [RULE | {"after": "e"}]},
        "error": {"errors": [{"code": f"no_{name}", "message": "No."}]},
        "output": {"output_schema": WITH_ID},
        "sunset": {"deprecated": {"sunset": "2999-01-01"}},
    }
    return {kind: [tool(name, **changed)] for kind, changed in keys.items()} | {
        "all": [tool(name, **reduce(or_, keys.values()))],
        "replaced": [tool(name, deprecated={"use": "e"})],
        "new_version": [
            tool(name, deprecated={"use": f"{name}_v2"}),
            tool(name, version=2),
        ],
        "tool_before": [tool(chr(ord(name) - 1) + "z")],
        "tool_after": [tool(name + "z")],
    }


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "origin").start(*map(tool, BASE))


def test_branches_that_change_neighbours_merge(repository, tmp_path):
    repository.branch("ours", *edits("b")["all"], *edits("f")["guard"], tool("z"))
    repository.branch("theirs", *edits("d")["all"], *edits("h")["all"], tool("a"))
    repository.merge("ours", "theirs")
    assert repository.stale() == set()
    clone = repository.clone(tmp_path / "clone")
    assert clone.stale() == set()
    assert clone.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.full
@pytest.mark.parametrize(("first", "second"), ["bd", "fh"])
def test_any_two_edits_merge_but_those_that_the_docs_name(repository, first, second):
    for name in (first, second):
        for kind, contracts in edits(name).items():
            repository.branch(f"{name}-{kind}", *contracts)
    conflicts = {
        ("tool_after", "tool_before"),
        ("new_version", "tool_before"),
        ("tool_after", "replaced"),
        ("tool_after", "new_version"),
    }
    if second == BASE[-1]:
        conflicts.add(("replaced", "replaced"))
    for ours, theirs in product(edits(first), repeat=2):
        in_conflict = (ours, theirs) in conflicts
        repository.merge(f"{first}-{ours}", f"{second}-{theirs}", int(in_conflict))
        assert bool(repository.stale()) == in_conflict, (ours, theirs)


def test_a_build_mends_a_conflict(repository):
    repository.branch("ours", tool("c1"))
    repository.branch("theirs", tool("c2"))
    repository.merge("ours", "theirs", status=1)
    conflicted = repository.git("diff", "--name-only", "--diff-filter=U").split()
    assert "generated/toolgen-manifest.jsonl" in conflicted
    assert {f"generated/{path}" for path in repository.stale()} == {*conflicted}
    (repository.specs / "c2.1.json").unlink()
    repository.commit()
    assert repository.git("diff", "ours") == ""


def test_check_sees_a_clean_merge_that_is_wrong(repository):
    errors = [{"code": "gone", "message": "Gone."}]
    repository.branch("ours", tool("b", errors=errors))
    repository.branch("theirs", tool("h", errors=errors))
    repository.merge("ours", "theirs")
    assert repository.stale() == {"errors.py", "__init__.pyi"}


def test_git_is_told_of_our_files_only(repository, tmp_path):
    png = b"\x89PNG\r\n\x1a\n"
    mine = {"logo.png": png, "_runtime/logo.png": png, "models/mine.py": b"pass\r\n"}
    for path, data in mine.items():
        (repository.out / path).write_bytes(data)
    repository.commit()
    clone = repository.clone(tmp_path / "clone")
    assert snapshot(clone.out) == snapshot(repository.out)
    windows = repository.clone(tmp_path / "windows", "--config=core.autocrlf=true")
    assert windows.stale() == set()

    in_review = clone.git("ls-files", "generated", ":(exclude,attr:linguist-generated)")
    models = [f"models/{name}.py" for name in ("__init__", *BASE)]
    assert {*in_review.split()} == {
        f"generated/{path}" for path in (*mine, *models, "stubs.py", "errors.py")
    }
