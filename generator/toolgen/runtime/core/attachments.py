"""An image or a file that goes to the model beside a result."""

import re
from collections.abc import Iterable

from msgspec import Struct

from .via import essence
from .wording import bounded, shortlist

_NAME = r"[a-z0-9][a-z0-9!#$&^_.+-]{0,126}"  # RFC 6838, section 4.2
_MEDIA_TYPE = re.compile(f"{_NAME}/{_NAME}")
_OF_TEXT = re.compile(r"text/.+|.+[/+-](json|ndjson|xml|yaml|toml|sql|javascript)")


class Attachment(Struct, frozen=True):
    data: bytes
    #: In lower case and without parameters, such as `image/png`.
    media_type: str
    #: A file's name, or the URI of an MCP resource.
    name: str | None = None

    def __repr__(self) -> str:
        return f"<Attachment {self.label}>"

    @property
    def text(self) -> str | None:
        """The content of a text file. None unless its type is one of text, and it is UTF-8."""
        try:
            return self.data.decode() if _OF_TEXT.fullmatch(self.media_type) else None
        except UnicodeDecodeError:
            return None

    @property
    def label(self) -> str:
        """How it is spoken of where it cannot be shown."""
        details = f"({self.media_type}, {len(self.data):,} bytes)"
        return f"{bounded(self.name) if self.name else 'unnamed'} {details}"


def left_out(labels: Iterable[str], why: str) -> str:
    return f"Left out, since {why}: {shortlist([*labels])}."


def attachment(data: object, media_type: object, name: object) -> Attachment:
    """From what a handler gave to `ctx.attach`."""
    if isinstance(data, str):
        data = data.encode(errors="replace")
    if not isinstance(data, bytes | bytearray | memoryview):
        raise TypeError(f"`data` takes bytes or a str, not a {type(data).__name__}.")
    if not (isinstance(media_type, str) and _MEDIA_TYPE.fullmatch(essence(media_type))):
        raise ValueError(
            f"`media_type` takes a type such as 'image/png', not {bounded(media_type)!r}."
        )
    if not isinstance(name, str | None):
        raise TypeError(f"`name` takes a str, not a {type(name).__name__}.")
    sendable = name.encode(errors="replace").decode() if name else None
    return Attachment(bytes(data), essence(media_type), sendable)
