import json
import re
from collections import Counter
from datetime import date

import pytest
import yaml

from tests.corpus.data import listed_tools
from tests.lint.test_rules import TEXT, crowd, tool, without
from tests.support import ROOT, needs_corpus
from toolgen.lint import RULES, lint, similarity
from toolgen.runtime.core.contract import Contract

VAGUE = tool({"data": TEXT})


def settings(project, text):
    (project.root / "pyproject.toml").write_text(f"[tool.toolgen.lint]\n{text}\n")


def test_the_example_contracts_are_clean_with_nothing_silenced():
    assert lint(ROOT / "specs", {}, date(2027, 1, 1)) == []
    assert not any("lint_ignore" in p.read_text() for p in (ROOT / "specs").iterdir())


def test_a_new_project_is_clean(project):
    project.specs.rmdir()
    assert project.run("init").exit_code == 0
    result = project.run("lint", "specs", "--fail-on", "info")
    assert (result.exit_code, result.output) == (0, "No findings.\n")


def test_warnings_fail_only_when_asked_to(project):
    project.add(VAGUE)
    assert project.run("lint", "specs").exit_code == 0
    assert project.run("lint", "specs", "--fail-on", "warning").exit_code == 1


def test_settings_change_a_level_or_turn_a_rule_off(project):
    project.add(without(VAGUE, "use_when"))
    settings(project, 'ambiguous-name = "error"\nmissing-use-when = "off"')
    found = project.findings("lint", "specs")
    assert [(f["rule"], f["level"]) for f in found] == [("ambiguous-name", "error")]
    assert project.run("lint", "specs").exit_code == 1
    assert re.search(
        r"missing-use-when +off", project.run("lint", "--list-rules").output
    )


def test_an_unknown_rule_in_the_settings_stops_the_run(project):
    project.add(tool())
    settings(project, 'free_txt = "off"')
    result = project.run("lint", "specs")
    assert result.exit_code == 2
    assert "Did you mean `free-text`?" in result.output


def test_a_rule_is_silenced_in_one_contract_only(project):
    silenced = {"lint_ignore": {"ambiguous-name": "The API calls it that."}}
    project.add(VAGUE | silenced, VAGUE | {"version": 2})
    assert [f["tool"] for f in project.findings("lint", "specs")] == ["track_parcel_v2"]


def test_a_tool_that_silences_a_rule_about_the_set_is_not_counted(project):
    first, *rest = crowd(31)
    project.add(first | {"lint_ignore": {"too-many-tools": "For admins only."}}, *rest)
    assert project.findings("lint", "specs") == []


def test_an_unknown_rule_in_a_contract_is_an_error(project):
    project.add(tool(lint_ignore={"unbound": "Because."}))
    (found,) = project.errors("lint", "specs")
    assert (found["rule"], found["hint"]) == (
        "unknown-rule",
        "Did you mean `unbounded`?",
    )


def test_a_broken_contract_is_reported_and_the_rest_are_linted(project):
    project.add(VAGUE)
    project.write("broken.yaml", "name: [")
    found = project.findings("lint", "specs")
    assert [f["rule"] for f in found] == ["syntax", "ambiguous-name"]


def test_a_shared_definition_is_reported_once_where_it_is_written(project):
    project.write(
        "_types.yaml", "$defs:\n  Note:\n    description: D.\n    type: string\n"
    )
    shared = tool({"note": {"$ref": "_types.yaml#/$defs/Note"}})
    project.add(shared, shared | {"version": 2})
    assert project.run("lint", "specs").output.splitlines() == [
        f"{project.specs.relative_to(project.root) / '_types.yaml'}:4:5: warning free-text: `note` takes any string",
        f"  fix: {RULES['free-text'].fix}",
        "1 warning.",
    ]


def test_a_rule_is_explained(project):
    output = " ".join(project.run("lint", "--explain", "free-text").output.split())
    assert RULES["free-text"].reason in output
    assert project.run("lint", "--explain", "nothing").exit_code == 2
    assert project.run("lint").exit_code == 2


def test_the_manual_lists_every_rule():
    text = (ROOT / "docs" / "lint.md").read_text()
    assert {*re.findall(r"^\| `(\w[a-z-]+)` \|", text, re.MULTILINE)} == RULES.keys()


def test_each_tool_is_compared_with_a_bounded_number_of_others(monkeypatch):
    compared = []
    monkeypatch.setattr(similarity, "_read_alike", lambda *pair: compared.append(pair))
    contracts = [
        Contract(f"t{n}", "Weigh a heavy crate.", "read", {}) for n in range(500)
    ]
    assert [*similarity.similar_pairs(contracts)] == []
    assert len(contracts) < len(compared) < 40 * len(contracts)


def test_the_hooks_run_as_they_are_declared(project):
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    commands = [[*hook["entry"].split()[1:], *hook["args"]] for hook in hooks]
    project.build(tool())
    assert [project.run(*command).exit_code for command in commands] == [0, 0]
    project.add(VAGUE)
    assert [project.run(*command).exit_code for command in commands] == [1, 1]


@pytest.mark.full
@needs_corpus
def test_the_whole_corpus_is_linted(project):
    (project.root / "tools.json").write_text(json.dumps({"tools": [*listed_tools()]}))
    project.run("import", "tools.json", "--out", "specs")
    found = project.findings("lint", "specs")
    counts = Counter(finding["rule"] for finding in found)
    assert counts["missing-use-when"] == len([*project.specs.glob("*.yaml")]) > 3000
    assert {finding["level"] for finding in found} == {"warning"}
    assert min(counts[rule] for rule in ("enum-in-prose", "untagged-union")) > 10
