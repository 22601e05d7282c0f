"""Tools that only note what ran, and can be slow or misbehave on request."""

import asyncio
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from tests.support import contract
from toolgen.stores import MemoryStore

_ARGUMENTS = {"cents": {"type": "integer"}, "seconds": {"type": "number"}}
_NOT_PAID = {
    "code": "paid",
    "guard": "is_unpaid",
    "description": "Once.",
    "hint": "Stop.",
}
_LOOKED = {
    "code": "look_first",
    "after": "look",
    "description": "Look.",
    "hint": "Look.",
}
_FETCHED = _LOOKED | {"after": "fetch", "match": {"cents": "$args.cents"}}
CONTRACTS = [
    contract("look", _ARGUMENTS),
    contract("book", _ARGUMENTS, effect="write"),
    contract("book_async", _ARGUMENTS, effect="write"),
    contract("hurry", _ARGUMENTS, effect="write", timeout_seconds=0.05),
    contract("pay", _ARGUMENTS, effect="destructive"),
    contract("settle", _ARGUMENTS, effect="destructive", preconditions=[_NOT_PAID]),
    contract("close", _ARGUMENTS, effect="destructive", preconditions=[_LOOKED]),
    contract(
        "send",
        _ARGUMENTS,
        ["cents"],
        effect="write",
        title="Send money",
        approval={"when": "args.cents > 100"},
    ),
    contract("fetch", _ARGUMENTS),
    contract("amend", _ARGUMENTS, effect="write", preconditions=[_FETCHED]),
    contract("audit", _ARGUMENTS, approval="always"),
    contract("wipe", _ARGUMENTS, effect="destructive", approval="never"),
    contract("misbehave", {"how": {"type": "string"}}, effect="write"),
]


class Bank:
    """With a `ledger`, other processes can see what has started."""

    def __init__(self, ledger=None):
        self.ran, self.keys, self.ledger = [], [], ledger and Path(ledger)
        self.started = threading.Event()

    def _start(self, args, ctx):
        self.keys.append(ctx.idempotency_key)
        self.started.set()
        if self.ledger:
            with self.ledger.open("a") as file:
                print(args.cents, file=file)

    def _finish(self, args):
        self.ran.append(args.cents)
        return f"Done, as number {len(self.ran)}."

    def book(self, args, ctx):
        self._start(args, ctx)
        time.sleep(args.seconds or 0)
        return self._finish(args)

    pay = settle = close = send = audit = wipe = amend = book

    async def book_async(self, args, ctx):
        self._start(args, ctx)
        await asyncio.sleep(args.seconds or 0)
        return self._finish(args)

    hurry = book_async

    def look(self, args, ctx):
        return "Fine."

    fetch = look

    def settle_is_unpaid(self, args, ctx):
        return not self.keys

    async def misbehave(self, args, ctx):
        if args.how == "exit":
            sys.exit(2)
        if args.how == "raise":
            raise asyncio.CancelledError
        asyncio.current_task().cancel()
        if args.how == "cancel":
            await asyncio.sleep(1)
        return "Too late."


def call(tool, cents, seconds=0, id=None):
    """A call's id, tool and arguments."""
    return id or f"call_{cents}", tool, {"cents": cents, "seconds": seconds}


class FlakyStore:
    def __init__(self):
        self._store, self.is_down, self.blocked_a_loop = MemoryStore(), False, False

    def __getattr__(self, name):
        def method(*args):
            with suppress(RuntimeError):
                self.blocked_a_loop |= bool(asyncio.get_running_loop())
            if self.is_down:
                raise ConnectionError
            return getattr(self._store, name)(*args)

        return method
