"""OpenAI's Responses API."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..core.attachments import Attachment
from ..schema.keywords import Node
from . import media, openai
from .history import CallRules
from .provider import Answer, Api, Provider
from .reading import error_in, plain, wire_form
from .reply import Message, Reply, ReplyError, Request, Usage, ending_of, endings

_ENDINGS = endings(
    finished="completed none", cut_off="incomplete failed cancelled in_progress queued"
)
#: The items, other than calls to functions, that wait for the application's answer.
_FOR_THE_APPLICATION = (
    "custom_tool_call",
    "mcp_approval_request",
    "computer_call",
    "apply_patch_call",
    "local_shell_call",
    "shell_call",
)
FILES = {
    **dict.fromkeys(media.IMAGES | media.DOCUMENTS, 20_000_000),
    **dict.fromkeys(media.TEXTS, media.MAX_TEXT_BYTES),
}


def _read_reply(reply: Any) -> Reply:
    response = wire_form(reply, "output")
    items, usage = response["output"] or [], response.get("usage") or {}
    functions = (item for item in items if item.get("type") == "function_call")
    ends = {ending_of(part.get("status"), _ENDINGS) for part in (response, *functions)}
    is_finished = ends == {"finished"}
    if not is_finished:  # no text could tell the model that these were cut off
        unanswerable = {c.id for c in _calls(items) if not c.takes_text}
        items = [item for item in items if _id_of(item) not in unanswerable]
    messages = [item for item in items if item.get("type") == "message"]
    return Reply(
        [*_calls(items)],
        "finished" if is_finished else "cut_off",
        text="".join(
            part.get("text") or part.get("refusal") or ""
            for message in messages
            for part in message.get("content") or ()
        ),
        turn=items,
        usage=Usage(usage.get("input_tokens") or 0, usage.get("output_tokens") or 0),
        error=error_in(response),
    )


def _calls(items: list[Node]) -> Iterator[Request]:
    # The server has run these itself.
    answered = {_id_of(item) for item in items if _is_an_output(item)}
    for item in items:
        kind, name = item.get("type"), item.get("name")
        is_the_applications = (
            kind in _FOR_THE_APPLICATION or item.get("execution") == "client"
        )
        if kind == "function_call":
            # Our tools are in no namespace, but one that was loaded late is in its own.
            is_foreign = item.get("namespace") not in (None, "", name)
            yield Request(item.get("call_id"), name, item.get("arguments"), is_foreign)
        elif is_the_applications and _id_of(item) not in answered:
            arguments = item.get("input", item.get("arguments", item))
            yield Request(_id_of(item), name or kind, arguments, True, kind)


def _id_of(item: Node) -> str | None:
    return item.get("call_id") or item.get("id")


def _is_an_output(item: Node) -> bool:
    return str(item.get("type")).endswith("_output")


def _with_calls(turn: list[Message], calls: Iterator[Request]) -> list[Message]:
    def rewritten(item: Node) -> Node:
        call = next(calls)
        mended = {"call_id": call.id, "name": call.name, "arguments": call.arguments}
        return item | mended

    return [rewritten(i) if i.get("type") == "function_call" else i for i in turn]


def _write_answers(answers: Sequence[Answer]) -> list[Message]:
    return [
        {
            "type": f"{a.call.kind or 'function_call'}_output",
            "call_id": a.call.id,
            "output": _output(a),
        }
        for a in answers
    ]


def _output(answer: Answer) -> str | list[Node]:
    text, files = media.sendable(answer.text, answer.attachments, FILES)
    return [{"type": "input_text", "text": text}, *map(_part, files)] if files else text


def _part(file: Attachment) -> Node:
    url = media.data_url(file)
    if file.media_type in media.IMAGES:
        return {"type": "input_image", "image_url": url}
    return {"type": "input_file", "filename": media.file_name(file), "file_data": url}


class _Collector:
    def __init__(self) -> None:
        self._response: Node | None = None
        self._items: list[Node] = []

    def add(self, event: Node) -> str:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                return str(event["delta"])
            case "response.output_item.done":
                self._items.append(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                self._response = event["response"]
            case "error":
                raise ReplyError(error_in({"error": event.get("error") or event}))
        return ""

    def reply(self) -> Node | None:
        # Not every server repeats the items in its last event.
        response = self._response
        return response and response | {"output": response.get("output") or self._items}


def _send(
    client: Any, history: list[Any], tools: list[Node], options: Node, stream: bool
) -> Any:
    options = options | {"tools": [*tools, *openai.added_tools(options)]}
    if options.get("conversation"):
        # The server has all up to its own last item, and refuses to be sent that again.
        stored = (
            n for n, item in enumerate(history, 1) if _is_the_servers(plain(item))
        )
        history = history[max(stored, default=0) :]
    options |= {"stream": True} if stream else {}
    return client.responses.create(input=history, **options)


def _is_the_servers(item: Node) -> bool:
    """The one kind of answer that has to have an `id` holds its call's there."""
    return bool(item.get("id")) and item.get("type") != "local_shell_call_output"


RESPONSES = Provider(
    "openai-responses",
    openai.PLAIN,
    # Left out, `strict` would mean "strict if possible" here.
    lambda tool: {
        "type": "function",
        **openai.function(tool),
        "strict": bool(tool.strict),
    },
    _read_reply,
    _write_answers,
    openai.STRICT,
    Api(
        openai.user_message,
        _send,
        _Collector,
        openai.added_tools,
        openai.unforced,
        CallRules(_with_calls, arguments_are_text=True),
    ),
    openai.MAX_TOOLS,
    files=FILES,
)
