"""A source as it is now, against what it was when it was imported."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from toolgen.findings import Finding, Level
from toolgen.importing.digests import Digests
from toolgen.importing.folder import Folder
from toolgen.importing.imported import Imported, Listing, Skipped, Unchosen
from toolgen.importing.ledger import Ledger, ToolRecord
from toolgen.runtime.core.wording import shortlist, unique


class Comparison:
    def __init__(
        self, listing: Listing, root: Path, service: str | None, location: str | None
    ) -> None:
        """`location` is the source's file or module, by which it is known next time."""
        self.listing = listing
        self.folder, self.ledger = Folder(root), Ledger(root)
        #: By label, which is the source's own name for the tool, numbered if it repeats.
        self.entries: dict[str, Imported | Skipped | Unchosen] = {}
        for entry in listing.entries:
            name = entry.contract["name"] if isinstance(entry, Imported) else entry.name
            if name:
                self.entries[unique(name, self.entries.__contains__, " #")] = entry
        self.history = self.ledger.history(service, location, self.entries.keys())
        self.digests = Digests(listing.shared)
        self.parts = {
            label: self.digests.parts(entry.contract)
            for label, entry in self.entries.items()
            if isinstance(entry, Imported)
        }

    def imported(self, label: str) -> ToolRecord | None:
        """The tool's record, if a contract was ever written for it."""
        record = self.history.tools.get(label)
        return record if record and record.name else None

    def has_changed(self, label: str) -> bool:
        record = self.imported(label)
        if record is None or isinstance(self.entries[label], Unchosen):
            return False
        return record.parts != self.parts.get(label)

    def drift(self) -> list[Finding]:
        changed = [
            self.change(label) for label in self.entries if self.has_changed(label)
        ]
        return [*changed, *self.removals("error"), *self._additions()]

    def change(self, label: str) -> Finding:
        entry, record = self.entries[label], self.history.tools[label]
        assert not isinstance(entry, Unchosen)
        if isinstance(entry, Skipped):
            how = f"it can no longer be imported, since {entry.reason}"
        else:
            how = shortlist([*_differences(record.parts, self.parts[label])])
        if file := self.folder.contract_of(record):
            hint = (
                f"Bring {self.folder.root / file} up to date, and import with "
                f"`--accept {shlex.quote(label)}`. Or delete it, and import it afresh."
            )
        else:
            hint = (
                "Its contract was deleted. Import again to review the new definition."
            )
        message = f"`{label}` has changed since it was imported: {how}"
        return self.listing.document.finding(
            entry.path, "tool-changed", message, hint, tool=record.name
        )

    def removals(self, level: Level) -> Iterator[Finding]:
        for label, record in self.history.tools.items():
            if label not in self.entries and (file := self.folder.contract_of(record)):
                message = f"the source no longer has `{label}`"
                hint = (
                    "Delete the contract. To keep it, import with "
                    f"`--accept {shlex.quote(label)}`."
                )
                path = str(self.folder.root / file)
                yield Finding(
                    path, 1, 1, level, "tool-removed", message, hint, record.name
                )

    def _additions(self) -> Iterator[Finding]:
        for label, entry in self.entries.items():
            if label not in self.history.tools and not isinstance(entry, Unchosen):
                message = f"the source has a new tool, `{label}`"
                hint = "Import again to add it."
                yield self.listing.document.finding(
                    entry.path, "tool-added", message, hint, tool=label
                )


def _differences(then: dict[str, str], now: dict[str, str]) -> Iterator[str]:
    for key in then | now:
        is_argument = key.startswith("args.")
        part = (
            f"the argument `{key.removeprefix('args.')}`" if is_argument else f"`{key}`"
        )
        if key not in then:
            yield f"{part} is new"
        elif key not in now:
            yield f"{part} is gone"
        elif then[key] != now[key]:
            yield f"{part} differs"
