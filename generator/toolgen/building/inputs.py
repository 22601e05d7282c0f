"""The files that a build reads. Each is read once, in case it is saved meanwhile."""

from collections.abc import Iterable
from pathlib import Path

from toolgen.findings import FindingError
from toolgen.sources.folder import is_shared, read_source, spec_files
from toolgen.sources.manifest import digest

#: By path. None for a file that is missing or cannot be read.
Hashes = dict[str, str | None]


class Inputs:
    def __init__(self, specs: Path) -> None:
        self.specs = specs
        self.files = spec_files(specs)
        self.contract_files = [name for name in self.files if not is_shared(name)]
        self.texts: dict[str, str] = {}
        #: Of every file read so far, including those that a `$ref` led to.
        self.known: Hashes = {}
        self.hashes(self.files)

    def hashes(self, names: Iterable[str]) -> Hashes:
        return {name: self._hash(name) for name in names}

    def match(self, recorded: Hashes) -> bool:
        return all(self._hash(name) == before for name, before in recorded.items())

    def are_outdated(self) -> bool:
        """Whether a file has been saved, added or removed since it was read."""
        now = Inputs(self.specs)
        return now.files != self.files or not now.match(self.known)

    def _hash(self, name: str) -> str | None:
        if name not in self.known:
            try:
                self.texts[name] = read_source(self.specs / name, name)
                self.known[name] = digest(self.texts[name].encode())
            except FindingError:
                self.known[name] = None
        return self.known[name]
