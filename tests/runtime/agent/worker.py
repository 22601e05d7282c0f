"""Streams one run, or resumes it. Run beside a generated package, with its options as JSON."""

import asyncio
import json
import sys
from types import SimpleNamespace

from generated import Toolbox, astream_agent, stores, stream_agent

from tests.runtime.providers.server import client_for

job = json.loads(sys.argv[1])


def handler(result):
    def handle(args, ctx):
        with open(job["effects"], "a") as file:
            file.write(f"{ctx.tool}\n")
        return result

    return handle


handlers = SimpleNamespace(
    start=handler({"id": "s", "rows": []}),
    pick=handler("picked"),
    erase=handler("erased"),
    erase_unlocked=lambda args, ctx: True,
)
store = job["store"] and stores.SqliteStore(job["store"], timeout=120)
box = Toolbox(handlers, only=["start", "pick", "erase"], store=store)
chat = box.conversation(**job["conversation"])
client = client_for(job["provider"], job["url"], asynchronous=job["is_async"])
options = {"model": "m", "pause": True, **job["options"]}


async def events():
    sdk = getattr(client, "aio", client)
    return [e async for e in astream_agent(chat, job["provider"], sdk, **options)]


print("ready", flush=True)
sys.stdin.readline()
if job["is_async"]:
    *_, end = asyncio.run(events())
else:
    *_, end = stream_agent(chat, job["provider"], client, **options)
run = end.result
print(
    json.dumps(
        {
            "stop_reason": run.stop_reason,
            "texts": [outcome.text for outcome in run.outcomes],
            "resume": run.state,
            "decisions": {pending.call_id: True for pending in run.pending},
            "chat": chat.state(),
        }
    )
)
