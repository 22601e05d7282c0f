"""The gateway, in front of a server that does as it is told."""

import asyncio
import base64
import gc
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pytest

from tests.backends import scripted_server
from tests.support import Project, contract

SERVER = [sys.executable, "-S", scripted_server.__file__]
MONEY = {"sum": {"type": "number", "format": "decimal"}}
PNG = b"\x89PNG" * 20
ENCODED = base64.b64encode(PNG).decode()
IMAGE = {"type": "image", "data": ENCODED, "mimeType": "image/png"}


def tool(name, service="one", **keys):
    anything = {"type": "object", "additionalProperties": True}
    via = {"service": service, "mcp": f"their.{name}"}
    return contract(name, via=via, input_schema=anything, **keys)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    record = {"type": "object", "properties": {"data": {"type": "string"}}}
    built = Project(tmp_path_factory.mktemp("gateway")).build(
        tool("look"),
        tool("change", effect="write"),
        tool("hurry", timeout_seconds=0.1),
        tool("record", output_schema=record),
        tool("count", output_schema={"type": "integer"}),
        tool("other", "two"),
        tool("pay") | {"input_schema": {"type": "object", "properties": MONEY}},
    )
    import_module(".backends", built.__name__)
    return built


def toolbox(package, server=SERVER, **options):
    one, two = package.backends.Mcp(server, **options), package.backends.Mcp(SERVER)
    return package.Toolbox(None, backends={"one": one, "two": two})


@pytest.fixture(scope="module")
def chat(package):
    with toolbox(package, env={"GIVEN": "yes", "API_KEY": "hunter2"}) as box:
        yield box.conversation()


def said(outcome):
    assert outcome.status == "ok", outcome.text
    return json.loads(outcome.text)


def reply(*blocks, **more):
    content = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    return {"reply": {"result": {"content": content, **more}}}


def is_running(pid):
    state = subprocess.run(
        ["ps", "-ostat=", str(pid)], capture_output=True, check=False
    )
    return state.stdout.strip()[:1] not in (b"", b"Z")


def wait_until_gone(*pids):
    give_up = time.monotonic() + 10
    while any(map(is_running, pids)):
        assert time.monotonic() < give_up
        time.sleep(0.02)


def test_one_server_answers_every_thread_and_loop(chat):
    def ask(number):
        arguments = {"number": number, "nothing": None}
        if number % 2:
            return said(chat.call("look", arguments))
        return said(asyncio.run(chat.acall("look", arguments)))

    with ThreadPoolExecutor(8) as pool:
        answers = [*pool.map(ask, range(16))]

    assert [a["arguments"] for a in answers] == [
        {"number": number, "nothing": None} for number in range(16)
    ]
    [(name, pid)] = {(a["name"], a["pid"]) for a in answers}
    assert name == "their.look" and said(chat.call("other"))["pid"] != pid


def test_a_decimal_is_never_rounded(chat):
    long = "0.1234567890123456789012"
    sent = said(chat.call("pay", f'{{"sum": {long}}}'))["line"]
    assert f'"sum":{long}' in sent


def test_a_server_gets_only_its_own_variables(chat):
    assert "PYTEST_CURRENT_TEST" in os.environ
    one, two = (said(chat.call(name))["env"] for name in ("look", "other"))
    assert one["GIVEN"] == "yes" and "PYTEST_CURRENT_TEST" not in one
    assert "GIVEN" not in two and "PATH" in two


@pytest.mark.parametrize(
    ("name", "order", "text"),
    [
        ("look", reply("a", "b"), "a\nb"),
        ("look", reply(), "The call succeeded. It returned no text."),
        ("look", reply('{"a": 1}', structuredContent={"a": 1}), '{"a":1}'),
        ("look", reply("hi", structuredContent={"result": "hi"}), "hi"),
        ("look", reply("Found.", structuredContent={"a": 1}), 'Found.\n{"a":1}'),
        (
            "look",
            reply({"type": "resource_link", "name": "a", "uri": "file:///a"}),
            "[a](file:///a)",
        ),
        ("record", reply(structuredContent={"data": "a", "new": 1}), '{"data":"a"}'),
        ("record", reply('{"data": "a"}'), '{"data":"a"}'),
        ("count", reply("3", structuredContent={"result": 3}), "3"),
    ],
)
def test_results_pass_through(chat, name, order, text):
    outcome = chat.call(name, order)
    assert (outcome.status, outcome.text) == ("ok", text)


def test_images_and_files_become_attachments_and_never_text(chat):
    note = {"type": "resource", "resource": {"uri": "file:///n", "text": "é"}}
    outcome = chat.call(
        "record", reply(IMAGE, note, structuredContent={"data": ENCODED})
    )
    assert [(a.data, a.media_type, a.name) for a in outcome.attachments] == [
        (PNG, "image/png", None),
        ("é".encode(), "text/plain", "file:///n"),
    ]
    assert outcome.status == "ok" and ENCODED not in outcome.text


@pytest.mark.parametrize(
    ("order", "status", "words"),
    [
        (reply("No such file.", isError=True), "error", "No such file."),
        (reply("Bad key hunter2.", isError=True), "error", "Bad key [redacted]."),
        ({"reply": {"error": {"code": -32602, "message": "Bad."}}}, "error", "Bad."),
        ({"reply": {"error": {"code": -32000, "message": "Busy."}}}, "error", "Busy."),
        ({"reply": {"error": {"code": -32603, "message": "Oops."}}}, "fault", "Oops."),
        ({"reply": {"result": {"content": 5}}}, "fault", "cannot be read"),
        (reply(IMAGE | {"data": "a"}), "fault", "cannot be read"),
    ],
)
def test_the_servers_errors_pass_through(chat, order, status, words):
    outcome = chat.call("change", order)
    assert outcome.status == status and words in outcome.text
    assert ("may have happened" in outcome.text) == (status == "fault")


def test_a_result_is_held_to_the_contract(chat):
    assert chat.call("count", reply("many")).code == "invalid_result"


@pytest.mark.parametrize(
    "ask",
    [
        {"method": "roots/list"},
        {
            "method": "sampling/createMessage",
            "params": {"messages": [], "maxTokens": 1},
        },
        {
            "method": "elicitation/create",
            "params": {
                "message": "Your password?",
                "requestedSchema": {"type": "object", "properties": {}},
            },
        },
    ],
)
def test_the_servers_own_requests_are_refused(chat, ask):
    assert "not supported" in said(chat.call("look", {"ask": ask}))["error"]["message"]


def test_progress_passes_through(chat):
    heard, watched = [], chat.using()
    watched.on_progress = lambda call, *news: heard.append(news)
    said(watched.call("look", {"steps": 2, "pause": 0.01}))
    assert heard == [(0, 9, "on"), (1, 9, "on")]


def test_a_call_that_hangs_times_out_and_the_server_goes_on(chat):
    pid = said(chat.call("look"))["pid"]
    assert chat.call("hurry", {"hang": True}).code == "timeout"
    assert asyncio.run(chat.acall("hurry", {"hang": True})).code == "timeout"
    afterwards = said(chat.call("look"))
    assert (afterwards["pid"], len(afterwards["cancelled"])) == (pid, 2)


def test_a_server_may_speak_only_the_newer_revision(package):
    asks = {"reply": {"result": {"resultType": "input_required", "requestState": "s"}}}
    with toolbox(package, [*SERVER, "modern"]) as box:
        assert said(box.conversation().call("look"))["name"] == "their.look"
        assert "not supported" in box.conversation().call("look", asks).text


def test_a_server_that_dies_is_started_again_and_no_write_is_resent(chat, tmp_path):
    log = tmp_path / "log"
    first = said(chat.call("look"))["pid"]
    outcome = chat.call("change", {"log": str(log), "die": True})
    assert "may have happened" in outcome.text and '"retryable":false' in outcome.text
    second = said(chat.call("change"))["pid"]

    os.kill(second, signal.SIGKILL)
    third = said(chat.call("look"))["pid"]
    assert len({first, second, third}) == 3 and log.read_text() == "ran\n"


def test_a_server_that_cannot_start_ran_nothing(package):
    outcome = toolbox(package, ["no-such-program"]).conversation().call("change")
    assert outcome.status == "fault" and "It did not run" in outcome.text


@pytest.mark.parametrize(
    ("server", "options", "words"),
    [
        ("npx server", {}, "list of words"),
        ([], {}, "empty"),
        (SERVER, {"headers": {"A": "b"}}, "for a URL"),
        (SERVER, {"env": {"KEY": None}}, "'KEY' has to be a str"),
        ("http://127.0.0.1/", {"headers": {"A": "secret\n"}}, "'A' has to be one line"),
    ],
)
def test_a_mistake_is_named_at_once(package, server, options, words):
    with pytest.raises((TypeError, ValueError), match=words):
        package.backends.Mcp(server, **options)


@pytest.mark.full
def test_the_timeout_is_for_silence(package):
    with toolbox(package, timeout=1) as box:
        chat = box.conversation()
        said(chat.call("look", {"steps": 8, "pause": 0.2}))
        assert chat.call("look", {"hang": True}).code == "timeout"
    mute = [sys.executable, "-c", "import time; time.sleep(60)"]
    with toolbox(package, mute, timeout=0.2) as box:
        assert "It did not run" in box.conversation().call("change").text


@pytest.mark.full
def test_no_process_outlives_its_backend_or_its_server(package):
    with toolbox(package) as box:
        chat = box.conversation()
        orphaned = said(chat.call("look", {"spawn": True}))
        chat.call("change", {"die": True})
        wait_until_gone(*orphaned)
        pids = said(chat.call("look", {"spawn": True}))
    assert not any(map(is_running, pids))

    pids = said(chat.call("look", {"spawn": True}))
    del box, chat
    gc.collect()
    wait_until_gone(*pids)


APPLICATION = """
import signal, sys
from generated import Toolbox
from generated.backends import Mcp

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may have it ignored
box = Toolbox(None, backends={"one": Mcp(sys.argv[2:])}, only=["look"])
print(box.conversation().call("look", {"spawn": True}).text, flush=True)
if sys.argv[1] != "None":
    box.conversation().call("look", {"hang": True})
"""


@pytest.mark.full
@pytest.mark.parametrize("ending", [None, "SIGTERM", "SIGINT", "SIGKILL"])
def test_no_process_outlives_the_application(package, ending):
    with subprocess.Popen(
        [sys.executable, "-c", APPLICATION, str(ending), *SERVER],
        cwd=Path(package.__file__).parent.parent,
        stdout=subprocess.PIPE,
    ) as application:
        pids = json.loads(application.stdout.readline())
        if ending:
            were_running = all(map(is_running, pids))
            application.send_signal(signal.Signals[ending])
            assert were_running
        application.wait(20)
    wait_until_gone(*pids)
