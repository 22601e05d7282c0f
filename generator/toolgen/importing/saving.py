"""Giving each imported contract a free name, mending it until it builds, and saving it."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from toolgen import names
from toolgen.analysis import analyse, load_project
from toolgen.contracts.links import claimed_names
from toolgen.contracts.load import MAX_NAME_LENGTH
from toolgen.findings import Finding, file_error
from toolgen.importing.imported import Imported, Note, Skipped
from toolgen.importing.mends import loosen_output, mend, mend_root
from toolgen.importing.references import hoist_references, redirect_references
from toolgen.importing.remarks import Remark, grouped_warnings
from toolgen.importing.yaml_writer import contract_text
from toolgen.runtime.core.jsontext import fresh_copy
from toolgen.runtime.core.paths import Path as Steps
from toolgen.runtime.core.wording import unique
from toolgen.sources.documents import Document, Reporter, SpecsFolder
from toolgen.sources.folder import SCHEMA_KEYS, spec_files


class ImportResult(NamedTuple):
    findings: list[Finding]
    written: int


def save_contracts(
    source: Document,
    entries: Sequence[Imported | Skipped],
    out: Path,
    progress: Callable[[int, int], None],
) -> ImportResult:
    """Write a contract that builds for each entry, and name those left out."""
    if not entries:
        hint = "Give a file that lists them under `tools`, or a server with --stdio."
        none = file_error(source.name, "no-tools", "found no tool definitions", hint)
        return ImportResult([none], 0)
    folder = _Folder(
        out, {e.contract["name"] for e in entries if isinstance(e, Imported)}
    )
    errors: list[Finding] = []
    remarks: list[Remark] = []
    for done, entry in enumerate(entries, 1):
        outcome = (
            _Import(source, entry, folder).run()
            if isinstance(entry, Imported)
            else entry
        )
        if isinstance(outcome, Skipped):
            path, name, reason, hint, rule = outcome
            message = f"skipped {f'`{name}`' if name else 'an entry'}: {reason}"
            errors.append(source.finding(path, rule, message, hint, tool=name))
        else:
            remarks += outcome
        progress(done, len(entries))
    return ImportResult([*errors, *grouped_warnings(source, remarks)], folder.written)


class _Folder:
    """The specs folder, and the names that its contracts have taken."""

    def __init__(self, root: Path, source_names: set[str]) -> None:
        self.root = root
        self.written = 0
        specs = load_project(root).specs if root.exists() else {}
        files = spec_files(root) if root.exists() else []
        self.files = {name: spec.file for name, spec in specs.items()}
        self.file_stems = {file.lower().rpartition(".")[0] for file in files}
        claims = (
            claim for spec in specs.values() for claim in claimed_names(spec.contract)
        )
        self._python_names = {name for name, _, _ in claims}
        self._source_names = source_names

    def name_for(self, wanted: str, original: str) -> str:
        """A name that is free, or else the one that an earlier import gave the tool."""

        def is_taken(name: str) -> bool:
            is_anothers = name != original and name in self._source_names
            clashes = not self._python_names.isdisjoint(_python_names(name))
            return is_anothers or (clashes and name not in self.files)

        return unique(wanted, is_taken, "_", MAX_NAME_LENGTH)

    def add(self, name: str, file: str, text: str) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        with (self.root / file).open("xb") as handle:
            handle.write(text.encode())
        self._python_names.update(_python_names(name))
        self.written += 1


def _python_names(tool: str) -> list[str]:
    return [
        names.module_name(tool),
        *(names.tool_class(tool, r) for r in ("Args", "Result")),
    ]


class _Import:
    def __init__(self, source: Document, entry: Imported, folder: _Folder) -> None:
        self._source, self._entry, self._folder = source, entry, folder
        self._label: str = entry.contract["name"]
        self._notes = [*entry.notes]

    def run(self) -> list[Remark] | Skipped:
        folder, name = self._folder, self._name()
        file = folder.files.get(name) or f"{names.module_name(name)}.yaml"
        text = self._sound_text(self._contract(name), file)
        if isinstance(text, Finding):
            place = self._in_source(text.path)
            return Skipped(place, self._label, text.message, text.hint, text.rule)
        if name in folder.files or file.rpartition(".")[0] in folder.file_stems:
            path = folder.root / file
            if path.is_file() and path.read_bytes() == text.encode():
                return []
            reason = f"{path} is already there"
            hint = "Remove that contract, or import into another folder and compare."
            return Skipped(
                self._entry.path, self._label, reason, hint, "already-exists"
            )
        folder.add(name, file, text)
        return [Remark(self._label, self._in_source(n.path), n) for n in self._notes]

    def _name(self) -> str:
        usable = re.sub(r"[^A-Za-z0-9_-]+", "_", self._label)
        usable = usable if usable == self._label else usable.strip("_") or "tool"
        usable = usable if re.match(r"[A-Za-z_]", usable) else f"tool_{usable}"
        name = self._folder.name_for(usable, self._label)
        if name != self._label:
            is_sound = usable[:MAX_NAME_LENGTH] == self._label
            cause = (
                "is taken in Python" if is_sound else "is not one that providers take"
            )
            self._note(("name",), "name", f"the name {cause}; it became `{name}`")
        return name

    def _contract(self, name: str) -> dict[str, Any]:
        contract: dict[str, Any] = self._entry.contract | {"name": name}
        contract["effect"] = contract["effect"] or "destructive"
        description = contract["description"]
        if not (isinstance(description, str) and description.strip()):
            words = names.snake_case(name).replace("_", " ")
            contract["description"] = f"{words.capitalize() or name}."
            self._note(
                (), "description", "there is no description; one was made from the name"
            )
        for note in mend_root(contract["input_schema"]):
            self._note(("input_schema",), "root-type", note)
        return contract

    def _sound_text(self, contract: dict[str, Any], file: str) -> str | Finding:
        """The text of a contract that builds, or the error that stands in its way."""
        as_read, noted = fresh_copy(contract), len(self._notes)
        outcome = self._mended_text(contract, file)
        if isinstance(outcome, str):
            return outcome
        # A mend may have moved what a reference pointed at, so start again.
        contract = as_read
        del self._notes[noted:]
        self._mend_references(contract)
        while True:
            outcome = self._mended_text(contract, file)
            if isinstance(outcome, str) or outcome.path[:1] != ("output_schema",):
                return outcome
            loss = loosen_output(contract, outcome.path)
            self._note(outcome.path, "output", f"{outcome.message}; {loss}")

    def _mend_references(self, contract: dict[str, Any]) -> None:
        for key in SCHEMA_KEYS:
            if isinstance(schema := contract.get(key), dict):
                for path, message in redirect_references(schema, self._source.value):
                    self._note((key, *path), "bad-ref", message)
                hoist_references(schema)

    def _mended_text(self, contract: dict[str, Any], file: str) -> str | Finding:
        """Load the contract as a build would, mending its faults until it has none."""
        while True:
            text = contract_text(
                contract, review_effect=not self._entry.contract["effect"]
            )
            report = Reporter(SpecsFolder(self._folder.root, {file: text}), file)
            sound = analyse(report, {}) is not None
            # Last first, so that removing an item moves none that is yet to be mended.
            own = sorted(
                (f for f in report.findings if f.file == file),
                reverse=True,
                key=lambda f: f[:3],
            )
            mended = [(f, note) for f in own if (note := mend(contract, f))]
            for finding, note in reversed(mended):
                self._note(finding.path, finding.rule, f"{finding.message}; {note}")
            if not mended:
                errors = (f for f in report.findings if f.level == "error")
                return text if sound else next(errors)

    def _note(self, path: Steps, kind: str, message: str) -> None:
        self._notes.append(Note(path, kind, message))

    def _in_source(self, path: Steps) -> Steps:
        """Where a place in the contract is in the source."""
        if path and path[0] in SCHEMA_KEYS:
            path = self._entry.places.get(str(path[0]), ()) + path[1:]
        return self._entry.path + path
