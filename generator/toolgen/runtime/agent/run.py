"""The one agent loop, as a generator of events: ask, run the calls, append, repeat."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from functools import partial
from typing import Any, Literal

from msgspec import Struct

from ..calls.conversation import Conversation
from ..calls.running import Invoke
from ..calls.step import Decision, Step
from ..calls.stored import PausedStep, StoredState, dump, load
from ..core.provider_names import ProviderName
from ..providers import provider_named
from ..providers.history import is_an_answer
from ..providers.reply import Reply, Usage
from .events import (
    AgentResult,
    CallEvent,
    EndEvent,
    Event,
    OutcomeEvent,
    StopReason,
    TextEvent,
)
from .found_tools import FoundTools
from .later_keys import LaterKeys
from .progress import progress_of
from .repeats import Repeats
from .requests import Model


class _PausedRun(Struct):
    """See `calls.stored` for how this may change."""

    version: Literal[1]
    #: The history before the paused step.
    messages: list[Any]
    step: PausedStep
    keys: LaterKeys
    carried: dict[str, Any]
    is_forced: bool
    repeats: Repeats
    found: list[str] = []


class Run:
    def __init__(
        self,
        invoke: Invoke,
        is_streamed: bool,
        chat: Conversation,
        provider: ProviderName,
        client: Any,
        prompt: str | Sequence[Any] | None,
        /,
        *,
        max_steps: int = 20,
        strict: bool = False,
        pause: bool = False,
        search: bool = False,
        resume: StoredState | None = None,
        decisions: Mapping[str, Decision] | None = None,
        results: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        """Raises on a mistake in the arguments. Nothing is sent or run yet."""
        if options.pop("stream", False) and not is_streamed:
            raise ValueError(
                "To stream, use `stream_agent` or `astream_agent`, not `stream=True`."
            )
        self._found = None
        if search:
            chat, searching = chat.with_search()
            self._found = FoundTools(searching)
        self._invoke, self._is_streamed, self._chat = invoke, is_streamed, chat
        self._max_steps, self._pause = max_steps, pause
        self._provider = provider_named(provider)
        self._model = Model(self._provider, client, options, invoke)
        self._define = partial(
            chat.toolbox.definitions_of, provider=provider, strict=strict
        )
        self._repeats = Repeats()
        #: None until the run has paused, since only then can it be delivered twice.
        self._keys: LaterKeys | None = None
        #: The step under way.
        self._step: Step | None = None
        self._stop_reason: StopReason | None = None
        if prompt is None and resume is not None:
            self._resume(load(resume, _PausedRun), decisions or {}, results or {})
        elif prompt is None or resume is not None:
            raise TypeError(
                "Give either a prompt, or the `state` of a paused run as `resume`."
            )
        elif decisions or results:
            raise TypeError("`decisions` and `results` go with `resume`.")
        else:
            self._begin(prompt)
        self._tools = self._define(
            self._found.offered if self._found else chat.toolbox.offered()
        )

    def _begin(self, prompt: str | Sequence[Any]) -> None:
        if isinstance(prompt, Mapping):
            raise TypeError(
                "The prompt is text or a list of messages, not one message."
            )
        if isinstance(prompt, str):
            prompt = [self._model.api.user_message(prompt)]
        self.result = AgentResult([*prompt])
        if prompt and is_an_answer(prompt[-1]):  # a run that goes on after an error
            self._model.stop_forcing()

    def _resume(
        self,
        paused: _PausedRun,
        decisions: Mapping[str, Decision],
        results: Mapping[str, Any],
    ) -> None:
        if paused.step.provider != self._provider.name:
            raise ValueError(
                f"This run was paused with the provider {paused.step.provider!r}."
            )
        self.result = AgentResult(paused.messages)
        self._keys, self._repeats = paused.keys, paused.repeats
        if self._found:
            self._found.names = paused.found
        self._model.carry(paused.carried)
        if not paused.is_forced:
            self._model.stop_forcing()
        self._step = Step.restored(self._chat, paused.step)
        self._step.take(decisions, results)

    async def events(self) -> AsyncGenerator[Event, None]:
        """An exception gains `messages`, `outcomes` and `usage`, from which a run can go on."""
        result = self.result
        try:
            while not self._stop_reason:
                phase = self._answer(self._step) if self._step else self._ask()
                async with aclosing(phase):
                    async for event in phase:
                        yield event
        except BaseException as error:
            vars(error).update(
                messages=result.messages, outcomes=result.outcomes, usage=result.usage
            )
            raise
        result.stop_reason = self._stop_reason
        yield EndEvent(result)

    async def _ask(self) -> AsyncGenerator[Event, None]:
        """Make one request, whose reply becomes the next step."""
        if self.result.steps >= self._max_steps:
            self._stop_reason = "max_steps"
            return
        history = self.result.messages
        asking = self._model.ask(history, self._tools, stream=self._is_streamed)
        async with aclosing(asking):
            async for item in asking:
                if isinstance(item, Reply):
                    self._receive(item)
                else:
                    yield TextEvent(item)

    def _receive(self, reply: Reply) -> None:
        result = self.result
        result.steps += 1
        result.reply, result.answer = self._model.raw, reply.text
        result.usage = Usage(*map(sum, zip(result.usage, reply.usage, strict=True)))
        self._stop_reason = self._repeats.note_reply(reply)
        if reply.ending == "malformed":
            return  # it is dropped, so the same request is made again
        # A turn that the server keeps is never sent back, and its ids have to stay.
        is_kept = self._model.options.get("conversation")
        self._step = Step.of_reply(
            self._chat,
            self._provider,
            reply,
            None if is_kept else result.messages,
            pause=self._pause,
            foreign=self._model.foreign,
        )
        self._repeats.bar(self._step)
        if self._keys:
            self._keys.assign(self._step)

    async def _answer(self, step: Step) -> AsyncGenerator[Event, None]:
        """Run the calls of the step, and append it to the history."""
        try:
            for group in step.groups(self._invoke):
                for call in (slot.call for slot in group):
                    yield CallEvent(call.tool, call.arguments, call.call_id)
                work = step.run_group(self._invoke, group)
                if self._is_streamed:
                    progress = progress_of(work, step.scope, self._invoke)
                    async with aclosing(progress):
                        async for event in progress:
                            yield event
                else:
                    await work
                for slot in group:
                    if slot.outcome:
                        yield OutcomeEvent(slot.outcome)
        except BaseException:
            step.abandon()
            raise
        finally:
            # Also when interrupted, or a run that goes on would repeat the finished calls.
            self.result.outcomes += step.outcomes
            self.result.messages += step.messages
        if any(slot.has_succeeded for slot in step.slots):
            self._model.stop_forcing()
        if self._found and self._found.note(step.outcomes):
            self._tools = self._define(self._found.offered)
        if self._keys:
            self._keys.take_back(step)
        self._step, self._stop_reason = None, self._reason_to_stop(step)

    def _reason_to_stop(self, step: Step) -> StopReason | None:
        if step.pending or step.foreign_calls:
            self._keep(step)
            return "needs_approval" if step.pending else "foreign_call"
        if step.ending == "refused":
            return "cut_off"
        if step.slots or step.ending == "paused":
            return self._repeats.note_step(step)
        return "done" if step.ending == "finished" else "cut_off"

    def _keep(self, step: Step) -> None:
        """Put all that it takes to resume into the result."""
        result = self.result
        result.pending, result.foreign_calls = step.pending, step.foreign_calls
        paused = _PausedRun(
            version=1,
            messages=result.messages[: -len(step.messages)],
            step=step.stored(),
            keys=self._keys or LaterKeys(),
            carried=self._model.carried,
            is_forced=self._model.is_forced,
            repeats=self._repeats,
            found=self._found.names if self._found else [],
        )
        result.state = dump(paused)
