"""A toolbox as tools of the OpenAI Agents SDK: `Agent(name=..., tools=tools(box))`."""

from collections.abc import AsyncIterator, Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, Final, TypeAlias

from ..runtime.calls.binding import Binding
from ..runtime.calls.call import Call, CheckedCall
from ..runtime.calls.conversation import Conversation
from ..runtime.calls.endings import TRUNCATED, Failure
from ..runtime.calls.keys import new_key
from ..runtime.calls.outcome import Outcome
from ..runtime.calls.toolbox import BaseToolbox
from ..runtime.core.attachments import Attachment
from ..runtime.providers import media
from ..runtime.providers.openai_responses import FILES
from . import importing_for
from ._calls import BEHIND_AN_APPROVAL, holds_back, is_unfinished
from ._conversations import Conversations, with_context

with importing_for("openai-agents"):
    from agents import (
        Agent,
        FunctionTool,
        Model,
        ModelBehaviorError,
        OpenAIChatCompletionsModel,
        RunContextWrapper,
        Tool,
        ToolGuardrailFunctionOutput,
        ToolInputGuardrail,
        ToolInputGuardrailData,
        ToolOutputFileContent,
        ToolOutputImage,
        ToolOutputText,
        UserError,
    )
    from agents.tool_context import ToolContext
    from openai import AsyncStream
    from openai.types.chat import ChatCompletionChunk

    from ._agent_runs import notes_of, save, saved

_DIALECT: Final = "openai-responses"

_Part: TypeAlias = ToolOutputText | ToolOutputImage | ToolOutputFileContent
_Output: TypeAlias = str | list[_Part]


def tools(
    box: BaseToolbox,
    *,
    strict: bool = False,
    conversation: Callable[[Any], Conversation] | None = None,
) -> list[Tool]:
    """`conversation` takes a run's context. Without it, each run is a conversation."""
    runs = Conversations(box, "openai-agents")
    definitions = box.definitions(_DIALECT, strict=strict)
    return [
        _Adapter(box[definition["name"]], runs, conversation).tool(definition)
        for definition in definitions
    ]


class ChatCompletionsModel(OpenAIChatCompletionsModel):
    """Fails on a reply that was cut off after making calls, as the SDK does on Responses.

    The SDK's own class drops the finish reason, so no tool can see it.
    """

    async def _fetch_response(self, *args: Any, **options: Any) -> Any:
        fetched = await super()._fetch_response(*args, **options)
        if isinstance(fetched, tuple):
            return fetched[0], _whole_stream(fetched[1])
        for choice in (fetched.choices or [])[:1]:
            if choice.message and choice.message.tool_calls:
                _require_finished(choice.finish_reason)
        return fetched


async def _whole_stream(
    stream: AsyncStream[ChatCompletionChunk],
) -> AsyncIterator[ChatCompletionChunk]:
    has_calls, reason = False, None
    async with stream:
        async for chunk in stream:
            for choice in chunk.choices or ():
                if not choice.index:
                    has_calls |= bool(choice.delta and choice.delta.tool_calls)
                    reason = choice.finish_reason or reason
            yield chunk
    if has_calls:
        _require_finished(reason)


def _require_finished(reason: str | None) -> None:
    if not reason or is_unfinished(reason):
        raise ModelBehaviorError(
            f"The reply was cut off (finish_reason={reason!r}), so its calls did not run."
        )


class _Adapter:
    def __init__(
        self,
        binding: Binding,
        runs: Conversations,
        supply: Callable[[Any], Conversation] | None,
    ) -> None:
        self._binding, self._runs, self._supply = binding, runs, supply
        self._takes_turns = binding.takes_turns

    def tool(self, definition: dict[str, Any]) -> FunctionTool:
        asks = self._binding.may_ask and not self._runs.box.approver
        tool = FunctionTool(
            definition["name"],
            definition["description"],
            definition["parameters"],
            self._invoke,
            strict_json_schema=False,
            is_enabled=self._is_held if self._supply else True,
            needs_approval=self._needs_approval if asks else False,
            tool_input_guardrails=(
                [ToolInputGuardrail(_line_up)] if self._takes_turns else None
            ),
        )
        # Set afterwards: the constructor would rewrite a schema that is strict already.
        tool.strict_json_schema = definition["strict"]
        return tool

    def _chat(self, run: RunContextWrapper[Any]) -> Conversation:
        supply = self._supply
        chat = supply(run.context) if supply else self._runs[notes_of(run).run_id]
        return with_context(chat, run.context)

    def _is_held(self, run: RunContextWrapper[Any], agent: object) -> bool:
        name = self._binding.contract.callable_name
        return self._chat(run).toolbox.binding(name) is not None

    def _call(
        self, chat: Conversation, arguments: Any, call_id: str, key: str | None
    ) -> Call:
        name = self._binding.contract.callable_name
        return chat.new_call(name, arguments, call_id, _DIALECT, key)

    async def _needs_approval(
        self, run: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str
    ) -> bool:
        chat, notes = self._chat(run), notes_of(run)
        # Decided without waiting, or later writes would take its place in the order.
        if chat.approver or chat.is_exempt(self._call(chat, arguments, call_id, None)):
            return False
        # The SDK sees to it that within one run, an id stands for one call.
        key = saved(run, f"call {call_id}") or new_key()
        save(run, f"call {call_id}", key)
        async with notes.turn(call_id):  # its guards have to see the earlier writes
            checked = await chat.aprepare(self._call(chat, arguments, call_id, key))
        if isinstance(checked, Outcome):
            notes.ended[call_id] = checked
            return False
        notes.asking.append((checked.call.tool, call_id))
        return True

    async def _invoke(self, run: ToolContext[Any], arguments: str) -> _Output:
        turn = (
            notes_of(run).turn(run.tool_call_id) if self._takes_turns else nullcontext()
        )
        async with turn:
            return await self._answer(run, arguments)

    async def _answer(self, run: ToolContext[Any], arguments: str) -> _Output:
        chat, notes, call_id = self._chat(run).using(), notes_of(run), run.tool_call_id
        chat.file_limits = partial(_file_limits, run)
        if ended := notes.ended.pop(call_id, None):
            return _output(run, ended)
        key = saved(run, f"call {call_id}")
        call = self._call(chat, arguments, call_id, key)
        if _is_cut_off(run):
            return chat.fail(call, TRUNCATED).text
        approved = run.is_tool_approved(run.qualified_tool_name, call_id)
        outcome = await chat.aprepare(call)
        if isinstance(outcome, CheckedCall):
            why = _obstacle(run, approved) if self._takes_turns else None
            outcome = await (
                chat.awithhold(outcome, why)
                if why
                else chat.aexecute(outcome, approved)
            )
        # A model that does not count its requests leaves no way to tell replies apart.
        if self._takes_turns and run.usage.requests and (why := holds_back(outcome)):
            notes.stopped[run.usage.requests] = why
        if key and approved:
            self._require_memory(outcome)
        return _output(run, outcome)

    def _require_memory(self, outcome: Outcome) -> None:
        """Told of this, the model would ask again, and lose each approval the same way."""
        is_kept = self._supply or self._runs.box.store is not None
        if not is_kept and outcome.code in {rule.code for rule in self._binding.afters}:
            raise UserError(
                "A run that is restored from JSON has lost what `after` remembers. Give "
                "the toolbox a `store`, or keep the conversation's `state()` too and "
                "pass `conversation=` to `tools`."
            )


def _output(run: ToolContext[Any], outcome: Outcome) -> _Output:
    if not outcome.attachments:
        return outcome.text
    text, files = media.sendable(outcome.text, outcome.attachments, _file_limits(run))
    return [ToolOutputText(text=text), *map(_part, files)] if files else text


def _file_limits(run: ToolContext[Any]) -> media.Limits:
    """For Chat Completions, the SDK would drop files without telling the model."""
    return {} if isinstance(_model_of(run), OpenAIChatCompletionsModel) else FILES


def _part(file: Attachment) -> _Part:
    url = media.data_url(file)
    if file.media_type in media.IMAGES:
        return ToolOutputImage(image_url=url)
    return ToolOutputFileContent(file_data=url, filename=media.file_name(file))


def _model_of(run: ToolContext[Any]) -> Model | None:
    if not (run.run_config and isinstance(run.agent, Agent)):
        return None
    chosen = run.run_config.model or run.agent.model
    provider = run.run_config.model_provider
    return chosen if isinstance(chosen, Model) else provider.get_model(chosen)


def _line_up(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    """Calls reach their first guardrail in order. Later ones and hooks can reorder them."""
    notes_of(data.context).line_up(data.context.tool_call_id)
    return ToolGuardrailFunctionOutput.allow()


def _obstacle(run: ToolContext[Any], approved: bool | None) -> Failure | None:
    """Why a write may not follow the earlier ones of its reply."""
    notes = notes_of(run)
    if why := notes.stopped.get(run.usage.requests):
        return why
    awaited = any(run.is_tool_approved(*call) is None for call in notes.asking)
    return BEHIND_AN_APPROVAL if awaited and not approved else None


def _is_cut_off(run: ToolContext[Any]) -> bool:
    """By the two signs that reach a tool: the call's status, and a reply of full length."""
    if run.tool_call and run.tool_call.status == "incomplete":
        return True
    if not (isinstance(run.agent, Agent) and run.usage.request_usage_entries):
        return False
    overrides = run.run_config.model_settings if run.run_config else None
    limit = run.agent.model_settings.resolve(overrides).max_tokens
    return run.usage.request_usage_entries[-1].output_tokens == limit
