"""Finding one tool among 945, against FastMCP's BM25."""

import asyncio
import json
import time
from collections.abc import Iterator
from pathlib import Path

from fastmcp.server.transforms.search import BM25SearchTransform
from fastmcp.tools import Tool

from benchmarks.harness import Row, fastest
from tests.corpus.data import CORPUS, import_and_build
from tests.runtime.definitions.round_trip import Recorder


def measure(folder: Path) -> Iterator[Row]:
    tools = json.loads((CORPUS / "search" / "tools.json").read_bytes())["tools"]
    lines = (CORPUS / "search" / "queries.jsonl").read_bytes().splitlines()
    requests = [*map(json.loads, lines)]
    box = import_and_build(folder, tools)[1].Toolbox(Recorder())
    started = time.perf_counter()
    box.search("first")
    first = time.perf_counter() - started

    peer = BM25SearchTransform(max_results=5)
    listed = [
        Tool(name=t["name"], description=t["description"], parameters=t["inputSchema"])
        for t in tools
    ]

    def ours() -> list[list[str]]:
        return [box.search(request["query"]) for request in requests]

    async def theirs() -> list[list[str]]:
        found = [await peer._search(listed, request["query"]) for request in requests]
        return [[tool.name for tool in each] for each in found]

    our_misses, their_misses = (
        sum(r["tool"] not in names for r, names in zip(requests, found, strict=True))
        for found in (ours(), asyncio.run(theirs()))
    )
    times = fastest(ours, lambda: asyncio.run(theirs()), rounds=3)
    our_time, their_time = (seconds / len(requests) for seconds in times)
    note = (
        f"the right tool is not in the first five for {our_misses} of {len(requests)} "
        f"requests; for the peer, {their_misses}"
    )
    what = f"`search`, {len(tools)} tools"
    yield Row(what, our_time, "FastMCP's BM25", their_time, note)
    yield Row(f"The first {what}", first, note="it builds the index")
