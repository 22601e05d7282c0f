"""Reading a document and its files, choosing from it, and importing it again."""

import copy
import json
import random

import pytest

from tests.importing.openapi.support import (
    TEXT,
    Import,
    body,
    document,
    operation,
    parameter,
    record,
    ref,
)
from tests.support import Project, snapshot

HABITS = """
swagger: 2.0
paths:
  /a:
    post:
      operationId: act
      summary: First.
      summary: Acts.
      parameters:
        - {name: country, in: query, required: yes, type: string, enum: [no, 007x, 1]}
        - {name: 404, in: query, type: string, x-since: !!timestamp 2020-01-01}
        - {name: commit, in: query, type: string, example: 12e34567}
        - {name: body, in: body, schema: {required: [1], properties: {1: {type: int}}}}
      responses: {200: {description: Fine.}}
"""


def test_yaml_as_people_write_it(project):
    imported = Import(project, HABITS, file="api.yaml")
    assert imported.takes(country="no", commit="a", **{"404": "b", "1": 5})
    assert not imported.takes(**{"1": 5})
    assert imported.written()["description"] == "Acts."
    assert [(f["rule"], f["line"]) for f in imported.findings] == [("duplicate-key", 8)]


def test_a_document_of_many_files(project):
    files = {
        "ops/act.yaml": operation(description={"$ref": "../words.yaml#/about"})
        | body(record(x={"$ref": "models/pet%20v1.yaml"}, y={"$ref": "#/x-y"}))
        | {"x-y": TEXT},
        "ops/models/pet v1.yaml": record(
            tag={"$ref": "../../api.json" + ref("T")["$ref"]}
        ),
        "words.yaml": {"about": "From afar."},
    }
    for name, value in files.items():
        (project.root / name).parent.mkdir(parents=True, exist_ok=True)
        (project.root / name).write_text(json.dumps(value))
    paths = {"/a": {"post": {"$ref": "ops/act.yaml"}}}
    imported = Import(project, document(paths, {"T": record("n", n=TEXT)}))
    assert "From afar." in imported.written()["description"]
    assert imported.takes(x={"tag": {"n": "a"}}, y="b")
    assert not imported.takes(x={"tag": {}})


@pytest.mark.parametrize(
    "address",
    [
        "https://schemas.invalid/a.json",
        "//schemas.invalid/a.json",
        "../outside.json",
        "%2e%2e/outside.json",
        "{outside}",
        "file://{outside}",
        "link.json",
        ".hidden.json",
        "notes.txt",
        "#/components/schemas/Missing",
    ],
)
def test_a_reference_stays_within_the_documents_own_files(tmp_path, address):
    project, outside = Project(tmp_path / "project"), tmp_path / "outside.json"
    for path in (outside, project.root / ".hidden.json", project.root / "notes.txt"):
        path.write_text(json.dumps(TEXT | {"description": "private"}))
    (project.root / "link.json").symlink_to(outside)
    far = {"$ref": address.format(outside=outside)}
    paths = {
        "/a": {"post": operation("far", **body(record(x=ref("Outer"))))},
        "/b": {"get": operation("act", description=far)},
    }
    imported = Import(project, document(paths, {"Outer": record(y=far)}))
    assert [(f["tool"], f["rule"]) for f in imported.findings] == [("far", "bad-ref")]
    assert [*imported.specs] == ["act"]
    assert b"private" not in b"".join(snapshot(project.specs).values())


SHOP = document(
    {
        "/pets": {
            "get": operation("pets/list", parameter("limit"), tags=["pets"]),
            "post": operation("addPet", tags=["pets"], **body(ref("Pet"))),
        },
        "/orders/{id}": {
            "get": operation(
                "getOrder",
                parameter("id", "path"),
                tags=["orders"],
                responses={200: body(ref("Pet"))["requestBody"]},
            )
        },
    },
    {
        "Pet": record("name", name=TEXT, owner=ref("Owner")),
        "Owner": record(address=ref("Address")),
        "Address": record(city=TEXT),
    },
)


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        ("--tag pets", {"pets_list", "addPet"}),
        ("--tag pets --method get", {"pets_list"}),
        ("--path /orders/*", {"getOrder"}),
        ("--operation pets/list --operation add*", {"pets_list", "addPet"}),
    ],
)
def test_choosing_operations(project, options, chosen):
    assert {*Import(project, SHOP, *options.split()).specs} == chosen
    assert project.run("import", "api.json", "--check").exit_code == 0


def test_importing_part_by_part_writes_each_shared_schema_once(project):
    source = copy.deepcopy(SHOP)
    source["paths"]["/pets"]["put"] = operation("act", **body(ref("Pet")))
    for name in ("addPet", "getOrder", "act"):
        Import(project, source, "--operation", name)
    assert [path.name for path in project.specs.glob("_*")] == ["_api.yaml"]


def test_a_manifest_that_only_names_an_openapi_document_is_none(project):
    tool = {"name": "act", "description": "Acts.", "inputSchema": record()}
    assert [*Import(project, {"openapi": "api.yaml", "tools": [tool]}).specs] == ["act"]


def test_a_choice_that_matches_nothing_is_an_error(project):
    (project.root / "api.json").write_text(json.dumps(SHOP))
    result = project.run("import", "api.json", "--tag", "pet")
    assert result.exit_code == 2 and "Did you mean `pets`?" in result.output
    assert not snapshot(project.specs)


def test_a_changed_shared_schema_is_named_and_changes_nothing_that_was_reviewed(
    project,
):
    before = Import(project, SHOP, "--output-schemas").specs
    reviewed = {k: v for k, v in snapshot(project.specs).items() if k.endswith(".yaml")}
    assert project.run("import", "api.json", "--check").exit_code == 0

    later = copy.deepcopy(SHOP)
    later["components"]["schemas"]["Address"] = record("zip", zip=TEXT)
    later["paths"]["/owners"] = {"post": operation("act", **body(ref("Owner")))}
    (project.root / "api.json").write_text(json.dumps(later))
    drift = {
        f["tool"]: f["message"] for f in project.errors("import", "api.json", "--check")
    }
    assert drift.keys() == {"addPet", "act"}
    assert "the argument `owner` differs" in drift["addPet"]

    again = Import(project, later)
    assert reviewed.items() <= snapshot(project.specs).items()
    assert again.specs["addPet"].contract == before["addPet"].contract
    assert again.takes(address={"zip": "1"}) and not again.takes(address={"city": "a"})


def places_in(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


#: Keys that the importer reads, and values that it does not expect under most of them.
KEYS = [
    "type",
    "enum",
    "const",
    "items",
    "required",
    "properties",
    "allOf",
    "oneOf",
    "anyOf",
    "not",
    "nullable",
    "default",
    "format",
    "pattern",
    "discriminator",
    "additionalProperties",
    "content",
    "schema",
    "in",
    "name",
    "style",
    "encoding",
    "parameters",
    "requestBody",
    "responses",
    "tags",
    "servers",
    "$ref",
    "example",
    "examples",
    "description",
]
JUNK = [None, True, 0, "", "a{", "null", [], [None], ["a", 1], [[]], {}, {"a": 1}, [{}]]
JUNK += [ref("Pet"), [ref("Pet"), ref("Owner")], {"$ref": "#"}, {"$ref": 1}]


@pytest.mark.full
@pytest.mark.parametrize("seed", range(150))
def test_a_damaged_document_gives_findings_and_contracts_that_load(project, seed):
    rng, source = random.Random(seed), json.loads(json.dumps(SHOP))
    for _ in range(rng.randint(1, 8)):
        holder, key = rng.choice([*places_in(source)])
        if isinstance(holder, dict) and rng.random() < 0.8:
            key = rng.choice(KEYS)
        holder[key] = copy.deepcopy(rng.choice(JUNK))
    imported = Import(project, source, "--output-schemas")
    assert imported.specs or imported.messages("error")
