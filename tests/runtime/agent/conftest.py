import asyncio
import threading
from functools import cache

import pytest

from tests.runtime.agent.driving import Agent
from tests.runtime.providers.server import client_for, serving


class Stage:
    """One server, one event loop and one client of each kind: they are slow to make."""

    def __init__(self):
        self.model, self.url, self.loop = None, None, asyncio.new_event_loop()
        self.client = cache(self._client)

    def __getattr__(self, name):
        return getattr(self.model, name)

    def wait(self, awaitable):
        async def result():
            return await awaitable

        return asyncio.run_coroutine_threadsafe(result(), self.loop).result(60)

    def _client(self, provider, asynchronous):
        if provider == "gemini" and asynchronous:
            return self.client(provider, False).aio
        return client_for(provider, self.url, asynchronous=asynchronous)


@pytest.fixture(scope="package")
def stage():
    stage = Stage()
    running = threading.Thread(target=stage.loop.run_forever, daemon=True)
    running.start()
    with serving(stage) as stage.url:
        yield stage
    stage.loop.call_soon_threadsafe(stage.loop.stop)
    running.join()
    stage.loop.close()


@pytest.fixture
def agent(request, tools, stage):
    return Agent(tools, stage, *request.param)


@pytest.fixture
def toolbox(box, ran):
    """Makes a toolbox with a read, two writes and a tool that needs approval."""

    def start(args, ctx):
        ran.append(("start", {}))
        return {"id": f"s{len(ran)}", "rows": []}

    only = ["echo", "start", "put", "erase", "pick"]
    return lambda **given: box(**{"only": only, "start": start} | given)


@pytest.fixture
def chat(toolbox):
    return toolbox().conversation()
