"""The one agent loop, as a generator of events: ask, run the calls, append, repeat."""

from collections import Counter
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from typing import Any, Literal

from msgspec import Struct

from ..calls.conversation import Conversation
from ..calls.keys import derived_key, made_at, new_key
from ..calls.running import Invoke
from ..calls.step import Decision, Step
from ..calls.stored import PausedStep, StoredState, dump, load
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
from .progress import progress_of
from .repeats import MAX_REPEATS, Repeats
from .requests import Model


class _PausedRun(Struct):
    """See `calls.stored` for how this may change."""

    version: Literal[1]
    #: The history before the paused step.
    messages: list[Any]
    step: PausedStep
    #: What the keys of later writes are derived from.
    key: str
    carried: dict[str, Any]
    is_forced: bool
    repeats: Repeats


class Run:
    def __init__(
        self,
        invoke: Invoke,
        is_streamed: bool,
        chat: Conversation,
        provider: str,
        client: Any,
        prompt: str | Sequence[Any] | None,
        /,
        *,
        max_steps: int = 20,
        strict: bool = False,
        pause: bool = False,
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
        if isinstance(prompt, Mapping):
            raise TypeError(
                "The prompt is text or a list of messages, not one message."
            )
        if (prompt is None) == (resume is None):
            raise TypeError(
                "Give either a prompt, or the `state` of a paused run as `resume`."
            )
        if resume is None and (decisions or results):
            raise TypeError("`decisions` and `results` go with `resume`.")
        self._invoke, self._is_streamed, self._chat = invoke, is_streamed, chat
        self._max_steps, self._pause = max_steps, pause
        self._provider = provider_named(provider)
        self._model = Model(self._provider, client, options, invoke)
        self._tools = chat.toolbox.definitions(provider, strict=strict)
        self._writes: Counter[str] = Counter()
        self._resumed = None if resume is None else load(resume, _PausedRun)
        self._first_step: Step | None = None
        if self._resumed:
            self._continue(self._resumed).take(decisions or {}, results or {})
        else:
            self._begin(prompt or [])

    def _begin(self, prompt: str | Sequence[Any]) -> None:
        history = (
            [self._model.api.user_message(prompt)]
            if isinstance(prompt, str)
            else [*prompt]
        )
        self.result = AgentResult(history)
        self._carried: dict[str, Any] = {}
        self._repeats, self._is_forced = Repeats(), True
        if history and is_an_answer(history[-1]):  # a run that goes on after an error
            self._stop_forcing()

    def _continue(self, paused: _PausedRun) -> Step:
        if paused.step.provider != self._provider.name:
            raise ValueError(
                f"This run was paused with the provider {paused.step.provider!r}."
            )
        self.result = AgentResult(paused.messages)
        self._carried, self._repeats, self._is_forced = (
            paused.carried,
            paused.repeats,
            True,
        )
        self._model.carry(paused.carried)
        if not paused.is_forced:
            self._stop_forcing()
        self._first_step = Step.restored(self._chat, paused.step)
        return self._first_step

    async def events(self) -> AsyncGenerator[Event, None]:
        """An exception gains `messages`, `outcomes` and `usage`, from which a run can go on."""
        result, step, reply = self.result, self._first_step, None
        stop_reason: StopReason | None = None
        malformed = 0
        try:
            while not stop_reason and (step or result.steps < self._max_steps):
                if step is None:
                    asking = self._model.ask(
                        result.messages, self._tools, stream=self._is_streamed
                    )
                    async with aclosing(asking):
                        async for item in asking:
                            if isinstance(item, Reply):
                                reply = item
                            else:
                                yield TextEvent(item)
                    assert reply
                    self._count(reply)
                    malformed = malformed + 1 if reply.ending == "malformed" else 0
                    if malformed:
                        stop_reason = (
                            "repeated_failure" if malformed >= MAX_REPEATS else None
                        )
                        continue
                    step = self._step_for(reply)
                async with aclosing(self._run(step)) as events:
                    async for event in events:
                        yield event
                stop_reason, step = self._after(step, reply), None
        except BaseException as error:
            vars(error).update(
                messages=result.messages, outcomes=result.outcomes, usage=result.usage
            )
            raise
        result.stop_reason = stop_reason or "max_steps"
        yield EndEvent(result)

    def _count(self, reply: Reply) -> None:
        result = self.result
        result.steps += 1
        result.reply, result.answer = self._model.raw, reply.text
        result.usage = Usage(*map(sum, zip(result.usage, reply.usage, strict=True)))
        self._carried |= reply.carried
        self._model.carry(reply.carried)

    def _step_for(self, reply: Reply) -> Step:
        # A turn that the server keeps is never sent back, and its ids have to stay.
        history = (
            None if self._model.options.get("conversation") else self.result.messages
        )
        step = Step.of_reply(
            self._chat,
            self._provider,
            reply,
            history,
            pause=self._pause,
            foreign=self._model.foreign,
        )
        self._repeats.bar(step)
        if self._resumed:
            # Each delivery of a state asks the model again, which may then make the same write.
            key = self._resumed.key
            for slot in step.slots:
                self._writes[slot.signature] += 1
                nth = self._writes[slot.signature]
                step.rekey(slot, derived_key(made_at(key), key, slot.signature, nth))
        return step

    async def _run(self, step: Step) -> AsyncGenerator[Event, None]:
        try:
            for group in step.groups(self._invoke):
                for slot in group:
                    yield CallEvent(
                        slot.call.tool, slot.call.arguments, slot.call.call_id
                    )
                work = step.run_group(self._invoke, group)
                if self._is_streamed:
                    async with aclosing(
                        progress_of(work, step.scope, self._invoke)
                    ) as events:
                        async for event in events:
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

    def _after(self, step: Step, reply: Reply | None) -> StopReason | None:
        """Why the run stops here, if it does."""
        if any(slot.text is not None and not slot.code for slot in step.slots):
            self._stop_forcing()
        if step.pending or step.foreign_calls:
            return self._pause_at(step)
        if reply and reply.ending == "refused":
            return "cut_off"
        if reply and not reply.calls and reply.ending != "paused":
            return "done" if reply.ending == "finished" else "cut_off"
        return self._repeats.note(step)

    def _stop_forcing(self) -> None:
        """A demand for a call binds every request that carries it, so the model could never end."""
        if self._is_forced:
            self._model.options, self._is_forced = (
                self._model.api.unforced(self._model.options),
                False,
            )

    def _pause_at(self, step: Step) -> StopReason:
        result = self.result
        key = (
            self._resumed.key
            if self._resumed and step is self._first_step
            else new_key()
        )
        before = result.messages[: -len(step.messages)]
        paused = _PausedRun(
            1, before, step.stored(), key, self._carried, self._is_forced, self._repeats
        )
        result.pending, result.foreign_calls, result.state = (
            step.pending,
            step.foreign_calls,
            dump(paused),
        )
        return "needs_approval" if result.pending else "foreign_call"
