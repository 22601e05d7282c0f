"""A toolbox as a pydantic-ai toolset: `Agent(model, toolsets=[toolset(box)])`."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..runtime.calls.call import Call, CheckedCall
from ..runtime.calls.conversation import Conversation
from ..runtime.calls.endings import TRUNCATED, Failure
from ..runtime.calls.keys import derived_key
from ..runtime.calls.outcome import Outcome
from ..runtime.calls.toolbox import BaseToolbox
from ..runtime.providers.media import PORTABLE, sendable
from ..runtime.providers.reading import object_or_text
from . import importing_for
from ._calls import (
    ANY_PROVIDER,
    BEHIND_AN_APPROVAL,
    holds_back,
    is_unfinished,
    new_call,
    offers,
)
from ._conversations import Conversations, recall, receipt
from ._progress import Relay

with importing_for("pydantic-ai"):
    from pydantic_ai import BinaryContent, CustomEvent, RunContext
    from pydantic_ai.exceptions import ApprovalRequired, ToolFailed
    from pydantic_ai.messages import ModelResponse, ToolReturn, ToolReturnPart
    from pydantic_ai.tools import ToolAnnotations, ToolDefinition
    from pydantic_ai.toolsets import AbstractToolset, ToolsetTool

#: By the model's `system`. Any other may pass a request on to any provider.
_DIALECTS = {
    "anthropic": "anthropic",
    "openai": "openai-chat",
    "bedrock": "bedrock",
    "ollama": "ollama",
}
#: Hooks and wrappers expect a dict, so text that is no JSON object travels in one.
_UNREAD = "toolgen_unread_text"


@dataclass(kw_only=True)
class ProgressEvent(CustomEvent, name=f"{__name__.rsplit('.', 2)[0]}.progress"):
    """A `ctx.progress`. It is named after the package, since two may not share a name."""

    done: float
    total: float | None
    message: str | None


def toolset(box: BaseToolbox, *, id: str | None = None) -> AbstractToolset[Any]:
    """`id` tells the toolset from an agent's others, which durable execution needs."""
    return _Toolset(box, id)


class _Unjudged:
    """Stands in for pydantic's validator, and leaves the verdict to the contract."""

    def validate_json(self, input: str | bytes | bytearray, **options: Any) -> Any:
        parsed = object_or_text(input)
        return parsed if isinstance(parsed, dict) else {_UNREAD: input}

    def validate_python(self, input: Any, **options: Any) -> Any:
        return input


class _Toolset(AbstractToolset[Any]):
    def __init__(self, box: BaseToolbox, id: str | None) -> None:
        self._box, self._id = box, id
        self._conversations = Conversations(box, "pydantic-ai")
        #: Why the remaining writes of a step may not run, by the step's number.
        self._stopped: dict[int, Failure] = {}

    @property
    def id(self) -> str | None:
        return self._id

    async def for_run(self, ctx: RunContext[Any]) -> AbstractToolset[Any]:
        own = copy.copy(self)
        own._stopped = {}
        return own

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        return {
            definition.name: ToolsetTool(
                toolset=self,
                tool_def=definition,
                max_retries=ctx.max_retries,
                args_validator=_Unjudged(),
            )
            for definition in self._definitions(_dialect(ctx))
        }

    def _definitions(self, dialect: str) -> Iterator[ToolDefinition]:
        for offer in offers(self._box, dialect):
            yield ToolDefinition(
                name=offer.name,
                description=offer.description,
                parameters_json_schema=offer.schema,
                sequential=self._box[offer.name].takes_turns,
                annotations=ToolAnnotations(
                    read_only=offer.effect == "read",
                    destructive=offer.effect == "destructive",
                ),
            )

    async def call_tool(
        self,
        name: str,
        tool_args: dict[str, Any],
        ctx: RunContext[Any],
        tool: ToolsetTool[Any],
    ) -> ToolReturn:
        chat = self._conversations[ctx.conversation_id].using(context=ctx.deps)
        chat.file_limits = lambda: PORTABLE
        parts = (part for message in ctx.messages for part in message.parts)
        recall(chat, name, (p.metadata for p in parts if isinstance(p, ToolReturnPart)))
        arguments = tool_args[_UNREAD] if tool_args.keys() == {_UNREAD} else tool_args
        replies = [m for m in ctx.messages if isinstance(m, ModelResponse)]
        key = _key(replies, ctx.tool_call_id, name) if replies else None
        call = new_call(chat, name, arguments, ctx.tool_call_id, _dialect(ctx), key)
        if replies and _is_cut_off(replies[-1]):
            outcome = chat.fail(call, TRUNCATED)
        else:
            async with Relay(chat, partial(_emit, ctx)) as watched:
                outcome = await self._run(watched, call, ctx)
        if outcome.is_error:
            # Not `ModelRetry`, which by default ends the run at a second mistake.
            raise ToolFailed(outcome.text)
        return ToolReturn(_content(outcome), metadata=receipt(chat, outcome))

    async def _run(
        self, chat: Conversation, call: Call, ctx: RunContext[Any]
    ) -> Outcome:
        checked = await chat.aprepare(call)
        if not isinstance(checked, CheckedCall):
            return checked
        if not checked.binding.takes_turns:
            return await chat.aexecute(checked)
        if chat.must_ask(checked) and not ctx.tool_call_approved:
            self._stopped.setdefault(ctx.run_step, BEHIND_AN_APPROVAL)
            raise ApprovalRequired({"arguments": checked.arguments, **checked.titled})
        why = self._stopped.get(ctx.run_step)
        if why and not (why is BEHIND_AN_APPROVAL and ctx.tool_call_approved):
            return await chat.awithhold(checked, why)
        outcome = await chat.aexecute(checked, ctx.tool_call_approved)
        if why := holds_back(outcome):
            self._stopped[ctx.run_step] = why
        return outcome


async def _emit(
    ctx: RunContext[Any], done: float, total: float | None, message: str | None
) -> None:
    await ctx.emit(ProgressEvent(done=done, total=total, message=message))


def _content(outcome: Outcome) -> str | list[str | BinaryContent]:
    text, files = sendable(outcome.text, outcome.attachments, PORTABLE)
    parts = [
        BinaryContent(file.data, media_type=file.media_type, identifier=file.name)
        for file in files
    ]
    return [text, *parts] if parts else text


def _key(replies: list[ModelResponse], call_id: str | None, tool: str) -> str | None:
    """From the last reply alone, since a history may be trimmed between deliveries.

    pydantic-ai refuses a reply in which two calls have one id.
    """
    reply = replies[-1]
    ids = [call.tool_call_id for call in reply.tool_calls]
    if call_id not in ids:
        return None  # another tool has made this call
    made = round(reply.timestamp.timestamp() * 1_000_000) * 1000
    # A coarse clock gives one time to several replies.
    nth = sum(other.timestamp == reply.timestamp for other in replies)
    return derived_key(made, "pydantic-ai", reply.run_id, nth, ids.index(call_id), tool)


def _is_cut_off(reply: ModelResponse) -> bool:
    # A reason that pydantic-ai does not know is only among the details.
    reason = reply.finish_reason or (reply.provider_details or {}).get("finish_reason")
    return is_unfinished(reason) or reply.state in ("incomplete", "interrupted")


def _dialect(ctx: RunContext[Any]) -> str:
    return _DIALECTS.get(ctx.model.system, ANY_PROVIDER)
