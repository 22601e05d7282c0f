"""What an importer yields for each entry of its source."""

from typing import Any, NamedTuple

from toolgen.runtime.core.paths import Path


class Note(NamedTuple):
    """Something that the import did to a contract, and that a person should review."""

    #: Where it is in the contract.
    path: Path
    #: Notes of one kind differ only in their details.
    kind: str
    message: str
    hint: str = "Review the imported contract."
    rule: str = "mended"


class Imported(NamedTuple):
    #: Where the entry is in the source.
    path: Path
    #: With the source's own name. `description` and `effect` are None if it has none.
    contract: dict[str, Any]
    #: Where each schema is within the entry, by the contract's key.
    places: dict[str, Path]
    notes: tuple[Note, ...] = ()


class Skipped(NamedTuple):
    path: Path
    name: str | None
    reason: str
    hint: str = "Only named function definitions become contracts."
    rule: str = "not-a-function"
