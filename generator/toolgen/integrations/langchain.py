"""A toolbox as LangChain tools, for LangGraph's tool node: `ToolNode(tools(box))`."""

from collections.abc import Mapping
from typing import Any

from ..runtime.calls.call import Call, CheckedCall
from ..runtime.calls.conversation import Conversation
from ..runtime.calls.outcome import Outcome
from ..runtime.calls.toolbox import BaseToolbox
from . import importing_for
from ._calls import ANY_PROVIDER, Offer, new_call, offers
from ._conversations import Conversations, recall, receipt

with importing_for("langchain"):
    from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
    from langchain_core.runnables import ensure_config
    from langchain_core.tools import BaseTool, StructuredTool
    from langgraph.prebuilt import ToolRuntime
    from langgraph.types import interrupt

#: The parameter that the tool node fills. No contract is likely to have its name.
_RUNTIME = "toolgen_runtime"


def tools(box: BaseToolbox, *, provider: str = ANY_PROVIDER) -> list[BaseTool]:
    """The default schemas suit any model. Name its `provider` to send richer ones."""
    threads = Conversations(box)
    return [_tool(offer, provider, threads) for offer in offers(box, provider)]


class _ContractTool(StructuredTool):
    def _to_args_and_kwargs(
        self, tool_input: str | dict[str, Any], tool_call_id: str | None
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """As keywords, arguments named `config` or `callbacks` would be overwritten."""
        if isinstance(tool_input, str):
            return (tool_input, tool_call_id, None), {}
        arguments = dict(tool_input)
        in_node = isinstance(arguments.get(_RUNTIME), ToolRuntime)
        runtime = arguments.pop(_RUNTIME) if in_node else None
        return (arguments, tool_call_id, runtime), {}


def _tool(offer: Offer, dialect: str, threads: Conversations) -> BaseTool:
    def begin(arguments: Any, call_id: str | None, runtime: Any) -> "_Step":
        thread = ensure_config().get("configurable", {}).get("thread_id")
        chat = threads[thread].using(context=runtime.context if runtime else None)
        call = new_call(chat, offer.name, arguments, call_id, dialect)
        return _Step(chat, call, call_id, thread, runtime)

    def run(arguments: Any, call_id: str | None, toolgen_runtime: ToolRuntime) -> Any:
        step = begin(arguments, call_id, toolgen_runtime)
        answered = step.ask(step.chat.prepare(step.call))
        return step.reply(
            answered if isinstance(answered, Outcome) else step.chat.execute(*answered)
        )

    async def arun(
        arguments: Any, call_id: str | None, toolgen_runtime: ToolRuntime
    ) -> Any:
        step = begin(arguments, call_id, toolgen_runtime)
        answered = step.ask(await step.chat.aprepare(step.call))
        return step.reply(
            answered
            if isinstance(answered, Outcome)
            else await step.chat.aexecute(*answered)
        )

    return _ContractTool(
        name=offer.name,
        description=offer.description,
        args_schema=offer.schema,
        func=run,
        coroutine=arun,
    )


class _Step:
    """One call, and what the graph around it knows."""

    def __init__(
        self,
        chat: Conversation,
        call: Call,
        call_id: str | None,
        thread: object,
        runtime: ToolRuntime | None,
    ) -> None:
        self.chat, self.call = chat, call
        self._has_id = call_id is not None
        self._box = chat.toolbox
        history = _messages(runtime.state) if runtime else []
        uses_after = self._box.catalog.entries[call.tool].after
        if uses_after and thread is None and not history:
            raise RuntimeError(
                f"`{call.tool}` uses `after`, so it has to know its conversation. Run it "
                "in a tool node over the messages, or configure a `thread_id`."
            )
        answers = (m for m in history if isinstance(m, ToolMessage))
        recall(chat, call.tool, (answer.artifact for answer in answers))
        self._reply = next(
            (
                message.tool_calls
                for message in reversed(history)
                if isinstance(message, AIMessage)
                and any(other["id"] == call.call_id for other in message.tool_calls)
            ),
            [],
        )
        self._can_resume = thread is not None and bool(self._reply)

    def ask(
        self, checked: Outcome | CheckedCall
    ) -> Outcome | tuple[CheckedCall, bool | None]:
        """The call with the user's answer, if they were asked; or else its outcome."""
        if isinstance(checked, Outcome):
            return checked
        if not (self.chat.must_ask(checked) and self._can_resume):
            return checked, None
        if not self._may_interrupt():
            reason = "it needs approval, and came with other calls that have effects"
            hint = "Send it again, as the only call of a reply."
            return self.chat.withhold(checked, reason, hint)
        question = {"tool": self.call.tool, "arguments": checked.arguments}
        return checked, interrupt(question | {"call_id": self.call.call_id}) is True

    def _may_interrupt(self) -> bool:
        """On resuming, the node runs all its calls again and deals out answers by order.

        So only one call may ask, and the others must be harmless to repeat: reads, and
        later destructive calls, which this holds back.
        """
        acting = [other for other in self._reply if self._effect(other) != "read"]
        ids = [other["id"] for other in acting]
        is_first = ids[:1] == [self.call.call_id] and ids.count(ids[0]) == 1
        return is_first and all(self._effect(c) == "destructive" for c in acting)

    def _effect(self, call: ToolCall) -> str | None:
        binding = self._box.binding(call["name"])
        return binding.contract.effect if binding else None

    def reply(self, outcome: Outcome) -> ToolMessage | str:
        if not self._has_id:
            return outcome.text
        return ToolMessage(
            outcome.text,
            name=outcome.tool,
            tool_call_id=outcome.call_id,
            status="error" if outcome.is_error else "success",
            artifact=receipt(self.chat, outcome),
        )


def _messages(state: Any) -> list[BaseMessage]:
    """A graph's state is a list of messages, or has a field of any name that is one."""
    if isinstance(state, list):
        return [item for item in state if isinstance(item, BaseMessage)]
    fields = state if isinstance(state, Mapping) else getattr(state, "__dict__", {})
    lists = (field for field in fields.values() if isinstance(field, list))
    return [message for field in lists for message in _messages(field)]
