"""Google's `generateContent`, with schemas in `parametersJsonSchema`."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from ..definitions.dialect import COMMON_FORMATS, Dialect, keeping
from ..definitions.writer import Definition
from ..schema.keywords import Node
from . import media
from .history import CallRules
from .provider import Answer, Api, Provider
from .reading import A_CHUNK, plain, wire_form
from .reply import Message, Reply, ReplyError, Request, Usage, ending_of, endings

# `maxItems` is left out: a request fails once its values add up to about 960.
PLAIN = Dialect(
    {
        **keeping("enum", "minimum", "maximum", "minItems"),
        **keeping("prefixItems", "patternProperties"),
        "format": COMMON_FORMATS.__contains__,
    },
    re.compile(r"[a-zA-Z_][a-zA-Z0-9_]{0,63}"),
    recursion_needs_exit=True,
)
_ENDINGS = endings(
    finished="stop",
    cut_off="max_tokens safety recitation language blocklist prohibited_content spii other "
    "continuation unexpected_tool_call too_many_tool_calls missing_thought_signature",
    malformed="malformed_function_call malformed_response",
)
_FILES = {
    **dict.fromkeys(("image/png", "image/jpeg", "image/webp", media.PDF), 7_000_000),
    media.TEXT: media.MAX_TEXT_BYTES,
}
#: Files in a function's response came with Gemini 3.
_TAKES_NO_FILES = re.compile(r"gemini-[12]\.")


def _envelope(tool: Definition) -> Node:
    return {
        "name": tool.contract.callable_name,
        "description": tool.description,
        "parametersJsonSchema": tool.schema,
    }


def _key_in(held: Node, key: str) -> str:
    """The API reads and its SDK writes both `finishReason` and `finish_reason`."""
    return key if key in held else re.sub(r"[A-Z]", r"_\g<0>", key).lower()


def _get(held: Node, key: str) -> Any:
    return held.get(_key_in(held, key))


def _first_candidate(response: Node) -> Node:
    candidate: Node = (response.get("candidates") or [{}])[0]
    return candidate


def _parts(response: Node) -> list[Node]:
    return (_first_candidate(response).get("content") or {}).get("parts") or []


def _text(parts: list[Node]) -> str:
    return "".join(part.get("text") or "" for part in parts if not part.get("thought"))


def _read_reply(reply: Any) -> Reply:
    response = wire_form(reply, "candidates", "promptFeedback", "prompt_feedback")
    candidate, parts = _first_candidate(response), _parts(response)
    reason = _get(candidate, "finishReason")
    usage = _get(response, "usageMetadata") or {}
    if parts and not reason:
        raise ReplyError(A_CHUNK)
    outputs = ("candidatesTokenCount", "thoughtsTokenCount")
    return Reply(
        [
            Request(call.get("id"), call.get("name"), call.get("args"))
            for part in parts
            if (call := _get(part, "functionCall"))
        ],
        # There is no candidate if the prompt was blocked.
        ending_of(reason, _ENDINGS) if candidate else "cut_off",
        text=_text(parts),
        turn=[candidate["content"]] if parts else [],
        usage=Usage(
            _get(usage, "promptTokenCount") or 0,
            sum(_get(usage, k) or 0 for k in outputs),
        ),
    )


def _with_calls(turn: list[Message], calls: Iterator[Request]) -> list[Message]:
    def rewritten(part: Node) -> Node:
        call, key = next(calls), _key_in(part, "functionCall")
        written = {"id": call.id, "name": call.name, "args": call.arguments}
        return part | {
            key: part[key] | {k: v for k, v in written.items() if v is not None}
        }

    (content,) = turn
    parts = [rewritten(p) if _get(p, "functionCall") else p for p in content["parts"]]
    return [content | {"parts": parts}]


def _write_answers(answers: Sequence[Answer]) -> list[Message]:
    parts = [{"functionResponse": _response(answer)} for answer in answers]
    return [{"role": "user", "parts": parts}]


def _response(answer: Answer) -> Node:
    text, files = media.sendable(answer.text, answer.attachments, _FILES)
    blobs = [{"mimeType": f.media_type, "data": media.in_base64(f)} for f in files]
    return {
        **({"id": answer.call.id} if answer.call.id else {}),
        "name": answer.call.name,
        # Text, not data: a `$ref` key anywhere in a response fails the request.
        "response": {"error" if answer.is_error else "output": text},
        **({"parts": [{"inlineData": blob} for blob in blobs]} if blobs else {}),
    }


def _without_files(content: Any) -> Any:
    """For a model that refuses them in a response. It is told what was left out."""
    match content:
        case {"parts": [*parts]}:
            return content | {"parts": [*map(_with_a_note_for_files, parts)]}
    return content


def _with_a_note_for_files(part: Any) -> Any:
    match part:
        case {
            "functionResponse": {"parts": files, "response": {"output": text}, **rest}
        }:
            blobs = (file.get("inlineData", {}) for file in files)
            note = media.not_taken(blob.get("mimeType", "a file") for blob in blobs)
            return {
                "functionResponse": rest | {"response": {"output": f"{text}\n\n{note}"}}
            }
    return part


class _Collector:
    def __init__(self) -> None:
        self._parts: list[Node] = []
        self._reason: str | None = None
        self._usage: Node | None = None

    def add(self, event: Node) -> str:
        for part in (parts := _parts(event)):
            call = _get(part, "functionCall") or {}
            if _get(call, "partialArgs") or _get(call, "willContinue"):
                raise ReplyError(
                    "Calls have to arrive whole. Leave `stream_function_call_arguments` off."
                )
        self._parts += parts
        if _get(_get(event, "promptFeedback") or {}, "blockReason"):
            self._reason = "SAFETY"
        self._reason = _get(_first_candidate(event), "finishReason") or self._reason
        self._usage = _get(event, "usageMetadata") or self._usage
        return _text(parts)

    def reply(self) -> Node | None:
        if not self._reason:
            return None
        content = {"role": "model", "parts": [*_joined(self._parts)]}
        candidate = {"content": content, "finishReason": self._reason}
        return {"candidates": [candidate], "usageMetadata": self._usage}


def _joined(parts: list[Node]) -> Iterator[Node]:
    """Only bare text is joined, since a signature has to stay on its own part."""

    def kind(part: Node) -> tuple[bool, object]:
        return part.keys() <= {"text", "thought"}, part.get("thought")

    for (is_bare, _), neighbours in groupby(parts, kind):
        run = [*neighbours]
        if not is_bare:
            yield from run
        elif text := "".join(part.get("text") or "" for part in run):
            yield run[0] | {"text": text}


def _config(options: Node) -> Node:
    """It may be the SDK's object, whose unset fields are None."""
    return {k: v for k, v in dict(options.get("config") or {}).items() if v is not None}


def _send(
    client: Any, history: list[Any], tools: list[Node], options: Node, stream: bool
) -> Any:
    config = _config(options)
    config["tools"] = [{"functionDeclarations": tools}, *(config.get("tools") or ())]
    if _TAKES_NO_FILES.search(str(options.get("model"))):
        history = [*map(_without_files, history)]
    models = client.models
    send = models.generate_content_stream if stream else models.generate_content
    return send(contents=history, **options | {"config": config})


def _unforced(options: Node) -> Node:
    config = _config(options)
    tool_config = plain(_get(config, "toolConfig") or {})
    calling = plain(_get(tool_config, "functionCallingConfig") or {})
    if str(plain(calling.get("mode"))).upper() != "ANY":
        return options
    # The names that may be called go too: no other mode takes them.
    key = _key_in(tool_config, "functionCallingConfig")
    tool_config = tool_config | {key: {"mode": "AUTO"}}
    return options | {"config": config | {_key_in(config, "toolConfig"): tool_config}}


GEMINI = Provider(
    "gemini",
    PLAIN,
    _envelope,
    _read_reply,
    _write_answers,
    api=Api(
        lambda text: {"role": "user", "parts": [{"text": text}]},
        _send,
        _Collector,
        lambda options: _config(options).get("tools"),
        _unforced,
        CallRules(_with_calls, id_is_optional=True),
    ),
    max_tools=512,
    files=_FILES,
)
