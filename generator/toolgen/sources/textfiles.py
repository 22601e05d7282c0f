"""Reading the text files that people write."""

import json
from pathlib import Path


def read_text(path: Path) -> str:
    """The file's text, whatever its byte-order mark and line ends."""
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data))
    return text.replace("\r\n", "\n").replace("\r", "\n")
