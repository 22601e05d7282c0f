"""What one build leaves for the next. Losing it costs only time.

An entry is JSON behind a checksum of itself, the generator and the settings. So one
that is damaged, or that another generator wrote, reads as missing.
"""

import contextlib
import os
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from toolgen.building.disk import write_output
from toolgen.settings import Settings
from toolgen.sources.manifest import DIGEST_LENGTH, digest
from toolgen.sources.textfiles import read_file

#: Packaging tools leave out `__pycache__`, and their `**` patterns skip hidden folders.
CACHE_FOLDER = "__pycache__/.toolgen"
#: The libraries whose version can change the generated text.
_FORMATTERS = ("black", "datamodel-code-generator")


class Cache:
    def __init__(self, settings: Settings) -> None:
        self._folder = settings.out / CACHE_FOLDER
        chosen = settings._replace(out=Path(), lint={})
        self._key = f"{_generator_hash()}{chosen}".encode()

    def load(self, name: str) -> memoryview | None:
        """The JSON that was stored. None if there is no sound entry of that name."""
        try:
            entry = memoryview(read_file(self._folder / name))
        except OSError:
            return None
        checksum, data = entry[:DIGEST_LENGTH], entry[DIGEST_LENGTH:]
        return data if checksum == self._checksum(data) else None

    def store(self, name: str, value: object) -> None:
        """Only within `locked`."""
        import msgspec  # a build with nothing to do goes without

        # JSON cannot hold a file name that is not Unicode.
        with contextlib.suppress(OSError, UnicodeEncodeError):
            data = msgspec.json.encode(value)
            write_output(f"{self._folder}/{name}", self._checksum(data), data)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Waits for any other build of the package. The lock ends with its process."""
        from filelock import FileLock  # slow to load, and only a writer needs it

        with contextlib.ExitStack() as stack:
            # `__pycache__` may belong to another user, which must not stop a build.
            with contextlib.suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(self._folder / "lock"))
                write_output(f"{self._folder}/.gitignore", b"*\n")
            yield

    def _checksum(self, data: bytes | memoryview) -> bytes:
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
