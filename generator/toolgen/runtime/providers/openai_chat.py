"""OpenAI's Chat Completions API, and the many servers that copy it."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from ..schema.keywords import Node
from . import openai
from .history import CallRules
from .provider import Answer, Api, Provider
from .reading import A_CHUNK, error_in, object_or_text, wire_form
from .reply import Message, Reply, ReplyError, Request, Usage, ending_of, endings

_PROMISING_CALLS = "tool_calls tool_call tool_use"
_ENDINGS = endings(
    # A forced call ends with `stop`, and so does any call on some servers.
    finished=f"{_PROMISING_CALLS} stop eos eos_token end_turn",
    cut_off="length max_tokens model_length content_filter error",
    malformed="malformed_function_call",
)
#: Servers repeat these in every chunk. Any other text comes in pieces.
_SENT_WHOLE = ("role", "id", "type", "name")


def _read_reply(reply: Any) -> Reply:
    completion = wire_form(reply, "choices")
    choice = (completion["choices"] or [{}])[0]
    is_a_delta = choice.get("delta") is not None and not choice.get("message")
    if is_a_delta or completion.get("object") == "chat.completion.chunk":
        raise ReplyError(A_CHUNK)
    message, usage = dict(choice.get("message") or {}), completion.get("usage") or {}
    calls = [*map(_call, message.get("tool_calls") or ())]
    if message.get("tool_calls") == []:  # which OpenAI refuses in a history
        del message["tool_calls"]
    content, reason = message.get("content") or message.get(
        "refusal"
    ) or "", choice.get("finish_reason")
    promises_calls = str(reason).lower() in _PROMISING_CALLS.split()
    return Reply(
        calls,
        "malformed" if promises_calls and not calls else ending_of(reason, _ENDINGS),
        text=_text(content),
        turn=[message] if calls or content else [],
        usage=Usage(
            usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
        ),
        error=error_in(choice),
    )


def _text(content: Any) -> str:
    return (
        content
        if isinstance(content, str)
        else "".join(p.get("text") or "" for p in content)
    )


def _call(call: Node) -> Request:
    if custom := call.get("custom"):
        return Request(
            call.get("id"), custom.get("name"), custom.get("input"), True, "custom"
        )
    function = call.get("function") or {}
    return Request(call.get("id"), function.get("name"), function.get("arguments"))


def _with_calls(turn: list[Message], calls: Iterator[Request]) -> list[Message]:
    def rewritten(written: Node) -> Node:
        call = next(calls)
        function = (written.get("function") or {}) | {
            "name": call.name,
            "arguments": call.arguments,
        }
        return written | {"id": call.id, "function": function}

    (message,) = turn
    return [
        message
        | {
            "tool_calls": [
                c if c.get("custom") else rewritten(c) for c in message["tool_calls"]
            ]
        }
    ]


def _write_answers(answers: Sequence[Answer]) -> list[Message]:
    return [
        {"role": "tool", "tool_call_id": a.call.id, "content": a.text} for a in answers
    ]


class _Collector:
    def __init__(self) -> None:
        self._message: Node = {"role": "assistant", "content": None}
        self._calls: list[Node] = []
        self._latest_at: dict[int | None, Node] = {}
        self._choice: Node = {}
        self._usage: Node | None = None

    def add(self, event: Node) -> str:
        self._usage = event.get("usage") or self._usage
        choice: Node = next(
            (c for c in event.get("choices") or () if not c.get("index")), {}
        )
        if choice.get("finish_reason"):
            self._choice = choice
        delta = dict(choice.get("delta") or {})
        for piece in map(dict, delta.pop("tool_calls", None) or ()):
            _join(self._call_for(piece.pop("index", None), piece), piece)
        _join(self._message, delta)
        return _text(delta.get("content") or delta.get("refusal") or "")

    def _call_for(self, index: int | None, piece: Node) -> Node:
        """Some servers give every call the same index, or none, and send each whole."""
        call = self._latest_at.get(index)
        if call is None or _starts_another(call, piece):
            call = self._latest_at[index] = {"type": "function"}
            self._calls.append(call)
        return call

    def reply(self) -> Node | None:
        if not self._choice:
            return None
        message = self._message | ({"tool_calls": self._calls} if self._calls else {})
        return {"choices": [self._choice | {"message": message}], "usage": self._usage}


def _starts_another(call: Node, piece: Node) -> bool:
    so_far, added = call.get("function", {}), piece.get("function") or {}
    if not (added.get("name") and so_far.get("name")):
        return False
    is_whole = isinstance(object_or_text(str(so_far.get("arguments"))), dict)
    return piece.get("id") not in (None, "", call.get("id")) or bool(
        is_whole and added.get("arguments")
    )


def _join(whole: Node, piece: Node) -> None:
    for key, value in piece.items():
        held = whole.get(key)
        if isinstance(value, dict):
            _join(whole.setdefault(key, {}), value)
        elif held and isinstance(value, str | list) and key not in _SENT_WHOLE:
            whole[key] = held + value
        elif value or (value is not None and key == "arguments"):
            whole[key] = value


def _send(
    client: Any, history: list[Any], tools: list[Node], options: Node, stream: bool
) -> Any:
    options = options | {"tools": [*tools, *openai.added_tools(options)]}
    if stream:
        options = {"stream_options": {"include_usage": True}, **options, "stream": True}
    return client.chat.completions.create(messages=history, **options)


def _remedy(error: Exception) -> Literal["ask_again"] | None:
    """Groq answers 400 when its model has failed to write a call."""
    return "ask_again" if getattr(error, "code", None) == "tool_use_failed" else None


CHAT_API = Api(
    openai.user_message,
    _send,
    _Collector,
    openai.added_tools,
    openai.unforced,
    CallRules(_with_calls, arguments_are_text=True),
    _remedy,
    # vLLM has ended cut-off replies with `tool_calls`.
    token_limits=("max_tokens", "max_completion_tokens"),
)
CHAT = Provider(
    "openai-chat",
    openai.PLAIN,
    lambda tool: {
        "type": "function",
        "function": openai.function(tool) | tool.strict_flag,
    },
    _read_reply,
    _write_answers,
    openai.STRICT,
    CHAT_API,
    openai.MAX_TOOLS,
)
