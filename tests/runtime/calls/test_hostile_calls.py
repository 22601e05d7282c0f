import json
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.hostile import TARGET
from tests.oracles import independent_validator
from tests.support import contract, run_python

# How long each answer takes is for the benchmark to say; here it only has to come.
UNDER_A_MEMORY_CAP = """
import json, resource
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
from benchmarks.hostile import hostile_calls
from generated import Toolbox

class Handlers:
    def target(self, args, ctx):
        return "reached"

chat = Toolbox(Handlers()).conversation()
for label, arguments in hostile_calls():
    outcome = chat.call("target", arguments)
    print(json.dumps([label, outcome.status, len(outcome.text)]))
"""


@pytest.mark.full
def test_huge_calls_get_short_answers_in_bounded_memory(project, request):
    project.build(contract("target", TARGET))
    result = run_python(
        "-c",
        UNDER_A_MEMORY_CAP,
        cwd=project.root,
        env={"PYTHONPATH": str(request.config.rootpath)},
    )
    assert result.returncode == 0, result.stderr
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert len(answers) > 20
    assert [
        label
        for label, status, length in answers
        if status != "rejected" or length > 2000
    ] == []


SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(st.characters(), max_size=8)
)
NEAR_MISSES = st.sampled_from(
    [
        "SP-1024",
        "5",
        "null",
        "LATE",
        "[]",
        '{"kind": "once"}',
        5.0,
        100,
        "2030-01-01T00:00:00Z",
    ]
)
ANY_JSON = st.recursive(
    SCALARS | NEAR_MISSES,
    lambda inner: st.lists(inner, max_size=3)
    | st.dictionaries(st.sampled_from(["kind", "unit_cents", "x"]), inner),
    max_leaves=5,
)


@pytest.mark.full
def test_a_handler_sees_only_what_the_schema_accepts(desk):
    package, seen = desk.package, []

    class Spy:
        def __getattr__(self, name):
            return (
                lambda args, ctx: seen.append((ctx.tool, package.to_json(args))) or True
            )

    names = [*package.CATALOG.entries]
    opened = {
        "session_id": ['"s1"', '"text"'],
        "orders[].order_no": ['"SP-1024"', '"SP-0000"'],
    }
    state = {
        "version": 1,
        "id": "c",
        "results": {"open_session": [opened]},
        "pending": {},
    }
    before_sunset = datetime.fromisoformat("2027-01-01T00:00:00Z")
    chat = package.Toolbox(
        Spy(), approve=lambda _: True, clock=lambda: before_sunset
    ).conversation(state=state)
    examples = {
        name: json.loads(
            (desk.root / f"generated/tests/cases/{name}.json").read_text()
        )[0]["arguments"]
        for name in names
    }

    @settings(max_examples=600)
    @given(st.data(), st.sampled_from(names))
    def throw(data, name):
        near = st.dictionaries(
            st.sampled_from([*examples[name]]), ANY_JSON, max_size=1
        ).map(examples[name].__or__)
        arguments = data.draw(
            st.one_of(near, near.map(json.dumps), ANY_JSON, st.text(), st.binary())
        )
        assert len(chat.call(name, arguments).text) <= 2000

    throw()
    assert {name for name, _ in seen} == {*names}
    for name, arguments in seen:
        independent_validator(
            package.CATALOG.tool(name).contract.input_schema
        ).validate(arguments)
