"""A scripted stand-in for a model. It is no language model and uses no network."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from typing import Any

Json = dict[str, Any]


class ScriptedClient:
    """Streams like OpenAI's async client. It looks up orders and refunds whole euros."""

    def __init__(self) -> None:
        self.chat = self.completions = self

    async def create(self, messages: list[Json], **options: Any) -> AsyncIterator[Json]:
        return _chunks(_next_turn(messages))


def _next_turn(messages: list[Json]) -> Json | str:
    """A call, or what to say."""
    said = [m["content"] for m in messages if m["role"] == "user"]
    results = [json.loads(m["content"]) for m in messages if m["role"] == "tool"]
    match results[-1] if messages[-1]["role"] == "tool" else None:
        case {"error": {"message": message}}:
            return f"That did not work. {message}"
        case {"refunded_cents": cents}:
            return f"I have refunded €{cents / 100:.2f}."
        case {"order_no": order_no, "status": status}:
            return f"Order {order_no} is {status}."

    orders = re.findall(r"SP-\d+", " ".join(said))
    euros = re.search(r"refund (\d{1,9}) euro", said[-1], re.IGNORECASE)
    sessions = [result["session_id"] for result in results if "session_id" in result]
    if not orders:
        return "Which order is this about?"
    if not euros:
        return _call("get_order_status", order_no=orders[-1])
    if not sessions:
        return _call("open_session", email=re.findall(r"\S+@\S+\w", said[0])[0])
    return _call(
        "refund_order_v2",
        session_id=sessions[-1],
        order_no=orders[-1],
        amount_cents=int(euros[1]) * 100,
        reason="late",
    )


def _call(name: str, **arguments: object) -> Json:
    """Its id is the same in every turn, as on some real servers."""
    return {
        "id": "call_1",
        "function": {"name": name, "arguments": json.dumps(arguments)},
    }


async def _chunks(turn: Json | str) -> AsyncIterator[Json]:
    if isinstance(turn, str):
        for word in re.findall(r"\S+\s*", turn):
            await asyncio.sleep(0.05)
            yield {"choices": [{"delta": {"content": word}}]}
    else:
        yield {"choices": [{"delta": {"tool_calls": [turn]}}]}
    yield {"choices": [{"delta": {}, "finish_reason": "stop"}]}
