"""Approves every call in a file, in an order of its own. Run beside a generated package."""

import json
import os
import random
import sys
from types import SimpleNamespace

from generated import Toolbox, stores

kind, address, folder, seed = sys.argv[1:]


def append(name, line):
    with open(os.path.join(folder, name), "a") as file:
        file.write(f"{line}\n")


def erase(args, ctx):
    append("effects", args.n)
    return f"erased {args.n}"


handlers = SimpleNamespace(erase=erase, erase_unlocked=lambda args, ctx: True)
with open(os.path.join(folder, "pending.json")) as file:
    approvals = json.load(file)
if seed != "in order":
    random.Random(seed).shuffle(approvals)
print("ready", flush=True)
sys.stdin.readline()
store = getattr(stores, kind)(address, timeout=120)
for id, pending in approvals:
    # A toolbox for each delivery, as in a web handler.
    chat = Toolbox(handlers, only=["erase"], store=store).conversation(id=id)
    outcome = chat.approve(pending)
    print(
        json.dumps([pending["arguments"]["n"], outcome.code, outcome.text]), flush=True
    )
