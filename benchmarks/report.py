"""`toolgen report` on a synthetic log of a million lines."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from benchmarks.harness import TOOLGEN, Row, run
from toolgen.runtime.calls.outcome import Status
from toolgen.runtime.observers.logformat import VERSION, CallLine, FlagLine, Line

_LINES = 1_000_000
_START, _SPAN = datetime(2026, 12, 21, tzinfo=UTC), timedelta(days=3)
#: How far into the log the troubles that have a beginning begin.
_TURN = 0.62


class Failure(NamedTuple):
    share: float
    status: Status
    code: str
    path: str = ""
    after_the_turn: bool = False


class Profile(NamedTuple):
    """How one tool of a support desk behaves."""

    name: str
    weight: float
    seconds: float
    tokens: int
    failures: tuple[Failure, ...] = ()
    flagged: float = 0.001


_SLIP = Failure(0.01, "rejected", "missing_argument", "/session_id")
_PROFILES = [
    Profile(
        "open_session", 20, 0.03, 90, (Failure(0.03, "error", "customer_not_found"),)
    ),
    Profile(
        "get_order_status",
        30,
        0.05,
        60,
        (Failure(0.02, "rejected", "pattern_mismatch", "/order_no"),),
    ),
    Profile(
        "get_customer_balance",
        12,
        0.2,
        15,
        (_SLIP, Failure(0.2, "fault", "timeout", "", True)),
    ),
    Profile("calculate_total", 12, 0.0004, 45, flagged=0.08),
    Profile(
        "refund_order_v2",
        14,
        0.4,
        40,
        (
            _SLIP,
            Failure(0.02, "denied", "approval_refused"),
            Failure(0.015, "rejected", "out_of_range", "/amount_cents"),
            Failure(0.3, "rejected", "not_in_enum", "/reason", True),
        ),
    ),
    Profile("schedule_report", 8, 0.09, 55, (_SLIP,)),
    Profile("refund_order", 2, 0.4, 50, (_SLIP,)),
    Profile("cancel_order", 0.2, 0.0001, 70, (Failure(1, "rejected", "unknown_tool"),)),
]
_NOTICE = "refund_order is deprecated. Use refund_order_v2 instead."


def write_log(path: Path, lines: int) -> None:
    with path.open("wb") as file:
        for line in islice(_traffic(lines), lines):
            file.write(msgspec.json.encode(line) + b"\n")


def _traffic(lines: int) -> Iterator[Line]:
    chance = random.Random(0)
    weights = [profile.weight for profile in _PROFILES]
    number = 0
    while True:
        conversation = f"{chance.getrandbits(64):016x}"
        for profile in chance.choices(_PROFILES, weights, k=4):
            for _ in range(3):
                number += 1
                call = _call(profile, conversation, number / lines, chance)
                yield call
                if call.status == "ok" and chance.random() < profile.flagged:
                    number += 1
                    reason = "the customer disputed the amount"
                    yield FlagLine(
                        VERSION,
                        call.time,
                        conversation,
                        call.call_id,
                        call.tool,
                        reason,
                    )
                if call.status != "rejected" or call.fingerprint is None:
                    break


def _call(
    profile: Profile, conversation: str, progress: float, chance: random.Random
) -> CallLine:
    turned = progress > _TURN
    possible = (f for f in profile.failures if turned or not f.after_the_turn)
    failure = next((f for f in possible if chance.random() < f.share), None)
    changed = turned and profile.name == "refund_order_v2"
    fingerprint = "b83e51c07a9d" if changed else "4f1a9c2e67d0"
    repaired = chance.random() < 0.02
    return CallLine(
        v=VERSION,
        time=_START + _SPAN * progress * 0.9999,
        conversation=conversation,
        call_id=f"toolu_{chance.getrandbits(96):024x}",
        tool=profile.name,
        fingerprint=None if profile.name == "cancel_order" else fingerprint,
        provider=chance.choice(["anthropic", "openai-responses"]),
        status=failure.status if failure else "ok",
        code=failure.code if failure else None,
        paths={failure.path: failure.code} if failure and failure.path else {},
        repairs=int(repaired),
        duration=float(f"{profile.seconds * chance.lognormvariate(0, 0.6):.3g}"),
        argument_tokens=chance.randint(8, 30),
        result_tokens=chance.randint(profile.tokens // 2, profile.tokens * 2),
        repaired={"": "parsed_string"} if repaired else None,
        notice=_NOTICE if profile.name == "refund_order" else None,
        source="returns-bot" if profile.name == "refund_order" else "support-chat",
    )


def measure(folder: Path) -> Iterator[Row]:
    log = folder / "calls.jsonl"
    write_log(log, _LINES)
    size = f"{log.stat().st_size / 2**20:.0f} MB of log"
    command = [*TOOLGEN, "report", log, "--html", folder / "report.html"]
    best = min(run(command, folder) for _ in range(3))
    note = f"{size}; peak memory {best.peak_megabytes:.0f} MB"
    yield Row(f"Report {_LINES:,} lines, with the page", best.seconds, note=note)
