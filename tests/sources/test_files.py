"""Contracts as people save them, and files that are past the limits."""

import json

import pytest

from tests.support import Project, snapshot

CLEAN = """\
name: book
description: Réserve une table, 予約する 🍽
effect: write
deprecated: {sunset: "2030-06-30"}
input_schema:
  type: object
  properties:
    smoking: {enum: ["no", "on", "12:30"]}
    first: {type: string, maxLength: 5}
    last: {type: string, maxLength: 5}
"""
AS_DATA = {
    "name": "book",
    "description": "Réserve une table, 予約する 🍽",
    "effect": "write",
    "deprecated": {"sunset": "2030-06-30"},
    "input_schema": {
        "type": "object",
        "properties": {
            "smoking": {"enum": ["no", "on", "12:30"]},
            "first": {"type": "string", "maxLength": 5},
            "last": {"type": "string", "maxLength": 5},
        },
    },
}
LAST = "last: {type: string, maxLength: 5}"
ANCHORED = CLEAN.replace("first: {", "first: &name {")
VARIANTS = {
    "bom.yaml": CLEAN.encode("utf-8-sig"),
    "utf16.yaml": CLEAN.encode("utf-16"),
    "crlf.yml": CLEAN.replace("\n", "\r\n"),
    "UPPER.YAML": CLEAN,
    "deep/er/markers.yaml": f"%YAML 1.2\n---\n{CLEAN}...\n",
    "trailing-marker.yaml": f"---\n{CLEAN}---\n",
    "unquoted.yaml": CLEAN.replace('"', ""),
    "alias.yaml": ANCHORED.replace(LAST, "last: *name"),
    "merge.yaml": ANCHORED.replace(LAST, "last: {<<: *name}"),
    "emptied.yaml": CLEAN + "errors:\n#  - code: later\n",
    "tabs.json": json.dumps(AS_DATA, indent="\t"),
    "bom.JSON": json.dumps(AS_DATA, ensure_ascii=False).encode("utf-8-sig"),
}


def output_of(root, name, content):
    project = Project(root)
    project.write(name, content)
    project.write(".#editor-lock.yaml", "[")
    assert project.errors() == []
    files = snapshot(project.out)
    return files


@pytest.fixture(scope="module")
def clean_output(tmp_path_factory):
    return output_of(tmp_path_factory.mktemp("clean"), "book.yaml", CLEAN)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_builds_the_same_package(project, clean_output, name):
    assert output_of(project.root, name, VARIANTS[name]) == clean_output


LAUGHS = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(60)
)


@pytest.mark.parametrize(
    ("name", "content", "rule", "line"),
    [
        ("a.yaml", "#" * 5_000_001, "too-large", 1),
        ("a.yaml", LAUGHS, "too-large", 11),
        ("a.yaml", "a: &a [*a]", "syntax", 1),
        ("a.yaml", "[" * 100_000, "too-deep", 1),
        ("a.json", "[" * 100_000, "too-deep", 1),
        ("a.yaml", "name: a\n\nname: b\n", "duplicate-key", 3),
        ("a.json", '{"name": "a",\n"name": "b"}', "duplicate-key", 2),
        ("a.yaml", "name: a\ndescription: b: c\n", "syntax", 2),
        ("a.yaml", "name: a\n---\nname: b\n", "syntax", 3),
        ("a.yaml", "name: !!python/name:os.system x", "syntax", 1),
        ("a.yaml", "a: 1\ntimeout_seconds: .inf", "syntax", 2),
        ("a.yaml", "a: 1\nb: \x07", "syntax", 2),
        ("a.json", '{"a": 1,\n}', "syntax", 2),
        ("a.json", '{"a": 1e999}', "syntax", 1),
        ("a.json", "", "syntax", 1),
        ("a.yaml", "name: a\ndescription: é".encode("latin-1") + b" x", "encoding", 2),
        ("a.yaml", "", "bad-contract", 1),
        ("a.yaml", "- name: a", "bad-contract", 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_is_one_finding(project, name, content, rule, line):
    project.write(name, content)
    (finding,) = project.errors()
    assert (finding["file"], finding["rule"], finding["line"]) == (
        f"specs/{name}",
        rule,
        line,
    )
    assert finding["hint"]
    assert not project.out.exists()


@pytest.mark.parametrize(
    ("opening", "closing", "times"),
    [("{items: ", "}", 195), ("{properties: {a: ", "}}", 97)],
)
@pytest.mark.full
def test_nesting_within_the_limit_builds(project, opening, closing, times):
    project.write(
        "a.yaml",
        f"{CLEAN}    deep: {opening * times}{{type: string}}{closing * times}\n",
    )
    assert project.build().validate("book", {}).first is None


def test_no_contracts_is_an_error_and_no_folder_cannot_run(project):
    project.write("_types.yaml", "$defs: {}")
    assert [finding["rule"] for finding in project.errors()] == ["no-contracts"]
    assert project.run("build", "nowhere").exit_code == 2
