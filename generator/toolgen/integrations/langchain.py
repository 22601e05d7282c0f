"""A toolbox as LangChain tools, for LangGraph's tool node: `ToolNode(tools(box))`."""

from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from typing import Any

from ..runtime.calls.call import Call, CheckedCall
from ..runtime.calls.endings import TRUNCATED, Failure, not_run
from ..runtime.calls.outcome import Outcome
from ..runtime.calls.toolbox import BaseToolbox
from ..runtime.core.provider_names import ProviderName
from ..runtime.providers.media import sendable
from . import importing_for
from ._calls import ANY_PROVIDER, Offer, new_call, offers
from ._conversations import Conversations, recall, receipt

with importing_for("langchain"):
    from langchain_core.messages import ToolMessage
    from langchain_core.runnables import ensure_config
    from langchain_core.tools import BaseTool, StructuredTool
    from langgraph.prebuilt import ToolRuntime
    from langgraph.types import interrupt

    from ._graph_files import content_of, file_limits
    from ._graph_replies import find_place, messages_in
    from ._graph_turns import Turn

#: The parameter that the tool node fills. No contract is likely to have its name.
_RUNTIME = "toolgen_runtime"

_CANNOT_ASK = not_run(
    "it needs approval, and came with other calls that have effects",
    "Send it again, as the only call of a reply.",
)


def tools(box: BaseToolbox, *, provider: ProviderName = ANY_PROVIDER) -> list[BaseTool]:
    """The default schemas suit any model. Name its `provider` to send richer ones."""
    threads = Conversations(box, "langchain")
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
    def run(arguments: Any, call_id: str | None, toolgen_runtime: ToolRuntime) -> Any:
        step = _Step(threads, offer.name, dialect, arguments, call_id, toolgen_runtime)
        with step.turn:
            return step.reply(step.run())

    async def arun(
        arguments: Any, call_id: str | None, toolgen_runtime: ToolRuntime
    ) -> Any:
        step = _Step(threads, offer.name, dialect, arguments, call_id, toolgen_runtime)
        with step.turn:
            return step.reply(await step.arun())

    return _ContractTool(
        name=offer.name,
        description=offer.description,
        args_schema=offer.schema,
        func=run,
        coroutine=arun,
    )


def _writing_progress(
    runtime: ToolRuntime,
) -> Callable[[Call, float, float | None, str | None], None]:
    """To the graph's `custom` stream."""
    context = copy_context()  # the writer needs it, and a handler's own thread has none

    def write(
        call: Call, done: float, total: float | None, message: str | None
    ) -> None:
        source = {"type": "progress", "tool": call.tool, "call_id": call.call_id}
        chunk = source | {"done": done, "total": total, "message": message}
        with suppress(RuntimeError):  # a handler's thread can outlast the loop
            context.copy().run(runtime.stream_writer, chunk)

    return write


class _Step:
    """One call, and what the graph around it knows."""

    def __init__(
        self,
        threads: Conversations,
        tool: str,
        dialect: str,
        arguments: Any,
        call_id: str | None,
        runtime: ToolRuntime | None,
    ) -> None:
        thread = ensure_config().get("configurable", {}).get("thread_id")
        history = messages_in(runtime.state) if runtime else []
        if threads.box.catalog.entries[tool].after and thread is None and not history:
            raise RuntimeError(
                f"`{tool}` uses `after`, so it has to know its conversation. Run it "
                "in a tool node over the messages, or configure a `thread_id`."
            )
        chat = threads[None if thread is None else str(thread)]
        self._chat = chat = chat.using(context=runtime.context if runtime else None)
        chat.on_progress = _writing_progress(runtime) if runtime else None
        # Without an id there is no message to answer with, only text.
        self._files = {} if call_id is None else file_limits(dialect, history)
        chat.file_limits = lambda: self._files
        recall(chat, tool, (m.artifact for m in history if isinstance(m, ToolMessage)))
        self._place = place = (
            find_place(threads.box, runtime, history, tool, arguments)
            if runtime
            else None
        )
        key = place.key if place else None
        self._call = new_call(chat, tool, arguments, call_id, dialect, key)
        self._has_id = call_id is not None
        self._can_resume = thread is not None
        self.turn = place.turn if place else Turn()

    def run(self) -> Outcome:
        if self._place and self._place.is_cut_off:
            return self._chat.fail(self._call, TRUNCATED)
        blocked = self.turn.wait()
        checked = self._chat.prepare(self._call)
        if isinstance(checked, Outcome):
            return checked
        verdict = blocked or self._ask(checked)
        if isinstance(verdict, Failure):
            return self._chat.withhold(checked, verdict)
        return self._chat.execute(checked, verdict)

    async def arun(self) -> Outcome:
        if self._place and self._place.is_cut_off:
            return self._chat.fail(self._call, TRUNCATED)
        blocked = await self.turn.wait_async()
        checked = await self._chat.aprepare(self._call)
        if isinstance(checked, Outcome):
            return checked
        verdict = blocked or self._ask(checked)
        if isinstance(verdict, Failure):
            return await self._chat.awithhold(checked, verdict)
        return await self._chat.aexecute(checked, verdict)

    def _ask(self, checked: CheckedCall) -> Failure | bool | None:
        """The user's answer, None if there is none, or why they cannot be asked now."""
        if not (self._chat.must_ask(checked) and self._can_resume and self._place):
            return None
        if not self._place.may_interrupt():
            return _CANNOT_ASK
        question = {"tool": self._call.tool, "arguments": checked.arguments}
        return (
            interrupt(question | {"call_id": self._call.call_id} | checked.titled)
            is True
        )

    def reply(self, outcome: Outcome) -> ToolMessage | str:
        self.turn.end(outcome)
        if not self._has_id:
            return sendable(outcome.text, outcome.attachments, self._files)[0]
        return ToolMessage(
            content_of(outcome, self._files),
            name=outcome.tool,
            tool_call_id=outcome.call_id,
            status="error" if outcome.is_error else "success",
            artifact=receipt(self._chat, outcome),
        )
