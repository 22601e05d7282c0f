"""A tool's `validate`, on the corpus calls and on large ones."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import jsonschema_rs
import msgspec
import orjson
import pydantic

from benchmarks.harness import Row, fastest
from benchmarks.packages import built
from benchmarks.peers import peer_classes
from tests.corpus.data import calls

_PYDANTIC_TEXT, _PYDANTIC_DICT = (
    "pydantic `model_validate_json`",
    "pydantic `model_validate`",
)


class _Tool(NamedTuple):
    validate: Callable[[Any], Any]
    model: Any
    is_valid: Callable[[Any], bool]
    struct: Any


def measure(folder: Path) -> Iterator[Row]:
    schemas = {case["tool"]: case["schema"] for case in calls()}
    package = built(folder, schemas)
    models = peer_classes(schemas, "PydanticV2BaseModel")
    structs = peer_classes(schemas, "MsgspecStruct")
    tools = {
        name: _Tool(
            package.CATALOG.tool(name).validate,
            models[name],
            jsonschema_rs.validator_for(
                schema, validate_formats=True, offline=True
            ).is_valid,
            structs[name],
        )
        for name, schema in schemas.items()
    }
    verdicts = [
        (
            tools[c["tool"]],
            c["arguments"],
            _verdicts(tools[c["tool"]], c["arguments"], package),
        )
        for c in calls()
    ]
    accepted = [(tool, arguments) for tool, arguments, said in verdicts if all(said)]
    yield from _valid(accepted, f"each of {len(accepted):,} corpus calls in turn")
    # The tool stays in the processor's caches, as in a service with few tools.
    yield from _valid(
        [call for call in accepted for _ in range(20)], "each call 20 times in a row"
    )
    yield from _large(accepted, package)
    yield _rejections(
        [(tool, arguments) for tool, arguments, said in verdicts if not any(said[:2])]
    )


def _verdicts(tool: _Tool, arguments: Any, package: Any) -> list[bool]:
    """Ours, pydantic's and the hand-made chain's, so that all do the same work."""
    said = [not isinstance(tool.validate(arguments), package.Rejection)]
    for attempt in (
        lambda: tool.model.model_validate_json(json.dumps(arguments)),
        lambda: msgspec.convert(arguments, tool.struct),
    ):
        try:
            attempt()
        except (ValueError, TypeError):
            said.append(False)
        else:
            said.append(tool.is_valid(arguments) or len(said) == 1)
    return said


def _each(pairs: Sequence[tuple[Callable[[Any], Any], Any]]) -> Callable[[], None]:
    def run() -> None:
        for function, value in pairs:
            function(value)

    return run


def _valid(accepted: list[tuple[_Tool, Any]], note: str) -> Iterator[Row]:
    texts = [(tool, json.dumps(arguments)) for tool, arguments in accepted]
    chain = [(tool.is_valid, tool.struct, text) for tool, text in texts]

    def by_hand(loads: Any = orjson.loads, convert: Any = msgspec.convert) -> None:
        for is_valid, struct, text in chain:
            data = loads(text)
            if is_valid(data):
                convert(data, struct)

    ours, theirs, hand, ours_dict, theirs_dict = (
        seconds / len(texts)
        for seconds in fastest(
            _each([(tool.validate, text) for tool, text in texts]),
            _each([(tool.model.model_validate_json, text) for tool, text in texts]),
            by_hand,
            _each([(tool.validate, data) for tool, data in accepted]),
            _each([(tool.model.model_validate, data) for tool, data in accepted]),
            rounds=30,
        )
    )
    yield Row("`validate`, from text", ours, _PYDANTIC_TEXT, theirs, note)
    yield Row(
        "`validate`, from text",
        ours,
        "orjson, jsonschema-rs, `msgspec.convert`",
        hand,
        note,
    )
    yield Row("`validate`, from a dict", ours_dict, _PYDANTIC_DICT, theirs_dict, note)


def _large(accepted: list[tuple[_Tool, Any]], package: Any) -> Iterator[Row]:
    """Corpus calls with one list or one string repeated until the call is large."""
    for label, grows in {
        "a list of objects": lambda v: isinstance(v, list)
        and v
        and isinstance(v[0], dict),
        "a list of scalars": lambda v: isinstance(v, list)
        and v
        and not isinstance(v[0], dict | list),
        "a long string": lambda v: isinstance(v, str) and len(v) > 100,
    }.items():
        growable = {
            id(t): (t, a, key) for t, a in accepted for key in a if grows(a[key])
        }
        for size, size_label in ((10**5, "100 kB"), (10**6, "1 MB")):
            grown = (
                (
                    tool,
                    arguments
                    | {key: arguments[key] * (size // len(json.dumps(arguments[key])))},
                )
                for tool, arguments, key in growable.values()
            )
            sound = (
                (tool, json.dumps(call))
                for tool, call in grown
                if all(_verdicts(tool, call, package))
            )
            texts = [*islice(sound, 12)]
            ours, theirs = fastest(
                _each([(tool.validate, text) for tool, text in texts]),
                _each([(tool.model.model_validate_json, text) for tool, text in texts]),
            )
            count = len(texts)
            yield Row(
                f"`validate`, {size_label}, {label}",
                ours / count,
                _PYDANTIC_TEXT,
                theirs / count,
                f"mean of {count} tools",
            )


def _rejections(refused: list[tuple[_Tool, Any]]) -> Row:
    texts = [
        (tool.validate, tool.model.model_validate_json, json.dumps(a))
        for tool, a in refused
    ]

    def ours() -> None:
        for validate, _, text in texts:
            validate(text).text  # noqa: B018

    def theirs() -> None:
        for _, validate, text in texts:
            try:
                validate(text)
            except pydantic.ValidationError as error:
                error.json()

    our_time, their_time = (
        seconds / len(texts) for seconds in fastest(ours, theirs, rounds=40)
    )
    note = f"mean of {len(texts)} corpus calls"
    return Row(
        "A rejection with its text",
        our_time,
        "pydantic `ValidationError.json()`",
        their_time,
        note,
    )
