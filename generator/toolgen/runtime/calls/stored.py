"""A paused step or run as JSON data.

Such states outlive releases. A new field needs a default, and a field keeps its meaning
for as long as `version` stays the same.
"""

import base64
import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Literal, TypeAlias, TypeVar

import msgspec

from ..core.attachments import Attachment
from ..core.jsontext import portable
from ..providers.reading import plain
from ..providers.reply import Reply, Request

StoredState: TypeAlias = Mapping[str, Any] | str | bytes

_Path: TypeAlias = list[str | int]
_T = TypeVar("_T")


class StoredCall(msgspec.Struct):
    """The fields are those of a `Slot` and its `Call`."""

    request: Request
    tool: str
    arguments: Any
    call_id: str
    key: str
    signature: str
    twin: int | None
    asked: dict[str, Any] | None
    decision: bool | str | None
    text: str | dict[str, Any] | None
    code: str | None
    attachments: tuple[Attachment, ...] = ()


class PausedStep(msgspec.Struct):
    version: Literal[1]
    conversation: str
    provider: str
    turn: list[dict[str, Any]]
    calls: list[StoredCall]


def dump(state: msgspec.Struct) -> dict[str, Any]:
    """Attachments and Bedrock's history hold bytes, so `binary` lists where base64 stands for those."""
    binary: list[_Path] = []

    def as_json(value: Any, path: _Path) -> Any:
        if isinstance(value, bytes | bytearray):
            binary.append(path)
            return base64.b64encode(value).decode()
        if isinstance(value, Decimal):
            return portable(value)
        if isinstance(value, msgspec.Struct):
            value = msgspec.structs.asdict(value)
        elif isinstance(value, Reply):
            value = vars(value)
        if isinstance(value, list | tuple):
            return [as_json(item, [*path, index]) for index, item in enumerate(value)]
        if isinstance(value := plain(value), Mapping):
            return {key: as_json(member, [*path, key]) for key, member in value.items()}
        return value

    return {**as_json(state, []), "binary": binary}


def load(state: StoredState, kind: type[_T]) -> _T:
    """The result shares nothing with `state`, which may be delivered again."""
    try:
        text = state if isinstance(state, str | bytes) else json.dumps(dict(state))
        data = json.loads(text)
        for *steps, last in data.pop("binary", ()):
            holder = data
            for step in steps:
                holder = holder[step]
            holder[last] = base64.b64decode(holder[last])
        return msgspec.convert(data, kind)
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        message = f"This is not the `state` of a paused run or step, in format version 1: {error}"
        raise ValueError(message) from error
