"""What an importer makes of its source: a `Listing`, with an entry for each tool."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from toolgen.findings import Finding
from toolgen.runtime.core.paths import Path
from toolgen.sources.documents import Document

#: Followed by a key of `Listing.shared`, this is a `$ref` to that schema, in a contract
#: and in another shared schema alike. Saving points it at the real file and name.
SHARED = "_shared.yaml#/$defs/"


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
    #: `via` lacks its `service`. Saving adds that, or drops `via` if there is none.
    contract: dict[str, Any]
    #: Where each schema is within the entry, by the contract's key.
    places: dict[str, Path]
    notes: tuple[Note, ...] = ()
    #: A comment that asks for review, by the key of the contract that it stands beside.
    review: Mapping[str, str] = {}
    #: Becomes `max_definition_chars`, if a definition would be longer.
    definition_limit: int | None = None


class Skipped(NamedTuple):
    path: Path
    name: str | None
    reason: str
    hint: str = "Only named function definitions become contracts."
    rule: str = "not-a-function"


class Unchosen(NamedTuple):
    """A tool that the user's selection leaves out, and that is therefore not removed."""

    name: str


class SharedSchema(NamedTuple):
    #: Where it is in the source.
    path: Path
    schema: dict[str, Any]
    #: What to call it, if not by its key.
    name: str | None = None


class Listing(NamedTuple):
    document: Document
    entries: Sequence[Imported | Skipped | Unchosen]
    #: Those that a saved contract uses are mended, and go into a `_` file.
    shared: Mapping[str, SharedSchema] = {}
    #: About the source as a whole.
    warnings: Sequence[Finding] = ()
