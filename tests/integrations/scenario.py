"""The one table of cases that every client and framework has to complete."""

import json
from typing import Any, NamedTuple

#: Stands for the id that `open_session` returned.
SESSION = "$session"
OFFERED = [
    "calculate_total",
    "get_customer_balance",
    "get_order_status",
    "grant_credit",
    "open_session",
    "refund_order_v2",
    "schedule_report",
]


class Case(NamedTuple):
    tool: str
    arguments: dict
    #: An error's code, or some fields of the result.
    expected: Any = None
    #: What the user says. None if nobody may be asked.
    approve: bool | None = None


def refund(cents, expected, approve=None, order="SP-1024"):
    arguments = {"order_no": order, "amount_cents": cents, "reason": "late"}
    return Case(
        "refund_order_v2", {"session_id": SESSION} | arguments, expected, approve
    )


def refunded(cents):
    expected = {"refunded": {"cents": cents, "currency": "EUR"}}
    return Case("get_order_status", {"order_no": "SP-1024"}, expected)


def balance(expected, session=SESSION):
    return Case("get_customer_balance", {"session_id": session}, expected)


OPEN = Case(
    "open_session",
    {"email": "customer@example.com"},
    {"customer_name": "Sample Customer"},
)
REFUSED = "approval_refused"

SCENARIO = [
    Case("get_order_status", {"order_no": "1024"}, "pattern_mismatch"),
    Case("get_order_status", {}, "missing_argument"),
    Case("get_order_status", {"order_no": "SP-9999"}, "order_not_found"),
    balance("no_open_session", session="invented"),
    OPEN,
    balance({"cents": 1500}),
    refund(0, "out_of_range"),
    refund(100, "order_not_found", order="SP-2048"),
    refund(500, REFUSED, approve=False),
    refunded(0),
    refund("900", {"refunded_cents": 900}, approve=True),
    refund(100, "already_refunded", approve=True, order="SP-1026"),
    refunded(900),
    balance({"cents": 1500}),
]


class Script:
    """Plays the model, which sends one call at a time, and the user."""

    def __init__(self, cases=SCENARIO, session=None):
        self.cases, self.session = cases, session
        self.sent = 0
        self.answers = []
        self.asked = []

    def next_call(self):
        """The call's id, tool and arguments, or None at the end."""
        if self.sent == len(self.cases):
            return None
        case = self.cases[self.sent]
        self.sent += 1
        arguments = case.arguments
        if isinstance(arguments, dict):
            arguments = {
                key: self.session if value == SESSION else value
                for key, value in arguments.items()
            }
        return f"call_{self.sent}", case.tool, arguments

    def decide(self):
        self.asked.append(self.sent - 1)
        return self.cases[self.sent - 1].approve

    def hear(self, text, is_error):
        """`is_error` is None where the framework has no such flag."""
        self.answers.append((text, is_error))
        if "customer_name" in text:
            self.session = json.loads(text)["session_id"]

    def verify(self, refusal=REFUSED):
        """`refusal` is in the answer to a refused call, which some frameworks write."""
        asking = [n for n, case in enumerate(self.cases) if case.approve is not None]
        assert self.asked == asking
        for case, (text, is_error) in zip(self.cases, self.answers, strict=True):
            failed = isinstance(case.expected, str)
            assert is_error in (failed, None), (case, text)
            if case.expected == REFUSED:
                assert refusal in text
            elif failed:
                assert json.loads(text)["error"]["code"] == case.expected, case
            else:
                assert json.loads(text).items() >= case.expected.items(), (case, text)
