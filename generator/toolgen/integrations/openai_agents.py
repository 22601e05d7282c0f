"""A toolbox as tools of the OpenAI Agents SDK: `Agent(name=..., tools=tools(box))`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID, uuid4

from ..runtime.conversation import Conversation
from ..runtime.outcome import Outcome
from ..runtime.toolbox import BaseToolbox
from . import importing_for
from ._calls import Call
from ._conversations import Conversations, with_context

with importing_for("openai-agents"):
    from agents import FunctionTool, RunContextWrapper, Tool
    from agents.tool_context import ToolContext

_DIALECT = "openai-responses"


def tools(
    box: BaseToolbox,
    *,
    strict: bool = False,
    conversation: Callable[[Any], Conversation] | None = None,
) -> list[Tool]:
    """`conversation` takes a run's context. Without it, each run is a conversation."""
    runs = Conversations(box)

    def conversation_for(run: RunContextWrapper[Any]) -> Conversation:
        chat = conversation(run.context) if conversation else runs[_notes(run).run_id]
        return with_context(chat, run.context)

    definitions = box.definitions(_DIALECT, strict=strict)
    return [_tool(box, definition, conversation_for) for definition in definitions]


def _tool(
    box: BaseToolbox,
    definition: dict[str, Any],
    conversation_for: Callable[[RunContextWrapper[Any]], Conversation],
) -> FunctionTool:
    name = definition["name"]

    async def needs_approval(
        run: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str
    ) -> bool:
        call = Call(conversation_for(run), name, arguments, call_id, _DIALECT)
        if not call.needs_asking:
            return False
        checked = await call.acheck()
        if isinstance(checked, Outcome):
            _notes(run).ended[call_id] = checked.text
        return not isinstance(checked, Outcome)

    async def invoke(run: ToolContext[Any], arguments: str) -> str:
        if text := _notes(run).ended.pop(run.tool_call_id, None):
            return text
        call = Call(conversation_for(run), name, arguments, run.tool_call_id, _DIALECT)
        approved = run.is_tool_approved(run.qualified_tool_name, run.tool_call_id)
        return (await call.arun(approved=approved)).text

    binding = box.binding(name)
    asks = binding and binding.needs_approval and not box.approver
    tool = FunctionTool(
        name,
        definition["description"],
        definition["parameters"],
        invoke,
        strict_json_schema=False,
        needs_approval=needs_approval if asks else False,
    )
    # Set afterwards, since the constructor would rewrite a schema that is strict already.
    tool.strict_json_schema = definition["strict"]
    return tool


@dataclass
class _Notes:
    run_id: UUID = field(default_factory=uuid4)
    #: The answers to calls that were rejected before anyone was asked, by call id.
    ended: dict[str, str] = field(default_factory=dict)


def _notes(run: RunContextWrapper[Any]) -> _Notes:
    """A run has no id. Its `usage` is what all its calls share and a pause carries over."""
    notes: _Notes = vars(run.usage).setdefault("_toolgen", _Notes())
    return notes
