"""Checking a contract's keys against the format's own JSON Schema."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from toolgen.runtime.core.paths import Path, split_pointer
from toolgen.runtime.core.rejection import Problem
from toolgen.runtime.schema.view import Schema, SchemaView
from toolgen.runtime.validation.hints import missing, unknown
from toolgen.runtime.validation.walk import AS_SENT, Walk
from toolgen.sources.documents import Origin, Reporter


def format_schema_text() -> str:
    return (
        files("toolgen.contracts").joinpath("contract.schema.json").read_text("utf-8")
    )


@cache
def _format() -> Schema:
    return Schema(json.loads(format_schema_text()))


def check_layout(raw: Any, report: Reporter) -> dict[str, Any]:
    """The keys of the contract that are well formed. The others are reported."""
    root = _format().root
    if not isinstance(raw, dict):
        hint = "A contract is a mapping with `name`, `description`, `effect` and `input_schema`."
        report.add(
            Origin(report.file), "bad-contract", "the file is not a contract", hint
        )
        return {}
    # An optional key with nothing after it, as when its items are commented out.
    raw = {
        key: value
        for key, value in raw.items()
        if value is not None or key not in root.properties.keys() - root.required
    }
    if root.is_valid(raw):
        return dict(raw)
    # Key by key, since one walk stops at ten problems.
    problems = [
        missing(root.child(key), key, ()) for key in root.required if key not in raw
    ]
    sound = {}
    for key, value in raw.items():
        view = root.child(key)
        if not root.knows(key):
            problems.append(unknown(root, key, raw, ()))
        elif view.is_valid(value):
            sound[key] = value
        elif isinstance(value, list) and view.types == {"array"}:
            for index, item in enumerate(value):
                problems += _problems(view.items, item, (key, index))
        else:
            problems += _problems(view, value, (key,))
    for problem in problems:
        steps: list[str | int] = [*split_pointer(problem.path)]
        if len(steps) > 1 and isinstance(raw[str(steps[0])], list):
            steps[1] = int(steps[1])
        report.add(Origin(report.file, tuple(steps)), *_explain(problem, tuple(steps)))
    return sound


def _problems(view: SchemaView, value: Any, path: Path) -> list[Problem]:
    return (
        [] if view.is_valid(value) else Walk(AS_SENT).over(view, value, path).problems
    )


def _explain(problem: Problem, steps: Path) -> tuple[str, str, str]:
    key = steps[-1]
    if problem.code == "missing_argument":
        hint = problem.hint
        if steps[0] == "errors" and key == "message":
            hint = "Write it out, even if another tool declares this code. They then share a class."
        return "missing-key", f"`{key}` is missing", hint
    if problem.code == "unknown_argument":
        return "unknown-key", f"`{key}` is not a key here", problem.hint
    if key == "approval":
        hint = "Write `always`, `never` or a rule, as in `{when: args.amount > 100}`."
        return "bad-value", "`approval` has a value that is not allowed", hint
    if problem.code == "no_matching_variant" and steps == ("via",):
        hint = "Give it a `service`, and exactly one of `http`, `mcp` and `function`."
        return "bad-value", "`via` is not of exactly one kind", hint
    if "after" in steps[2:3]:
        hint = "Write a tool's name, or a list of names or of `{tool: NAME, match: {...}}`."
        return "bad-value", "`after` has a value that is not allowed", hint
    if problem.code == "no_matching_variant":
        hint = "Give each precondition exactly one of `check`, `after` and `guard`."
        return "bad-value", "the precondition is not of exactly one kind", hint
    hint = problem.hint.replace("Send", "Write", 1).replace(
        r"a string (matching the pattern \S)", "text that is not blank"
    )
    what = f"`{key}`" if isinstance(key, str) else f"this item of `{steps[-2]}`"
    return "bad-value", f"{what} has a value that is not allowed", hint
