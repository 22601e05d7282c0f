"""A file that a command is given, outside the specs folder: JSON, JSON Lines or YAML."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path as FilePath
from typing import Any

from toolgen.findings import FindingError
from toolgen.runtime.core.paths import Path
from toolgen.sources.documents import Document
from toolgen.sources.folder import read_source
from toolgen.sources.yaml12 import Position

_MAX_BYTES = 100_000_000
_LENIENCE = (
    "in this file, the later of two keys counts and an odd value is read as text"
)
#: A line in brackets and then another bracket, which no single document can start with.
_TWO_RECORDS = re.compile(r"\s*+[\[{].*[\]}]\s*\n\s*+[\[{]")


def read_document(
    path: FilePath, name: str, forgives: Callable[[Document], bool] = lambda _: False
) -> Document:
    """Raises `FindingError` if the file cannot be read.

    One that can only be read leniently is taken if `forgives` likes it, with a warning.
    """
    text = read_source(path, name, _MAX_BYTES, may_be_pipe=True)
    if name.lower().endswith((".jsonl", ".ndjson")) or _TWO_RECORDS.match(text):
        return _JsonLines(name, text)
    try:
        return Document(name, text)
    except FindingError as error:
        with suppress(FindingError):
            if forgives(document := Document(name, text, lenient=True)):
                message = f"{error.finding.message}; {_LENIENCE}"
                document.warning = error.finding._replace(
                    level="warning", message=message
                )
                return document
        raise


class _JsonLines(Document):
    """Its value is the list of its records."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        lines = enumerate(text.split("\n"), 1)
        records = {number: line for number, line in lines if line.strip()}
        self._line_numbers = [*records]
        self._records = [self._record(*record) for record in records.items()]
        self.value = [record.value for record in self._records]

    @cached_property
    def exact_value(self) -> Any:
        return [record.exact_value for record in self._records]

    def _record(self, number: int, line: str) -> Document:
        try:
            return Document("record.json", line)
        except FindingError as error:
            hint = f"JSON Lines has one whole value on each line. {error.finding.hint}"
            finding = error.finding._replace(file=self.name, line=number, hint=hint)
            raise FindingError(finding) from error

    def position(self, path: Path) -> Position:
        return self._line_numbers[int(path[0])] if path else 1, 1
