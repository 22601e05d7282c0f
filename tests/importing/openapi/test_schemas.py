"""OpenAPI's schemas, and the mess in real ones, as JSON Schema."""

import pytest

from tests.importing.openapi.support import TEXT, posting, record, ref, with_field
from toolgen.importing.openapi.prose import plain_text

NUMBER = {"type": "integer"}
CONVERSIONS = {
    "nullable": (
        {"type": "string", "enum": ["a"], "nullable": True},
        {"type": ["string", "null"], "enum": ["a", None]},
    ),
    "x-nullable": (TEXT | {"x-nullable": "yes"}, {"type": ["string", "null"]}),
    "default": (
        NUMBER | {"default": 5, "description": "How many"},
        NUMBER | {"description": "How many. Default: 5."},
    ),
    "stated default": (
        NUMBER | {"default": 5, "description": "Defaults to `5`."},
        NUMBER | {"description": "Defaults to `5`."},
    ),
    "another default": (
        NUMBER | {"default": 5, "description": "Defaults to 50."},
        NUMBER | {"description": "Defaults to 50. Default: 5."},
    ),
    "bounds": (
        NUMBER | {"minimum": "1_000", "exclusiveMinimum": True, "maxLength": 3},
        NUMBER | {"exclusiveMinimum": 1000},
    ),
    "storage format": (NUMBER | {"format": "uint32"}, NUMBER | {"minimum": 0}),
    "misspelt format": (TEXT | {"format": "dateTime"}, TEXT | {"format": "date-time"}),
    "own format": (TEXT | {"format": "iban"}, TEXT | {"description": "Format: iban."}),
    "bytes": (TEXT | {"format": "byte"}, TEXT | {"contentEncoding": "base64"}),
    "unquoted enum": (TEXT | {"enum": [1, True]}, TEXT | {"enum": ["1", "true"]}),
    "enum of items": (
        {"type": "array", "items": TEXT, "enum": ["a"]},
        {"type": "array", "items": TEXT | {"enum": ["a"]}},
    ),
    "example": (TEXT | {"example": "a"}, TEXT | {"examples": ["a"]}),
    "bad example": (
        TEXT | {"example": "abc", "maxLength": 2},
        TEXT | {"maxLength": 2},
    ),
    "regex literal": (TEXT | {"pattern": "/^a$/"}, TEXT | {"pattern": "^a$"}),
    "foreign pattern": (TEXT | {"pattern": r"\Aa\z"}, TEXT | {"pattern": "^a$"}),
    "noise": (TEXT | {"title": "X", "xml": {}, "x-go": 1, "writeOnly": True}, TEXT),
    "required on the property": (
        {"properties": {"a": TEXT | {"required": True}}},
        record("a", a=TEXT),
    ),
}


@pytest.mark.parametrize(("written", "meant"), CONVERSIONS.values(), ids=CONVERSIONS)
def test_what_is_usual_in_openapi_is_converted_without_a_warning(
    project, written, meant
):
    imported = with_field(project, written)
    assert (imported.arguments["x"], imported.findings) == (meant, [])


@pytest.mark.parametrize("fault", [{"pattern": "(a"}, {"maxLength": "many"}])
def test_a_rule_that_means_nothing_is_removed_with_a_warning(project, fault):
    imported = with_field(project, TEXT | fault)
    (warning,) = imported.messages("warning")
    assert imported.arguments["x"] == TEXT and "in `x`" in warning


def test_a_named_schema_is_written_once_and_may_recur(project):
    tree = record(children={"type": "array", "items": ref("Tree")})
    wrapped = {"allOf": [ref("Tree")], "description": "The top."}
    imported = with_field(project, wrapped, {"Tree": tree, "Unused": TEXT})
    assert imported.arguments["x"] == {
        "description": "The top.",
        "$ref": "_api.yaml#/$defs/Tree",
    }
    assert [*imported.written("_api.yaml")["$defs"]] == ["Tree"]
    assert imported.takes(x={"children": [{"children": []}]})
    assert not imported.takes(x={"children": [{"children": 1}]})


def test_read_only_fields_are_left_out_at_any_depth(project):
    schemas = {
        "Id": TEXT | {"readOnly": True},
        "Pet": record("id", "name", id=ref("Id"), name=TEXT),
    }
    nested = {"allOf": [ref("Pet"), {"required": ["id"]}]}
    schema = {"allOf": [ref("Pet"), record(mate=nested)]}
    imported = posting(project, schema, schemas)
    assert [*imported.arguments] == ["name", "mate"]
    assert imported.takes(name="a", mate={"name": "b"})
    assert not imported.takes(name="a", mate={"name": "b", "id": "1"})


def test_a_part_can_make_a_shared_field_of_the_body_read_only(project):
    schema = {"allOf": [ref("Pet"), record(id={"readOnly": True})]}
    imported = posting(project, schema, {"Pet": record("id", id=TEXT, name=TEXT)})
    assert [*imported.arguments] == ["name"] and imported.takes()


@pytest.mark.parametrize(
    "schema",
    [
        ref("Pet") | {"nullable": True},
        {"allOf": [ref("Pet")], "nullable": True},
        {"allOf": [ref("Pet"), {"nullable": True}]},
        {"anyOf": [ref("Pet"), {"nullable": True}]},
    ],
)
def test_every_way_to_make_a_reference_nullable(project, schema):
    imported = with_field(project, schema, {"Pet": record(name=TEXT)})
    assert imported.takes(x=None) and imported.takes(x={"name": "a"})
    assert not imported.takes(x=1)


def test_closed_parts_of_all_of_take_each_others_keys(project):
    closed = {"additionalProperties": False}
    schema = {"allOf": [ref("A"), record(b=TEXT) | closed]}
    imported = with_field(project, schema, {"A": record(a=TEXT) | closed})
    assert imported.takes(x={"a": "1", "b": "2"})
    assert not imported.takes(x={"a": "1", "c": "2"})


def test_one_of_is_exclusive_only_where_that_can_be_meant(project):
    overlapping = {"oneOf": [record(a=TEXT), record(a=TEXT, b=TEXT)]}
    exclusive = record(a=TEXT, b=TEXT) | {
        "oneOf": [{"required": ["a"]}, {"required": ["b"]}]
    }
    imported = posting(project, record(x=overlapping, y=exclusive))
    assert imported.takes(x={"a": "1"}, y={"a": "1"})
    assert not imported.takes(y={"a": "1", "b": "2"})


@pytest.mark.parametrize("lists_variants", [True, False])
@pytest.mark.parametrize("at_root", [True, False])
def test_a_discriminator_selects_its_variant(project, lists_variants, at_root):
    mapping = {"cat": "Cat", "dog": "#/components/schemas/Dog"}
    pet = record("kind", kind=TEXT)
    pet["discriminator"] = {"propertyName": "kind", "mapping": mapping}
    pet |= {"oneOf": [ref("Cat"), ref("Dog")]} if lists_variants else {}
    schemas = {
        "Pet": pet,
        "Cat": {"allOf": [ref("Pet"), record("lives", lives=NUMBER)]},
        "Dog": {"allOf": [ref("Pet"), record(bark=TEXT)]},
    }
    imported = (posting if at_root else with_field)(project, ref("Pet"), schemas)

    def takes(**pet):
        return imported.takes(**pet) if at_root else imported.takes(x=pet)

    assert takes(kind="cat", lives=9) and takes(kind="dog", bark="woof")
    assert not takes(kind="cat") and not takes(kind="fish")
    if at_root:
        assert imported.arguments["bark"]["description"] == 'For `kind` "dog".'


@pytest.mark.parametrize("at_root", [True, False])
def test_a_tag_is_required_even_if_it_has_a_default(project, at_root):
    schemas = {
        "Cat": record(kind={"const": "cat", "default": "cat"}, lives=NUMBER),
        "Dog": record(kind={"const": "dog", "default": "dog"}, bark=TEXT),
    }
    mapping = {"cat": "Cat", "dog": "Dog"}
    pet = {"oneOf": [ref("Cat"), ref("Dog")]}
    pet["discriminator"] = {"propertyName": "kind", "mapping": mapping}
    imported = (posting if at_root else with_field)(project, pet, schemas)
    for call, is_taken in ({"kind": "dog"}, True), ({"bark": "woof"}, False):
        assert imported.takes(**(call if at_root else {"x": call})) is is_taken


@pytest.mark.parametrize(("version", "is_taken"), [("3.0.3", True), ("3.1.0", False)])
def test_a_rule_beside_a_reference_counts_since_3_1(project, version, is_taken):
    schema = ref("Name") | {"maxLength": 1}
    imported = with_field(project, schema, {"Name": TEXT}, openapi=version)
    assert imported.takes(x="long") is is_taken


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (
            "<p>A <code>b</code> &amp; <a href='/c'>c</a>.</p><p>D</p>",
            "A `b` & c.\n\nD",
        ),
        ("<ul><li>One</li><li>Two</li></ul>", "- One\n- Two"),
        ("Use <key>=<value>, `<b>` or ?a&copy=1",) * 2,
        ("See [the docs](https://example.com/a_(b)).", "See the docs."),
        ("Matches [a-z](x|y)",) * 2,
        ("| a     | b |\n|-------|---|", "| a | b |\n|---|---|"),
    ],
)
def test_descriptions_lose_their_markup_and_nothing_else(written, plain):
    assert plain_text(written) == plain
