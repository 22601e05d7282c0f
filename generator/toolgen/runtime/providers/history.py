"""Changing a model's turn as little as it takes for its server to accept it back."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from ..core.jsontext import encode
from .reply import Message, Reply, Request


@dataclass(frozen=True)
class CallRules:
    """What a server demands of the calls in a history."""

    #: The turn with these calls, in order, in place of its own.
    rewrite: Callable[[list[Message], Iterator[Request]], list[Message]]
    arguments_are_text: bool = False
    id_is_optional: bool = False
    #: An id may not recur in a later turn either.
    ids_are_unique_in_history: bool = False
    #: Matches what a tool's name may not hold.
    not_in_a_name: re.Pattern[str] | None = None


def acceptable(reply: Reply, rules: CallRules, history: Collection[Any]) -> Reply:
    """`calls` are those of the new turn, which is what their answers have to refer to."""
    looks_back = rules.ids_are_unique_in_history and reply.calls
    taken: set[str | None] = {*answered_ids(history if looks_back else ())}
    calls = []
    for call in reply.calls:
        calls.append(call if call.kind else _acceptable_call(call, rules, taken))
        taken.add(calls[-1].id)
    turn = reply.turn
    if any(new is not old for new, old in zip(calls, reply.calls, strict=True)):
        turn = rules.rewrite(turn, (call for call in calls if not call.kind))
    return replace(reply, calls=calls, turn=[*map(_encodable, turn)])


def _acceptable_call(call: Request, rules: CallRules, taken: set[Any]) -> Request:
    changes: dict[str, Any] = {}
    if not call.id:
        needs_an_id = not rules.id_is_optional
    else:
        needs_an_id = not isinstance(call.id, str) or call.id in taken
    if needs_an_id:
        changes["id"] = os.urandom(5).hex()[:9]  # Mistral takes no other length
    name = call.name if isinstance(call.name, str) and call.name else "unnamed"
    name = rules.not_in_a_name.sub("_", name)[:64] if rules.not_in_a_name else name
    if name != call.name:
        changes["name"] = name
    is_left_out = call.arguments is None and rules.id_is_optional
    if not (is_left_out or _is_an_object(call.arguments, rules.arguments_are_text)):
        changes["arguments"] = "{}" if rules.arguments_are_text else {}
    return call._replace(**changes) if changes else call


def _is_an_object(arguments: Any, may_be_text: bool) -> bool:
    try:
        is_text = may_be_text and isinstance(arguments, str)
        data = json.loads(arguments) if is_text else arguments
        encode(data)
    except (ValueError, RecursionError):
        return False
    return isinstance(data, dict)


def _encodable(value: Any) -> Any:
    """No client can send half of a surrogate pair, wherever the model wrote one."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, float):
        return float(value)  # and not every serializer takes a `RoundedFloat`
    if isinstance(value, dict):
        return {key: _encodable(member) for key, member in value.items()}
    return [*map(_encodable, value)] if isinstance(value, list) else value


def is_an_answer(message: Any) -> bool:
    """Whether the message holds the result of a call."""
    return any(_answer_in(part) is not None for part in _parts([message]))


def answered_ids(history: Collection[Any]) -> Iterator[str]:
    return filter(None, map(_answer_in, _parts(history)))


def _answer_in(part: Message) -> str | None:
    """The id of the call that the part answers, "" if it has none, or None for no answer."""
    match part:
        case (
            {"type": "tool_result", "tool_use_id": id}
            | {"tool_call_id": id}
            | {"type": "function_call_output", "call_id": id}
            | {"toolResult": {"toolUseId": id}}
        ):
            return str(id or "")
        case {"functionResponse": {**response}} | {"function_response": {**response}}:
            return str(response.get("id") or "")
    return None


def _parts(messages: Collection[Any]) -> Iterator[Message]:
    """Each message and each of its blocks. Answers are never SDK objects."""
    for message in messages:
        if isinstance(message, dict):
            blocks = message.get("content") or message.get("parts")
            inner = blocks if isinstance(blocks, list) else []
            yield from (part for part in (message, *inner) if isinstance(part, dict))
