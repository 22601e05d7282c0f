"""The agent loop over a provider's official client, which the caller brings."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from ..calls.conversation import Conversation
from ..calls.outcome import Outcome
from ..calls.replies import ReplyCalls
from ..calls.running import Callee, Invoke, blocking, complete, nonblocking
from ..core.jsontext import UnreadableError
from ..providers import provider_named
from ..providers.provider import Usage
from ..validation.parsing import as_bytes, parse

#: A call that fails in the same way on this many steps ends the run.
MAX_REPEATS = 3

StopReason: TypeAlias = Literal["done", "max_steps", "repeated_failure", "cut_off"]


@dataclass
class AgentResult:
    #: The whole history, ready to be sent again.
    messages: list[Any]
    #: The text of the model's last turn.
    answer: str = ""
    stop_reason: StopReason = "max_steps"
    outcomes: list[Outcome] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    #: How many requests were answered.
    steps: int = 0
    #: The last reply, as the SDK returned it.
    reply: Any = None


def run_agent(
    chat: Conversation,
    provider: str,
    client: Any,
    prompt: str | Sequence[Any],
    *,
    max_steps: int = 20,
    strict: bool = False,
    **options: Any,
) -> AgentResult:
    """Send, run the calls, append and repeat. `options` go to the SDK.

    An exception gains the attributes `messages`, `outcomes` and `usage`. Passing its
    `messages` as the prompt resumes the run without repeating a call.
    """
    return complete(
        _run(blocking, chat, provider, client, prompt, max_steps, strict, options)
    )


async def arun_agent(
    chat: Conversation,
    provider: str,
    client: Any,
    prompt: str | Sequence[Any],
    *,
    max_steps: int = 20,
    strict: bool = False,
    **options: Any,
) -> AgentResult:
    """Like `run_agent`. A client that blocks, such as boto3's, runs in a thread."""
    return await _run(
        nonblocking, chat, provider, client, prompt, max_steps, strict, options
    )


async def _run(
    invoke: Invoke,
    chat: Conversation,
    name: str,
    client: Any,
    prompt: str | Sequence[Any],
    max_steps: int,
    strict: bool,
    options: dict[str, Any],
) -> AgentResult:
    provider = provider_named(name)
    if provider.api is None:
        raise ValueError(f"{name} is not a model provider, so there is no loop to run.")
    if isinstance(prompt, Mapping):
        raise TypeError("The prompt is text or a list of messages, not one message.")
    tools = chat.toolbox.definitions(name, strict=strict)
    send = Callee(provider.api.send, "the model")
    run = AgentResult(
        [provider.api.user_message(prompt)] if isinstance(prompt, str) else [*prompt]
    )
    failures: Counter[object] = Counter()
    try:
        while run.steps < max_steps:
            run.reply = await invoke(send, (client, [*run.messages], tools, options))
            reply = provider.read_reply(run.reply)
            run.steps += 1
            run.answer = reply.text
            run.usage = Usage(
                *(sum(pair) for pair in zip(run.usage, reply.usage, strict=True))
            )
            calls = ReplyCalls(chat, provider, reply)
            try:
                await calls.run(invoke)
            finally:
                # Also when interrupted, or a resumed run would repeat the finished calls.
                run.outcomes += (outcomes := calls.outcomes())
                run.messages += reply.turn + calls.messages()
            if not (reply.calls or reply.paused):
                run.stop_reason = "cut_off" if reply.cut_off else "done"
                break
            if _keeps_failing(outcomes, failures):
                run.stop_reason = "repeated_failure"
                break
    except BaseException as error:
        vars(error).update(
            messages=run.messages, outcomes=run.outcomes, usage=run.usage
        )
        raise
    return run


def _keeps_failing(step: list[Outcome], failures: Counter[object]) -> bool:
    ends = {_signature(outcome): outcome.is_error for outcome in step}
    for signature, failed in ends.items():
        failures[signature] = failures[signature] + 1 if failed else 0
    return any(failures[signature] >= MAX_REPEATS for signature in ends)


def _signature(outcome: Outcome) -> object:
    """The same for two calls that differ only in spacing or the order of their keys."""
    try:
        text = as_bytes(outcome.arguments)
        return outcome.tool, json.dumps(parse(text), sort_keys=True)
    except UnreadableError as error:
        return outcome.tool, error.hint
