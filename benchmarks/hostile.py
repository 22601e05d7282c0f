"""How long the worst calls take to answer."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from benchmarks.harness import Row
from benchmarks.packages import built

_INTEGERS = {"type": "array", "items": {"type": "integer"}}
_ROWS = {
    "type": "array",
    "items": {"type": "object", "properties": {"n": {"type": "integer"}}},
}
TARGET = {
    "count": {"type": "integer"},
    "text": {"type": "string"},
    "numbers": _INTEGERS,
    "nullable": {"anyOf": [_INTEGERS, {"type": "null"}]},
    "either": {"anyOf": [_INTEGERS, {"type": "array", "items": {"type": "boolean"}}]},
    "rows": _ROWS,
    "slow": {"type": "string", "pattern": "^(a+)+$"},
    "free": {},
}


def hostile_calls() -> Iterator[tuple[str, Any]]:
    deep: Any = []
    for _ in range(100_000):
        deep = [deep]
    yield "100,000 levels, dict", {"free": deep}
    yield "100,000 levels, text", '{"free":' + "[" * 100_000 + "]" * 100_000 + "}"
    yield "100,000 digits, dict", {"count": 10**100_000}
    yield "100,000 digits, text", '{"count":' + "9" * 100_000 + "}"
    yield "1e999, text", '{"free":[1e999]}'
    for label, arguments in {
        "a million wrong items": {"numbers": ["x"] * 10**6},
        "a million wrong items, nullable": {"nullable": ["x"] * 10**6},
        "a million wrong items, untagged union": {"either": ["x"] * 10**6},
        "a million wrong objects": {"rows": [[]] * 10**6},
        "one wrong item after a million": {"numbers": [1] * 10**6 + ["x"]},
        "100,000 unknown keys": {f"key{n}": n for n in range(100_000)},
        "5 MB for an integer": {"count": "1" * 5_000_000},
        "a 50 MB call": {"text": "a" * 50_000_000},
        "NaN": {"free": {"a": [float("nan")]}},
        "a lone surrogate": {"free": {"a": ["\ud800"]}},
        "a pattern that backtracks": {"slow": "a" * 100_000 + "!"},
    }.items():
        yield f"{label}, dict", arguments
        yield f"{label}, text", json.dumps(arguments)


def measure(folder: Path) -> Iterator[Row]:
    package = built(folder, {"target": {"type": "object", "properties": TARGET}})
    chat = package.Toolbox(
        SimpleNamespace(target=lambda args, ctx: "done")
    ).conversation()
    times: dict[str, float] = {}
    for label, arguments in hostile_calls():
        for provider in (None, "openai-chat"):
            started = time.perf_counter()
            chat.call("target", arguments, provider=provider)
            times[label] = max(times.get(label, 0), time.perf_counter() - started)
    worst = max(times, key=times.__getitem__)
    yield Row(f"The slowest of {len(times)} hostile calls", times[worst], note=worst)
