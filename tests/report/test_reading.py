import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.report.logs import call, calls, encoded, report, write

LINE = encoded(call())


def test_a_log_of_version_1_is_read_whole(project):
    """The file stands for logs already on disk. Add to it, and change no line."""
    found = report(project, Path(__file__).with_name("version_1.jsonl"))
    assert (found["skipped_lines"], found["unmatched_flags"]) == (0, 0)
    assert {tool["tool"]: tool["by_status"]["ok"] for tool in found["tools"]} == {
        "lookup": 5,
        "old": 1,
        "erase": 0,
        "retired": 0,
        "(unknown)": 0,
    }
    assert found["total"]["calls"] == 14


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (LINE[:40], "a torn line"),
        (LINE[:5], "a torn line"),
        (b'{"event":"call","tool":"\xc3', "a torn line"),
        (b"Traceback (most recent call last):", "not a line of a call log"),
        (b'{"level":"info"}', "not a line of a call log"),
        (b'{"event":"\\u001b[2J"}', "not a line of a call log"),
        (b"\x00\xff\xfe", "not a line of a call log"),
        (b'{"x":' + b"[" * 100_000, "not a line of a call log"),
        (LINE.replace(b'"v":1', b'"v":2'), "a later toolgen"),
        (LINE.replace(b'"ok"', b'"fine"'), "$.status"),
        (LINE.replace(b"0.01", b"-1"), "$.duration"),
        (LINE.replace(b':00Z"', b':00"'), "$.time"),
        (LINE.replace(b"2026-03", b"0001-01"), "$.time"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_and_not_fatal(project, bad, reason):
    (project.root / "calls.jsonl").write_bytes(LINE + bad.rstrip() + b"\n" + LINE)
    result = project.run("report", "calls.jsonl")
    named, counted = result.stderr.splitlines()
    assert (result.exit_code, counted) == (0, "Skipped 1 unreadable line.")
    assert named.startswith("calls.jsonl:2: ") and named.isprintable()
    assert reason in named
    assert result.stdout.startswith("2 calls")


def test_the_line_written_after_a_tear_is_kept(project):
    torn = b"".join(LINE[:cut] + LINE for cut in range(1, len(LINE) - 1))
    (project.root / "calls.jsonl").write_bytes(torn)
    found = report(project, "calls.jsonl")
    assert found["total"]["calls"] == found["skipped_lines"] == len(LINE) - 2
    assert [skipped["line"] for skipped in found["first_skipped"]] == [*range(1, 11)]


def test_harmless_differences_are_read(project):
    later = LINE.replace(b'"v":1', b'"v":1,"added_later":[1]')
    data = b"\xef\xbb\xbf" + LINE.replace(b"\n", b"\r\n") + b"\n" + later.rstrip()
    (project.root / "calls.jsonl").write_bytes(data)
    found = report(project, "calls.jsonl")
    assert (found["total"]["calls"], found["skipped_lines"]) == (2, 0)


def test_a_file_named_twice_counts_once(project):
    log = write(project, [call()])
    assert report(project, log, project.root / log)["total"]["calls"] == 1


def test_standard_input(project):
    assert project.run("report", "-", input=LINE * 3).stdout.startswith("3 calls")


def test_an_empty_log(project):
    result = project.run("report", write(project, []), "--html", "page.html")
    assert (result.exit_code, result.stdout) == (0, "No calls.\n")
    assert "No calls." in (project.root / "page.html").read_text()
    assert report(project, "calls.jsonl")["tools"] == []


@pytest.mark.full
def test_a_long_log_shows_progress_on_a_terminal_only(project):
    log = write(project, calls(1000) * 80)
    command = [sys.executable, "-m", "toolgen", "report", log]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal):
        os.close(terminal)
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert shown.count(b"Reading") > 5 and b"100%" in shown
