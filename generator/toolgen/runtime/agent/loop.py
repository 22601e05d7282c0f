"""The four ways to run the agent loop over a provider's official client."""

from collections.abc import AsyncGenerator, Generator, Sequence
from typing import Any

from ..calls.conversation import Conversation
from ..calls.running import blocking, complete, nonblocking
from ..core.provider_names import ProviderName
from .events import AgentResult, Event
from .run import Run


def run_agent(
    chat: Conversation,
    provider: ProviderName,
    client: Any,
    prompt: str | Sequence[Any] | None = None,
    **options: Any,
) -> AgentResult:
    """Send, run the calls, append and repeat.

    The loop's own options are `max_steps`, `strict`, `search`, `pause`, `resume`,
    `decisions` and `results`. Any other goes to the SDK.

    An exception gains the attributes `messages`, `outcomes` and `usage`. Passing its
    `messages` as the prompt goes on with the run without repeating a call.
    """
    run = Run(blocking, False, chat, provider, client, prompt, **options)
    return complete(_drain(run))


async def arun_agent(
    chat: Conversation,
    provider: ProviderName,
    client: Any,
    prompt: str | Sequence[Any] | None = None,
    **options: Any,
) -> AgentResult:
    """Like `run_agent`. A client that blocks, such as boto3's, runs in a thread."""
    run = Run(nonblocking, False, chat, provider, client, prompt, **options)
    return await _drain(run)


def stream_agent(
    chat: Conversation,
    provider: ProviderName,
    client: Any,
    prompt: str | Sequence[Any] | None = None,
    **options: Any,
) -> Generator[Event, None, None]:
    """Like `run_agent`, as events. Handlers run in a worker thread, so progress is live."""
    run = Run(blocking, True, chat, provider, client, prompt, **options)
    return _one_by_one(run.events())


def astream_agent(
    chat: Conversation,
    provider: ProviderName,
    client: Any,
    prompt: str | Sequence[Any] | None = None,
    **options: Any,
) -> AsyncGenerator[Event, None]:
    """Like `arun_agent`, as events."""
    return Run(nonblocking, True, chat, provider, client, prompt, **options).events()


async def _drain(run: Run) -> AgentResult:
    async for _ in run.events():
        pass
    return run.result


def _one_by_one(events: AsyncGenerator[Event, None]) -> Generator[Event, None, None]:
    """For a generator that never suspends."""

    async def take() -> Event | None:
        return await anext(events, None)

    try:
        while event := complete(take()):
            yield event
    finally:
        complete(events.aclose())
