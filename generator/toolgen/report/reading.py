"""From log files to their lines in order of time, noting those that cannot be read."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from operator import attrgetter
from pathlib import Path

import click
import msgspec

from toolgen.report.timeline import EPOCH
from toolgen.runtime.core.wording import bounded
from toolgen.runtime.observers.logformat import LINE_START, VERSION, Line

#: How many unreadable lines are named. The rest are only counted.
_MAX_NAMED = 10
_BLOCK = 2**16
#: Progress is told in steps of this many bytes.
_STEP = 2**18

_FAR_FUTURE = EPOCH.replace(year=3000)

_decode = msgspec.json.Decoder(Line).decode


class SkippedLine(msgspec.Struct, frozen=True):
    file: str
    line: int
    reason: str


class Reader:
    """Reads each file once, from start to end, so a pipe will do. `-` is standard input."""

    def __init__(
        self, logs: Sequence[Path], progress: Callable[[int, int], None]
    ) -> None:
        # Overlapping globs must not count a file twice.
        self.logs = [*{log.resolve(): log for log in logs}.values()]
        self.skipped = 0
        self.first_skipped: list[SkippedLine] = []
        self._progress = progress
        self._size = sum(log.stat().st_size for log in self.logs if log.is_file())
        self._characters_read = 0

    def lines(self, since: datetime | None) -> Iterable[Line]:
        # A conversation can move between processes, and so between files.
        lines = heapq.merge(*map(self._lines_of, self.logs), key=attrgetter("time"))
        return (line for line in lines if line.time >= since) if since else lines

    def _lines_of(self, log: Path) -> Iterator[Line]:
        texts = chain.from_iterable(self._blocks_of(log))
        for number, text in enumerate(texts, 1):
            try:
                yield _decoded(text)
            except (msgspec.DecodeError, RecursionError) as error:
                if not text.isspace():
                    self._skip(log, number, text, error)
                    yield from _after_the_tear(text)

    def _blocks_of(self, log: Path) -> Iterator[list[str]]:
        with click.open_file(log, encoding="utf-8-sig", errors="replace") as file:
            while block := file.readlines(_BLOCK):
                yield block
                self._characters_read += sum(map(len, block))
                done = min(self._characters_read, self._size)
                self._progress(done // _STEP, self._size // _STEP)

    def _skip(self, log: Path, number: int, text: str, error: Exception) -> None:
        self.skipped += 1
        if len(self.first_skipped) < _MAX_NAMED:
            file = click.format_filename(log)
            self.first_skipped.append(SkippedLine(file, number, _reason(text, error)))


def _decoded(text: str) -> Line:
    line: Line = _decode(text)
    if not EPOCH <= line.time < _FAR_FUTURE:  # date arithmetic would overflow on it
        raise msgspec.ValidationError("Expected a recent date - at `$.time`")
    return line


def _after_the_tear(text: str) -> list[Line]:
    """A torn line has no line end, so the next writer's whole line follows it."""
    start = text.rfind(LINE_START)
    try:
        return [_decoded(text[start:])] if start > 0 else []
    except (msgspec.DecodeError, RecursionError):
        return []


def _reason(text: str, error: Exception) -> str:
    if not (text.startswith(LINE_START) or LINE_START.startswith(text.rstrip())):
        return "not a line of a call log"
    if not isinstance(error, msgspec.ValidationError):
        return "a torn line"
    if str(error).endswith("`$.v`"):
        return f"not in version {VERSION} of the format; a later toolgen may read it"
    return f"not a line of a call log: {bounded(error)}"
