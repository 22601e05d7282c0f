"""Schemas that imported contracts share."""

from tests.importing.test_drift import TEXT, contracts
from tests.importing.test_import import read
from toolgen.analysis import load_project
from toolgen.importing.drift import Comparison
from toolgen.importing.imported import (
    SHARED,
    Imported,
    Listing,
    SharedSchema,
    Unchosen,
)
from toolgen.importing.saving import save_contracts
from toolgen.sources.documents import Document


def record(**properties):
    return {"type": "object", "properties": properties}


def ref(label):
    return {"$ref": SHARED + label}


def using(name, label, key="input_schema"):
    contract = {"name": name, "description": "Does a thing.", "effect": "read"}
    schemas = {"input_schema": record(), key: record(value=ref(label))}
    return Imported((), contract | schemas, {})


def compare(project, entries, **schemas):
    shared = {label: SharedSchema((label,), held) for label, held in schemas.items()}
    listing = Listing(Document("api.json", "{}"), entries, shared)
    return Comparison(listing, project.specs, "shop", None)


def save(project, entries, **schemas):
    comparison = compare(project, entries, **schemas)
    return save_contracts(comparison, (), lambda done, total: None).findings


SCHEMAS = {
    "User": record(home=ref("Address"), friend=ref("User")),
    "Address": record(city=TEXT),
    "Money": record(cents={"type": "integer", "nullable": True}),
    "Unused": record(),
}
ENTRIES = [using("greet", "User"), using("pay", "Money"), using("refund", "Money")]


def test_the_schemas_in_use_are_mended_and_written_once(project):
    [warning] = save(project, ENTRIES, **SCHEMAS)

    assert (warning.level, warning.tool) == ("warning", "Money")
    assert read(project, "_shop.yaml")["$defs"] == {
        "Address": record(city=TEXT),
        "Money": record(cents={"type": ["integer", "null"]}),
        "User": record(
            home={"$ref": "#/$defs/Address"}, friend={"$ref": "#/$defs/User"}
        ),
    }
    assert load_project(project.specs).findings == []


def test_a_changed_schema_reaches_new_tools_and_no_reviewed_one(project):
    save(project, ENTRIES, **SCHEMAS)
    before = contracts(project)
    later = SCHEMAS | {"Address": record(city=TEXT, street=TEXT)}
    entries = [*ENTRIES, using("visit", "User"), using("tip", "Money")]

    assert {(f.rule, f.tool) for f in compare(project, entries, **later).drift()} == {
        ("tool-changed", "greet"),
        ("tool-added", "visit"),
        ("tool-added", "tip"),
    }
    save(project, entries, **later)

    assert contracts(project).items() > before.items()
    assert [*read(project, "_shop_2.yaml")["$defs"]] == ["Address2", "User2"]
    assert "_shop.yaml#/$defs/Money" in (project.specs / "tip.yaml").read_text()
    package = project.build()
    arguments = {"value": {"home": {"street": "Main"}}}
    assert isinstance(package.validate("greet", arguments), package.Rejection)
    assert not isinstance(package.validate("visit", arguments), package.Rejection)


def test_a_schema_past_mending_costs_only_what_needs_it(project):
    broken = SCHEMAS | {"Address": record(city={"pattern": "("})}
    entries = [*ENTRIES, using("show", "User", "output_schema")]

    [error] = [f for f in save(project, entries, **broken) if f.level == "error"]

    assert (error.tool, error.path[:1]) == ("greet", ("Address",))
    loaded = load_project(project.specs)
    assert ([*loaded.specs], loaded.findings) == (["pay", "refund", "show"], [])


def test_a_shared_class_displaces_no_other(project):
    project.write("_types.json", {"$defs": {"Money": record(euros=TEXT)}})
    entries = [using("pay", "Money"), using("greet", "GreetArgs")]
    save(project, entries, Money=record(), GreetArgs=record())
    assert [*read(project, "_shop.yaml")["$defs"]] == ["GreetArgs2", "Money2"]


def test_a_selection_is_no_drift(project):
    save(project, [ENTRIES[0], Unchosen("pay")], **SCHEMAS)
    for entries in (ENTRIES[:2], [Unchosen("greet"), Unchosen("pay"), Unchosen("new")]):
        assert compare(project, entries, **SCHEMAS).drift() == []
    save(project, [Unchosen("greet"), ENTRIES[1]], **SCHEMAS)
    assert [*load_project(project.specs).specs] == ["greet", "pay"]
