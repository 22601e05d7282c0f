"""What one build leaves for the next. Losing it costs only time.

An entry is JSON behind a checksum of itself, the generator and the settings. So one
that is damaged, or that another generator wrote, reads as missing.
"""

import contextlib
import json
import os
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from toolgen.building.inputs import digest
from toolgen.settings import Settings

#: Packaging tools leave out `__pycache__`, and their `**` patterns skip hidden folders.
CACHE_FOLDER = "__pycache__/.toolgen"
#: The libraries whose version can change the generated text.
_FORMATTERS = ("black", "datamodel-code-generator")


class Cache:
    def __init__(self, settings: Settings) -> None:
        self._folder = settings.out / CACHE_FOLDER
        chosen = settings._replace(out=Path(), lint={})
        self._key = f"{_generator_hash()}{chosen}".encode()

    def load(self, name: str) -> Any:
        """None if there is no sound entry of that name."""
        try:
            checksum, _, data = (self._folder / name).read_bytes().partition(b"\n")
        except OSError:
            return None
        return json.loads(data) if checksum == self._checksum(data) else None

    def store(self, name: str, value: object) -> None:
        data = json.dumps(value).encode()
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / ".gitignore").write_bytes(b"*\n")
            (self._folder / name).write_bytes(self._checksum(data) + b"\n" + data)

    def _checksum(self, data: bytes) -> bytes:
        return digest(self._key + digest(data).encode()).encode()


@cache
def _generator_hash() -> str:
    """A hash of toolgen's own files, since its version does not change with each edit."""
    contents = [version(name).encode() for name in _FORMATTERS]
    for package in ("toolgen", "toolgen.templates"):
        for folder, subfolders, files in os.walk(import_module(package).__path__[0]):
            subfolders[:] = sorted({*subfolders} - {"__pycache__", "templates"})
            contents += [Path(folder, name).read_bytes() for name in sorted(files)]
    return digest(b"\0".join(contents))
