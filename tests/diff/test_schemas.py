"""Arguments and results, compared by meaning."""

import pytest

from tests.diff.mutations import rewritten
from tests.support import contract
from toolgen.analysis import load_project
from toolgen.cases.trial import Trial

INTEGER, STRING, NULL = {"type": "integer"}, {"type": "string"}, {"type": "null"}


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": [*required]}


def variant(kind, **properties):
    return record(["kind"], kind={"const": kind}, **properties)


def array(items, **keywords):
    return {"type": "array", "items": items} | keywords


def takes(schema, **keys):
    return contract(properties={"x": schema}, required=["x"], **keys)


def returns(schema, **keys):
    return contract(output_schema=record(["x"], x=schema), **keys)


def tree(value):
    node = record(["value"], value=value, children=array({"$ref": "#/$defs/Node"}))
    schema = record(["root"], root={"$ref": "#/$defs/Node"}) | {"$defs": {"Node": node}}
    return contract(input_schema=schema)


A, B = record(["a"], a=INTEGER), record(["b"], b=STRING)
NEEDS_B = {"dependentRequired": {"a": ["b"]}}
CARD = {"if": {"properties": {"a": {"const": 1}}}, "then": record(["b"], b=STRING)}

#: Each pair is a schema and one that accepts more.
WIDENINGS = [
    (INTEGER | {"maximum": 5}, INTEGER | {"maximum": 6}),
    (INTEGER | {"exclusiveMinimum": 0}, INTEGER | {"minimum": 0}),
    (INTEGER | {"multipleOf": 4}, INTEGER | {"multipleOf": 2}),
    (INTEGER, {"type": "number"}),
    (INTEGER, {"anyOf": [INTEGER, NULL]}),
    (STRING | {"maxLength": 300_000}, STRING),
    (STRING | {"format": "email"}, STRING),
    (STRING | {"contentEncoding": "base64"}, STRING),
    (STRING | {"contentEncoding": "base16"}, STRING | {"pattern": "^\\w*$"}),
    (STRING | {"pattern": "^[a-c]+$"}, STRING | {"pattern": "^[a-z]+$"}),
    (STRING | {"pattern": "^SP-\\d{4}$"}, STRING | {"pattern": "^SP-\\d{4,8}$"}),
    ({"enum": ["a", "b"]}, {"enum": ["c", "b", "a"]}),
    ({"enum": [1]}, {"enum": [1, True]}),
    (array(INTEGER, maxItems=2), array(INTEGER, maxItems=3)),
    (array(INTEGER, uniqueItems=True), array(INTEGER)),
    (array(A), array(A | {"required": []})),
    (array(False, prefixItems=[INTEGER]), array(STRING, prefixItems=[INTEGER])),
    (array(INTEGER, contains={"const": 7}), array(INTEGER)),
    (A, A | {"required": []}),
    (A | {"minProperties": 1, "required": []}, A | {"required": []}),
    (
        record(a=INTEGER, b=STRING) | {"dependentRequired": {"a": ["b"]}},
        record(a=INTEGER, b=STRING),
    ),
    ({"type": "object", "additionalProperties": INTEGER}, {"type": "object"}),
    (
        {"type": "object", "patternProperties": {"^n_": INTEGER}},
        {"type": "object", "patternProperties": {"^n_": {"type": "number"}}},
    ),
    ({"oneOf": [variant("a"), variant("b")]}, {"oneOf": [*map(variant, "cab")]}),
    (
        {"oneOf": [variant("a", n=INTEGER), variant("b")]},
        {"oneOf": [variant("a", n={"type": "number"}), variant("b")]},
    ),
    (A, {"anyOf": [B, A]}),
    ({"anyOf": [A, B]}, {"anyOf": [A, B, record(["c"], c=NULL)]}),
    (A | CARD, A | CARD | {"then": record(b=STRING)}),
    (STRING | {"not": {"const": "root"}}, STRING),
]

#: These accept more keys, which a result may gain too.
EXTENSIONS = [
    (
        {"allOf": [A], "type": "object", "unevaluatedProperties": False},
        {
            "allOf": [A, record(b=STRING)],
            "type": "object",
            "unevaluatedProperties": False,
        },
    ),
    (A, record(["a"], a=INTEGER, b=STRING)),
    (A, record(["a"], a=INTEGER, b=STRING | {"default": "b"})),
    (A, A | {"additionalProperties": True}),
    (
        A | {"additionalProperties": False},
        record(["a"], a=INTEGER, b=STRING) | {"additionalProperties": False},
    ),
    ({"allOf": [A]}, {"allOf": [A, record(b=STRING)]}),
    ({"anyOf": [A, B]}, {"anyOf": [record(["a"], a=INTEGER, c=NULL), B]}),
]

SYNONYMS = [
    (A, A | {"additionalProperties": False}),
    (INTEGER | {"exclusiveMaximum": 6}, INTEGER | {"maximum": 5}),
    ({"type": ["string", "null"]}, {"anyOf": [NULL, STRING]}),
    ({"const": 1}, {"enum": [1.0]}),
    (record(["a", "b"], a=INTEGER, b=STRING), {"allOf": [B, A]}),
    (
        record(["kind"], kind={"enum": ["a", "b"]}),
        {"oneOf": [variant("a"), variant("b")]},
    ),
]


def assert_breaks(versions, old, new):
    errors = [found for found in versions.diff(old, new) if found.level == "error"]
    assert {found.rule for found in errors} == {"input-narrowed"}
    before, after = (
        Trial(load_project(side.specs).specs["tool"])
        for side in (versions.old, versions.new)
    )
    for found in errors:
        assert before.verdict(found.example) != "rejected"
        assert after.verdict(found.example) == "rejected"
    return errors


@pytest.mark.parametrize(("narrow", "wide"), WIDENINGS + EXTENSIONS)
def test_arguments_may_widen_but_not_narrow(versions, narrow, wide):
    rules = {*versions.rules(takes(narrow), takes(wide))}
    assert rules - {"strictness-lost"} == {"input-widened"}
    assert_breaks(versions, takes(wide), takes(narrow))


@pytest.mark.parametrize(("narrow", "wide"), WIDENINGS)
def test_results_may_narrow_but_not_widen(versions, narrow, wide):
    assert {*versions.rules(returns(wide), returns(narrow))} == {"output-narrowed"}
    errors = versions.rules(returns(narrow), returns(wide), "error")
    assert {*errors} == {"output-widened"}


@pytest.mark.parametrize(("narrow", "wide"), EXTENSIONS)
def test_results_may_gain_fields(versions, narrow, wide):
    assert versions.rules(returns(narrow), returns(wide), "error") == []


def test_a_required_result_field_may_come_but_not_go(versions):
    both = record(["a", "b"], a=INTEGER, b=STRING)
    assert versions.rules(returns(A), returns(both)) == ["output-extended"]
    assert versions.rules(returns(both), returns(A)) == ["output-widened"]


def test_an_output_schema_may_come_but_not_go(versions):
    assert versions.rules(contract(), returns(A)) == ["output-narrowed"]
    assert versions.rules(returns(A), contract()) == ["output-widened"]


@pytest.mark.parametrize(("one", "other"), SYNONYMS)
def test_other_words_for_one_meaning_are_no_change(versions, one, other):
    assert versions.rules(takes(one), takes(other)) == []
    assert versions.rules(takes(other), takes(one)) == []


@pytest.mark.parametrize("schema", [wide for _, wide in WIDENINGS])
def test_reordering_and_moving_behind_a_ref_are_no_change(versions, schema):
    old = takes(schema)
    new = contract(input_schema=rewritten(old["input_schema"]))
    assert versions.rules(old, new) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        # Declaring the first property closes the object.
        ({"type": "object"}, record(a={})),
        (
            A | {"additionalProperties": True},
            record(["a"], a=INTEGER, b=STRING) | {"additionalProperties": True},
        ),
        # A value that matches two branches of a `oneOf` matches none.
        ({"oneOf": [STRING, A]}, {"oneOf": [{}, A]}),
        (
            {"oneOf": [INTEGER, STRING]},
            {"oneOf": [INTEGER, STRING, {"minimum": 5, "type": "number"}]},
        ),
        ({"anyOf": [A, B]}, {"oneOf": [A, B]}),
        # A default counts as a key.
        (
            A | {"maxProperties": 1},
            record(["a"], a=INTEGER, b=STRING | {"default": ""}) | {"maxProperties": 1},
        ),
        # A float from 2^53 up is no integer.
        ({"type": "number", "multipleOf": 1}, INTEGER),
        # "Ab" had one reading, and now has two.
        ({"enum": ["ab"]}, {"enum": ["ab", "AB"]}),
        # Null was dropped, and now counts as present.
        (
            record(a=INTEGER) | NEEDS_B,
            record(a={"type": ["integer", "null"]}) | NEEDS_B,
        ),
    ],
)
def test_a_change_that_looks_wider_can_break(versions, old, new):
    assert_breaks(versions, takes(old), takes(new))


def test_recursive_schemas_are_decided(versions):
    small, large = tree(INTEGER | {"maximum": 5}), tree(INTEGER)
    assert versions.rules(small, large) == ["input-widened"]
    (found,) = assert_breaks(versions, large, small)
    assert found.example == {"root": {"value": 6}}


def test_a_grammar_with_many_recursive_branches_is_decided(versions):
    def grammar(leaf):
        node = {"$ref": "#/$defs/Node"}
        branches = [variant(kind, left=node, right=node) for kind in "abcdefgh"]
        nodes = {"Node": {"oneOf": [*branches, variant("leaf", value=leaf)]}}
        return contract(input_schema=record(root=node) | {"$defs": nodes})

    small, large = grammar(INTEGER | {"maximum": 5}), grammar(INTEGER)
    assert versions.rules(small, large) == ["input-widened"]
    assert len(assert_breaks(versions, large, small)) == 1


def test_closing_objects_breaks_and_opening_them_does_not(versions):
    closed, opened = takes(A), takes(A, close_objects=False)
    assert versions.rules(closed, opened, "error") == []
    assert_breaks(versions, opened, closed)


def test_turning_repair_off_breaks(versions):
    on, off = takes(INTEGER), takes(INTEGER, repair=False)
    assert [f.example for f in assert_breaks(versions, on, off)] == [{"x": "1"}]
    assert versions.rules(off, on) == ["input-widened"]


def test_a_null_that_is_now_dropped_is_breaking_but_has_no_example(versions):
    old, new = ({"x": {"type": kind}} for kind in (["string", "null"], "string"))
    (found,) = versions.diff(contract(properties=old), contract(properties=new))
    assert (found.rule, found.level, found.example) == (
        "input-reinterpreted",
        "error",
        None,
    )


def test_what_can_be_neither_proven_nor_shown_fails(versions):
    old, new = (
        STRING | {"pattern": p, "maxLength": 9} for p in ("^(a+)\\1$", "^(aa)\\1*$")
    )
    assert versions.rules(takes(old), takes(new), "error") == ["undecided"]


def test_too_many_branches_are_undecided_only_if_they_change(versions):
    def tangle(description, last):
        branches = [record(**{key: INTEGER}) for key in "abcdefghi"]
        return takes({"anyOf": [*branches, record(z=last)], "description": description})

    assert versions.rules(tangle("A.", INTEGER), tangle("B.", INTEGER)) == [
        "wording-changed"
    ]
    assert versions.rules(tangle("A.", INTEGER), tangle("A.", {}), "error") == [
        "undecided"
    ]


def test_each_break_has_its_own_finding_and_position(versions):
    text = "name: t\ndescription: D.\neffect: read\ninput_schema:\n  type: object\n  properties:\n"
    versions.old.write(
        "t.yaml", text + "    a: {type: integer}\n    b: {enum: [x, y]}\n"
    )
    versions.new.write(
        "t.yaml", text + "    a: {type: integer, maximum: 3}\n    b: {enum: [x]}\n"
    )
    assert [(f.line, f.column, f.message, f.example) for f in versions.diff()] == [
        (
            7,
            24,
            "`a` of `t` was an integer and is now an integer (at most 3)",
            {"a": 4},
        ),
        (8, 9, '`b` of `t` may no longer be "y"', {"b": "y"}),
    ]


def test_an_example_passes_the_old_checks(versions):
    def ordered(most):
        rule = {"code": "order", "description": "D.", "check": "args.low > 40"}
        return contract(
            properties={"low": INTEGER, "high": INTEGER | {"maximum": most}},
            required=["low", "high"],
            preconditions=[rule],
            examples=[{"arguments": {"low": 41, "high": 2}}],
        )

    (found,) = versions.diff(ordered(100), ordered(50))
    before, after = versions.old.build(), versions.new.build()
    assert not isinstance(before.validate("tool", found.example), before.Rejection)
    assert after.validate("tool", found.example).code == "out_of_range"


@pytest.mark.parametrize(
    ("check", "holds"),
    [
        ("args.tree.kids[0].on.weekday() == 3", True),
        ("args.tree.kids[0].on - args.tree.on > timedelta(days=30)", False),
        ("args.from_.kind == 'b' and args.from_.size == 2", True),
        ("args.note is None and args.tree.kids[0].kids is None", True),
        ("args.tree != args.tree.kids[0]", True),
        ("args.additional_properties['other'] == 1", False),
    ],
)
def test_a_trial_runs_checks_over_typed_fields(project, check, holds):
    tree = {"$ref": "#/$defs/Tree"}
    branches = [
        record(["kind", "size"], kind={"const": kind}, size=INTEGER) for kind in "ab"
    ]
    schema = record(["tree", "from"], tree=tree, note={"type": ["string", "null"]})
    schema["properties"]["from"] = {"oneOf": branches}
    schema["additionalProperties"] = INTEGER
    node = record(["on"], on=STRING | {"format": "date"}, kids=array(tree))
    check = f"args.tree.kids is not None and {check}"
    rules = [{"code": "unmet", "description": "D.", "check": check}]
    project.add(
        contract(input_schema=schema | {"$defs": {"Tree": node}}, preconditions=rules)
    )
    call = {
        "tree": {"on": "2030-01-01", "kids": [{"on": "2030-01-31"}]},
        "from": {"kind": "b", "size": 2},
        "other": 5,
    }
    assert Trial(load_project(project.specs).specs["tool"]).passes_checks(call) == holds


def test_a_call_that_an_old_check_refused_is_no_example(versions):
    rules = [{"code": "small", "description": "D.", "check": "args.x <= 50"}]
    old, new = (takes(INTEGER | {"maximum": n}, preconditions=rules) for n in (100, 50))
    assert [(f.rule, f.example) for f in versions.diff(old, new)] == [
        ("undecided", None)
    ]


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        (INTEGER | {"default": 1}, INTEGER | {"default": 2}, True),
        (INTEGER | {"default": 1}, INTEGER, True),
        (INTEGER, INTEGER | {"default": 1}, True),
        ({"default": 1}, {"default": True}, True),
        (
            array(record(n=INTEGER | {"default": 1})),
            array(record(n=INTEGER | {"default": 2})),
            True,
        ),
        (
            {"type": ["integer", "null"]},
            {"type": ["integer", "null"], "default": None},
            True,
        ),
        (INTEGER, {"type": ["integer", "null"], "default": None}, False),
        ({"default": {"a": 1, "b": 2}}, {"default": {"b": 2.0, "a": 1}}, False),
    ],
)
def test_a_default_is_what_the_implementation_receives(versions, old, new, breaks):
    old, new = (contract(properties={"x": schema}) for schema in (old, new))
    assert versions.rules(old, new, "error") == ["default-changed"] * breaks
