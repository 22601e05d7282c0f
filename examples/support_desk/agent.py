"""Run the support desk as an agent, against a scripted model or a real one."""

import argparse
import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from desk import Desk
from generated import Outcome, Toolbox, ToolCall, run_agent
from scripted_model import ScriptedModel

REQUEST = (
    "I am customer@example.com. Order SP-1024 came a week late. Please refund 9 euros."
)

#: Each client finds its key in the environment.
CLIENTS: dict[str, Callable[[], Any]] = {
    "anthropic": lambda: import_module("anthropic").Anthropic(),
    "openai-responses": lambda: import_module("openai").OpenAI(),
    "openai-chat": lambda: import_module("openai").OpenAI(),
    "gemini": lambda: import_module("google.genai").Client(),
    "bedrock": lambda: import_module("boto3").client("bedrock-runtime"),
    "ollama": lambda: import_module("openai").OpenAI(
        base_url=os.environ.get("OLLAMA_BASE_URL", "http://127.0.0.1:11434/v1"),
        api_key="unused",
    ),
}


def ask_a_person(call: ToolCall) -> bool:
    print(f"Approve {call.tool} {call.arguments}? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() == "y"


def approve_small_refunds(call: ToolCall) -> bool:
    return bool(call.arguments.get("amount_cents", sys.maxsize) <= 1000)


def show(outcome: Outcome) -> None:
    print(f"{outcome.tool} {outcome.arguments}\n  {outcome.status}: {outcome.text}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("request", nargs="?", default=REQUEST)
    parser.add_argument("--provider", choices=CLIENTS, help="default: a scripted model")
    parser.add_argument("--model")
    options = parser.parse_args()
    if options.provider and not options.model:
        parser.error("--provider needs --model")
    if options.provider:
        client, approve = CLIENTS[options.provider](), ask_a_person
    else:
        print(
            "Using a scripted model: its turns are fixed and no provider is called.\n"
        )
        client, approve = ScriptedModel(), approve_small_refunds

    chat = Toolbox(Desk(), approve=approve, observers=[show]).conversation()
    result = run_agent(
        chat,
        options.provider or "anthropic",
        client,
        options.request,
        model=options.model,
    )
    print(f"\n{result.answer} ({result.stop_reason} after {result.steps} steps)")


if __name__ == "__main__":
    main()
