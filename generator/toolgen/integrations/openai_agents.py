"""A toolbox as tools of the OpenAI Agents SDK: `Agent(name=..., tools=tools(box))`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID, uuid4

from ..runtime.calls.binding import Binding
from ..runtime.calls.call import CheckedCall
from ..runtime.calls.conversation import Conversation
from ..runtime.calls.outcome import Outcome
from ..runtime.calls.toolbox import BaseToolbox
from . import importing_for
from ._conversations import Conversations, with_context

with importing_for("openai-agents"):
    from agents import FunctionTool, RunContextWrapper, Tool, UserError
    from agents.tool_context import ToolContext

_DIALECT = "openai-responses"
_NOTES = "_toolgen"


def tools(
    box: BaseToolbox,
    *,
    strict: bool = False,
    conversation: Callable[[Any], Conversation] | None = None,
) -> list[Tool]:
    """`conversation` takes a run's context. Without it, each run is a conversation."""
    runs = Conversations(box)
    definitions = box.definitions(_DIALECT, strict=strict)
    return [
        _Adapter(box[definition["name"]], runs, conversation).tool(definition)
        for definition in definitions
    ]


class _Adapter:
    def __init__(
        self,
        binding: Binding,
        runs: Conversations,
        supply: Callable[[Any], Conversation] | None,
    ) -> None:
        self._binding, self._runs, self._supply = binding, runs, supply

    def tool(self, definition: dict[str, Any]) -> FunctionTool:
        asks = self._binding.needs_approval and not self._runs.box.approver
        tool = FunctionTool(
            definition["name"],
            definition["description"],
            definition["parameters"],
            self._invoke,
            strict_json_schema=False,
            needs_approval=self._needs_approval if asks else False,
        )
        # Set afterwards: the constructor would rewrite a schema that is strict already.
        tool.strict_json_schema = definition["strict"]
        return tool

    def _chat(self, run: RunContextWrapper[Any]) -> Conversation:
        supply = self._supply
        chat = supply(run.context) if supply else self._runs[_notes(run).run_id]
        return with_context(chat, run.context)

    async def _prepare(
        self, chat: Conversation, arguments: Any, call_id: str
    ) -> Outcome | CheckedCall:
        name = self._binding.contract.callable_name
        return await chat.aprepare(chat.new_call(name, arguments, call_id, _DIALECT))

    async def _needs_approval(
        self, run: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str
    ) -> bool:
        chat = self._chat(run)
        if chat.approver:
            return False
        checked = await self._prepare(chat, arguments, call_id)
        if isinstance(checked, Outcome):
            _notes(run).ended[call_id] = checked.text
        return isinstance(checked, CheckedCall)

    async def _invoke(self, run: ToolContext[Any], arguments: str) -> str:
        forgotten = not (self._supply or hasattr(run.usage, _NOTES))
        if text := _notes(run).ended.pop(run.tool_call_id, None):
            return text
        approved = run.is_tool_approved(run.qualified_tool_name, run.tool_call_id)
        chat = self._chat(run)
        outcome = await self._prepare(chat, arguments, run.tool_call_id)
        if isinstance(outcome, CheckedCall):
            outcome = await chat.aexecute(outcome, approved)
        afters = {rule.code for rule in self._binding.afters}
        # Told of this, the model would ask again, and lose each approval the same way.
        if approved and forgotten and outcome.code in afters:
            raise UserError(
                "A run that is restored from JSON has lost what `after` remembers. Keep "
                "the conversation's `state()` too, and pass `conversation=` to `tools`."
            )
        return outcome.text


@dataclass
class _Notes:
    run_id: UUID = field(default_factory=uuid4)
    #: The answers to calls that were rejected before anyone was asked, by call id.
    ended: dict[str, str] = field(default_factory=dict)


def _notes(run: RunContextWrapper[Any]) -> _Notes:
    """A run has no id. Its `usage` is what all its calls share and a pause carries over."""
    notes: _Notes = vars(run.usage).setdefault(_NOTES, _Notes())
    return notes
