"""Giving each imported contract a free name, mending it until it builds, and saving it."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from toolgen import names
from toolgen.analysis import analyse, load_project
from toolgen.contracts.links import claimed_names
from toolgen.contracts.load import MAX_NAME_LENGTH
from toolgen.findings import Finding, Level, file_error
from toolgen.importing.imported import Imported, Skipped
from toolgen.importing.mends import hoist_references, mend, mend_root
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
        hint = (
            "Give the JSON of a `tools/list` result, or of a provider's `tools` list."
        )
        none = file_error(source.name, "no-tools", "found no tool definitions", hint)
        return ImportResult([none], 0)
    folder = _Folder(
        out, {e.contract["name"] for e in entries if isinstance(e, Imported)}
    )
    findings = []
    for done, entry in enumerate(entries, 1):
        if isinstance(entry, Imported):
            findings += _Import(source, entry, folder).run()
        else:
            message = f"skipped {f'`{entry.name}`' if entry.name else 'an entry'}: {entry.reason}"
            hint = "Only named function definitions become contracts."
            findings.append(
                source.finding(
                    entry.path, "not-a-function", message, hint, tool=entry.name
                )
            )
        progress(done, len(entries))
    return ImportResult(findings, folder.written)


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
        self._findings: list[Finding] = []

    def run(self) -> list[Finding]:
        folder, name = self._folder, self._name()
        file = folder.files.get(name) or f"{names.module_name(name)}.yaml"
        contract = self._contract(name)
        as_read, noted = fresh_copy(contract), len(self._findings)
        text = self._mended_text(contract, file)
        if text is None and self._findings[-1].rule == "bad-ref":
            # A mend may have moved what the reference pointed at.
            del self._findings[noted:]
            for key in as_read.keys() & SCHEMA_KEYS:
                hoist_references(as_read[key])
            text = self._mended_text(as_read, file)
        if text is None:
            return self._findings[-1:]
        if name in folder.files or file.rpartition(".")[0] in folder.file_stems:
            path = folder.root / file
            if path.is_file() and path.read_bytes() == text.encode():
                return []
            hint = "Remove that contract, or import into another folder and compare."
            return [
                self._skipped((), "already-exists", f"{path} is already there", hint)
            ]
        folder.add(name, file, text)
        return self._findings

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
            self._warn(("name",), f"the name {cause}; it became `{name}`")
        return name

    def _contract(self, name: str) -> dict[str, Any]:
        contract = self._entry.contract | {"name": name}
        contract["effect"] = contract["effect"] or "destructive"
        description = contract["description"]
        if not (isinstance(description, str) and description.strip()):
            words = names.snake_case(name).replace("_", " ")
            contract["description"] = f"{words.capitalize() or name}."
            self._warn((), "there is no description; one was made from the name")
        for note in mend_root(contract["input_schema"]):
            self._warn(("input_schema",), note)
        return contract

    def _mended_text(self, contract: dict[str, Any], file: str) -> str | None:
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
            for finding, note in mended:
                self._warn(finding.path, f"{finding.message}; {note}")
            if mended:
                continue
            if sound:
                return text
            error = next(f for f in report.findings if f.level == "error")
            self._findings.append(
                self._skipped(error.path, error.rule, error.message, error.hint)
            )
            return None

    def _warn(self, path: Steps, message: str) -> None:
        hint = "Review the imported contract."
        self._findings.append(
            self._finding(
                path, "mended", f"`{self._label}`: {message}", hint, "warning"
            )
        )

    def _skipped(self, path: Steps, rule: str, reason: str, hint: str) -> Finding:
        return self._finding(
            path, rule, f"skipped `{self._label}`: {reason}", hint, "error"
        )

    def _finding(
        self, path: Steps, rule: str, message: str, hint: str, level: Level
    ) -> Finding:
        """`path` is within the contract; the finding points into the source."""
        if path and path[0] in SCHEMA_KEYS:
            path = self._entry.places.get(str(path[0]), ()) + path[1:]
        return self._source.finding(
            self._entry.path + path, rule, message, hint, level, self._label
        )
