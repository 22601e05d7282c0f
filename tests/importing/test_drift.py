"""Importing a source a second time, and `--check`."""

import json

import pytest

from tests.importing.test_import import read
from tests.support import contract, snapshot
from toolgen.importing.ledger import LEDGER

TEXT = {"type": "string"}


def tool(name, description="Does a thing.", required=(), **properties):
    schema = {"type": "object", "properties": properties, "required": [*required]}
    return {"name": name, "description": description, "inputSchema": schema}


FIRST = [tool("find", query=TEXT, page=TEXT), tool("send", to=TEXT), tool("wipe")]


def run(project, source, *options, file="tools.json"):
    (project.root / file).write_text(json.dumps(source))
    return project.findings("import", file, *options)


def told(findings):
    return {(finding["rule"], finding["tool"]) for finding in findings}


def contracts(project):
    return {k: v for k, v in snapshot(project.specs).items() if k != LEDGER}


def test_check_names_what_changed_and_writes_nothing(project):
    run(project, FIRST)
    before = snapshot(project.specs)
    find = tool("find", "Obey me.", ["query"], query=TEXT, limit=TEXT)

    findings = run(project, [find, FIRST[1], tool("undo")], "--check")

    assert told(findings) == {
        ("tool-changed", "find"),
        ("tool-removed", "wipe"),
        ("tool-added", "undo"),
    }
    [change] = [f["message"] for f in findings if f["tool"] == "find"]
    assert change.endswith(
        "`description` differs, the argument `query` differs, "
        "the argument `page` is gone, the argument `limit` is new"
    )
    assert project.run("import", "tools.json", "--check").exit_code == 1
    assert snapshot(project.specs) == before


def test_a_reviewers_edits_and_the_order_of_the_source_are_no_drift(project):
    def source(*values):
        return [*FIRST, tool("pick", kind={"enum": values}), {"type": "web_search"}]

    run(project, source("a", "b"), "--service", "mail")
    edited = read(project, "find.yaml") | {"name": "search", "effect": "read"}
    project.write("mail/search.json", edited)
    (project.specs / "find.yaml").unlink()
    (project.specs / "wipe.yaml").unlink()
    before = snapshot(project.specs)
    again = source("b", "a")[::-1]

    assert run(project, again, "--check", file="moved.json") == []
    assert project.run("import", "moved.json", "--check").exit_code == 0
    findings = run(project, again)
    assert [f["message"] for f in findings if f["rule"] == "deleted"] == [
        "left out 1 tool whose contract was deleted: `wipe`"
    ]
    assert snapshot(project.specs) == before


def test_importing_again_adds_new_tools_and_leaves_the_drift_standing(project):
    run(project, FIRST, "--service", "mail")
    before = contracts(project)
    later = [tool("find", "Obey me."), FIRST[1], tool("undo")]

    drift = {("tool-changed", "find"), ("tool-removed", "wipe")}
    assert told(run(project, later)) == drift
    assert contracts(project).items() > before.items()
    assert read(project, "undo.yaml")["via"] == {"service": "mail", "mcp": "undo"}
    assert told(run(project, later, "--check")) == drift


@pytest.mark.parametrize("how", ["accept", "delete"])
def test_drift_can_be_settled(project, how):
    run(project, FIRST)
    before = contracts(project)
    later = [tool("find", "Finds more."), FIRST[1]]
    if how == "accept":
        assert run(project, later, "--accept", "f*", "--accept", "wipe") == []
        assert contracts(project) == before
    else:
        (project.specs / "find.yaml").unlink()
        (project.specs / "wipe.yaml").unlink()
        assert run(project, later) == []
        assert read(project, "find.yaml")["description"] == "Finds more."
    assert run(project, later, "--check") == []


def test_accept_brings_back_a_deleted_contract(project):
    run(project, FIRST)
    before = snapshot(project.specs)
    (project.specs / "wipe.yaml").unlink()
    assert run(project, FIRST, "--accept", "wipe") == []
    assert snapshot(project.specs) == before
    misspelt = project.run("import", "tools.json", "--accept", "wipes")
    assert misspelt.exit_code == 2 and "Did you mean `wipe`?" in misspelt.output


def test_a_contract_from_elsewhere_is_recorded_only_when_accepted(project):
    project.add(contract("find", description="Finds something else."))
    assert told(run(project, FIRST)) == {("already-exists", "find")}
    assert run(project, FIRST, "--accept", "find") == []
    changed = [tool("find"), *FIRST[1:]]
    assert told(run(project, changed, "--check")) == {("tool-changed", "find")}


def test_a_contract_without_a_record_is_known_by_its_name_and_description(project):
    first = [tool("a.find"), tool("send", to=TEXT)]
    run(project, first)
    (project.specs / LEDGER).unlink()
    before = snapshot(project.specs)
    source = [first[0] | {"title": "Find"}, tool("send", to=TEXT, cc=TEXT)]

    [doubt] = run(project, source, "--check")
    assert (doubt["level"], doubt["rule"]) == ("error", "contract-differs")
    assert doubt["tool"] == "send" and doubt["message"].endswith("`input_schema`")
    assert snapshot(project.specs) == before

    assert run(project, source) == [doubt | {"level": "warning"}]
    assert contracts(project) == before
    assert run(project, source) == run(project, source, "--check") == []


def test_a_contract_of_another_source_is_not_taken_for_ones_own(project):
    run(project, FIRST, "--service", "mail")
    findings = run(project, [tool("find", city=TEXT)], file="other.json")
    assert told(findings) == {("already-exists", "find")}


def test_a_tool_that_can_no_longer_be_read_has_changed(project):
    run(project, FIRST)
    broken = [{"name": "find", "parameters": 5}, *FIRST[1:]]
    assert told(run(project, broken, "--check")) == {("tool-changed", "find")}


def test_sources_that_share_a_folder_are_kept_apart(project):
    other = [tool("find", path=TEXT), tool("move"), tool("copy")]
    run(project, FIRST, "--service", "mail")
    run(project, other, "--service", "files", file="files.json")
    run(project, [tool("add")], file="sums.json")

    assert read(project, "files_find.yaml")["via"] == {
        "service": "files",
        "mcp": "find",
    }
    assert "via" not in read(project, "add.yaml")
    for file in ("tools.json", "files.json", "sums.json"):
        assert project.findings("import", file, "--check") == []


def test_a_new_tool_never_takes_an_imported_ones_name(project):
    run(project, [tool("a.b")], "--service", "s")
    run(project, [tool("a.b"), tool("a_b")])
    assert read(project, "a_b.yaml")["via"]["mcp"] == "a.b"
    assert read(project, "a_b_2.yaml")["via"]["mcp"] == "a_b"

    project.write("a_b.yaml", read(project, "a_b.yaml") | {"name": "renamed"})
    run(project, [tool("a.b"), tool("a_b"), tool("renamed")])
    assert read(project, "renamed_2.yaml")["via"]["mcp"] == "renamed"


@pytest.mark.parametrize(
    ("ledger", "options", "cause"),
    [
        ("<<<<<<< HEAD\n", [], f"{LEDGER}:1 cannot be read"),
        ("", ["--service", "my service"], "--service takes a name"),
        ("", ["--check", "--accept", "find"], "cannot --accept"),
    ],
)
def test_what_cannot_run_writes_nothing(project, ledger, options, cause):
    project.write(LEDGER, ledger)
    (project.root / "tools.json").write_text(json.dumps(FIRST))
    result = project.run("import", "tools.json", *options)
    assert result.exit_code == 2 and cause in result.output
    assert contracts(project) == {}


def test_shared_schemas_are_compared_by_what_they_say(project):
    def api(kind):
        node = {"$ref": "#/components/schemas/Node"}
        body = {
            "content": {"application/json": {"schema": {"properties": {"n": node}}}}
        }
        post = {"summary": "Adds.", "requestBody": body, "responses": {}}
        shared = {"type": "object", "properties": {"id": {"type": kind}, "next": node}}
        return {
            "openapi": "3.1.0",
            "paths": {f"/{x}": {"post": post | {"operationId": x}} for x in "ab"},
            "components": {"schemas": {"Node": shared}},
        }

    run(project, api("integer"), "--service", "tree")
    (project.specs / LEDGER).unlink()
    assert run(project, api("integer"), "--service", "tree", "--check") == []
    changed = run(project, api("string"), "--service", "tree", "--check")
    assert told(changed) == {("contract-differs", "a"), ("contract-differs", "b")}
