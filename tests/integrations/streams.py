"""A loopback model whose first reply makes one call, and which can stream it."""

import json

from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tests.runtime.providers import wire

_PATHS = {
    "/v1/chat/completions": "openai-chat",
    "/v1/responses": "openai-responses",
    "/v1/messages": "anthropic",
}


class Model:
    """`ending` is "whole", "length" for a token limit, or "broken" for a stream that stops."""

    def __init__(self):
        self.app = Starlette(
            routes=[Route(p, self.reply, methods=["POST"]) for p in _PATHS]
        )

    def will_send(self, arguments, ending):
        self.first = arguments, ending

    async def reply(self, request):
        provider, first, self.first = _PATHS[request.url.path], self.first, None
        arguments, ending = first or (None, "whole")
        calls, text = ([("book", arguments)], "") if first else ([], "Done.")
        reply = wire.reply(provider, calls, text, cut_off=ending == "length")
        reply["usage"]["total_tokens"] = 12
        if provider == "openai-responses" and ending == "length":
            reply["incomplete_details"] = {"reason": "max_output_tokens"}
        if not (await request.json()).get("stream"):
            return JSONResponse(reply)
        *events, last = _EVENTS[provider](reply)
        lines = map(_sent, events if ending == "broken" else [*events, *last])
        return Response("".join(lines), media_type="text/event-stream")


def _sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


# Each gives the events of a reply, and then the list of those that end it.


def _chat(reply):
    (choice,) = reply["choices"]
    delta = choice["message"]
    for index, call in enumerate(delta.get("tool_calls", ())):
        call["index"] = index
    chunk = reply | {"object": "chat.completion.chunk", "usage": None}
    yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    end = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    yield [chunk | {"choices": [end], "usage": reply["usage"]}]


def _responses(reply):
    def event(kind, **fields):
        return {"type": f"response.{kind}", "sequence_number": 0} | fields

    item = reply["output"][-1]
    reply["output"] = [item]
    reply["usage"] |= {
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    started = {"status": "in_progress", "output": [], "incomplete_details": None}
    yield event("created", response=reply | started)
    where = {"output_index": 0, "item_id": item["id"]}
    if item["type"] == "function_call":
        yield event("output_item.added", item=item | {"arguments": ""}, output_index=0)
        yield event("function_call_arguments.delta", delta=item["arguments"], **where)
    else:
        yield event("output_item.added", item=item | {"content": []}, output_index=0)
        yield event("output_text.delta", delta="Done.", content_index=0, **where)
    done = event("output_item.done", item=item, output_index=0)
    yield [done, event(reply["status"], response=reply)]


def _anthropic(reply):
    block = reply["content"][-1]
    if block["type"] == "tool_use":
        text = block["input"]
        text = text if isinstance(text, str) else json.dumps(text)
        empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": text}
    else:
        empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
    started = reply | {"content": [], "stop_reason": None}
    yield {"type": "message_start", "message": started}
    yield {"type": "content_block_start", "index": 0, "content_block": block | empty}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    end = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
    yield [
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": reply["usage"]},
        {"type": "message_stop"},
    ]


_EVENTS = {
    "openai-chat": _chat,
    "openai-responses": _responses,
    "anthropic": _anthropic,
}
