"""Each framework's real runner, with a script as its test model and as its user."""

import asyncio
import itertools
from importlib import import_module

from agents import Agent as OpenAiAgent
from agents import Runner
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from fastmcp import FastMCP
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

from tests.integrations import servers

_ids = itertools.count()


def adapter(box, module):
    """The copy that was emitted into the toolbox's package."""
    return import_module(f"{box.catalog.package}.integrations.{module}")


def pydantic_model(script):
    def reply(messages, info):
        script.offered = {t.name: t.parameters_json_schema for t in info.function_tools}
        for part in messages[-1].parts:
            if isinstance(part, ToolReturnPart):
                script.hear(part.content, part.outcome != "success")
        if (call := script.next_call()) is None:
            return ModelResponse([TextPart("Done.")])
        return ModelResponse([ToolCallPart(call[1], call[2], call[0])])

    return FunctionModel(reply)


def pydantic_agent(toolset):
    return Agent(toolsets=[toolset], output_type=[str, DeferredToolRequests])


def pydantic_ai(box):
    agent = pydantic_agent(adapter(box, "pydantic_ai").toolset(box))

    async def play(script, context):
        options = {"model": pydantic_model(script), "deps": context}
        result = await agent.run("Help.", **options)
        while isinstance(result.output, DeferredToolRequests):
            (call,) = result.output.approvals
            answer = DeferredToolResults(approvals={call.tool_call_id: script.decide()})
            history = result.all_messages()
            result = await agent.run(
                message_history=history, deferred_tool_results=answer, **options
            )

    return lambda script, context=None: asyncio.run(play(script, context))


def openai_model(script):
    def reply(request):
        script.offered = {t.name: t.params_json_schema for t in request.tools}
        if request.input[-1].get("type") == "function_call_output":
            script.hear(request.input[-1]["output"], None)
        if (call := script.next_call()) is None:
            return [assistant_message("Done.")]
        return [function_call(call[1], call[2], call_id=call[0])]

    return ScriptedModel([ModelStep.respond(reply)] * (len(script.cases) + 1))


def openai_agents(box):
    tools = adapter(box, "openai_agents").tools(box)

    async def play(script, context):
        agent = OpenAiAgent(name="Desk", model=openai_model(script), tools=tools)
        result = await Runner.run(agent, "Help.", context=context, max_turns=50)
        while result.interruptions:
            state = result.to_state()
            (state.approve if script.decide() else state.reject)(*result.interruptions)
            result = await Runner.run(agent, state, max_turns=50)

    return lambda script, context=None: asyncio.run(play(script, context))


def replies_of(script):
    while call := script.next_call():
        yield AIMessage(
            "", tool_calls=[{"id": call[0], "name": call[1], "args": call[2]}]
        )
    yield AIMessage("Done.")


def graph_of(tools, replies, hear=lambda text, is_error: None, checkpointer=None):
    model = GenericFakeChatModel(messages=iter(replies))

    def think(state):
        if isinstance(last := state["messages"][-1], ToolMessage):
            hear(last.content, last.status == "error")
        return {"messages": [model.invoke(state["messages"])]}

    graph = StateGraph(MessagesState)
    graph.add_node("model", think).add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model").add_edge("tools", "model")
    graph.add_conditional_edges("model", tools_condition)
    return graph.compile(checkpointer=checkpointer)


def new_thread():
    return {"configurable": {"thread_id": f"t{next(_ids)}"}, "recursion_limit": 100}


def langgraph(
    box, invoke=lambda graph, *args, **options: graph.invoke(*args, **options)
):
    tools = adapter(box, "langchain").tools(box)

    def play(script, context=None):
        script.offered = {tool.name: tool.tool_call_schema for tool in tools}
        graph = graph_of(tools, replies_of(script), script.hear, InMemorySaver())
        thread, given = new_thread(), {"messages": ["Help."]}
        while "__interrupt__" in invoke(graph, given, thread, context=context):
            given = Command(resume=script.decide())

    return play


def async_langgraph(box):
    return langgraph(
        box,
        lambda graph, *args, **options: asyncio.run(graph.ainvoke(*args, **options)),
    )


def fastmcp_server(box, **options):
    return FastMCP("desk", tools=adapter(box, "fastmcp").tools(box, **options))


def fastmcp(box, revision="2026-07-28"):
    server = fastmcp_server(box)

    def play(script, context=None):
        listed = servers.play(script, server._mcp_server, revision)
        script.offered = {tool.name: tool.input_schema for tool in listed}

    return play


def fastmcp_2025(box):
    return fastmcp(box, "2025-11-25")
