"""The support desk over HTTP. See docs/how-to/web-service.md."""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

import runs
from chats import Chat, Chats
from fastapi import Depends, FastAPI, HTTPException
from fastapi.responses import StreamingResponse
from generated.agent import Event
from pydantic import BaseModel, Field, StrictBool
from settings import DATA
from users import User

chats = Chats(DATA / "chats.db")
running: set[asyncio.Task[None]] = set()


@asynccontextmanager
async def finishing_runs(app: FastAPI) -> AsyncIterator[None]:
    yield
    await asyncio.gather(*running, return_exceptions=True)


app = FastAPI(title="Support desk", lifespan=finishing_runs)

Text = Annotated[str, Field(min_length=1, max_length=4000)]


class Message(BaseModel):
    text: Text


class Decisions(BaseModel):
    #: The turn that asked, so that a late decision cannot reach a later one.
    turn: int
    #: By call id. A text refuses, and tells the model why.
    decisions: dict[str, StrictBool | Text] = Field(min_length=1)


def own_chat(id: str, user: User) -> Chat:
    if chat := chats.find(user, id):
        return chat
    raise HTTPException(404, "You have no such chat.")


OwnChat = Annotated[Chat, Depends(own_chat)]


@app.get("/health")
def health() -> dict[str, int]:
    return {"worker": os.getpid()}


@app.post("/chats", status_code=201)
def create_chat(user: User) -> dict[str, Any]:
    return chats.create(user).for_client()


@app.get("/chats/{id}")
def show_chat(chat: OwnChat) -> dict[str, Any]:
    return chat.for_client()


@app.post("/chats/{id}/messages")
async def say(chat: OwnChat, message: Message) -> StreamingResponse:
    if chat.paused:
        raise HTTPException(409, "Decide on the pending calls first.")
    text = message.text if chat.messages else f"I am {chat.user}. {message.text}"
    prompt = [*chat.messages, {"role": "user", "content": text}]
    return await stream(chat, runs.start(chat, prompt=prompt))


@app.post("/chats/{id}/decisions")
async def decide(chat: OwnChat, body: Decisions) -> StreamingResponse:
    if not chat.paused or body.turn != chat.turn:
        raise HTTPException(409, "That turn is not waiting for a decision.")
    try:
        run = runs.start(chat, resume=chat.paused, decisions=body.decisions)
    except ValueError as error:  # such as a call that is not pending
        raise HTTPException(422, str(error)) from error
    return await stream(chat, run)


async def stream(chat: Chat, run: AsyncIterator[Event]) -> StreamingResponse:
    """The run is a task of its own, so it ends and is saved even if the client hangs up."""
    if not await asyncio.to_thread(chats.lease, chat):
        raise HTTPException(409, "Another request is being answered in this chat.")
    outbox: asyncio.Queue[str | None] = asyncio.Queue()

    def send(event: str, data: Any) -> None:
        outbox.put_nowait(f"event: {event}\ndata: {json.dumps(data)}\n\n")

    async def run_and_save() -> None:
        after = await runs.follow(chat, run, send)
        await asyncio.to_thread(chats.save, after)
        send("end", after.for_client())

    async def body() -> AsyncIterator[str]:
        while event := await outbox.get():
            yield event

    task = asyncio.create_task(run_and_save())
    running.add(task)
    task.add_done_callback(running.discard)
    task.add_done_callback(lambda _: outbox.put_nowait(None))
    return StreamingResponse(
        body(), media_type="text/event-stream", headers={"Cache-Control": "no-store"}
    )
