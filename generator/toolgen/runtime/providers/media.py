"""Which attachments a provider is sent. One that it refuses would fail every later request."""

import base64
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from msgspec import structs

from ..core.attachments import Attachment, left_out

#: The most bytes that a file may have, by the media types that are taken.
Limits: TypeAlias = Mapping[str, int]

PDF, TEXT = "application/pdf", "text/plain"
_OFFICE = "application/vnd.openxmlformats-officedocument"
IMAGES = {f"image/{kind}": kind for kind in ("png", "jpeg", "gif", "webp")}
TEXTS = {TEXT: "txt", "text/csv": "csv", "text/html": "html", "text/markdown": "md"}
DOCUMENTS = {
    PDF: "pdf",
    "application/msword": "doc",
    f"{_OFFICE}.wordprocessingml.document": "docx",
    "application/vnd.ms-excel": "xls",
    f"{_OFFICE}.spreadsheetml.sheet": "xlsx",
}
EXTENSIONS = IMAGES | TEXTS | DOCUMENTS

#: About 100,000 tokens. No provider states it, but more would overflow most contexts.
MAX_TEXT_BYTES = 400_000
#: 5 MB once it is in base64.
MAX_IMAGE_BYTES = 3_750_000
#: What every provider takes that takes any file.
PORTABLE: Limits = {
    **dict.fromkeys(("image/png", "image/jpeg", "image/webp"), MAX_IMAGE_BYTES),
    PDF: 4_500_000,
    TEXT: MAX_TEXT_BYTES,
}

_NOT_TAKEN = "you cannot be sent a file of this type or size"


def sendable(
    text: str, attachments: Iterable[Attachment], limits: Limits
) -> tuple[str, list[Attachment]]:
    """The attachments within `limits`, and the text with a note of the others."""
    taken, refused = [], []
    for each in attachments:
        if kind := sent_as(each, limits):
            taken.append(structs.replace(each, media_type=kind))
        else:
            refused.append(each.label)
    return f"{text}\n\n{not_taken(refused)}" if refused else text, taken


def sent_as(file: Attachment, limits: Limits) -> str | None:
    """None if it is left out. A text file of a type that is not taken goes as plain text."""
    kind = file.media_type
    if kind not in limits or kind in TEXTS:
        kind = "" if file.text is None else kind if kind in limits else TEXT
    return kind if 0 < len(file.data) <= limits.get(kind, 0) else None


def not_taken(labels: Iterable[str]) -> str:
    return left_out(labels, _NOT_TAKEN)


def in_base64(file: Attachment) -> str:
    return base64.b64encode(file.data).decode()


def data_url(file: Attachment) -> str:
    return f"data:{file.media_type};base64,{in_base64(file)}"


def file_name(file: Attachment) -> str:
    """Without a folder, and with the extension by which a server knows the type."""
    extension = f".{EXTENSIONS[file.media_type]}"
    name = (file.name or "").rpartition("/")[2][:100] or "attachment"
    return name if name.lower().endswith(extension) else name + extension
