"""OpenAI's Chat Completions API, and the many servers that copy it."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, Literal

from ..schema.keywords import Node
from . import media, openai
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
    content = message.get("content") or message.get("refusal") or ""
    reason = choice.get("finish_reason")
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
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or "" for part in content)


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
        mended = {"name": call.name, "arguments": call.arguments}
        function = (written.get("function") or {}) | mended
        return written | {"id": call.id, "function": function}

    (message,) = turn
    written = [c if c.get("custom") else rewritten(c) for c in message["tool_calls"]]
    return [message | {"tool_calls": written}]


def _write_answers(answers: Sequence[Answer]) -> list[Message]:
    return [
        {"role": "tool", "tool_call_id": a.call.id, "content": _content(a)}
        for a in answers
    ]


def _content(answer: Answer) -> str:
    """A tool message takes only text. In a user's, a file would speak with the user's voice."""
    return media.sendable(answer.text, answer.attachments, {})[0]


class _Collector:
    def __init__(self) -> None:
        self._deltas: list[Node] = []
        #: The pieces of each call.
        self._calls: list[list[Node]] = []
        self._latest_at: dict[int | None, list[Node]] = {}
        self._choice: Node = {}
        self._usage: Node | None = None

    def add(self, event: Node) -> str:
        self._usage = event.get("usage") or self._usage
        choices = event.get("choices") or ()
        choice: Node = next((c for c in choices if not c.get("index")), {})
        if choice.get("finish_reason"):
            self._choice = choice
        delta = dict(choice.get("delta") or {})
        for piece in map(dict, delta.pop("tool_calls", None) or ()):
            index = piece.pop("index", None)
            if index not in self._latest_at or _starts_another(
                self._latest_at[index], piece
            ):
                self._latest_at[index] = []
                self._calls.append(self._latest_at[index])
            self._latest_at[index].append(piece)
        self._deltas.append(delta)
        return _text(delta.get("content") or delta.get("refusal") or "")

    def reply(self) -> Node | None:
        if not self._choice:
            return None
        message = {"role": "assistant", "content": None} | _joined(self._deltas)
        if calls := [{"type": "function"} | _joined(call) for call in self._calls]:
            message["tool_calls"] = calls
        return {"choices": [self._choice | {"message": message}], "usage": self._usage}


def _starts_another(call: list[Node], piece: Node) -> bool:
    """Some servers give every call the same index, or none, and name each at its start."""
    first, added = call[0].get("function") or {}, piece.get("function") or {}
    if not (first.get("name") and added.get("name")):
        return False
    has_another_id = piece.get("id") not in (None, "", call[0].get("id"))
    if has_another_id or added["name"] != first["name"]:
        return True
    # Others repeat the id and name in every piece of one call.
    last = (call[-1].get("function") or {}).get("arguments")
    if not (
        str(last).rstrip().endswith("}") and str(added.get("arguments"))[:1] == "{"
    ):
        return False
    so_far = _joined(call)["function"]["arguments"]
    return not isinstance(so_far, str) or isinstance(object_or_text(so_far), dict)


def _joined(pieces: list[Node]) -> Node:
    by_key: dict[str, list[Any]] = {}
    for piece in pieces:
        for key, value in piece.items():
            if value:
                by_key.setdefault(key, []).append(value)
    return {key: _whole(key, values) for key, values in by_key.items()}


def _whole(key: str, values: list[Any]) -> Any:
    kinds = {*map(type, values)}
    if kinds == {dict}:
        return _joined(values) if key != "arguments" else values[-1]
    if kinds == {str} and key not in _SENT_WHOLE:
        return "".join(values)
    if list in kinds:  # Mistral mixes text with lists of parts
        lists = (
            v if isinstance(v, list) else [{"type": "text", "text": v}] for v in values
        )
        return [*chain.from_iterable(lists)]
    return values[-1]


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
    files={},
)
