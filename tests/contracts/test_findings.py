import json
import re

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import ROOT, Project, contract, snapshot
from toolgen.analysis import load_project
from toolgen.sources.documents import Document

STRING = {"type": "string"}


def rule(code="early", **keys):
    return {"code": code, "description": "A rule.", **keys}


def with_field(schema, **root):
    made = contract("tool", {"a": schema})
    made["input_schema"] |= root
    return [made]


SESSION = contract(
    "start", output_schema={"type": "object", "properties": {"id": STRING}}
)


def paged(cursor, required=()):
    return [
        contract(
            "tool",
            {"id": cursor},
            required,
            output_schema=SESSION["output_schema"],
            preconditions=[rule(after="tool", match={"id": "id"})],
        )
    ]


def following(*after):
    return [
        contract("tool", {"a": STRING}, preconditions=[rule(after=[*after])]),
        SESSION,
    ]


FAULTS = [
    ([contract(approval=True)], "bad-value", "`always`, `never`"),
    ([contract(approval="args.n > 1")], "bad-value", "{when:"),
    ([contract(approval={"when": "args.n > 1"})], "bad-check", ""),
    (
        [contract("tool", {"a": STRING}, approval={"when": "args.a"})],
        "bad-check",
        "Compare",
    ),
    ([contract(errors=[{"code": "gone"}])], "missing-key", "another tool declares"),
    (following(), "bad-value", "a list of names"),
    (following("start", "strat"), "unknown-tool", "`start`"),
    (
        following({"tool": "start", "match": {"a": "$args.id"}}),
        "unknown-field",
        "Declare",
    ),
    (following({"tool": "start", "match": {"b": "id"}}), "unknown-field", "`a`"),
    (
        following("start", {"tool": "tool", "match": {"a": "a"}}),
        "unknown-field",
        "`$args.a`",
    ),
    (
        following("start", {"tool": "tool", "match": {"a": "args.a"}}),
        "unknown-field",
        "`$args.a`",
    ),
    (paged(STRING, ["id"]), "after-cycle", "optional"),
    (paged(STRING | {"default": ""}), "after-cycle", "no default"),
    ([contract(efect="read")], "unknown-key", "`effect`"),
    ([contract(use_wen="x")], "unknown-key", "Did you mean `use_when`?"),
    ([contract(effect="delete")], "bad-value", '"destructive"'),
    ([contract("has space")], "bad-value", "pattern"),
    ([contract("a" * 63, version=2)], "bad-value", "64"),
    ([contract(description=" ")], "bad-value", "not blank"),
    ([contract(deprecated={"sunset": "30/06/2030"})], "bad-value", "2030-01-31"),
    ([contract(preconditions=[rule()])], "bad-value", "exactly one of"),
    (
        [contract(preconditions=[rule(check="1", guard="g")])],
        "bad-value",
        "exactly one of",
    ),
    ([contract(preconditions=[rule(guard="g", match={})])], "missing-key", "`after`"),
    ([contract(errors=[{"code": "timeout", "message": "x"}])], "reserved-code", "own"),
    ([contract(errors=[{"code": "x", "message": "x"}] * 2)], "duplicate-code", "own"),
    ([contract(input_schema={"type": "array"})], "root-type", "type: object"),
    (with_field({"type": "string", "maxlength": 3}), "misspelt-keyword", "`maxLength`"),
    (with_field(STRING, require=["a"]), "misspelt-keyword", "`required`"),
    (with_field({"tpye": "string"}), "misspelt-keyword", "`type`"),
    (with_field({"type": "string", "nullable": True}), "nullable", '[string, "null"]'),
    (
        with_field({"minimum": 3, "exclusiveMinimum": True}),
        "draft4-bound",
        "exclusiveMinimum: 3",
    ),
    (with_field({"items": [STRING]}), "tuple-items", "prefixItems"),
    (with_field({"type": "str"}), "bad-schema", "string"),
    (with_field({"type": ["string", None]}), "bad-schema", '"null"'),
    (
        with_field({"type": "string", "required": True}),
        "bad-schema",
        "list of property names",
    ),
    (with_field({"pattern": "("}), "bad-pattern", "ECMA"),
    (with_field({"type": "string", "default": None}), "bad-default", '"null"'),
    (
        with_field({"properties": {"x": STRING}, "default": {"y": 1}}),
        "bad-default",
        "`x`",
    ),
    (with_field({"$ref": "#", "default": {}}), "bad-default", "without end"),
    (with_field({"type": "string", "examples": [1]}), "bad-example", "a string"),
    (
        with_field({"default": 1}, oneOf=[{"required": ["a"]}, {"required": ["b"]}]),
        "tested-default",
        "check",
    ),
    (
        with_field({"default": 1}, dependentRequired={"a": ["b"]}),
        "tested-default",
        "check",
    ),
    (
        with_field({"$ref": "#/$defs/Nam"}, **{"$defs": {"Name": STRING}}),
        "bad-ref",
        "`Name`",
    ),
    (with_field({"$ref": "https://example.com/a.json"}), "bad-ref", "Copy"),
    (with_field({"$ref": "../outside.json"}), "bad-ref", "Copy"),
    (with_field({"$ref": "_missing.yaml"}), "bad-ref", "relative"),
    (
        with_field(
            {"$ref": "#/$defs/A"},
            **{"$defs": {"A": {"anyOf": [{"$ref": "#/$defs/A"}]}}},
        ),
        "ref-cycle",
        "items",
    ),
    ([contract(examples=[{"arguments": {"b": 1}}])], "bad-example", "Leave"),
    (
        [contract(examples=[{"arguments": {}, "rejects": "wrong_type"}])],
        "bad-example",
        "rejects",
    ),
    (
        [contract(examples=[{"arguments": {}, "rejects": "wrong_tpye"}])],
        "bad-example",
        "`wrong_type`",
    ),
    ([contract("get-user"), contract("getUser")], "name-collision", "Rename"),
    ([contract("a_v2"), contract("a", version=2)], "duplicate-tool", "Rename"),
    (
        [contract("a", preconditions=[rule(guard="b")]), contract("a_b")],
        "name-collision",
        "Rename",
    ),
    (
        [contract("a", errors=[{"code": "a_args", "message": "x"}])],
        "name-collision",
        "Rename",
    ),
    (
        [contract(n, errors=[{"code": "gone", "message": f"{{{n}}}"}]) for n in "ab"],
        "error-conflict",
        "same placeholders",
    ),
    ([contract(deprecated={"use": "strat"}), SESSION], "unknown-tool", "`start`"),
    (
        [contract(preconditions=[rule(after="strat")]), SESSION],
        "unknown-tool",
        "`start`",
    ),
    (
        [
            contract(
                "t",
                {"a": STRING},
                preconditions=[rule(after="start", match={"a": "ids"})],
            ),
            SESSION,
        ],
        "unknown-field",
        "`id`",
    ),
    (
        [
            contract(
                "t",
                {"a": STRING},
                preconditions=[rule(after="start", match={"aa": "id"})],
            ),
            SESSION,
        ],
        "unknown-field",
        "`a`",
    ),
    (
        [
            contract(
                "t",
                {"a": {"type": "array"}},
                preconditions=[rule(after="start", match={"a": "id"})],
            ),
            SESSION,
        ],
        "unknown-field",
        "one type",
    ),
    ([contract(preconditions=[rule(after="tool")])], "after-cycle", "Remove"),
    (
        [contract(a, preconditions=[rule(after=b)]) for a, b in ("ab", "bc", "ca")],
        "after-cycle",
        "Remove",
    ),
]


@pytest.mark.parametrize(
    ("contracts", "rule_id", "advice"), FAULTS, ids=[fault[1] for fault in FAULTS]
)
def test_a_fault_is_found_with_its_fix(project, contracts, rule_id, advice):
    (project.root / "outside.json").write_text("{}")
    project.add(*contracts)
    errors = project.errors()
    assert {error["rule"] for error in errors} == {rule_id}
    assert advice in errors[0]["hint"]


@pytest.mark.parametrize(
    ("schema", "rule_id"),
    [
        ({"minLength": 2, "maxLength": 1}, "unsatisfiable"),
        ({"required": ["b"], "additionalProperties": False}, "unsatisfiable"),
        ({"x-order": 1}, "unknown-keyword"),
        ({"example": 1}, "unknown-keyword"),
        ({"format": "binary"}, "unknown-format"),
        ({"pattern": "^(?=a)"}, "slow-pattern"),
    ],
)
def test_a_warning_does_not_stop_the_build(project, schema, rule_id):
    project.add(*with_field(STRING | schema))
    assert [finding["rule"] for finding in project.findings(level="warning")] == [
        rule_id
    ]
    assert project.out.exists()


def test_a_link_out_of_the_folder_is_not_followed_by_a_reference(project):
    (project.root / "outside.json").write_text("{}")
    (project.specs / "_inside.json").symlink_to(project.root / "outside.json")
    project.add(*with_field({"$ref": "_inside.json"}))
    assert [error["rule"] for error in project.errors()] == ["bad-ref"]


BROKEN = """\
name: broken
description: Has several faults.
effect: erase
input_schema:
  type: object
  properties:
    a: {type: string, maxlength: 3}
    b: {$ref: "_types.yaml#/$defs/B"}
"""


def test_all_findings_come_at_once_and_the_output_stays(project):
    project.build(contract())
    before = snapshot(project.out)
    project.write("broken.yaml", BROKEN)
    project.write("_types.yaml", "$defs:\n  B:\n    type: text\n")
    project.write("other.json", '{\n\t"name": "other",\n\t"effect": 1\n}')
    result = project.run("build", "specs")
    assert result.exit_code == 1
    assert re.findall(r"^(\S+) error ([\w-]+):", result.stdout, re.MULTILINE) == [
        ("specs/_types.yaml:3:5:", "bad-schema"),
        ("specs/broken.yaml:3:1:", "bad-value"),
        ("specs/broken.yaml:7:23:", "misspelt-keyword"),
        ("specs/other.json:2:2:", "missing-key"),
        ("specs/other.json:2:2:", "missing-key"),
        ("specs/other.json:3:2:", "bad-value"),
    ]
    assert snapshot(project.out) == before
    annotations = project.run(
        "build", "specs", "--format", "github"
    ).stdout.splitlines()
    assert len(annotations) == 6
    assert annotations[0].startswith("::error file=specs/_types.yaml,line=3,col=5,")


def test_the_published_format_accepts_the_example_contracts(project):
    validator = jsonschema.Draft202012Validator(
        json.loads(project.run("schema").stdout)
    )
    for path in (ROOT / "specs").glob("[!_]*.yaml"):
        validator.validate(Document(path.name, path.read_text()).value)
    assert not validator.is_valid(contract(efect="read"))


def places(value, path=()):
    yield path
    members = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value) if isinstance(value, list) else ()
    )
    for step, member in members:
        yield from places(member, (*path, step))


JUNK = st.recursive(
    st.sampled_from(
        [
            None,
            True,
            0,
            -1,
            2.5,
            10**30,
            "",
            "a",
            "string",
            "#",
            "args",
            "[",
            "\x00",
            "\n",
        ]
    ),
    lambda inner: st.lists(inner, max_size=2)
    | st.dictionaries(
        st.sampled_from(["type", "$ref", "$id", "not", "items", "default", "code", ""]),
        inner,
        max_size=2,
    ),
    max_leaves=4,
)


@settings(max_examples=150)
@given(
    data=st.data(),
    name=st.sampled_from(["refund_order_v2", "schedule_report", "_types"]),
)
@pytest.mark.full
def test_junk_anywhere_gives_findings_and_no_traceback(tmp_path_factory, data, name):
    project = Project(tmp_path_factory.getbasetemp() / "junk")
    for path in (ROOT / "specs").glob("*.yaml"):
        project.write(path.name, path.read_bytes())
    holder = document = Document(
        "a.yaml", (project.specs / f"{name}.yaml").read_text()
    ).value
    *parents, last = data.draw(st.sampled_from([*places(document)][1:]))
    for step in parents:
        holder = holder[step]
    holder[last] = data.draw(JUNK)
    project.write(f"{name}.yaml", document)
    loaded = load_project(project.specs)
    assert len(loaded.specs) == 8 or any(
        f.level == "error" and f.hint for f in loaded.findings
    )


def test_one_fault_does_not_hide_the_others_or_cause_false_ones(project):
    project.write("start.yaml", "name: [")
    rules = [
        rule("a", check="args.nn > 1"),
        rule("b", after="nowhere"),
        rule("c", after="start"),
    ]
    fields = {"n": {"type": "integer", "maximun": 3, "default": "x"}}
    project.add(contract("tool", fields, preconditions=rules, colour="red"))
    assert sorted(error["rule"] for error in project.errors()) == [
        *(
            "bad-check",
            "bad-default",
            "misspelt-keyword",
            "syntax",
            "unknown-key",
            "unknown-tool",
        ),
    ]
