"""The providers' names, for annotations and settings, which load no provider."""

from typing import Literal, TypeAlias

ProviderName: TypeAlias = Literal[
    "anthropic", "openai-responses", "openai-chat", "gemini", "bedrock", "ollama", "mcp"
]
