"""From an operation to its name, policy, arguments and `via`."""

import pytest

from tests.importing.openapi.support import (
    TEXT,
    Import,
    body,
    document,
    operation,
    parameter,
    posting,
    record,
    ref,
)

LIST = {"type": "array", "items": TEXT}
FORM = "application/x-www-form-urlencoded"


def one(project, method, *parameters, path="/a", root=None, **keys):
    paths = {path: {method: operation("act", *parameters, **keys)}}
    return Import(project, document(paths) | (root or {}))


def swagger(project, *parameters, **keys):
    paths = {"/a": {"post": operation("act", *parameters, **keys)}}
    return Import(project, {"swagger": "2.0", "paths": paths})


def test_the_method_decides_effect_and_approval(project):
    methods = ("get", "head", "delete", "post", "put", "patch", "options")
    imported = Import(project, document({"/a": {m: operation(m) for m in methods}}))
    policies = {
        name: (spec.contract.effect, spec.contract.approval_policy)
        for name, spec in imported.specs.items()
    }
    assert policies == dict.fromkeys(methods, ("write", "always")) | {
        "get": ("read", "never"),
        "head": ("read", "never"),
        "delete": ("destructive", "always"),
    }


def test_the_heading_comes_from_the_operation(project):
    about = {"description": "<p>At length.</p>", "tags": ["a"], "deprecated": True}
    written = one(project, "get", **about).written()
    assert written["description"] == "Acts.\n\nAt length."
    assert (written["title"], written["tags"]) == ("Acts", ["a"])
    assert written["deprecated"] == {}


def test_every_operation_gets_a_name_of_its_own(project):
    ids = {
        "/pets/{id}": None,
        "/b": "repos/get-one",
        "/c": "list",
        "/d": "List",
        "/e": "get_" + "very_" * 20 + "first",
        "/f": "get_" + "very_" * 21 + "first",
    }
    paths = {path: {"get": operation(name)} for path, name in ids.items()}
    names = {*Import(project, document(paths)).specs}
    long = {name for name in names if name.startswith("get_very")}
    assert names - long == {
        "get_pets_by_id",
        "repos_get_one",
        "list_get_c",
        "List_get_d",
    }
    assert len(long) == 2 and all("_first_" in name for name in long)


def test_parameters_and_fields_are_told_apart_where_they_collide(project):
    places = [parameter("id", where) for where in ("header", "query", "path")]
    schema = record(id=TEXT, name=TEXT) | {
        "oneOf": [{"required": ["id"]}, {"required": ["name"]}]
    }
    imported = one(project, "put", *places, path="/a/{id}", **body(schema))
    assert imported.http["arguments"] == {
        f"{where}_id": {"in": where, "name": "id"}
        for where in ("header", "query", "body")
    }
    assert imported.takes(id="1", name="a") and imported.takes(id="1", body_id="2")
    assert not imported.takes(id="1", body_id="2", name="a")


def test_an_operation_inherits_and_replaces_the_parameters_of_its_path(project):
    item = {
        "parameters": [parameter("a"), parameter("b"), parameter("gone", "path")],
        "get": operation("act", parameter("b", schema=LIST, required="yes")),
    }
    imported = Import(project, document({"/{+id}{?a}#part": item}))
    assert imported.arguments == {"id": TEXT, "a": TEXT, "b": LIST}
    assert imported.written()["input_schema"]["required"] == ["id", "b"]
    assert imported.http == {"method": "GET", "path": "/{id}"}
    assert len(imported.messages("warning")) == 2


def test_a_path_parameter_that_stands_in_the_query_goes_there(project):
    declared = [
        parameter("text", "path"),
        parameter("ids", "path", LIST, style="simple"),
    ]
    imported = one(project, "get", *declared, path="/a?q={text}&v=2{&ids}")
    assert imported.arguments == {"q": TEXT, "ids": LIST}
    assert imported.http == {
        "method": "GET",
        "path": "/a?v=2",
        "arguments": {"ids": {"in": "query", "explode": False}},
    }


def test_styles_and_content_are_written_only_where_they_matter(project):
    optional = {"anyOf": [TEXT, {"type": "null"}]}
    imported = one(
        project,
        "get",
        parameter("plain", schema=optional, style="form", explode=False),
        parameter("csv", schema=LIST, explode=False),
        parameter("deep", schema=record(a=TEXT), style="deepObject", explode=True),
        {"name": "json", "in": "query", "content": {"application/json": {}}},
    )
    assert imported.arguments["plain"] == TEXT
    assert imported.http["arguments"] == {
        "csv": {"in": "query", "explode": False},
        "deep": {"in": "query", "style": "deepObject"},
        "json": {"in": "query", "media_type": "application/json"},
    }


def test_swagger_collections(project):
    formats = ("csv", "multi", "ssv", "pipes", "tsv")
    imported = swagger(
        project,
        *({"name": f, "in": "query", "collectionFormat": f, **LIST} for f in formats),
        {"name": "usual", "in": "formData", **LIST},
    )
    assert imported.http["arguments"] == {
        "csv": {"in": "query", "explode": False},
        "multi": "query",
        "ssv": {"in": "query", "style": "spaceDelimited"},
        "pipes": {"in": "query", "style": "pipeDelimited"},
        "tsv": {"in": "query", "style": "tabDelimited"},
    }
    assert imported.http["body"] == {
        "media_type": FORM,
        "fields": {"usual": {"explode": False}},
    }


def test_a_swagger_file_makes_the_form_multipart(project):
    imported = swagger(project, {"name": "logo", "in": "formData", "type": "file"})
    assert imported.http["body"] == {
        "media_type": "multipart/form-data",
        "fields": {"logo": {"file": True, "base64": True}},
    }
    assert imported.takes(logo="aGk=")
    assert imported.takes(logo={"content": "aGk=", "filename": "a.txt"})
    assert not imported.takes(logo="/etc/hosts")


def test_a_list_of_files_that_may_be_null_is_still_a_list(project):
    files = {"type": "array", "items": TEXT | {"format": "binary"}}
    form = record(files={"anyOf": [files, {"type": "null"}]})
    imported = one(project, "post", **body(form, "multipart/form-data"))
    assert imported.takes(files=["aGk=", "aG8="])


WHOLE = {"argument": "body"}
BYTES = WHOLE | {"media_type": "application/octet-stream", "base64": True}
BODIES = {
    "a list": ("application/json", LIST, WHOLE),
    "a map": ("application/json", {"additionalProperties": TEXT}, WHOLE),
    "anything": ("application/json", {}, WHOLE),
    "one or many": ("application/json", {"oneOf": [record(a=TEXT), LIST]}, WHOLE),
    "text": ("text/plain", TEXT, WHOLE | {"media_type": "text/plain"}),
    "xml": (
        "application/xml",
        record(a=TEXT),
        WHOLE | {"media_type": "application/xml"},
    ),
    "bytes": ("image/*", TEXT | {"format": "binary"}, BYTES),
    "any type": ("*/*", record(a=TEXT), None),
    "a form": (FORM, record(a=TEXT), {"media_type": FORM}),
}


@pytest.mark.parametrize(("media_type", "schema", "via"), BODIES.values(), ids=BODIES)
def test_bodies(project, media_type, schema, via):
    imported = one(project, "post", **body(schema, media_type))
    assert imported.http.get("body") == via
    assert [*imported.arguments] == [(via or {}).get("argument", "a")]


def test_json_is_chosen_among_media_types(project):
    offers = {kind: {"schema": record(a=TEXT)} for kind in ("text/xml", FORM)}
    offers["application/json"] = {"schema": record(b=TEXT)}
    keys = {"requestBody": {"content": offers}, "responses": {200: {"content": offers}}}
    imported = one(project, "delete", **keys)
    assert [*imported.arguments] == ["b"]
    assert imported.http["body"] == {"media_type": "application/json"}
    assert imported.http["accept"] == "application/json"


def test_an_optional_body_needs_its_required_fields_only_if_it_is_sent(project):
    schema = record("a", "b", a=TEXT, b=TEXT, c=TEXT)
    imported = one(project, "post", **body(schema, required=False))
    assert imported.takes() and imported.takes(a="1", b="2")
    assert not any(imported.takes(**{key: "1"}) for key in "abc")


def test_credentials_are_no_arguments(project):
    scheme = {"type": "apiKey", "in": "query", "name": "k"}
    fields = record(
        token=TEXT | {"description": "Authentication token."}, password=TEXT
    )
    imported = one(
        project,
        "post",
        *(parameter(name) for name in ("k", "access_token", "page_token", "token")),
        *(parameter(n, "header") for n in ("Authorization", "X-Api-Key", "If-Match")),
        parameter("sessionid", "cookie"),
        root={"components": {"securitySchemes": {"key": scheme}}},
        **body(fields, FORM),
    )
    assert [*imported.arguments] == ["page_token", "token", "If-Match", "password"]
    assert len(imported.messages("warning")) == 4


def test_only_an_outsized_tool_gets_a_limit(project):
    fields = {f"field_{n}": TEXT | {"description": "Words. " * 30} for n in range(80)}
    paths = {
        "/a": {
            "post": operation("big", **body(record(x=ref("Big")))),
            "get": operation("small"),
        }
    }
    specs = Import(project, document(paths, {"Big": record(**fields)})).specs
    assert specs["big"].contract.max_definition_chars == 16000
    assert specs["small"].contract.max_definition_chars is None


@pytest.mark.full
def test_unions_that_double_at_each_level_are_refused_quickly(project):
    def level(n):
        sides = [{"allOf": [ref(f"L{n + 1}"), {"required": [k]}]} for k in "ab"]
        return {"oneOf": sides}

    schemas = {f"L{n}": level(n) for n in range(40)} | {"L40": record(a=TEXT, b=TEXT)}
    (error,) = posting(project, ref("L0"), schemas).messages("error")
    assert "skipped `act`" in error


def test_output_schemas_come_on_request_and_are_lenient(project):
    status = {"type": "string", "enum": ["new"], "description": "How far it is."}
    schemas = {
        "Pet": record(
            "id", id=TEXT | {"format": "uuid"}, status=status, mate=ref("Pet")
        )
    }
    described = {"200": {"content": {"application/json": {"schema": ref("Pet")}}}}
    paths = {
        "/a": {
            "get": operation("act", responses=described),
            "put": operation("maybe_empty", responses=described | {"204": {}}),
        }
    }
    source = document(paths, schemas)
    assert (
        Import(project, source, "--method", "put").specs["maybe_empty"].output is None
    )
    specs = Import(project, source, "--output-schemas").specs
    result = specs["act"].output.schema.root
    assert result.is_valid(
        {"id": None, "status": "odd", "more": 1, "mate": {"id": "x"}}
    )
    assert result.may_have_others and not result.is_valid({"status": []})
    assert specs["maybe_empty"].output is None
