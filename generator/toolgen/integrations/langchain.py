"""A toolbox as LangChain tools, for LangGraph's tool node: `ToolNode(tools(box))`."""

from collections.abc import Mapping
from typing import Any

from ..runtime.calls import endings
from ..runtime.calls.outcome import Outcome
from ..runtime.calls.toolbox import BaseToolbox
from . import importing_for
from ._calls import ANY_PROVIDER, Call, Offer, Question, offers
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
        call = Call(chat, offer.name, arguments, call_id, dialect)
        return _Step(call, thread, runtime)

    def run(arguments: Any, call_id: str | None, toolgen_runtime: ToolRuntime) -> Any:
        step = begin(arguments, call_id, toolgen_runtime)
        if not step.asks:
            return step.reply(step.call.run())
        verdict = step.ask(step.call.check())
        return step.reply(
            step.call.run(approved=verdict) if isinstance(verdict, bool) else verdict
        )

    async def arun(
        arguments: Any, call_id: str | None, toolgen_runtime: ToolRuntime
    ) -> Any:
        step = begin(arguments, call_id, toolgen_runtime)
        if not step.asks:
            return step.reply(await step.call.arun())
        verdict = step.ask(await step.call.acheck())
        return step.reply(
            await step.call.arun(approved=verdict)
            if isinstance(verdict, bool)
            else verdict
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

    def __init__(self, call: Call, thread: object, runtime: ToolRuntime | None) -> None:
        self.call = call
        self._box = call.chat.toolbox
        history = _messages(runtime.state) if runtime else []
        uses_after = self._box.catalog.entries[call.tool].after
        if uses_after and thread is None and not history:
            raise RuntimeError(
                f"`{call.tool}` uses `after`, so it has to know its conversation. Run it "
                "in a tool node over the messages, or configure a `thread_id`."
            )
        answers = (m for m in history if isinstance(m, ToolMessage))
        recall(call.chat, call.tool, (answer.artifact for answer in answers))
        self._reply = next(
            (
                message.tool_calls
                for message in reversed(history)
                if isinstance(message, AIMessage)
                and any(other["id"] == call.call_id for other in message.tool_calls)
            ),
            [],
        )
        #: Only a thread can be resumed.
        self.asks = call.needs_asking and thread is not None and bool(self._reply)

    def ask(self, checked: Outcome | Question) -> Outcome | bool:
        """The user's answer, or the outcome of a call that is not put to the user."""
        call = self.call
        if isinstance(checked, Outcome):
            return checked
        if not self._may_interrupt():
            outcome = call.chat.begin(call.tool, call.arguments, call.call_id, None)
            binding = self._box.bind(outcome)
            reason = "it needs approval, and came with other calls that have effects"
            hint = "Send it again, as the only call of a reply."
            endings.not_run(outcome, reason, hint, retryable=True)
            return self._box.record(outcome, binding)
        question = {"tool": call.tool, "arguments": checked, "call_id": call.call_id}
        return interrupt(question) is True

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
        if self.call.call_id is None:
            return outcome.text
        return ToolMessage(
            outcome.text,
            name=outcome.tool,
            tool_call_id=outcome.call_id,
            status="error" if outcome.is_error else "success",
            artifact=receipt(self.call.chat, outcome),
        )


def _messages(state: Any) -> list[BaseMessage]:
    """A graph's state is a list of messages, or has a field of any name that is one."""
    if isinstance(state, list):
        return [item for item in state if isinstance(item, BaseMessage)]
    fields = state if isinstance(state, Mapping) else getattr(state, "__dict__", {})
    lists = (field for field in fields.values() if isinstance(field, list))
    return [message for field in lists for message in _messages(field)]
