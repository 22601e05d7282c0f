"""Each provider's replies as JSON, and how its history holds calls and answers."""

import base64
import json
from typing import NamedTuple

MODEL_PROVIDERS = ("anthropic", "openai-responses", "openai-chat", "gemini", "bedrock")
SIGNATURE = base64.b64encode(b"\xfb\xff signed").decode()
_STOP_KEYS = {"stop_reason", "status", "finish_reason", "finishReason", "stopReason"}


class Called(NamedTuple):
    id: str | None
    name: str
    arguments: object


class Answered(NamedTuple):
    id: str | None
    text: str
    #: None where the provider has no flag.
    is_error: bool | None


def reply(provider, calls=(), text="", cut_off=False, step=0, ids=None, stop=None):
    """A reply that makes `calls`, a list of (name, arguments), after some reasoning."""
    ids = ids or [f"call_{step}_{n}" for n in range(len(calls))]
    calls = [(id, *call) for id, call in zip(ids, calls, strict=True)]
    body = _REPLIES[provider](calls, text, cut_off)
    if stop:
        (ending,) = body.get("choices") or body.get("candidates") or [body]
        (key,) = ending.keys() & _STOP_KEYS
        ending[key] = stop
    return body


def _text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _anthropic(calls, text, cut_off):
    blocks = [{"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE}]
    blocks += [{"type": "text", "text": text}] if text else []
    blocks += [
        {"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in calls
    ]
    stop = "max_tokens" if cut_off else "tool_use" if calls else "end_turn"
    usage = {"input_tokens": 10, "output_tokens": 2}
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": blocks,
        "stop_reason": stop,
        "usage": usage,
    }


def _responses(calls, text, cut_off):
    items = [
        {"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": SIGNATURE}
    ]
    content = [{"type": "output_text", "text": text, "annotations": []}]
    items += (
        [
            {
                "type": "message",
                "id": "m",
                "role": "assistant",
                "status": "completed",
                "content": content,
            }
        ]
        if text
        else []
    )
    items += [
        {
            "type": "function_call",
            "id": f"fc_{i}",
            "call_id": i,
            "name": n,
            "arguments": _text(a),
        }
        for i, n, a in calls
    ]
    status, usage = "incomplete" if cut_off else "completed", {
        "input_tokens": 10,
        "output_tokens": 2,
    }
    return {
        "id": "r",
        "object": "response",
        "created_at": 1,
        "model": "m",
        "status": status,
        "output": items,
        "usage": usage,
    }


def _chat(calls, text, cut_off):
    message = {
        "role": "assistant",
        "content": text or None,
        "reasoning_content": SIGNATURE,
    }
    if calls:
        message["tool_calls"] = [
            {
                "id": i,
                "type": "function",
                "function": {"name": n, "arguments": _text(a)},
            }
            for i, n, a in calls
        ]
    choice = {
        "index": 0,
        "message": message,
        "finish_reason": "length" if cut_off else "tool_calls" if calls else "stop",
    }
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}
    return {
        "id": "c",
        "object": "chat.completion",
        "created": 1,
        "model": "m",
        "choices": [choice],
        "usage": usage,
    }


def _gemini(calls, text, cut_off):
    parts = [{"text": text}] if text else []
    parts += [{"functionCall": {"id": i, "name": n, "args": a}} for i, n, a in calls]
    parts = parts or [{"text": ""}]
    parts[0]["thoughtSignature"] = SIGNATURE
    candidate = {
        "content": {"role": "model", "parts": parts},
        "finishReason": "MAX_TOKENS" if cut_off else "STOP",
    }
    return {
        "candidates": [candidate],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 2},
    }


def _bedrock(calls, text, cut_off):
    blocks = [
        {"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": SIGNATURE}}}
    ]
    blocks += [{"text": text}] if text else []
    blocks += [
        {"toolUse": {"toolUseId": i, "name": n, "input": a}} for i, n, a in calls
    ]
    return {
        "output": {"message": {"role": "assistant", "content": blocks}},
        "stopReason": "max_tokens" if cut_off else "tool_use" if calls else "end_turn",
        "usage": {"inputTokens": 10, "outputTokens": 2, "totalTokens": 12},
        "metrics": {"latencyMs": 1},
    }


_REPLIES = dict(
    zip(
        MODEL_PROVIDERS, (_anthropic, _responses, _chat, _gemini, _bedrock), strict=True
    )
)


def turn_of(provider, sent_reply):
    """What has to come back in the history."""
    match provider:
        case "anthropic":
            return [{"role": "assistant", "content": sent_reply["content"]}]
        case "openai-responses":
            return sent_reply["output"]
        case "openai-chat":
            return [sent_reply["choices"][0]["message"]]
        case "gemini":
            return [sent_reply["candidates"][0]["content"]]
    return [sent_reply["output"]["message"]]


def is_the_models(message):
    if "role" in message:
        return message["role"] in ("assistant", "model")
    return not message["type"].endswith(("_output", "_response"))


def blocks_in(messages):
    """The blocks of each message, or the message itself if it is an item."""
    for message in messages:
        inner = (
            message.get("tool_calls") or message.get("parts") or message.get("content")
        )
        yield from inner if isinstance(inner, list) else [message]


def calls_in(messages):
    """The calls to functions, in any provider's form."""
    calls = []
    for block in blocks_in(messages):
        match block:
            case (
                {"type": "tool_use", "id": id, "name": name, "input": given}
                | {
                    "call_id": id,
                    "name": name,
                    "arguments": given,
                    "type": "function_call",
                }
                | {"id": id, "function": {"name": name, "arguments": given}}
                | {"toolUse": {"toolUseId": id, "name": name, "input": given}}
            ):
                calls.append(Called(id, name, given))
            case {"functionCall": call}:
                calls.append(Called(call.get("id"), call["name"], call.get("args", {})))
    return calls


def _first_text(content):
    return content[0]["text"] if isinstance(content, list) else content


def answers_in(provider, messages):
    """The results in the messages that follow one turn. Fails if they are ill-formed."""
    if provider == "openai-responses":
        assert not any("role" in m for m in messages)
        outputs = (m for m in messages if m["type"] == "function_call_output")
        return [Answered(m["call_id"], _first_text(m["output"]), None) for m in outputs]
    if provider == "openai-chat":
        assert all(m["role"] == "tool" for m in messages)
        return [Answered(m["tool_call_id"], m["content"], None) for m in messages]
    (message,) = messages
    assert message["role"] == "user"
    if provider == "anthropic":
        assert all(block["type"] == "tool_result" for block in message["content"])
        return [
            Answered(
                b["tool_use_id"], _first_text(b["content"]), b.get("is_error", False)
            )
            for b in message["content"]
        ]
    if provider == "gemini":
        responses = [part["functionResponse"] for part in message["parts"]]
        assert all(
            response["name"] and len(response["response"]) == 1
            for response in responses
        )
        return [
            Answered(r.get("id"), *r["response"].values(), "error" in r["response"])
            for r in responses
        ]
    results = [block["toolResult"] for block in message["content"]]
    return [
        Answered(r["toolUseId"], r["content"][0]["text"], r.get("status") == "error")
        for r in results
    ]
