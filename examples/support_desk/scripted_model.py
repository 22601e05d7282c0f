"""A scripted stand-in for a model. It is no language model and uses no network."""

import json
from typing import Any


class ScriptedModel:
    """Answers like Anthropic's client, with the same five turns every time."""

    def __init__(self) -> None:
        self.messages = self

    def create(self, messages: list[dict[str, Any]], **options: Any) -> dict[str, Any]:
        results = [json.loads(m["content"][-1]["content"]) for m in messages[2::2]]
        if not results:
            return _calling("open_session", email="customer@example.com")
        if len(results) == 1:
            return _calling("get_order_status", order_no="SP-1024")
        refund = {
            "session_id": results[0]["session_id"],
            "order_no": "SP-1024",
            "reason": "late",
        }
        if len(results) == 2:  # a mistake, which the rejection's hint explains
            return _calling("refund_order_v2", **refund, amount=9)
        if len(results) == 3:
            return _calling("refund_order_v2", **refund, amount_cents=900)
        done = "error" not in results[-1]
        text = (
            "I have refunded €9 for the late delivery."
            if done
            else "The refund was not approved."
        )
        return {"stop_reason": "end_turn", "content": [{"type": "text", "text": text}]}


def _calling(name: str, **arguments: object) -> dict[str, Any]:
    call = {
        "type": "tool_use",
        "id": f"{name}_{'_'.join(arguments)}",
        "name": name,
        "input": arguments,
    }
    return {"stop_reason": "tool_use", "content": [call]}
