"""What each source said when it was imported. The file is committed with the contracts.

It has a line for each tool and shared schema, so that branches merge.
"""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import msgspec

from toolgen.findings import CannotRunError
from toolgen.runtime.core.wording import names, unique
from toolgen.sources.textfiles import read_text

LEDGER = "toolgen-imports.jsonl"


class _Line(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="kind"):
    #: The service, or else the name of the file or module.
    source: str


class Origin(_Line, frozen=True, tag="source"):
    #: The file or module. None for a server, whose address may hold a secret.
    location: str | None = None
    is_service: bool = False


class ToolRecord(_Line, frozen=True, tag="tool"):
    """With only a `label`, the source had the tool but no contract was written."""

    #: The source's own name for the tool.
    label: str
    name: str | None = None
    file: str | None = None
    #: A digest of the `via`, by which a contract is known after it has been renamed.
    via: str | None = None
    #: A digest of each part of the definition, before any mend.
    parts: dict[str, str] = {}


class SchemaRecord(_Line, frozen=True, tag="schema"):
    label: str
    file: str
    name: str
    digest: str


class History:
    """All that is recorded of one source."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.tools: dict[str, ToolRecord] = {}
        self.schemas: dict[str, SchemaRecord] = {}

    @property
    def service(self) -> str | None:
        return self.origin.source if self.origin.is_service else None


class Ledger:
    def __init__(self, root: Path) -> None:
        self._path = root / LEDGER
        self._text = read_text(self._path) if self._path.exists() else ""
        self._sources: dict[str, History] = {}
        decoder = msgspec.json.Decoder(Origin | ToolRecord | SchemaRecord)
        for number, text in enumerate(self._text.split("\n"), 1):
            try:
                if text.strip():
                    self._add(decoder.decode(text))
            except msgspec.DecodeError as error:
                raise CannotRunError(
                    f"{self._path}:{number} cannot be read: {error}. "
                    "After a merge conflict, keep the lines of both sides."
                ) from error
        #: The contracts that earlier imports recorded, for any source.
        self.recorded_names = {
            record.name
            for history in self._sources.values()
            for record in history.tools.values()
        }

    def _add(self, line: Origin | ToolRecord | SchemaRecord) -> None:
        history = self._sources.setdefault(line.source, History(Origin(line.source)))
        match line:
            case Origin():
                history.origin = line
            case ToolRecord():
                history.tools[line.label] = line
            case SchemaRecord():
                history.schemas[line.label] = line

    def history(
        self, service: str | None, location: str | None, labels: Collection[str]
    ) -> History:
        """Of the source that has these tools now. It is empty if the source is new."""
        key = service or self._recognized(location, labels)
        key = key or unique(location or "a server", self._sources.__contains__, " ")
        history = self._sources.setdefault(key, History(Origin(key)))
        history.origin = Origin(key, location, bool(service or history.service))
        return history

    def _recognized(self, location: str | None, labels: Collection[str]) -> str | None:
        """The source that was at this location, or else the one with most of these tools."""
        by_likeness: dict[tuple[bool, int], list[str]] = defaultdict(list)
        for key, history in self._sources.items():
            is_here = location is not None and history.origin.location == location
            common = len(history.tools.keys() & labels)
            # A wrong match would send a stranger's tools to the service, so it takes more.
            size = (max if history.service else min)(len(history.tools), len(labels))
            if is_here or 0 < size <= 2 * common:
                by_likeness[is_here, common].append(key)
        if not by_likeness:
            return None
        first, *others = by_likeness[max(by_likeness)]
        if others:
            raise CannotRunError(
                f"The source could be any of {names([first, *others])}. "
                "Say which with --service."
            )
        return first

    def labels_with(self, part: str, service: str | None) -> set[str]:
        """The tools that were imported with this part, for this service if one is named."""
        return {
            label
            for history in self._sources.values()
            for label, record in history.tools.items()
            if part in record.parts and service in (None, history.service)
        }

    def save(self) -> None:
        lines = [
            line
            for _, history in sorted(self._sources.items())
            if any(record.name for record in history.tools.values())
            for line in (
                history.origin,
                *(history.tools[label] for label in sorted(history.tools)),
                *(history.schemas[label] for label in sorted(history.schemas)),
            )
        ]
        encoded = msgspec.json.Encoder().encode_lines(lines)
        if encoded.decode() != self._text:
            draft = self._path.with_name(f".{LEDGER}")
            draft.write_bytes(encoded)
            draft.replace(self._path)
