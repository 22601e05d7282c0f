"""Call logs with known contents."""

import json
import random
from datetime import UTC, datetime, timedelta
from itertools import count

import msgspec

from toolgen.runtime.observers.logformat import VERSION, CallLine, FlagLine

START = datetime(2026, 3, 1, tzinfo=UTC)
FAULT = {"status": "fault", "code": "internal_error"}

_numbers = count()


def call(tool="search", **fields):
    """A success, in a conversation of its own, unless `fields` say otherwise."""
    number = next(_numbers)
    usual = CallLine(
        v=VERSION,
        time=START,
        conversation=f"chat{number}",
        call_id=f"call{number}",
        tool=tool,
        fingerprint="first",
        provider="anthropic",
        status="ok",
        code=None,
        paths={},
        repairs=0,
        duration=0.01,
        argument_tokens=3,
        result_tokens=7,
    )
    return msgspec.structs.replace(usual, **fields)


def rejected(path="/query", code="wrong_type"):
    return {"status": "rejected", "code": code, "paths": {path: code}}


def invented(name):
    return call(name, fingerprint=None, **rejected("", "unknown_tool"))


def flag(line, reason="wrong", **fields):
    marked = FlagLine(
        VERSION, line.time, line.conversation, line.call_id, line.tool, reason
    )
    return msgspec.structs.replace(marked, **fields)


def calls(total, *failures, **fields):
    """Shuffled calls. Each of `failures` is a count and the fields of such a call."""
    lines = [call(**fields | how) for number, how in failures for _ in range(number)]
    lines += [call(**fields) for _ in range(total - len(lines))]
    random.Random(total).shuffle(lines)
    return lines


def timed(lines, gap=timedelta(minutes=1), start=START):
    return [
        msgspec.structs.replace(line, time=start + index * gap)
        for index, line in enumerate(lines)
    ]


def encoded(*lines):
    return b"".join(msgspec.json.encode(line) + b"\n" for line in lines)


def write(project, lines, name="calls.jsonl"):
    path = project.root / name
    path.write_bytes(encoded(*lines))
    return name


def report(project, *arguments):
    result = project.run("report", *arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def tools(project, lines, *options):
    found = report(project, write(project, lines), *options)["tools"]
    return {tool["tool"]: tool for tool in found}
