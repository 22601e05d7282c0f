"""An MCP server that does as each call's arguments say.

It has no library, so that it starts at once and can misbehave in any way.
"""

import json
import os
import signal
import subprocess
import sys
import time

STUBBORN = (
    "import signal, time; signal.signal(15, signal.SIG_IGN); print(); time.sleep(60)"
)


cancelled = []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(value):
    return {"result": {"content": [{"type": "text", "text": json.dumps(value)}]}}


def answer(params, line):
    order = params["arguments"]
    if "log" in order:
        with open(order["log"], "a") as log:
            log.write("ran\n")
    for step in range(order.get("steps", 0)):
        token = params["_meta"]["progressToken"]
        news = {"progressToken": token, "progress": step, "total": 9, "message": "on"}
        send(method="notifications/progress", params=news)
        time.sleep(order.get("pause", 0))
    if "die" in order:
        os._exit(1)
    if "ask" in order:
        send(id="question", **order["ask"])
        return text(json.loads(sys.stdin.readline()))
    if "spawn" in order:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        command = [sys.executable, "-uS", "-c", STUBBORN]
        child = subprocess.Popen(command, stdout=subprocess.PIPE)
        child.stdout.readline()
        return text([os.getpid(), child.pid])
    seen = {"pid": os.getpid(), "env": {**os.environ}, "name": params["name"]}
    return order.get("reply") or text(
        seen | {"arguments": order, "cancelled": cancelled, "line": line}
    )


def serve():
    print("A banner, which is no message.")
    for line in sys.stdin:
        request = json.loads(line)
        params = request.get("params", {})
        if request["method"] == "notifications/cancelled":
            cancelled.append(params["requestId"])
        if "id" not in request or "hang" in params.get("arguments", ()):
            continue
        if "modern" in sys.argv:
            if "io.modelcontextprotocol/protocolVersion" not in params.get("_meta", ()):
                send(id=request["id"], error={"code": -32022, "message": "Too old"})
            else:
                send(
                    id=request["id"],
                    **answer({"name": "", "arguments": {}} | params, line),
                )
        elif request["method"] == "tools/call":
            send(id=request["id"], **answer(params, line))
        elif request["method"] == "initialize":
            about = {"capabilities": {}, "serverInfo": {"name": "s", "version": "1"}}
            send(id=request["id"], result={"protocolVersion": "2025-11-25", **about})
        else:
            send(id=request["id"], error={"code": -32601, "message": "No such method"})


if __name__ == "__main__":
    serve()
