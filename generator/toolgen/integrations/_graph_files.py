"""Attachments as LangChain's content blocks, if the graph's model can take them."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

from ..runtime.calls.outcome import Outcome
from ..runtime.core.attachments import Attachment
from ..runtime.providers import media

_DIALECTS_WITHOUT_FILES = ("openai-chat", "ollama")
#: How the `model_provider` of a reply starts, where a tool's message may hold a file.
_PROVIDERS_WITH_FILES = ("anthropic", "google", "bedrock")


def file_limits(dialect: str, history: Sequence[BaseMessage]) -> media.Limits:
    takes_files = dialect not in _DIALECTS_WITHOUT_FILES and _takes_files(history)
    return media.PORTABLE if takes_files else {}


def content_of(
    outcome: Outcome, limits: media.Limits
) -> str | list[str | dict[str, Any]]:
    text, files = media.sendable(outcome.text, outcome.attachments, limits)
    return [{"type": "text", "text": text}, *map(_block, files)] if files else text


def _takes_files(history: Sequence[BaseMessage]) -> bool:
    """By the last reply. LangChain sends them to Chat Completions too, which refuses them."""
    replies = (m for m in reversed(history) if isinstance(m, AIMessage))
    about = next((reply.response_metadata for reply in replies), {})
    provider = about.get("model_provider")
    if provider is None or provider.startswith(_PROVIDERS_WITH_FILES):
        return True
    return about.get("object") == "response"  # OpenAI's Responses API


def _block(file: Attachment) -> dict[str, Any]:
    if file.media_type == media.TEXT:
        # Each other kind of block for a text file is refused by some provider.
        return {"type": "text", "text": f"The attachment {file.label}:\n\n{file.text}"}
    held = {"base64": media.in_base64(file), "mime_type": file.media_type}
    if file.media_type in media.IMAGES:
        return {"type": "image", **held}
    return {"type": "file", **held, "extras": {"filename": media.file_name(file)}}
