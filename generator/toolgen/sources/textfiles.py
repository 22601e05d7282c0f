"""Reading the text files that people write."""

import errno
import json
import os
import stat
from pathlib import Path


class NotAFileError(OSError):
    """The path names a folder, a pipe, a socket or a device."""


def read_file(path: str | Path) -> bytes:
    """Refuses all but a regular file, since a pipe or a device may never end."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise NotAFileError(errno.EINVAL, "Not a regular file", os.fspath(path))
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def read_text(path: Path) -> str:
    return decoded(read_file(path))


def decoded(data: bytes) -> str:
    """The text, whatever its byte-order mark and line ends."""
    text = data.decode(json.detect_encoding(data))
    return text.replace("\r\n", "\n").replace("\r", "\n")
