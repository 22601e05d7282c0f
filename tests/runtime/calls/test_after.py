import json
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

import pytest

from tests.support import contract, run_python
from tests.toolboxes import STRING, rule, shape


@pytest.fixture
def toolbox(box):
    numbers = count(1)

    def start(args, ctx):
        number = next(numbers)
        return {
            "id": f"s{number}",
            "rows": [{"no": number * 10}, {"no": number * 10 + 1}],
        }

    return box(start=start)


def test_only_ids_that_one_earlier_result_held_pass(toolbox, call):
    chat = toolbox.conversation()
    assert call(chat, "pick", {"id": "s1"}).code == "not_started"
    call(chat, "start")
    call(chat, "start")
    assert call(chat, "pick", {"id": "s1"}).status == "ok"
    assert call(chat, "pick", {"id": "s2", "nos": [21, 20.0]}).status == "ok"
    for invented in (
        {"id": "s3"},
        {"id": "s1", "nos": [20]},
        {"id": "s1", "nos": [10, 12]},
    ):
        outcome = call(chat, "pick", invented)
        assert (outcome.status, outcome.code) == ("rejected", "not_started")
        assert json.loads(outcome.text)["error"]["retryable"] is True


def test_without_a_hint_the_model_is_told_what_to_call(project):
    def after(*ways):
        return [{"code": "early", "description": "Too early.", "after": [*ways]}]

    ways = after(
        {"tool": "read", "match": {"id": "$args.id"}},
        {"tool": "find", "match": {"id": "id"}},
    )
    cursor = after({"tool": "find", "match": {"page": "id"}})
    found = shape(id=STRING)
    package = project.build(
        contract("read", {"id": STRING}, version=2),
        contract("find", {"page": STRING}, output_schema=found, preconditions=cursor),
        contract("edit", {"id": STRING}, ["id"], preconditions=ways),
    )
    box = package.Toolbox(SimpleNamespace(read_v2=max, find=max, edit=max))

    def hint(tool, arguments, only=None):
        return box.conversation(only=only).call(tool, arguments).problems[0].hint

    by_reading = "First call `read_v2` for the same `id`"
    assert hint("edit", {"id": "a"}, ["edit", "read_v2"]) == f"{by_reading}."
    assert hint("edit", {"id": "a"}) == (
        f"{by_reading}, or call `find` and take `id` from its result."
    )
    assert hint("find", {"page": "a"}) == (
        "First call `find` without `page` and take `page` from its result."
    )


def test_a_failed_call_does_not_count(box):
    chat = box(start=lambda *_: {"id": "s1"}).conversation()
    assert chat.call("start").code == "invalid_result"
    assert chat.call("pick", {"id": "s1"}).code == "not_started"


def test_a_conversation_survives_json_and_shares_nothing(toolbox):
    chat = toolbox.conversation()
    chat.call("start")
    continued = toolbox.conversation(state=json.loads(json.dumps(chat.state())))
    assert continued.call("pick", {"id": "s1"}).status == "ok"
    continued.call("start")
    assert chat.call("pick", {"id": "s2"}).status == "rejected"
    assert toolbox.conversation().call("pick", {"id": "s1"}).status == "rejected"


def test_state_in_format_1_opens(toolbox):
    state = {
        "version": 1,
        "id": "c",
        "results": {"start": [{"id": ['"s9"'], "rows[].no": ["5"]}]},
        "pending": {},
    }
    chat = toolbox.conversation(state=state)
    assert chat.call("pick", {"id": "s9", "nos": [5]}).status == "ok"
    assert chat.state() == state
    with pytest.raises(ValueError, match="chat.state"):
        toolbox.conversation(state=state | {"version": 2})


def test_memory_is_bounded_and_forgets_the_oldest(toolbox):
    chat = toolbox.conversation()
    for _ in range(1500):
        chat.call("start")
    assert len(chat.state()["results"]["start"]) == 1000
    assert [chat.call("pick", {"id": id}).status for id in ("s500", "s501")] == [
        "rejected",
        "ok",
    ]


def test_threads_can_share_a_conversation(toolbox):
    chat = toolbox.conversation()

    def start_and_pick(_):
        started = chat.call("start")
        chat.state()
        return chat.call("pick", {"id": started.value.id})

    with ThreadPoolExecutor(8) as pool:
        outcomes = [*pool.map(start_and_pick, range(200))]
    assert {outcome.status for outcome in outcomes} == {"ok"}
    assert len({outcome.call_id for outcome in outcomes}) == 200


@pytest.mark.parametrize(
    ("format_name", "text"),
    [
        ("uuid", "123E4567-E89B-42D3-A456-426614174000"),
        ("date-time", "2030-01-01T10:00:00.000+00:00"),
    ],
)
@pytest.mark.full
def test_a_value_copied_from_a_plain_string_matches_a_typed_argument(
    project, format_name, text
):
    after = rule("early", after="first", match={"at.ids[]": "id"})
    at = shape(
        ids={"type": "array", "minItems": 1, "items": STRING | {"format": format_name}}
    )
    (project.root / "pyproject.toml").write_text('[tool.toolgen]\ntoolbox = "app:box"')
    (project.root / "app.py").write_text(
        "from generated import Toolbox\nclass Handlers:\n"
        f"    first = second = lambda *_: {{'id': {text!r}}}\nbox = Toolbox(Handlers())"
    )
    project.build(
        contract("first", output_schema=shape(id=STRING)),
        contract("second", {"at": at}, ["at"], preconditions=[after]),
    )
    # The generated tests copy the id into place, and skip a tool that they cannot reach.
    result = run_python(
        "-m", "pytest", "-q", "generated/tests/test_implementation.py", cwd=project.root
    )
    assert "2 passed in" in result.stdout
