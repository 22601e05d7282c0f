"""What an importer yields for each entry of its source."""

from typing import Any, NamedTuple

from toolgen.runtime.core.paths import Path


class Imported(NamedTuple):
    #: Where the entry is in the source.
    path: Path
    #: With the source's own name. `description` and `effect` are None if it has none.
    contract: dict[str, Any]
    #: Where each schema is within the entry, by the contract's key.
    places: dict[str, Path]


class Skipped(NamedTuple):
    path: Path
    name: str | None
    reason: str
