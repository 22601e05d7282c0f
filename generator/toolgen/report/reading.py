"""From log files to their lines in order of time, noting those that cannot be read."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from operator import attrgetter
from pathlib import Path

import click
import msgspec

from toolgen.runtime.logformat import LINE_START, VERSION, Line
from toolgen.runtime.redaction import bounded

#: How many unreadable lines are named. The rest are only counted.
_MAX_NAMED = 10
_BATCH = 5_000
#: Progress is told in steps of this many bytes.
_STEP = 2**18

_decode = msgspec.json.Decoder(Line).decode


class SkippedLine(msgspec.Struct, frozen=True):
    file: str
    line: int
    reason: str


class Reader:
    """Reads each file once, from start to end, so a pipe will do. `-` is standard input."""

    def __init__(self, logs: Sequence[Path]) -> None:
        # Overlapping globs must not count a file twice.
        self.logs = [*{log.resolve(): log for log in logs}.values()]
        self.skipped = 0
        self.first_skipped: list[SkippedLine] = []
        self._characters_read = 0

    def batches(
        self, since: datetime | None, progress: Callable[[int, int], None]
    ) -> Iterator[list[Line]]:
        size = sum(log.stat().st_size for log in self.logs if log.is_file())
        # A conversation can move between processes, and so between files.
        lines = heapq.merge(*map(self._lines, self.logs), key=attrgetter("time"))
        while batch := [*islice(lines, _BATCH)]:
            yield [line for line in batch if line.time >= since] if since else batch
            progress(min(self._characters_read, size) // _STEP, size // _STEP)

    def _lines(self, log: Path) -> Iterator[Line]:
        with click.open_file(log, encoding="utf-8-sig", errors="replace") as file:
            for number, text in enumerate(file, 1):
                self._characters_read += len(text)
                try:
                    yield _decode(text)
                except (msgspec.DecodeError, RecursionError) as error:
                    if not text.isspace():
                        self._skip(log, number, text, error)
                        yield from _after_the_tear(text)

    def _skip(self, log: Path, number: int, text: str, error: Exception) -> None:
        self.skipped += 1
        if len(self.first_skipped) < _MAX_NAMED:
            file = click.format_filename(log)
            self.first_skipped.append(SkippedLine(file, number, _reason(text, error)))


def _after_the_tear(text: str) -> list[Line]:
    """A torn line has no line end, so the next writer's whole line follows it."""
    start = text.rfind(LINE_START)
    try:
        return [_decode(text[start:])] if start > 0 else []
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
