"""Mending an imported contract until it builds."""

from typing import Any

from toolgen import names
from toolgen.analysis import analyse
from toolgen.contracts.load import Spec
from toolgen.findings import Finding
from toolgen.importing.folder import Folder
from toolgen.importing.imported import Imported, Note, Skipped
from toolgen.importing.mends import loosen_output, mend_all, mend_root
from toolgen.importing.references import hoist_references, redirect_references
from toolgen.importing.remarks import Remark
from toolgen.importing.yaml_writer import yaml_text
from toolgen.runtime.core.jsontext import fresh_copy
from toolgen.runtime.core.paths import Path
from toolgen.runtime.definitions.writer import DefinitionWriter
from toolgen.runtime.providers import PROVIDERS
from toolgen.sources.documents import Document, Reporter
from toolgen.sources.folder import SCHEMA_KEYS

_REVIEW_EFFECT = "the source does not say. Use read or write if that is what it does."


class Draft:
    def __init__(
        self, source: Document, entry: Imported, folder: Folder, file: str
    ) -> None:
        self._source, self._entry = source, entry
        self._folder, self._file = folder, file
        self._label: str = entry.contract["name"]
        self._notes = [*entry.notes]
        self._review = {**entry.review}

    def text(self, contract: dict[str, Any]) -> str | Skipped:
        """`contract` is the entry's, with its final name, `via` and references."""
        self._complete(contract)
        text = self._sound_text(contract)
        if isinstance(text, str):
            return text
        place = self._in_source(text.path if text.file == self._file else ())
        return Skipped(place, self._label, text.message, text.hint, text.rule)

    @property
    def remarks(self) -> list[Remark]:
        return [Remark(self._label, self._in_source(n.path), n) for n in self._notes]

    def _complete(self, contract: dict[str, Any]) -> None:
        if not contract["effect"]:
            contract["effect"] = "destructive"
            self._review["effect"] = _REVIEW_EFFECT
        name, description = contract["name"], contract["description"]
        if not (isinstance(description, str) and description.strip()):
            words = names.snake_case(name).replace("_", " ")
            contract["description"] = f"{words.capitalize() or name}."
            self._note(
                (), "description", "there is no description; one was made from the name"
            )
        for note in mend_root(contract["input_schema"]):
            self._note(("input_schema",), "root-type", note)

    def _sound_text(self, contract: dict[str, Any]) -> str | Finding:
        """The text of a contract that builds, or the error that stands in its way."""
        as_read, noted = fresh_copy(contract), len(self._notes)
        outcome = self._mended_text(contract)
        if isinstance(outcome, str):
            return outcome
        # A mend may have moved what a reference pointed at, so start again.
        contract = as_read
        del self._notes[noted:]
        self._mend_references(contract)
        while True:
            outcome = self._mended_text(contract)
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

    def _mended_text(self, contract: dict[str, Any]) -> str | Finding:
        """Load the contract as a build would, mending its faults until it has none."""
        while True:
            text = yaml_text(contract, self._review)
            self._folder.draft(self._file, text)
            report = Reporter(self._folder, self._file)
            analysis = analyse(report, {})
            self._folder.forget(self._file)
            own = (found for found in report.findings if found.file == self._file)
            if not (notes := mend_all(contract, own)):
                break
            self._notes += notes
        if analysis is None:
            return next(found for found in report.findings if found.level == "error")
        limit = self._entry.definition_limit
        if limit and _is_longer(analysis.spec, limit):
            heading = {k: v for k, v in contract.items() if k not in SCHEMA_KEYS}
            limited = heading | {"max_definition_chars": limit} | contract
            return yaml_text(limited, self._review)
        return text

    def _note(self, path: Path, kind: str, message: str) -> None:
        self._notes.append(Note(path, kind, message))

    def _in_source(self, path: Path) -> Path:
        """Where a place in the contract is in the source."""
        if path and path[0] in SCHEMA_KEYS:
            path = self._entry.places.get(str(path[0]), ()) + path[1:]
        return self._entry.path + path


def _is_longer(spec: Spec, limit: int) -> bool:
    """Whether the tool's definition is, for some provider and mode."""
    writer = DefinitionWriter(spec.contract, spec.input.schema)
    dialects = (d for p in PROVIDERS.values() for d in (p.plain, p.strict) if d)
    return writer.exceeds(limit, dialects)
