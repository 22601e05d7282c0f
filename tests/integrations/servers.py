"""Starting servers, and playing a script through the official Python client."""

import asyncio
import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import threading

import httpx2
import uvicorn
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

SERVE = ("-m", "toolgen", "serve")
EMITTED = ("-m", "generated.integrations.serve")
#: The client's mode for each revision.
REVISIONS = {"2026-07-28": "auto", "2025-11-25": "legacy"}
YES = types.ElicitResult(action="accept", content={"approve": True})


def over_stdio(folder, *arguments):
    server = StdioServerParameters(
        command=sys.executable, args=arguments, cwd=folder, env={**os.environ}
    )
    return stdio_client(server, errlog=sys.__stderr__)


@contextlib.asynccontextmanager
async def over_http(url, headers=None):
    async with (
        httpx2.AsyncClient(headers=headers, timeout=120, verify=False) as http,
        streamable_http_client(url, http_client=http) as streams,
    ):
        yield streams


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@contextlib.contextmanager
def http_server(folder, *arguments):
    """Gives the URL of a server on a free port."""
    with http_process(folder, *arguments) as (url, _):
        yield url


@contextlib.contextmanager
def http_process(folder, *arguments):
    command = [sys.executable, *arguments, "--http", "--port", "0"]
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, **options) as process:
        try:
            first_line = process.stderr.readline()
            assert first_line.startswith("Serving"), first_line
            yield re.search(r"http://\S+", first_line)[0], process
        finally:
            process.kill()


@contextlib.contextmanager
def in_thread(asgi_app):
    """Gives the URL of an ASGI application on a free port."""
    server = uvicorn.Server(uvicorn.Config(asgi_app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            thread.join()


def client_for(script, server, revision, **options):
    async def ask_the_user(context, question):
        script.question = question.message
        return YES if script.decide() else types.ElicitResult(action="decline")

    options = {"elicitation_callback": ask_the_user} | options
    return Client(server, mode=REVISIONS[revision], **options)


async def make_calls(script, client):
    while call := script.next_call():
        result = await client.call_tool(*call[1:])
        (content,) = result.content
        script.hear(content.text, result.is_error)
        if result.is_error:
            assert result.structured_content is None
        elif call[1] != "echo":
            assert result.structured_content == json.loads(content.text)


def play(script, server, revision="2026-07-28", **options):
    """Returns the listed tools."""

    async def session():
        async with client_for(script, server, revision, **options) as client:
            assert client.protocol_version == revision
            listing = await client.list_tools()
            await make_calls(script, client)
            return listing.tools

    return asyncio.run(session())


async def send(server, tool, arguments, asked=None):
    """One request of 2026-07-28. With the result that `asked`, it says yes to that."""

    async def never_called(context, question):
        raise AssertionError

    async with Client(server, elicitation_callback=never_called) as client:
        return await client.session.call_tool(
            tool,
            arguments,
            request_state=asked and asked.request_state,
            input_responses=asked and {"approval": YES},
            allow_input_required=True,
        )
