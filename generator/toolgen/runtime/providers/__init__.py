"""One declaration per provider, over one lowering."""

from .anthropic import ANTHROPIC
from .bedrock import BEDROCK
from .gemini import GEMINI
from .mcp import MCP
from .ollama import OLLAMA
from .openai_chat import CHAT
from .openai_responses import RESPONSES
from .provider import Provider

PROVIDERS = {
    p.name: p for p in (ANTHROPIC, RESPONSES, CHAT, GEMINI, BEDROCK, OLLAMA, MCP)
}


def provider_named(name: str) -> Provider:
    if name not in PROVIDERS:
        raise ValueError(
            f"Unknown provider {name!r}. Use one of: {', '.join(PROVIDERS)}."
        )
    return PROVIDERS[name]
