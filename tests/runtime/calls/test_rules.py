"""What a contract says of approval, earlier calls and figures, and which tools a role has."""

import asyncio
import json
from datetime import date
from decimal import Decimal
from threading import Event
from types import SimpleNamespace

import pytest

from tests.files import IMAGE, SOUND, attaching
from tests.runtime.providers import wire
from tests.support import Project, contract
from tests.toolboxes import INTEGER, STRING, rule, shape
from toolgen.stores import MemoryStore

IDS = {"type": "array", "items": shape(id=STRING)}
SEEN = [
    {"tool": "get_bill", "match": {"id": "$args.id"}},
    {"tool": "find_bills", "match": {"id": "items[].id"}},
]
MEMO_SEEN = rule("unseen", after="get_bill", match={"memo": "$args.note.memo"})
CONTRACTS = [
    contract(
        "get_bill",
        {"id": STRING | {"default": "b0"}, "note": shape(memo=STRING)},
        max_result_chars=1000,
    ),
    contract("reword", {"memo": STRING}, preconditions=[MEMO_SEEN]),
    contract(
        "find_bills",
        {"query": STRING, "cursor": STRING},
        ["query"],
        tags=["search"],
        output_schema=shape(items=IDS, next=STRING),
        preconditions=[
            rule(
                "bad_cursor",
                after="find_bills",
                match={"cursor": "next", "query": "$args.query"},
            )
        ],
    ),
    contract(
        "refund",
        {"id": STRING, "cents": INTEGER, "parts": INTEGER | {"default": 1}},
        ["id", "cents"],
        effect="write",
        title="Refund a bill",
        tags=["billing"],
        approval={"when": "args.cents / args.parts > 100"},
        preconditions=[
            rule("unseen", after=SEEN),
            rule("too_much", guard="fits", hint="{cents} is more than {left}."),
        ],
        **{"x-owner": {"team": "payments"}},
    ),
    contract("tag_all", {"ids": {"type": "array", "items": STRING}}, ["ids"]),
    contract(
        "untag",
        {"id": STRING},
        ["id"],
        preconditions=[
            rule("untagged", after=["tag_all"], match={"id": "$args.ids[]"})
        ],
        errors=[{"code": "locked", "message": "Locked."}],
    ),
    contract("export", {"all": {"type": "boolean"}}, approval={"when": "args.all"}),
    contract("purge", effect="destructive", approval="never"),
    contract("sweep", deprecated={"sunset": "2090-01-01", "use": "purge"}),
]


@pytest.fixture(scope="module")
def bills(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("rules")).build(*CONTRACTS)


@pytest.fixture
def new_box(bills):
    def make(handlers=(), **options):
        methods = dict.fromkeys(bills.CATALOG.entries, lambda args, ctx: "done") | {
            "find_bills": lambda args, ctx: {"items": [{"id": "b7"}], "next": "p2"},
            "refund_fits": lambda args, ctx: args.cents < 500
            or ctx.unmet(left="4.99", secret="hidden"),
        }
        return bills.Toolbox(SimpleNamespace(**methods | dict(handlers)), **options)

    return make


@pytest.fixture
def chat(new_box):
    chat = new_box().conversation()
    chat.call("get_bill")
    return chat


@pytest.mark.parametrize(
    ("tool", "arguments", "asks"),
    [
        ("refund", {"id": "b0", "cents": 100}, False),
        ("refund", {"id": "b0", "cents": "101"}, True),
        ("refund", {"id": "b0", "cents": 1, "parts": 0}, True),  # the rule raises
        ("export", {"all": False}, False),
        ("export", {"all": True}, True),
        ("export", {}, True),
        ("purge", {}, False),
    ],
)
def test_only_false_skips_approval(chat, call, tool, arguments, asks):
    assert call(chat, tool, arguments).code == ("approval_required" if asks else None)
    assert chat.check(tool, arguments).needs_approval is asks
    step = chat.step(
        "anthropic", wire.reply("anthropic", [(tool, arguments)]), pause=True
    )
    assert len(step.run().pending) == asks


def test_a_step_can_be_stored_whose_reply_was_parsed_into_decimals(chat):
    reply = wire.reply("anthropic", [("export", {}), ("refund", {"id": "b0"})])
    reply["content"][-1]["input"]["cents"] = Decimal("7.00")
    step = chat.step("anthropic", reply, pause=True).run()
    resumed = chat.resume_step(json.dumps(step.state))
    assert resumed.run({step.pending[0].call_id: True}).outcomes[-1].args.cents == 7


def test_whoever_is_asked_gets_the_title(chat):
    asked, large = [], {"id": "b0", "cents": 200}
    chat.using(approve=asked.append).call("refund", large)
    assert asked[0].title == chat.check("refund", large).title == "Refund a bill"
    assert chat.check("export").title == "export"


def test_reads_that_need_approval_are_asked_about_one_at_a_time(chat):
    events = []

    async def approve(call):
        events.append("asked")
        await asyncio.sleep(0)
        events.append("answered")
        return True

    reply = wire.reply("anthropic", [("export", {}), ("export", {"all": True})])
    asyncio.run(chat.using(approve=approve).arespond("anthropic", reply))
    assert events == ["asked", "answered"] * 2


def test_the_model_is_told_the_rules(chat):
    told = {tool["name"]: tool["description"] for tool in chat.definitions("anthropic")}
    assert "`args.cents / args.parts > 100`" in told["refund"]
    assert "Call get_bill or find_bills first" in told["refund"]
    assert "Leave out `cursor` in the first call" in told["find_bills"]
    assert told["purge"].endswith("This tool is destructive.")


def test_an_id_may_come_from_any_of_the_tools(new_box, call):
    chat = new_box().conversation()

    def refundable():
        bills = ("b1", "b7", "b9")
        return [
            b for b in bills if not call(chat, "refund", {"id": b, "cents": 1}).code
        ]

    assert refundable() == []
    call(chat, "get_bill", {"id": "b1"})
    assert refundable() == ["b1"]
    call(chat, "find_bills", {"query": "b9"})
    chat = new_box().conversation(state=json.loads(json.dumps(chat.state())))
    assert refundable() == ["b1", "b7"]


def test_a_shortened_result_has_not_been_read(new_box):
    chat = new_box({"get_bill": lambda args, ctx: "word " * 1000}).conversation()
    assert "only a whole result counts" in chat.call("get_bill").text
    assert chat.call("refund", {"id": "b0", "cents": 1}).code == "unseen"


@pytest.mark.parametrize(
    ("provider", "files", "is_read"),
    [
        ("anthropic", [IMAGE], True),
        ("anthropic", [IMAGE, SOUND], False),
        ("bedrock", [SOUND], False),
        ("gemini", [SOUND], False),
        ("openai-responses", [SOUND], False),
        ("ollama", [IMAGE], False),
        ("ollama", [("", "text/plain")], True),
        ("mcp", [SOUND], True),
        (None, [SOUND], True),
        (None, [IMAGE] * 101, False),
    ],
)
def test_a_file_that_was_left_out_has_not_been_read(new_box, provider, files, is_read):
    chat = new_box({"get_bill": attaching(*files)}).conversation()
    assert chat.call("get_bill", provider=provider).status == "ok"
    assert chat.call("refund", {"id": "b0", "cents": 1}).is_error is not is_read


def test_a_text_is_no_id_because_an_argument_of_its_name_is_matched(new_box):
    chat = new_box(
        {"get_bill": lambda args, ctx: {"memo": "word " * 1000}}
    ).conversation()
    assert "word word" in chat.call("get_bill").text


def test_a_result_that_came_too_late_has_not_been_read(new_box):
    entered, opened, remembered = Event(), Event(), Event()

    class Store(MemoryStore):
        def add(self, conversation, note):
            super().add(conversation, note)
            remembered.set()

    def slow(args, ctx):
        entered.set()
        return opened.wait(30) and "done"

    async def give_up():
        reading = asyncio.create_task(chat.acall("get_bill"))
        await asyncio.to_thread(entered.wait, 30)
        reading.cancel()

    chat = new_box({"get_bill": slow}, store=Store()).conversation()
    asyncio.run(give_up())
    opened.set()
    assert remembered.wait(30)
    assert chat.call("refund", {"id": "b0", "cents": 1}).code == "unseen"


def test_a_handler_cannot_change_what_its_call_is_remembered_for(new_box):
    chat = new_box(
        {"tag_all": lambda args, ctx: args.ids.append("z") or "done"}
    ).conversation()
    chat.call("tag_all", {"ids": ["a"]})
    assert [chat.call("untag", {"id": id}).code for id in "az"] == [None, "untagged"]


def test_a_cursor_comes_from_the_previous_page_of_its_query(chat):
    second = {"query": "late", "cursor": "p2"}
    assert chat.call("find_bills", second).code == "bad_cursor"
    assert chat.call("find_bills", {"query": "late"}).status == "ok"
    assert chat.call("find_bills", second).status == "ok"
    assert chat.call("find_bills", second | {"cursor": "p3"}).code == "bad_cursor"
    assert chat.call("find_bills", second | {"query": "paid"}).code == "bad_cursor"


def test_a_guard_gives_the_figures_that_the_hint_names(chat, call):
    outcome = call(chat, "refund", {"id": "b0", "cents": 900})
    assert (outcome.status, outcome.code) == ("rejected", "too_much")
    assert "900 is more than 4.99." in outcome.text
    assert "hidden" not in outcome.text


@pytest.mark.parametrize("left", ["500", "0.00000001", "NaN"])
def test_an_async_guards_decimal_is_written_out(new_box, call, left):
    async def fits(args, ctx):
        return ctx.unmet(left=Decimal(left).normalize())

    chat = new_box({"refund_fits": fits}).conversation()
    chat.call("get_bill")
    assert f"than {left}." in call(chat, "refund", {"id": "b0", "cents": 900}).text


@pytest.mark.parametrize(
    ("method", "fix"),
    [("refund", "Add it to that contract's `errors`"), ("refund_fits", "ctx.unmet")],
)
def test_the_log_says_how_to_mend_another_tools_error(
    bills, new_box, caplog, method, fix
):
    def fail(args, ctx):
        raise bills.Locked()

    chat = new_box({method: fail}).conversation()
    chat.call("get_bill")
    assert chat.call("refund", {"id": "b0", "cents": 1}).code == "internal_error"
    assert fix in caplog.text


def test_a_conversation_knows_only_the_tools_of_its_role(new_box):
    box = new_box()
    chat = box.conversation(only=["tag:billing", "get_*"])
    listed = chat.definitions("anthropic")
    assert [tool["name"] for tool in listed] == ["get_bill", "refund"]
    unknown = chat.call("find_bills", {"query": "x"})
    assert unknown.code == "unknown_tool"
    assert "find_bills" not in unknown.text + json.dumps(listed)
    chat.call("get_bill")
    assert {n: s.calls for n, s in box.stats().items() if s.calls} == {
        "get_bill": 1,
        "(unknown)": 1,
    }
    assert box.conversation().call("purge").status == "ok"


@pytest.mark.parametrize("year", [2089, 2091])
@pytest.mark.parametrize("only", [["sweep"], ["sweep", "purge"]])
def test_a_successor_is_named_only_to_a_role_that_has_it(new_box, only, year):
    chat = new_box(clock=lambda: date(year, 1, 1)).conversation(only=only)
    assert ("purge" in chat.call("sweep").text) is ("purge" in only)
    listed = chat.definitions("anthropic", include_deprecated=True)
    assert ("purge" in json.dumps(listed)) is ("purge" in only)
    assert chat.toolbox.contract("sweep").deprecated.use == "purge"


def test_what_one_roles_toolbox_read_counts_in_anothers(new_box):
    store = MemoryStore()
    new_box(store=store, only=["get_*"]).conversation(id="c").call("get_bill")
    chat = new_box(store=store).conversation(id="c")
    assert chat.call("refund", {"id": "b0", "cents": 1}).status == "ok"


def test_an_approval_does_not_outlast_the_role(new_box):
    box = new_box()
    chat = box.conversation()
    pending = chat.check("export")
    demoted = box.conversation(state=chat.state(), only=["get_*"])
    error = json.loads(demoted.approve(pending).text)["error"]
    assert (error["code"], error["retryable"]) == ("not_run", False)
    assert "no longer available" in error["message"]


def test_a_call_can_be_flagged_after_its_tool_was_left_out(new_box):
    box = new_box()
    chat = box.conversation()
    chat.narrowed(["get_*"]).flag(chat.call("purge").call_id, "The wrong rows.")
    assert box.stats()["purge"].flagged == 1


@pytest.mark.parametrize(
    ("only", "message"),
    [
        (["tag:biling"], "Did you mean `tag:billing`"),
        (["billing"], "Did you mean `tag:billing`"),
        (["set_*"], "matches no tool"),
        (["purge"], "matches no tool"),
        (["refund"], "`get_bill` and `find_bills`, one of which `refund` needs"),
        ("get_*", "a list"),
    ],
)
def test_a_selection_can_only_narrow_and_must_match(bills, new_box, only, message):
    box = new_box(only=["*_bill*", "refund"])
    with pytest.raises(bills.ToolboxError, match=message):
        box.conversation(only=only)


def test_labels_can_be_read_at_run_time(new_box):
    read = new_box().contract("refund")
    assert (read.tags, read.extensions) == (
        ("billing",),
        {"x-owner": {"team": "payments"}},
    )
