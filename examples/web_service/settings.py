"""What the environment decides: where the data lives, and which model answers."""

import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from generated.agent import ProviderName
from scripted_client import ScriptedClient

DATA = Path(os.environ.get("DESK_DATA", "data"))
DATA.mkdir(mode=0o700, parents=True, exist_ok=True)

#: Each client finds its key in the environment.
_CLIENTS: dict[str, Callable[[], Any]] = {
    "anthropic": lambda: import_module("anthropic").AsyncAnthropic(),
    "openai-responses": lambda: import_module("openai").AsyncOpenAI(),
    "openai-chat": lambda: import_module("openai").AsyncOpenAI(),
    "ollama": lambda: import_module("openai").AsyncOpenAI(
        base_url=os.environ.get("OLLAMA_BASE_URL", "http://127.0.0.1:11434/v1"),
        api_key="unused",
    ),
}

PROVIDER = cast(ProviderName, os.environ.get("DESK_PROVIDER", ""))  # checked below
MODEL = os.environ.get("DESK_MODEL", "")
if PROVIDER in _CLIENTS and MODEL:
    CLIENT = _CLIENTS[PROVIDER]()
elif not (PROVIDER or MODEL):
    PROVIDER, MODEL, CLIENT = "openai-chat", "scripted", ScriptedClient()
else:
    raise SystemExit(
        f"Set DESK_PROVIDER to one of {', '.join(_CLIENTS)}, and DESK_MODEL to a "
        "model's name. Set neither for the scripted model."
    )
