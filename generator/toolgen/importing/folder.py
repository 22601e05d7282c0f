"""The specs folder that an import adds to."""

from collections.abc import Container
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from toolgen import names
from toolgen.analysis import load_project
from toolgen.contracts.links import claimed_names
from toolgen.findings import FindingError
from toolgen.importing.digests import digest_of
from toolgen.importing.ledger import ToolRecord
from toolgen.sources.documents import Document, SpecsFolder
from toolgen.sources.folder import is_shared, spec_files


class Folder(SpecsFolder):
    """It also holds drafts, which are judged as if they had been saved."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._files = spec_files(root) if root.exists() else []
        self._stems = {_stem(file) for file in self._files}
        #: Each contract's file by its tool's name, even if the contract has errors.
        self.contracts: dict[str, str] = {}
        #: The service of each tool that has one.
        self.services: dict[str, str] = {}
        #: The names of the definitions in each `_` file.
        self.definitions: dict[str, Container[str]] = {}
        self._by_via: dict[str, str] = {}
        self._shared_classes: set[str] = set()
        for file in self._files:
            with suppress(FindingError):
                self._index(file, self.document(file).value)
            self.forget(file)

    def _index(self, file: str, value: Any) -> None:
        match value:
            case {"$defs": dict(definitions)} if is_shared(file):
                self.definitions[file] = {*definitions}
                self._shared_classes.update(map(names.class_name, definitions))
            case {"name": str(name)} if not is_shared(file):
                self.contracts.setdefault(name, file)
                if isinstance(via := value.get("via"), dict):
                    self.services[name] = str(via.get("service"))
                    self._by_via[digest_of(via)] = file

    @cached_property
    def python_names(self) -> set[str]:
        """Those that are taken. An import adds the ones that it takes."""
        specs = load_project(self.root).specs.values() if self._files else ()
        claims = (claim for spec in specs for claim in claimed_names(spec.contract))
        return {name for name, _, _ in claims} | self._shared_classes

    def contract_of(self, record: ToolRecord) -> str | None:
        """The file that has the tool now. It may have been moved, or the tool renamed."""
        found = self.contracts.get(record.name or "")
        found = found or self._by_via.get(record.via or "")
        return found or (record.file if self.has_stem(record.file or "") else None)

    def has_stem(self, file: str) -> bool:
        """Whether a file has this name, in any case and with any suffix."""
        return _stem(file) in self._stems

    def draft(self, file: str, text: str) -> None:
        self._documents[file] = document = Document(file, text)
        if is_shared(file):
            self.definitions[file] = {*document.value["$defs"]}
            self.memo.clear()

    def holds(self, name: str) -> bool:
        return name in self._documents or super().holds(name)

    def add(self, file: str, text: str) -> None:
        """Raises rather than write over a file."""
        self.root.mkdir(parents=True, exist_ok=True)
        with (self.root / file).open("xb") as handle:
            handle.write(text.encode())


def _stem(file: str) -> str:
    return file.lower().rpartition(".")[0]
