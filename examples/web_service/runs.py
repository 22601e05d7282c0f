"""The agent: one run of the loop, from a message or a decision to the chat's next turn."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from typing import Any

from chats import LEASE_SECONDS, Chat
from database import Database
from generated import Toolbox, astream_agent
from generated.agent import Event
from generated.stores import SqliteStore
from settings import CLIENT, DATA, MODEL, PROVIDER
from users import OwnAccountDesk

desk = OwnAccountDesk(Database(str(DATA / "orders.db")))
box = Toolbox(desk, store=SqliteStore(DATA / "calls.db"))


def start(chat: Chat, **how: Any) -> AsyncIterator[Event]:
    """`how` is a `prompt`, or `resume` and `decisions`. Nothing is sent or run yet."""
    conversation = box.conversation(context=chat.user, id=f"{chat.user}/{chat.id}")
    return astream_agent(conversation, PROVIDER, CLIENT, model=MODEL, pause=True, **how)


async def follow(
    chat: Chat, run: AsyncIterator[Event], send: Callable[[str, Any], None]
) -> Chat:
    """Tell the client what happens, and return the chat as the run leaves it."""
    async with asyncio.timeout(LEASE_SECONDS):
        try:
            async for event in run:
                if event.type == "text":
                    send("text", event.text)
                elif event.type == "outcome":
                    outcome = event.outcome
                    send("tool", {"tool": outcome.tool, "status": outcome.status})
                elif event.type == "end":
                    chat = chat.after(event.result)
        except (Exception, asyncio.CancelledError) as error:
            logging.getLogger(__name__).exception("a run of chat %s failed", chat.id)
            # The loop puts the history on the error, with every call that has run.
            chat = chat.failed(getattr(error, "messages", chat.messages))
    return chat
