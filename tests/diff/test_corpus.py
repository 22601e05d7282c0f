"""Seeded edits to real schemas, judged by the generated validators."""

import json
from collections import defaultdict
from random import Random

import pytest

from tests.corpus.data import listed_tools
from tests.diff.mutations import mutated, random_value, rewritten
from tests.support import Project, contract, needs_corpus
from toolgen.analysis import load_project

pytestmark = [pytest.mark.full, needs_corpus]

EDITS = 1200
CALLS_PER_EDIT = 60
INPUT_BREAKS = {"input-narrowed", "input-reinterpreted", "undecided"}


@pytest.fixture(scope="module")
def schemas(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("corpus"))
    (project.root / "tools.json").write_text(json.dumps({"tools": [*listed_tools()]}))
    project.run("import", "tools.json", "--out", "specs")
    specs = load_project(project.specs).specs.values()
    return [spec.contract.input_schema for spec in specs]


def named(schemas):
    return {f"t{n}": contract(f"t{n}", input_schema=s) for n, s in enumerate(schemas)}


def test_rewriting_a_schema_in_other_words_changes_only_what_order_decides(
    versions, schemas
):
    old, new = named(schemas), named(map(rewritten, schemas))
    found = versions.diff(old.values(), new.values())
    # One server lists a branch with defaults before a branch that takes any object.
    assert [f.rule for f in found] == ["default-changed"] * 3
    assert all("$vectorSearch" in f.message for f in found)


def test_no_break_is_missed_and_nearly_all_have_a_real_example(versions, schemas):
    random = Random(2027)
    intricate = [
        s for s in schemas if any(k in str(s) for k in ("oneOf", "$ref", "anyOf"))
    ]
    chosen = random.sample(schemas, EDITS * 3 // 4) + random.choices(
        intricate, k=EDITS // 4
    )
    old, new = named(chosen), named(mutated(schema, random) for schema in chosen)
    versions.new.add(*new.values())
    for name in new.keys() - load_project(versions.new.specs).specs.keys():
        (versions.new.specs / f"{name}.1.json").unlink()  # the edit broke a default
        del old[name]
    for project in (versions.old, versions.new):
        (project.root / "pyproject.toml").write_text("[tool.toolgen]\nproviders = []\n")
    before, after = versions.old.build(*old.values()), versions.new.build()

    def is_broken(name, call):
        return not isinstance(
            before.validate(name, call), before.Rejection
        ) and isinstance(after.validate(name, call), after.Rejection)

    errors = defaultdict(list)
    for found in versions.diff():
        if found.level == "error":
            errors[found.tool].append(found)

    def breaks_a_random_call(name):
        schema = old[name]["input_schema"]
        calls = (random_value(schema, schema, random) for _ in range(CALLS_PER_EDIT))
        return any(is_broken(name, call) for call in calls)

    caught = {*filter(breaks_a_random_call, old)}
    breaks = [f for found in errors.values() for f in found if f.rule in INPUT_BREAKS]
    shown = [found for found in breaks if found.example is not None]
    print(
        f"{len(old)} edits, {len(caught)} caught by chance, {len(shown)} of {len(breaks)} shown"
    )
    assert len(caught) > EDITS / 5
    assert caught - errors.keys() == set()
    assert [found for found in shown if not is_broken(found.tool, found.example)] == []
    assert len(shown) >= 0.95 * len(breaks)
