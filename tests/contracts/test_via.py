import pytest

from tests.support import contract
from toolgen.analysis import load_project

STRING = {"type": "string"}
ARGUMENTS = {"id": STRING, "note": STRING, "tags": {"type": "array", "items": STRING}}
FORM = "application/x-www-form-urlencoded"


def http(**keys):
    return {"service": "shop", "http": {"method": "POST", "path": "/a/{id}"} | keys}


def loaded(project, via):
    project.add(contract("tool", ARGUMENTS, ["id"], via=via))
    return load_project(project.specs)


@pytest.mark.parametrize(
    ("via", "places"),
    [
        (http(), "path body body"),
        (http(method="GET"), "path query query"),
        (http(method="DELETE", body={}), "path body body"),
        (http(arguments={"note": "header"}), "path header body"),
        (http(body={"argument": "tags"}), "path query body"),
        (
            http(
                path="/a/{note}",
                arguments={"id": {"in": "path", "name": "note"}},
            ),
            "path body body",
        ),
    ],
)
def test_arguments_have_default_places(project, via, places):
    found = loaded(project, via)
    assert not found.findings
    operation = found.specs["tool"].contract.via.http
    assert [operation.place_of(name).location for name in ARGUMENTS] == places.split()


def place(argument, **keys):
    return http(arguments={argument: {"in": keys.pop("to")} | keys})


@pytest.mark.parametrize(
    ("via", "said"),
    [
        ({"service": "shop"}, "exactly one of `http`"),
        ({"service": "shop", "mcp": "a", "function": "a"}, "exactly one of `http`"),
        ({"mcp": "a"}, "`service` is missing"),
        (http(method="get"), '"GET"'),
        (http(path="https://example.com/{id}"), "`path`"),
        (http(arguments={"note": "querry"}), '"query"'),
        (http(arguments={"not": "query"}), "Did you mean `note`?"),
        (http(path="/a/{ids}"), "Did you mean `id`?"),
        (http(path="/a/{id"), "stray brace"),
        (http(path="/../{id}"), "`..` segment"),
        (http(path="/a/{id}/{note}"), "may leave it out"),
        (http(arguments={"id": "query"}), "goes elsewhere"),
        (http(arguments={"note": "path"}), "has no `{note}`"),
        (place("note", to="body", name="tags"), "are both `tags`"),
        (place("note", to="body", style="form"), "`body.fields`"),
        (place("note", to="header", name="AUTHORIZATION"), "Credentials"),
        (place("note", to="header", name="a: b"), "name of a header"),
        (place("tags", to="query", style="matrix"), "`form`"),
        (place("tags", to="query", style="form", media_type="a/b"), "both a style"),
        (http(body={"argument": "tag"}), "Did you mean `tags`?"),
        (http(body={"argument": "tags"}, arguments={"note": "body"}), "whole body"),
        (http(body={"argument": "tags", "media_type": "text/csv"}), "type: string"),
        (http(body={"argument": "tags", "media_type": FORM}), "type: object"),
        (http(body={"media_type": "application/xml"}), "in `argument`"),
        (http(body={"base64": True}), "in `argument`"),
        (http(body={"style": "deepObject"}), "no encodings"),
        (http(body={"media_type": FORM, "fields": {"tag": {}}}), "`tags`?"),
        (
            http(body={"media_type": FORM, "fields": {"note": {"file": True}}}),
            "multipart",
        ),
    ],
)
def test_a_faulty_via_is_an_error(project, via, said):
    findings = loaded(project, via).findings
    assert any(said in f"{f.message} {f.hint}" for f in findings), findings
    assert {f.level for f in findings} == {"error"}
