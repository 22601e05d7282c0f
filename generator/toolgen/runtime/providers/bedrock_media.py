"""Images and documents in Bedrock's tool results, where each family of models has its rules."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection

from ..core.attachments import Attachment, left_out
from ..schema.keywords import Node
from . import media
from .provider import Answer
from .reply import Message

FILES = {
    **dict.fromkeys(media.IMAGES, media.MAX_IMAGE_BYTES),
    **dict.fromkeys(media.DOCUMENTS, media.PORTABLE[media.PDF]),
    **dict.fromkeys(media.TEXTS, media.MAX_TEXT_BYTES),
}
_MOST_IN_A_REQUEST = {"image": 20, "document": 5}
#: The formats that a result may hold, by part of a model's id. Other models get all.
_FORMATS: dict[str, Collection[str]] = {
    "amazon.": (media.IMAGES | media.TEXTS).values(),
    "mistral.": (media.DOCUMENTS | media.TEXTS).values(),
    **dict.fromkeys(("qwen.", "moonshot", "openai."), ()),
}


def content_of(answer: Answer) -> list[Node]:
    text, files = media.sendable(answer.text, answer.attachments, FILES)
    blocks = (_block(file, f"{answer.call.id} {n}") for n, file in enumerate(files))
    return [{"text": text}, *blocks]


def _block(file: Attachment, place: str) -> Node:
    held = {"format": media.EXTENSIONS[file.media_type], "source": {"bytes": file.data}}
    if file.media_type in media.IMAGES:
        return {"image": held}
    # A name has no dot, and no two in a history are the same.
    words = re.findall(r"[A-Za-z0-9()\[\]-]+", media.file_name(file))
    mark = hashlib.sha256(place.encode(errors="replace")).hexdigest()[:8]
    return {"document": held | {"name": f"{' '.join(words)} ({mark})"}}


def acceptable_to(model: str, history: list[Message]) -> list[Message]:
    """With a note for each file that the model would refuse. Of too many, the newest stay."""
    known = (formats for family, formats in _FORMATS.items() if family in model)
    formats = next(known, media.EXTENSIONS.values())
    history = [m | {"content": [*map(_editable, m["content"])]} for m in history]
    blocks = [block for message in history for block in message["content"]]
    # The files in the application's own messages stay, but count.
    sent = Counter(key for block in blocks for key in block)
    for content in (
        b["toolResult"]["content"] for b in blocks[::-1] if "toolResult" in b
    ):
        for place in reversed(range(len(content))):
            if note := _refusal(content[place], formats, sent):
                content[place] = {"text": note}
            sent.update(content[place].keys())
    return history


def _editable(block: Node) -> Node:
    result = block.get("toolResult")
    return (
        {"toolResult": result | {"content": [*result["content"]]}} if result else block
    )


def _refusal(block: Node, formats: Collection[str], sent: Counter[str]) -> str | None:
    for kind, most in _MOST_IN_A_REQUEST.items():
        if file := block.get(kind):
            label = file.get("name") or f"a {file['format']} image"
            if file.get("format", "txt") not in formats:
                return media.not_taken([label])
            if sent[kind] >= most:
                return left_out(
                    [label], f"you can be sent only the latest {most} {kind}s"
                )
    return None
