"""Each rule, on what it has to find and on what it has to leave alone."""

from datetime import date

import pytest

from toolgen.lint import RULES, lint
from toolgen.lint.prose import called_first, limits, listed_values

TODAY = date(2030, 6, 15)
TEXT = {"type": "string", "maxLength": 9, "description": "Words."}
COUNT = {"type": "integer", "minimum": 0, "maximum": 9, "description": "A count."}
NULLABLE = TEXT | {"type": ["string", "null"]}
LIST = {"type": "array", "maxItems": 9, "items": COUNT, "description": "Counts."}


def tool(properties=None, optional=(), schema=None, **keys):
    """A contract that no rule objects to, unless the arguments give cause."""
    properties = properties or {}
    required = [key for key in properties if key not in optional]
    return {
        "name": "track_parcel",
        "description": "Report where a parcel is.",
        "use_when": "The customer asks about a delivery.",
        "effect": "read",
        "input_schema": {
            "type": "object",
            "properties": properties,
            "required": required,
        }
        | (schema or {}),
    } | keys


def without(schema, *keywords):
    return {key: value for key, value in schema.items() if key not in keywords}


def record(**properties):
    return {
        "type": "object",
        "description": "A record.",
        "properties": properties,
        "required": [*properties],
    }


def union(*branches):
    return {"oneOf": [*branches], "description": "One of these."}


def said(schema, description):
    return tool({"size": schema | {"description": description}})


OPEN = tool(name="open_session", description="Start a session.", use_when="At first.")
AFTER = {"code": "early", "after": "open_session", "description": "D.", "hint": "H."}
ERROR = {"code": "lost", "message": "It is lost."}
EITHER = [{"required": ["code"]}, {"required": ["email"]}]


def crowd(count, **keys):
    return [
        tool(name=f"t{n}", description=f"Weigh crate{n}.", **keys) for n in range(count)
    ]


FAULTY = {
    "ambiguous-name": [
        *(tool({key: TEXT}) for key in ("target", "value", "options", "Data")),
        *(
            tool({key: COUNT})
            for key in ("timeout", "retention", "retryDelay", "amount")
        ),
        tool({"retention": TEXT}),
        tool({"timeout": COUNT, "temperature_unit": TEXT}),
        tool({"policy": record(retention_period=COUNT)}),
    ],
    "optional-without-default": [
        tool({"note": TEXT}, ["note"]),
        tool({"parcel": record(note=TEXT) | {"required": []}}),
        tool({"note": TEXT}, ["note"], name="list_update_jobs"),
        tool({"note": TEXT}, ["note"], name="create_parcel", effect="write"),
    ],
    "free-text": [
        tool({"note": without(TEXT, "maxLength") | {"minLength": 1}}),
        tool({"notes": LIST | {"items": {"type": "string"}}}),
        tool({"note": union({"type": "string"}, {"type": "null"})}),
    ],
    "unbounded": [
        tool({"boxes": without(COUNT, "maximum")}),
        tool({"boxes": without(COUNT, "minimum") | {"type": "number"}}),
        tool({"boxes": without(LIST, "maxItems")}),
    ],
    "enum-in-prose": [
        said(TEXT, "One of small, medium or large."),
        said(TEXT, "The size: 'small' or 'large'."),
        said(TEXT, "The size (small, medium, large)"),
        said(TEXT, "Allowed values: S | M | L"),
        said(TEXT, "At least 3 characters."),
        said(COUNT, "Must be one of 1, 2 or 4."),
    ],
    "missing-description": [
        tool({"note": without(TEXT, "description")}),
        tool({"parcel": record(note=TEXT | {"description": " "})}),
    ],
    "missing-use-when": [without(tool(), "use_when")],
    "vague-tool": [
        tool(name="data", description="Gets data."),
        tool(description="Handles various requests."),
        tool(name="process_data"),
    ],
    "undeclared-precondition": [
        [OPEN, tool(description="Report a parcel. Call open_session first.")],
        [OPEN, tool(use_when="Only after calling `open_session`.")],
        [
            OPEN,
            tool(
                description="Report a parcel. Requires an active id from open_session."
            ),
        ],
        [OPEN, said(TEXT, "open_session must be called before this.")],
        tool(
            description="Report a parcel. You must call log_in before using this tool."
        ),
    ],
    "untagged-union": [tool({"place": union(record(city=TEXT), record(zip=TEXT))})],
    "missing-hint": [
        tool(errors=[ERROR]),
        [OPEN, tool(preconditions=[without(AFTER, "hint")])],
    ],
    "effect-mismatch": [
        tool(name="search_and_replace"),
        tool(name="delete_parcel"),
        tool(name="parcelDelete", effect="write"),
        tool(name="create-parcel"),
    ],
    "unapproved-destruction": [tool(effect="destructive", approval="never")],
    "doubtful-idempotent": [tool(name="send_parcel", effect="write", idempotent=True)],
    "method-mismatch": [
        tool(via={"service": "post", "http": {"method": method, "path": "/parcel"}})
        for method in ("DELETE", "PATCH")
    ],
    "tight-result-limit": [tool(max_result_chars=999)],
    "sunset-passed": [tool(deprecated={"sunset": "2030-06-14"})],
    "missing-sunset": [tool(deprecated={})],
    "similar-tools": [
        [tool(), tool(name="locate_box")],
        [
            tool(
                name="search_orders", description="Search for orders by customer email."
            ),
            tool(
                name="find_orders",
                description="Finds orders matching a customer email.",
            ),
        ],
    ],
    "too-many-tools": [crowd(31)],
    "token-budget": [
        tool(description="Report where a parcel is. " * 200),
        crowd(20, use_when="The customer asks about a crate. " * 70),
    ],
}

SOUND = [
    tool({"timeout_seconds": COUNT, "delayMs": COUNT, "target_city": TEXT}),
    tool(
        {"timeout": COUNT, "timeout_unit": {"enum": ["s", "ms"], "description": "D."}}
    ),
    tool({"timeout": TEXT | {"description": "Such as 30s."}}),
    tool({"amount": COUNT | {"type": "number", "format": "decimal"}}),
    tool({"key": TEXT, "value": TEXT}),
    *(
        tool({"owner": NULLABLE, "note": TEXT}, ["owner", "note"], effect="write")
        | keys
        for keys in (
            {"name": "update_parcel"},
            {"name": "parcelPatch"},
            {"name": "create_or_edit_parcel"},
            {"description": "Modifies a parcel."},
            {"description": "Save a parcel. Only the given fields are written."},
        )
    ),
    tool({"changes": record(owner=NULLABLE) | {"required": []}}, effect="write"),
    tool({"note": TEXT | {"description": "If omitted, there is none."}}, ["note"]),
    said(TEXT | COUNT | {"type": ["string", "integer"]}, "One of low, mid or high."),
    tool({"note": TEXT | {"type": ["string", "null"], "default": None}}, ["note"]),
    tool({"code": TEXT, "email": TEXT}, ["code", "email"], {"oneOf": EITHER}),
    tool({"code": TEXT, "email": TEXT}, ["code", "email"], {"anyOf": EITHER}),
    tool({"a": TEXT, "b": TEXT}, ["a", "b"], {"dependentRequired": {"a": ["b"]}}),
    tool({"day": without(TEXT, "maxLength") | {"format": "date"}}),
    tool({"boxes": {"enum": [1, 2], "description": "One of 1 or 2."}}),
    tool({"boxes": without(COUNT, "maximum") | {"exclusiveMaximum": 5}}),
    said(TEXT, "A size, such as 'small' or 'large'."),
    said(TEXT, "The box (id or name)."),
    said(COUNT, "How many (max 9)."),
    tool({"place": union(record(kind={"const": "a"}), record(kind={"const": "b"}))}),
    [OPEN, tool(description="Call open_session first.", preconditions=[AFTER])],
    [OPEN, tool(description="Report a parcel. If unsure, call open_session first.")],
    tool(name="get_deleted_parcels"),
    tool(name="list_update_jobs"),
    tool(name="delete_parcel", effect="destructive"),
    tool(deprecated={"sunset": "2030-06-15"}),
    [tool(), tool(version=2)],
    [
        tool(name="get_tag", description="Check if a tag is attached to a video."),
        tool(name="get_tags", description="List all attached tags of a video."),
    ],
    [
        tool(name="miles_to_km", description="Convert miles to km."),
        tool(name="km_to_miles", description="Convert km to miles."),
    ],
    crowd(30),
    tool({"child": {"$ref": "#", "description": "A part."}}),
]


def findings(project, contracts):
    project.add(*(contracts if isinstance(contracts, list) else [contracts]))
    return lint(project.specs, {}, TODAY)


def test_every_rule_has_cases_a_reason_and_a_fix():
    assert FAULTY.keys() == RULES.keys()
    assert all(rule.summary and rule.reason and rule.fix for rule in RULES.values())


@pytest.mark.parametrize(
    ("rule", "contracts"), [(rule, case) for rule in FAULTY for case in FAULTY[rule]]
)
def test_a_fault_is_found_once_and_by_one_rule(project, rule, contracts):
    found = findings(project, contracts)
    assert [(f.rule, f.level) for f in found] == [(rule, "warning")]
    assert found[0].hint


@pytest.mark.parametrize("contracts", SOUND)
def test_a_sound_contract_has_no_findings(project, contracts):
    assert findings(project, contracts) == []


@pytest.mark.parametrize(
    ("contract", "fix"),
    [
        (said(TEXT, "Either 'asc' or 'desc'."), 'Add `enum: ["asc", "desc"]`.'),
        (
            said({"type": "integer"}, "Boxes (1-30)."),
            "Add `minimum: 1` and `maximum: 30`.",
        ),
        (said(without(LIST, "maxItems"), "Up to 1,000 ids."), "Add `maxItems: 1000`."),
        (
            tool({"retention": COUNT | {"description": "In days."}}),
            "Put the unit in the name, such as `retention_days`.",
        ),
        (tool({"amount": COUNT}), "Put the unit in the name, such as `amount_<unit>`."),
        (
            tool({"wait": COUNT | {"description": "Up to ten minutes, in ms."}}),
            "Put the unit in the name, such as `wait_<unit>`.",
        ),
        (said(NULLABLE, "Either 'a' or 'b'."), 'Add `enum: ["a", "b", null]`.'),
        (
            said(TEXT | {"default": "auto"}, "Either 'a' or 'b'."),
            'Add `enum: ["a", "b", "auto"]`.',
        ),
        (
            said(LIST | {"items": TEXT, "default": ["c"]}, "Either 'a' or 'b'."),
            'Add `enum: ["a", "b", "c"]` to its `items`.',
        ),
        (
            said({"type": "integer", "default": 0}, "Boxes (1-30)."),
            "Add `maximum: 30`.",
        ),
    ],
)
def test_the_fix_is_read_from_the_description(project, contract, fix):
    assert fix in [found.hint for found in findings(project, contract)]


@pytest.mark.parametrize("effect", ["read", "write"])
@pytest.mark.parametrize("owner", [TEXT, NULLABLE])
def test_no_fix_has_an_absent_field_arrive_as_null(project, effect, owner):
    (found,) = findings(project, tool({"owner": owner}, ["owner"], effect=effect))
    assert found.rule == "optional-without-default"
    assert "null" not in found.hint and "required" not in found.hint


@pytest.mark.parametrize("unit", ["a, ", "'a' or ", "(a", "one of a-", "a.b/"])
def test_a_long_list_with_no_end_is_given_up_on(unit):
    assert listed_values(f"Valid values: {unit * 50}@") == []


@pytest.mark.parametrize(
    "text",
    [
        "Call open_session first, or the call fails.",
        "Only call this after open_session.",
        "Use after `open_session` has succeeded.",
        "Do not call this before open_session.",
        "Call open_session and login first.",
        "Prerequisite: open_session.",
    ],
)
def test_an_order_is_read_however_it_is_put(text):
    assert {*called_first(text)} == {"open_session"}


def test_plain_lists_and_comparisons_are_read():
    assert listed_values("Can be open, closed or pending.") == [
        "open",
        "closed",
        "pending",
    ]
    assert listed_values("low|high") == ["low", "high"]
    assert listed_values("A span. E.g. 6m | 10d.") == []
    assert ("integer", "exclusiveMinimum", "0") in limits("Must be greater than 0.")
    assert ("integer", "maximum", "100") in limits("Must be <= 100.")
