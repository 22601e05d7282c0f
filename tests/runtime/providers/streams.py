"""A reply as each provider streams it, with text and arguments in small pieces."""

import json
import struct
from zlib import crc32

#: In place of an event: the connection is dropped there.
DROP = object()
_DONE = "[DONE]"


def events(provider, reply, request):
    if provider == "openai-chat":
        return [*_chat(reply, request.get("stream_options") or {})]
    return [*_EVENTS[provider](reply)]


def media_type(provider):
    is_binary = provider == "bedrock"
    return "application/vnd.amazon.eventstream" if is_binary else "text/event-stream"


def framed(provider, event):
    if provider == "bedrock":
        return _aws_message(event)
    if event is _DONE:
        return b"data: [DONE]\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def _aws_message(event):
    """Two lengths and their checksum, the headers, the payload, and a checksum of all."""
    ((name, body),) = event.items()
    kind = "exception" if name.endswith("Exception") else "event"
    fields = {
        ":message-type": kind,
        f":{kind}-type": name,
        ":content-type": "application/json",
    }
    headers = b"".join(
        struct.pack(f"!B{len(key)}sBH", len(key), key.encode(), 7, len(text))
        + text.encode()
        for key, text in fields.items()
    )
    payload = json.dumps(body).encode()
    prelude = struct.pack("!II", len(headers) + len(payload) + 16, len(headers))
    message = prelude + struct.pack("!I", crc32(prelude)) + headers + payload
    return message + struct.pack("!I", crc32(message))


def _pieces(value):
    """A text is taken as it is, so arguments can be malformed."""
    text = value if isinstance(value, str) else json.dumps(value)
    return [text[start : start + 4] for start in range(0, len(text), 4)]


def _anthropic(reply):
    ending = {key: reply[key] for key in ("stop_reason", "container") if key in reply}
    start = {key: value for key, value in reply.items() if key not in ending}
    usage = reply["usage"] | {"output_tokens": 1}
    start |= {"content": [], "stop_reason": None, "usage": usage}
    yield {"type": "message_start", "message": start}
    yield {"type": "ping"}
    for index, block in enumerate(reply["content"]):
        empty, deltas = _anthropic_block(block)
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        for kind, key, piece in deltas:
            delta = {"type": f"{kind}_delta", key: piece}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    usage = {"input_tokens": None, "output_tokens": reply["usage"]["output_tokens"]}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


def _anthropic_block(block):
    match block:
        case {"thinking": thinking, "signature": signature}:
            deltas = [("thinking", "thinking", piece) for piece in _pieces(thinking)]
            deltas.append(("signature", "signature", signature))
            return block | {"thinking": "", "signature": ""}, deltas
        case {"text": text}:
            deltas = [("citations", "citation", c) for c in block.get("citations", ())]
            deltas += [("text", "text", piece) for piece in _pieces(text)]
            return {"type": "text", "text": ""}, deltas
        case {"input": arguments}:
            pieces = ["", *_pieces(arguments or "")]
            return block | {"input": {}}, [
                ("input_json", "partial_json", p) for p in pieces
            ]
    return block, []


def _responses(reply):
    for number, (kind, members) in enumerate(_responses_unnumbered(reply)):
        yield {"type": f"response.{kind}", "sequence_number": number, **members}


def _responses_unnumbered(reply):
    yield "created", {"response": reply | {"status": "in_progress", "output": []}}
    for index, item in enumerate(reply["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {k: type(item[k])() for k in ("arguments", "content") if k in item}
        yield "output_item.added", {"output_index": index, "item": item | empty}
        if item["type"] == "function_call":
            for piece in _pieces(item["arguments"]):
                yield "function_call_arguments.delta", place | {"delta": piece}
            yield "function_call_arguments.done", place | {
                "arguments": item["arguments"]
            }
        for part in item.get("content", ()):
            for piece in _pieces(part["text"]):
                yield "output_text.delta", place | {"content_index": 0, "delta": piece}
            yield "output_text.done", place | {"content_index": 0, "text": part["text"]}
        yield "output_item.done", {"output_index": index, "item": item}
    is_known = reply["status"] in ("completed", "failed")
    yield reply["status"] if is_known else "incomplete", {"response": reply}


def chat_chunk(delta, reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": reason}
    head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return head | {"choices": [choice]}


def _chat(reply, options):
    (choice,) = reply["choices"]
    message = choice["message"]
    yield chat_chunk({"role": "assistant", "content": ""})
    for key in ("reasoning_content", "content"):
        yield from (chat_chunk({key: piece}) for piece in _pieces(message[key] or ""))
    for index, call in enumerate(message.get("tool_calls", ())):
        kind = call["type"]
        key = "arguments" if kind == "function" else "input"
        pieces = [call | {kind: call[kind] | {key: ""}}]
        pieces += [{kind: {key: piece}} for piece in _pieces(call[kind][key])]
        yield from (chat_chunk({"tool_calls": [{"index": index, **p}]}) for p in pieces)
    yield chat_chunk({}, choice["finish_reason"])
    if options.get("include_usage"):
        yield chat_chunk({}) | {"choices": [], "usage": reply["usage"]}
    yield _DONE


def _gemini(reply):
    """Calls come whole, and so does a part that is signed."""

    def chunk(part, **ending):
        return {
            "candidates": [{"content": {"role": "model", "parts": [part]}, **ending}]
        }

    (candidate,) = reply["candidates"]
    for part in candidate["content"]["parts"]:
        if "text" in part and "thoughtSignature" not in part:
            yield from (
                chunk(part | {"text": piece}) for piece in _pieces(part["text"])
            )
        else:
            yield chunk(part)
    last = chunk({"text": ""}, finishReason=candidate["finishReason"])
    yield last | {"usageMetadata": reply["usageMetadata"]}


def _bedrock(reply):
    yield {"messageStart": {"role": "assistant"}}
    for index, block in enumerate(reply["output"]["message"]["content"]):
        place = {"contentBlockIndex": index}
        if use := block.get("toolUse"):
            start = {key: value for key, value in use.items() if key != "input"}
            yield {"contentBlockStart": place | {"start": {"toolUse": start}}}
        for delta in _bedrock_deltas(block):
            yield {"contentBlockDelta": place | {"delta": delta}}
        yield {"contentBlockStop": place}
    yield {"messageStop": {"stopReason": reply["stopReason"]}}
    yield {"metadata": {"usage": reply["usage"], "metrics": reply["metrics"]}}


def _bedrock_deltas(block):
    match block:
        case {"toolUse": {"input": arguments}}:
            return [{"toolUse": {"input": p}} for p in ["", *_pieces(arguments or "")]]
        case {"reasoningContent": {"reasoningText": {"text": text, **signed}}}:
            pieces = [*({"text": piece} for piece in _pieces(text)), signed]
            return [{"reasoningContent": piece} for piece in pieces]
        case {"citationsContent": {"content": [written], "citations": citations}}:
            return _bedrock_deltas(written) + [{"citation": c} for c in citations]
        case {"text": text}:
            return [{"text": piece} for piece in _pieces(text)]
    return [block]


_EVENTS = {
    "anthropic": _anthropic,
    "openai-responses": _responses,
    "gemini": _gemini,
    "bedrock": _bedrock,
}
