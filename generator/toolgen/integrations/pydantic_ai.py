"""A toolbox as a pydantic-ai toolset: `Agent(model, toolsets=[toolset(box)])`."""

from collections.abc import Iterator
from typing import Any

from ..runtime.calls.call import CheckedCall
from ..runtime.calls.toolbox import BaseToolbox
from ..runtime.core.jsontext import UnreadableError
from ..runtime.validation.parsing import as_bytes, parse
from . import importing_for
from ._calls import ANY_PROVIDER, new_call, offers
from ._conversations import Conversations, recall, receipt

with importing_for("pydantic-ai"):
    from pydantic_ai import RunContext
    from pydantic_ai.exceptions import ApprovalRequired, ToolFailed
    from pydantic_ai.messages import ToolReturn, ToolReturnPart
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


def toolset(box: BaseToolbox, *, id: str | None = None) -> AbstractToolset[Any]:
    """`id` tells the toolset from an agent's others, which durable execution needs."""
    return _Toolset(box, id)


class _Unjudged:
    """Stands in for pydantic's validator, and leaves the verdict to the contract."""

    def validate_json(self, input: str | bytes | bytearray, **options: Any) -> Any:
        try:
            parsed = parse(as_bytes(input))
        except UnreadableError:
            parsed = None
        return parsed if isinstance(parsed, dict) else {_UNREAD: input}

    def validate_python(self, input: Any, **options: Any) -> Any:
        return input


class _Toolset(AbstractToolset[Any]):
    def __init__(self, box: BaseToolbox, id: str | None) -> None:
        self._box, self._id = box, id
        self._conversations = Conversations(box)

    @property
    def id(self) -> str | None:
        return self._id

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
                sequential=offer.effect != "read",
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
        parts = (part for message in ctx.messages for part in message.parts)
        recall(chat, name, (p.metadata for p in parts if isinstance(p, ToolReturnPart)))
        arguments = tool_args[_UNREAD] if tool_args.keys() == {_UNREAD} else tool_args
        call = new_call(chat, name, arguments, ctx.tool_call_id, _dialect(ctx))
        outcome = await chat.aprepare(call)
        if isinstance(outcome, CheckedCall):
            if chat.must_ask(outcome) and not ctx.tool_call_approved:
                raise ApprovalRequired({"arguments": outcome.arguments})
            outcome = await chat.aexecute(outcome, ctx.tool_call_approved)
        if outcome.is_error:
            # Not `ModelRetry`, which by default ends the run at a second mistake.
            raise ToolFailed(outcome.text)
        return ToolReturn(outcome.text, metadata=receipt(chat, outcome))


def _dialect(ctx: RunContext[Any]) -> str:
    return _DIALECTS.get(ctx.model.system, ANY_PROVIDER)
