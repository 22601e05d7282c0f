"""The schemas that several imported contracts use, and the `_` file that holds them.

An import never changes an earlier `_` file. It refers to the schemas there that the
source has not changed since, and puts the others into a new file.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from toolgen import names
from toolgen.findings import Finding
from toolgen.importing.digests import reachable, shared_labels
from toolgen.importing.folder import Folder
from toolgen.importing.imported import SHARED, SharedSchema
from toolgen.importing.ledger import History, SchemaRecord
from toolgen.importing.mends import mend_all
from toolgen.importing.references import objects_in
from toolgen.importing.remarks import Remark
from toolgen.importing.yaml_writer import yaml_text
from toolgen.runtime.core.jsontext import fresh_copy
from toolgen.runtime.core.paths import Path
from toolgen.runtime.core.wording import unique
from toolgen.runtime.schema.keywords import DEFS, Node
from toolgen.schema.defaults import check_defaults
from toolgen.schema.flatten import flatten, name_of
from toolgen.sources.documents import Origin, Reporter


class SharedFile:
    def __init__(
        self,
        shared: Mapping[str, SharedSchema],
        digests: Mapping[str, str],
        history: History,
        folder: Folder,
    ) -> None:
        self._shared, self._digests = shared, digests
        self._history, self._folder = history, folder
        self._uses = {key: shared_labels(held.schema) for key, held in shared.items()}
        self._users: dict[str, list[str]] = defaultdict(list)
        for user, labels in self._uses.items():
            for label in labels:
                self._users[label].append(user)
        stem = names.snake_case(
            history.service or PurePosixPath(history.origin.source).stem
        )
        stem = unique(
            f"_{stem or 'shared'}", lambda s: folder.has_stem(f"{s}.yaml"), "_"
        )
        self._file = f"{stem}.yaml"
        #: By label: the name in the new file, the schema, and why one cannot be there.
        self._names: dict[str, str] = {}
        self._schemas: dict[str, Node] = {}
        self._faults: dict[str, Finding] = {}
        self._remarks: dict[str, list[Remark]] = defaultdict(list)
        self._forget_outdated()

    def _forget_outdated(self) -> None:
        records = self._history.schemas

        def is_current(label: str) -> bool:
            record = records.get(label)
            return (
                record is not None
                and record.digest == self._digests.get(label)
                and record.name in self._folder.definitions.get(record.file, ())
            )

        changed = (
            label for label in {*records, *self._shared} if not is_current(label)
        )
        for label in reachable(changed, self._users.__getitem__):
            records.pop(label, None)

    def draft(self, contracts: Iterable[dict[str, Any]]) -> None:
        """Name and mend the schemas that these contracts need and the folder lacks."""
        needed = self._lacking(contracts)
        for label in needed:
            self._names[label] = self._free_name(label)
        for label in needed:
            self._schemas[label] = self.linked(self._shared[label].schema, within=True)
        while self._schemas and self._mend_once():
            pass

    def _lacking(self, contracts: Iterable[dict[str, Any]]) -> list[str]:
        direct = (label for contract in contracts for label in shared_labels(contract))
        used = reachable(direct, lambda label: self._uses.get(label, ()))
        return sorted(used & self._shared.keys() - self._history.schemas.keys())

    def _free_name(self, label: str) -> str:
        """One whose class displaces none that the package has."""
        taken = self._folder.python_names
        wanted = name_of(Origin("", (self._shared[label].name or label,)))
        name = unique(wanted, lambda name: names.class_name(name) in taken)
        taken.add(names.class_name(name))
        return name

    def linked(self, value: Node, *, within: bool = False) -> Node:
        """A copy that refers to the real files. `within` the new file, if it goes there."""
        copy: Node = fresh_copy(value)
        for _, node in objects_in(copy):
            if (ref := str(node.get("$ref"))).startswith(SHARED):
                label = ref.removeprefix(SHARED)
                if record := self._history.schemas.get(label):
                    node["$ref"] = record.file + DEFS + record.name
                elif name := self._names.get(label):
                    node["$ref"] = ("" if within else self._file) + DEFS + name
        return copy

    def _mend_once(self) -> bool:
        """Judge all the schemas in one pass. False if there was nothing left to do."""
        labels = {self._names[label]: label for label in self._schemas}
        document = {
            "$defs": {name: self._schemas[label] for name, label in labels.items()},
            "properties": {name: {"$ref": DEFS + name} for name in labels},
        }
        self._folder.draft(self._file, yaml_text(document))
        report = Reporter(self._folder, self._file)
        if flat := flatten(Origin(self._file), report):
            check_defaults(flat, report)
        own = [f for f in report.findings if f.file == self._file and f.path[1:]]
        for note in (notes := mend_all(document, own)):
            label = labels[str(note.path[1])]
            self._remarks[label].append(
                Remark(label, self._in_source(label, note.path), note)
            )
        errors = [] if notes else [found for found in own if found.level == "error"]
        for error in errors:
            self._give_up(labels[str(error.path[1])], error)
        return bool(notes or errors)

    def _give_up(self, label: str, error: Finding) -> None:
        """Leave out a schema that cannot be mended, and those that need it."""
        fault = error._replace(path=self._in_source(label, error.path))
        if label not in self._faults:
            for user in reachable([label], self._users.__getitem__):
                self._faults.setdefault(user, fault)
                self._schemas.pop(user, None)
        if not self._schemas:
            self._folder.forget(self._file)

    def _in_source(self, label: str, path: Path) -> Path:
        return self._shared[label].path + path[2:]

    def fault_in(self, schema: Node) -> Finding | None:
        """Why a shared schema that this one needs was left out. Its path is the source's."""
        broken = shared_labels(schema) & self._faults.keys()
        return self._faults[min(broken)] if broken else None

    def save(self, contracts: Iterable[dict[str, Any]]) -> Iterator[Remark]:
        """Write the schemas that these contracts use, and give what was mended in them."""
        labels = [label for label in self._lacking(contracts) if label in self._schemas]
        definitions = {self._names[label]: self._schemas[label] for label in labels}
        if definitions:
            self._folder.add(self._file, yaml_text({"$defs": definitions}))
        source = self._history.origin.source
        for label in labels:
            self._history.schemas[label] = SchemaRecord(
                source, label, self._file, self._names[label], self._digests[label]
            )
        return (remark for label in labels for remark in self._remarks[label])
