import gzip
import json
import random
import tracemalloc
from datetime import UTC, datetime, timedelta

import pytest

from tests.report.logs import (
    FAULT,
    START,
    call,
    calls,
    flag,
    invented,
    rejected,
    report,
    timed,
    tools,
    write,
)
from toolgen.figures import duration, percent
from toolgen.report import read_report


def test_rates_are_exact(project):
    lines = calls(
        12_000,
        (1200, rejected()),
        (600, rejected("/limit", "out_of_range")),
        (300, rejected("", "truncated_call")),
        (150, rejected("", "tool_retired")),
        (150, FAULT),
        (600, {"status": "error", "code": "not_found"}),
        (60, {"repairs": 2, "repaired": {"/limit": "parsed_string"}}),
    )
    search = tools(project, timed(lines))["search"]
    rates = [
        search[f"{name}_rate"] for name in ("success", "rejection", "error", "fault")
    ]
    assert (search["calls"], rates) == (12_000, [0.75, 0.15, 0.05, 0.0125])
    assert search["rejected_fields"] == [
        {"path": "/query", "cause": "wrong_type", "calls": 1200},
        {"path": "/limit", "cause": "out_of_range", "calls": 600},
    ]
    assert (search["repairs"], search["repaired_fields"][0]["calls"]) == (120, 60)
    assert (search["argument_tokens"], search["result_tokens"]) == (36_000, 84_000)


def test_latency_percentiles(project):
    lines = [call(duration=step / 100) for step in range(100, 0, -1)]
    assert tools(project, lines)["search"]["latency"] == pytest.approx(
        {"mean": 0.505, "p50": 0.5, "p95": 0.95, "p99": 0.99, "max": 1}
    )


def test_the_worst_tool_is_first_and_invented_names_last(project):
    loose = calls(10, tool="loose")
    lines = [invented("serch"), invented("serch"), invented("find"), call("fine")]
    lines += calls(10, (1, FAULT), tool="flaky") + calls(10, (5, FAULT), tool="broken")
    lines += loose + [flag(line) for line in loose[:3]]
    found = tools(project, lines)
    assert [*found] == ["broken", "loose", "flaky", "fine", "(unknown)"]
    assert found["(unknown)"]["invented_names"] == {"serch": 2, "find": 1}
    table = project.run("report", "calls.jsonl").stdout.splitlines()[3:8]
    assert [row.split()[0] for row in table] == [*found]
    assert table[0].split()[1:7] == ["10", "50.0%", "0%", "0%", "0%", "50.0%"]


def test_recovery_follows_a_conversation_across_files(project):
    lines = timed(
        [
            call(conversation="mends", **rejected()),
            call(conversation="gives up", **rejected()),
            call("other", conversation="gives up"),
            call(conversation="mends", **rejected()),
            call(conversation="unrelated"),
            call(conversation="mends"),
            call(conversation="mends"),
        ]
    )
    logs = write(project, lines[1::2], "a.jsonl"), write(project, lines[::2], "b.jsonl")
    search = report(project, *logs)["tools"][0]
    assert (search["retried"], search["recovered"], search["recovery_rate"]) == (
        2,
        1,
        0.5,
    )


def test_a_flag_counts_once_and_only_for_a_success_that_was_read(project):
    first, second, failed = call(), call(), call(**FAULT)
    flags = [
        flag(first),
        flag(first),
        flag(second, tool=None),
        flag(failed),
        flag(call()),
    ]
    found = report(project, write(project, [first, second, failed, *flags]))
    assert (found["tools"][0]["flagged"], found["unmatched_flags"]) == (2, 2)


@pytest.mark.parametrize("gap", [0.001, 7, 3600, 86400 * 3])
def test_periods_hold_the_calls_that_fall_in_them(project, gap):
    lines = timed(calls(6000, (2000, FAULT)), timedelta(seconds=gap))
    lines[:500] = random.Random(0).sample(lines[:500], 500)
    found = report(project, write(project, lines))
    periods, width = found["tools"][0]["periods"], found["period_seconds"]
    assert 1 < len(periods) <= 96
    assert sum(period["calls"] for period in periods) == 6000
    for period in periods[::20]:
        start = datetime.fromisoformat(period["start"])
        held = [
            c.status for c in lines if 0 <= (c.time - start).total_seconds() < width
        ]
        assert period["success_rate"] == held.count("ok") / len(held)


def test_callers_of_a_deprecated_version_are_listed(project):
    old = {"notice": "search is deprecated."}
    lines = timed([call(), call(**old), *calls(2, source="billing", **old)])
    callers = tools(project, lines)["search"]["deprecated"]["callers"]
    assert [(c["source"], c["calls"]) for c in callers] == [("billing", 2), (None, 1)]
    assert callers[0]["last_conversation"] == lines[-1].conversation
    assert (
        "2 calls by billing through anthropic"
        in project.run("report", "calls.jsonl").stdout
    )


@pytest.mark.parametrize(
    ("since", "expected"),
    [
        ("2026-03-01", 4),
        ("2026-03-01T01:00", 3),
        ("2026-03-01T03:00+01:00", 2),
        ("1.5h", 1),
    ],
)
def test_since(project, since, expected):
    lines = timed(calls(3), timedelta(hours=1))
    lines.append(call(time=datetime.now(UTC) - timedelta(hours=1)))
    assert tools(project, lines, "--since", since)["search"]["calls"] == expected


@pytest.mark.parametrize(
    ("options", "breached"),
    [
        ([], []),
        (["--min-success-rate", "0.7"], ["rare"]),
        (["--min-success-rate", "71%"], ["rare", "search"]),
        (["--min-success-rate", "70%", "--min-calls", "2"], []),
        (["--max-rejection-rate", "0.3"], []),
        (["--max-rejection-rate", "0"], ["search"]),
        (["--fail-on-diagnosis"], ["search"]),
    ],
)
def test_thresholds_set_the_exit_status(project, options, breached):
    lines = [*calls(100, (30, rejected())), call("rare", **FAULT), invented("serch")]
    log = write(project, lines)
    result = project.run("report", log, *options, "--format", "json")
    assert [
        breach["tool"] for breach in json.loads(result.stdout)["breaches"]
    ] == breached
    assert result.exit_code == bool(breached)
    assert ("not met" in project.run("report", log, *options).stdout) == bool(breached)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--since", "yesterday"], "neither an age"),
        (["--since", "9999999999d"], "neither an age"),
        (["--min-success-rate", "95"], "not a rate"),
        (["--min-success-rate", "nan"], "not a rate"),
        (["--min-success-rate", "most"], "not a rate"),
        (["--max-rejection-rate", "0", "--since", "1h"], "nothing to judge"),
        (["missing.jsonl"], "does not exist"),
        (["--html", "calls.jsonl"], "one of the logs"),
    ],
)
def test_what_cannot_be_done_is_explained(project, options, complaint):
    result = project.run("report", write(project, [call()]), *options)
    assert (result.exit_code, complaint in result.stderr) == (2, True)
    assert report(project, "calls.jsonl")["last_call"] == f"{START:%Y-%m-%dT%H:%M:%SZ}"


def test_invented_text_cannot_control_the_terminal(project):
    nasty = "\x1b]0;title\x07\x9b2J\r\n\u202e"
    lines = [
        invented(nasty),
        *calls(30, (30, rejected(nasty)), tool=nasty, notice=nasty),
    ]
    log = write(project, lines)
    for output_format in ("text", "json"):
        text = project.run("report", log, "--format", output_format).stdout
        assert "0;title" in text
        assert text.replace("\n", "").isprintable()


def test_memory_does_not_grow_with_invented_names(project):
    def peak(names):
        log = write(
            project, [invented(f"{n:0200}" if n % 9 else "usual") for n in names]
        )
        tracemalloc.start()
        found = read_report([project.root / log])
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert found.tools[0].invented_names["usual"] == len(names) // 9
        return most

    assert peak(range(18_000)) < peak(range(4_500)) * 1.2


def test_figures_are_never_rounded_to_a_falsehood():
    rates = [0, 0.00001, 0.5, 0.99999, 1]
    assert [*map(percent, rates)] == ["0%", "<0.1%", "50.0%", "99.9%", "100%"]
    seconds = [0.00002, 0.0123, 0.9999, 4000]
    assert [*map(duration, seconds)] == ["20 µs", "12.3 ms", "1 s", "4,000 s"]


def test_a_file_that_is_no_log_at_all_cannot_be_reported(project):
    (project.root / "calls.jsonl.gz").write_bytes(gzip.compress(b"{}\n"))
    result = project.run("report", "calls.jsonl.gz")
    assert result.exit_code == 2
    assert "compressed" in result.stderr
