"""Each framework's agent, with a model that sends the given replies and then stops.

`start` and `resume` return a `Run`. Its `stored` is what the framework keeps of a pause.
"""

import asyncio
import copy
from typing import Any, NamedTuple

import agents
import pydantic_ai
import pytest
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from agents.usage import Usage
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from pydantic_ai import messages as pai
from pydantic_ai.models.function import FunctionModel

from tests.integrations.runners import adapter, new_thread, pydantic_agent


class Run(NamedTuple):
    answers: list[str]
    #: None unless it waits for an approval.
    stored: Any


def next_reply(replies, answered):
    """The calls that follow that many answers."""
    for calls in replies:
        if answered <= 0:
            return calls
        answered -= len(calls)
    return []


class PydanticAi:
    def __init__(self, *replies):
        self.replies = replies

    def start(self, box):
        return self._run(box, user_prompt="Help.")

    def resume(self, box, stored):
        history, ids = stored
        approvals = dict.fromkeys(ids, True)
        return self._run(
            box,
            message_history=pai.ModelMessagesTypeAdapter.validate_json(history),
            deferred_tool_results=pydantic_ai.DeferredToolResults(approvals=approvals),
        )

    def _answers(self, messages):
        parts = (part for message in messages for part in message.parts)
        return [p.content for p in parts if isinstance(p, pai.ToolReturnPart)]

    def _reply(self, messages, info):
        calls = next_reply(self.replies, len(self._answers(messages)))
        parts = [pai.ToolCallPart(tool, arguments, id) for id, tool, arguments in calls]
        return pai.ModelResponse(parts or [pai.TextPart("Done.")])

    def _run(self, box, **options):
        agent = pydantic_agent(adapter(box, "pydantic_ai").toolset(box))
        result = asyncio.run(agent.run(model=FunctionModel(self._reply), **options))
        ids = [call.tool_call_id for call in getattr(result.output, "approvals", ())]
        stored = (result.all_messages_json(), ids) if ids else None
        return Run(self._answers(result.all_messages()), stored)


class OpenAiAgents:
    def __init__(self, *replies, prepare=lambda tools: None, **options):
        self.replies, self.prepare, self.options = replies, prepare, options

    def start(self, box):
        return asyncio.run(self._run(self.agent(box), "Help."))

    def resume(self, box, stored, which=slice(None)):
        async def resume(agent):
            state = await agents.RunState.from_string(agent, stored)
            for call in state.get_interruptions()[which]:
                state.approve(call)
            return await self._run(agent, state)

        return asyncio.run(resume(self.agent(box)))

    def _answers(self, items):
        return [i["output"] for i in items if i.get("type") == "function_call_output"]

    def _reply(self, request):
        calls = next_reply(self.replies, len(self._answers(request.input)))
        items = [function_call(tool, given, call_id=id) for id, tool, given in calls]
        return ModelStep(items or [assistant_message("Done.")], usage=Usage(requests=1))

    def agent(self, box):
        tools = adapter(box, "openai_agents").tools(box)
        self.prepare({tool.name: tool for tool in tools})
        model = ScriptedModel([ModelStep.respond(self._reply)] * 9)
        return agents.Agent(name="Bank", model=model, tools=tools)

    async def _run(self, agent, given):
        result = await asyncio.wait_for(
            agents.Runner.run(agent, given, **self.options), 30
        )
        stored = result.to_state().to_string() if result.interruptions else None
        return Run(self._answers(result.to_input_list()), stored)


class ChatModel(GenericFakeChatModel):
    replies: tuple

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *args, **options):
        answered = sum(isinstance(message, ToolMessage) for message in messages)
        calls = [
            {"id": id, "name": tool, "args": copy.copy(arguments)}
            for id, tool, arguments in next_reply(self.replies, answered)
        ]
        reply = AIMessage("", tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=reply)])


class ToolNodeGraph:
    """One task runs all the calls of a reply."""

    def __init__(self, *replies, config=None, others=(), **options):
        self.model = ChatModel(messages=iter(()), replies=replies)
        self.config, self.others, self.options = config or {}, others, options
        self.saver = InMemorySaver()

    def start(self, box):
        return self.run(box, {"messages": ["Help."]}, new_thread())

    def resume(self, box, stored):
        return self.run(box, Command(resume=True), stored)

    def graph(self, tools):
        def think(state):
            return {"messages": [self.model.invoke(state["messages"])]}

        graph = StateGraph(MessagesState)
        graph.add_node("model", think).add_node(
            "tools", ToolNode(tools, **self.options)
        )
        graph.add_edge(START, "model").add_edge("tools", "model")
        graph.add_conditional_edges("model", tools_condition)
        return graph.compile(checkpointer=self.saver)

    def invoke(self, graph, given, config):
        return graph.invoke(given, config)

    def run(self, box, given, config):
        graph = self.graph([*adapter(box, "langchain").tools(box), *self.others])
        state = self.invoke(graph, given, config | self.config)
        answers = [m.content for m in state["messages"] if isinstance(m, ToolMessage)]
        if "__interrupt__" not in state:
            return Run(answers, None)
        assert len(state["__interrupt__"]) == 1
        # It names the checkpoint, so a second resume starts where an overlapping one would.
        return Run(answers, graph.get_state(thread_of(config)).config)


def thread_of(config):
    return {"configurable": {"thread_id": config["configurable"]["thread_id"]}}


class CreateAgent(ToolNodeGraph):
    """Each call is sent to a task of its own."""

    def graph(self, tools):
        return create_agent(self.model, tools, checkpointer=self.saver, **self.options)


class AsyncToolNodeGraph(ToolNodeGraph):
    def invoke(self, graph, given, config):
        return asyncio.run(asyncio.wait_for(graph.ainvoke(given, config), 30))


class AsyncCreateAgent(AsyncToolNodeGraph, CreateAgent):
    pass


def full(value):
    return pytest.param(value, marks=pytest.mark.full)


TOOL_NODES = [ToolNodeGraph, full(AsyncToolNodeGraph)]
CREATED_AGENTS = [full(CreateAgent), AsyncCreateAgent]
GRAPHS = [*TOOL_NODES, *CREATED_AGENTS]
FRAMEWORKS = [PydanticAi, OpenAiAgents, *GRAPHS]
