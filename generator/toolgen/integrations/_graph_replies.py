"""Finding, in a LangGraph run, the reply that a call came from and its place there."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from typing import Any, cast
from uuid import UUID
from weakref import WeakKeyDictionary

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langgraph.prebuilt import ToolRuntime
from langgraph.runtime import ExecutionInfo

from ..runtime.calls.binding import Binding
from ..runtime.calls.keys import derived_key
from ..runtime.calls.toolbox import BaseToolbox
from ._calls import is_unfinished
from ._graph_turns import Queue, Turn

#: Where the providers' packages say why a reply ended.
_REASONS = ("finish_reason", "stop_reason", "stopReason", "done_reason")
_UNFINISHED_STATUSES = ("incomplete", "in_progress", "failed", "cancelled")
#: These stream arguments in pieces, and say how a reply ended unless its stream broke.
_ALWAYS_SAY = ("openai", "anthropic", "bedrock_converse")
#: How a task's metadata says that a `Send` made it, and that `create_agent` did.
_SENT, _AGENT = "__pregel_push", "langchain_create_agent"
#: 1970 on a UUID's clock, which counts 100 nanoseconds at a time from 1582.
_UNIX_EPOCH = 0x01B21DD213814000


class _Delivery:
    """What the calls of one reply share, in one invocation of the graph."""

    def __init__(self) -> None:
        self.queue = Queue()
        self._taken: list[tuple[ExecutionInfo, int]] = []

    def take(self, attempt: ExecutionInfo, places: list[int]) -> tuple[int, int]:
        """The place that this attempt at a task has used least, and how often."""
        used = Counter(place for other, place in self._taken if other is attempt)
        place = min(places, key=lambda place: used[place])
        self._taken.append((attempt, place))
        return place, used[place]


#: By the stream writer: the one object that an invocation's tasks share with no others.
_deliveries: WeakKeyDictionary[Callable[..., None], dict[Hashable, _Delivery]] = (
    WeakKeyDictionary()
)
_lock = threading.Lock()


class Place:
    """One call of the reply at `position` in the history."""

    def __init__(
        self,
        box: BaseToolbox,
        runtime: ToolRuntime,
        history: list[BaseMessage],
        position: int,
        candidates: list[int],
    ) -> None:
        """`candidates` are the places of the calls that look like this one."""
        reply = cast(AIMessage, history[position])
        self.is_cut_off = _is_cut_off(reply)
        metadata = runtime.config.get("metadata", {})
        kind, number, *_ = metadata.get("langgraph_path") or (None, None)
        if kind == _SENT and isinstance(number, int):
            # Sends are numbered in order, but a call may have been left out.
            candidates = [n for n in candidates if n >= number] or candidates
        # Any other graph may send a whole reply at once, and nothing here would show it.
        self._has_own_task = kind == _SENT and metadata.get("ls_integration") == _AGENT
        answers = history[position:] if self._has_own_task else []
        self._effects = _unanswered_effects(box, reply, answers)
        self._index = candidates[0]
        self.key: str | None = None
        self.turn = Turn()
        if task := runtime.execution_info:
            message = (task.checkpoint_id, reply.id, position)
            with _lock:
                of_invocation = _deliveries.setdefault(runtime.stream_writer, {})
                delivery = of_invocation.setdefault(message, _Delivery())
                self._index, used = delivery.take(task, candidates)
            name = reply.tool_calls[self._index]["name"]
            call = (message, task.task_id, self._index, name, used)
            self.key = derived_key(_time_of(task.checkpoint_id), "langgraph", call)
            writes = [n for n, e in self._effects.items() if e not in ("read", None)]
            if self._index in writes:
                self.turn = delivery.queue.join(self._index, writes, task.task_id)

    def may_interrupt(self) -> bool:
        """Whether resuming would repeat nothing, and give the answer to this call alone.

        LangGraph keeps an answer, and can give it to the step's next question too. It
        also runs the whole task again, under new keys if the state was updated meanwhile.
        """
        before = {e for n, e in self._effects.items() if n < self._index}
        if self._has_own_task:
            return "asks" not in before
        # Later writes wait for this call, but tools from elsewhere do not.
        return before <= {"read"} and None not in self._effects.values()


def find_place(
    box: BaseToolbox,
    runtime: ToolRuntime,
    history: list[BaseMessage],
    tool: str,
    arguments: Any,
) -> Place | None:
    """None if no reply in the history has the call."""
    for position, reply in reversed([*enumerate(history)]):
        if isinstance(reply, AIMessage):
            # Servers reuse ids, and middleware may have changed the rest.
            likeness = {
                n: (call["name"] == tool, call["args"] == arguments)
                for n, call in enumerate(reply.tool_calls)
                if call["id"] == runtime.tool_call_id
            }
            if likeness:
                best = max(likeness.values())
                candidates = [n for n in likeness if likeness[n] == best]
                return Place(box, runtime, history, position, candidates)
    return None


def messages_in(state: Any) -> list[BaseMessage]:
    """A graph's state is a list of messages, or has a field of any name that is one."""
    if isinstance(state, list):
        return [item for item in state if isinstance(item, BaseMessage)]
    fields = state if isinstance(state, Mapping) else getattr(state, "__dict__", {})
    lists = (field for field in fields.values() if isinstance(field, list))
    return [message for field in lists for message in messages_in(field)]


def _is_cut_off(reply: AIMessage) -> bool:
    """LangChain completes partial JSON, so the arguments do not show it."""
    metadata = reply.response_metadata
    reasons = [metadata[name] for name in _REASONS if metadata.get(name)]
    status = metadata.get("status")
    if not (reasons or status):
        return metadata.get("model_provider") in _ALWAYS_SAY
    return status in _UNFINISHED_STATUSES or any(map(is_unfinished, reasons))


def _unanswered_effects(
    box: BaseToolbox, reply: AIMessage, later: list[BaseMessage]
) -> dict[int, str | None]:
    """By the call's place. None for a tool from elsewhere."""
    answered = {m.tool_call_id for m in later if isinstance(m, ToolMessage)}
    return {
        place: _kind(binding) if binding else None
        for place, call in enumerate(reply.tool_calls)
        if call["id"] not in answered
        for binding in [box.binding(call["name"])]
    }


def _kind(binding: Binding) -> str:
    """A rule is not tried on the reply's arguments, since middleware may change them."""
    return "asks" if binding.may_ask else binding.contract.effect


def _time_of(checkpoint_id: str) -> int:
    """In Unix nanoseconds, from a UUID of version 6."""
    high = UUID(checkpoint_id).int >> 64
    return ((high >> 16 << 12 | high & 0xFFF) - _UNIX_EPOCH) * 100
