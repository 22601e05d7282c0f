import json
import os
import stat
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.report.logs import report
from tests.support import contract, run_python


@pytest.fixture
def log(tmp_path):
    return tmp_path / "calls.jsonl"


@pytest.fixture
def chat(shop, log):
    return shop.box(observers=[shop.package.CallLog(log)]).conversation()


def lines(log):
    return [json.loads(line) for line in log.read_bytes().splitlines()]


def test_a_line_describes_the_call(chat, log):
    before = datetime.now(UTC)
    outcome = chat.call("lookup", '{"mode": "OK"}', call_id="c1", provider="anthropic")
    [line] = lines(log)
    assert before <= datetime.fromisoformat(line.pop("time")) <= datetime.now(UTC)
    assert line == {
        "event": "call",
        "v": 1,
        "conversation": chat.id,
        "call_id": "c1",
        "tool": "lookup",
        "fingerprint": outcome.fingerprint,
        "provider": "anthropic",
        "status": "ok",
        "code": None,
        "paths": {},
        "repairs": 1,
        "repaired": {"/mode": "enum_case"},
        "duration": pytest.approx(outcome.duration, rel=0.01),
        "argument_tokens": 4,
        "result_tokens": 3,
    }


def test_the_report_agrees_with_stats(chat, log, project, mixed_calls):
    mixed_calls(chat)
    stats = chat.toolbox.stats()
    tools = report(project, log)["tools"]
    assert {tool["tool"] for tool in tools} == {*stats}
    for tool in tools:
        counted = stats[tool["tool"]]
        for name in ("calls", "success_rate", "rejection_rate", "repairs", "flagged"):
            assert tool[name] == getattr(counted, name)
        assert tool["by_code"] == counted.by_code


def test_no_value_is_recorded(chat, log):
    chat.call("lookup", {"note": "hunter2"})
    chat.call("lookup", {"mode": "hunter2"})
    chat.call("lookup", {"mode": "crash"})
    chat.call("lookup", '{"note": "hunter2')
    chat.call("lookup", {"people": {"hunter2": {"age": "3"}}})
    assert len(lines(log)) == 5
    assert "hunter2" not in log.read_text()


@pytest.mark.parametrize(
    ("arguments", "path"),
    [
        ({"sizes": [1, "a", "b"]}, "/sizes/*"),
        ({"people": {"ann": {"age": "old"}}}, "/people/*/age"),
        ({"people": {"note": 1}}, "/people/*"),
        ({"people": {"ann": {"years": 1}}}, "/people/*/years"),
        ({"codes": {"ann": 1}}, "/codes/*"),
        ({"orderNo": 1}, "/orderNo"),
        ({"ann@example.com": 1}, "/*"),
        ({"card_4111111111111111": 1}, "/*"),
        ({"k" * 5000: 1}, "/*"),
    ],
)
def test_a_path_holds_names_and_no_data(chat, log, arguments, path):
    chat.call("lookup", arguments)
    assert [*lines(log)[0]["paths"]] == [path]


def test_a_path_is_spelt_as_in_the_contract(chat, log):
    [definition] = [
        d for d in chat.toolbox.definitions("anthropic") if d["name"] == "lookup"
    ]
    [key] = [key for key in definition["input_schema"]["properties"] if "top" in key]
    outcome = chat.call("lookup", {key: "many"}, provider="anthropic")
    assert outcome.problems[0].path != "/$top"
    assert lines(log)[0]["paths"] == {"/$top": "wrong_type"}


def test_one_log_can_serve_two_packages(shop, log, project):
    class Handlers:
        def other(self, args, ctx):
            return "done"

    package = project.build(contract("other", {"size": {"type": "integer"}}))
    box = package.Toolbox(Handlers(), observers=[shop.package.CallLog(log)])
    box.conversation().call("other", {"size": "large"})
    assert lines(log)[0]["code"] == "wrong_type"
    assert '"/size"' in log.read_text()


def test_lines_stay_short(chat, log):
    long = "x" * 100_000
    chat.call(long, long, call_id=long)
    chat.call("lookup", {"sizes": ["1"] * 2000})
    chat.flag(chat.call("lookup").call_id, long)
    assert [len(line) < 800 for line in log.read_bytes().splitlines()] == [True] * 4
    assert lines(log)[1]["repairs"] == 2000


_TEXT = st.text(st.characters() | st.sampled_from('\ud800\n\u2028"'), max_size=8)
_VALUES = _TEXT | st.floats() | st.binary(max_size=4) | st.none()


@settings(max_examples=25)
@given(_TEXT | st.just("lookup"), _VALUES | st.dictionaries(_TEXT, _VALUES), _TEXT)
def test_whatever_is_sent_gets_its_line(shop, name, arguments, call_id):
    log = shop.root / "anything.jsonl"
    log.unlink(missing_ok=True)
    box = shop.box(observers=[shop.package.CallLog(log, values=True)])
    outcome = box.conversation().call(name, arguments, call_id=call_id)
    assert [line["code"] for line in lines(log)] == [outcome.code]


def test_values_are_recorded_when_asked_for(shop, log, project):
    observer = shop.package.CallLog(log, values=True, source="billing")
    shop.box(observers=[observer]).conversation().call("lookup", {"note": "é"})
    [line] = lines(log)
    assert (line["arguments"], line["result"]) == ('{"note":"é"}', "found é")
    assert line["source"] == "billing"
    assert stat.S_IMODE(log.stat().st_mode) == 0o600
    assert report(project, log)["total"]["calls"] == 1


def test_a_flag_from_a_continued_conversation_finds_its_tool(shop, chat, log, project):
    call_id = chat.call("lookup").call_id
    elsewhere = shop.box(observers=[shop.package.CallLog(log)])
    elsewhere.conversation(state=chat.state()).flag(call_id, "stale")
    assert report(project, log)["tools"][0]["flag_reasons"] == {"stale": 1}


def test_the_log_survives_rotation_and_a_change_of_folder(shop, project):
    chat = shop.box(observers=[shop.package.CallLog("logs/calls.jsonl")]).conversation()
    log = project.root / "logs" / "calls.jsonl"
    chat.call("lookup")
    rotated = log.rename(log.with_suffix(".1"))
    os.chdir(project.specs)
    chat.call("old")
    assert [line["tool"] for line in lines(rotated) + lines(log)] == ["lookup", "old"]


_WRITER = """
import sys
from types import SimpleNamespace
from generated import CallLog, Toolbox

handlers = SimpleNamespace(old=lambda args, ctx: "x" * 9000)
box = Toolbox(handlers, only=["old"], observers=[CallLog(sys.argv[1], values=True)])
chat = box.conversation()
"""


@pytest.mark.full
def test_processes_can_share_a_file(shop, log):
    script = (
        _WRITER + "print(flush=True); input()\nfor _ in range(300): chat.call('old')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, "-c", script, log]
    writers = [subprocess.Popen(command, cwd=shop.root, **pipes) for _ in range(3)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        os.write(writer.stdin.fileno(), b"\n")
    for writer in writers:
        writer.communicate()
    assert len({line["call_id"] for line in lines(log)}) == 900


_FILLS_THE_DISK = """
from resource import RLIMIT_FSIZE, getrlimit, setrlimit

usual = getrlimit(RLIMIT_FSIZE)
for limit in (usual[0], 12000, 12000, usual[0]):
    setrlimit(RLIMIT_FSIZE, (limit, usual[1]))
    print(chat.call("old").status)
"""


def test_a_full_disk_costs_only_the_lines_that_did_not_fit(shop, log, project):
    ran = run_python("-c", _WRITER + _FILLS_THE_DISK, log, cwd=shop.root)
    assert ran.stdout.split() == ["ok"] * 4
    assert ran.stderr.count(f"the observer CallLog({str(log)!r}) failed") == 2
    found = report(project, log)
    assert (found["total"]["calls"], found["skipped_lines"]) == (2, 1)
