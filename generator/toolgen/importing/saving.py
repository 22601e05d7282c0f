"""Writing a contract for each tool that the folder lacks. No file is ever rewritten."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from msgspec import structs

from toolgen import names
from toolgen.contracts.load import MAX_NAME_LENGTH
from toolgen.findings import CannotRunError, Finding, Level, counted, file_error
from toolgen.importing.digests import digest_of
from toolgen.importing.drafting import Draft
from toolgen.importing.drift import Comparison
from toolgen.importing.imported import Imported, Note, Skipped
from toolgen.importing.ledger import ToolRecord
from toolgen.importing.likeness import are_alike
from toolgen.importing.remarks import Remark, grouped_warnings
from toolgen.importing.sharing import SharedFile
from toolgen.runtime.core import wording
from toolgen.sources.documents import Document

#: A contract that agrees with a tool in these is that tool's, whoever wrote it.
_IDENTITY = ("name", "description", "via")


class ImportResult(NamedTuple):
    findings: list[Finding]
    written: int


def save_contracts(
    comparison: Comparison,
    accepted: Sequence[str],
    progress: Callable[[int, int], None],
) -> ImportResult:
    """Write a contract that builds for each new tool, and name those left out.

    The tools that match a pattern in `accepted` are recorded as they are now.
    """
    return _Import(comparison, accepted).run(progress)


def check_contracts(comparison: Comparison) -> list[Finding]:
    """What the source has changed. Nothing is written."""
    return _Import(comparison, ()).check()


class _Import:
    def __init__(self, comparison: Comparison, accepted: Sequence[str]) -> None:
        self._comparison = comparison
        self._folder, self._history = comparison.folder, comparison.history
        self._source = comparison.listing.document
        self._accepted = self._labels_matching(accepted)
        self._shared = SharedFile(
            comparison.listing.shared,
            comparison.digests.own,
            self._history,
            self._folder,
        )
        records = self._history.tools.values()
        files = {*map(self._folder.contract_of, records)}
        #: Both as they were written and as a reviewer has changed them since.
        self._imported_names = {record.name for record in records} | {
            name for name, file in self._folder.contracts.items() if file in files
        }
        self._skipped = [
            e for e in comparison.listing.entries if isinstance(e, Skipped)
        ]
        self._findings: list[Finding] = []
        self._remarks: list[Remark] = []
        #: By label: the keys in which a contract that had no record is unlike the source.
        self._adopted: dict[str, list[str]] = {}

    def _labels_matching(self, patterns: Sequence[str]) -> set[str]:
        labels = [*self._comparison.entries | self._history.tools]
        matched = set()
        for pattern in patterns:
            found = {x for x in labels if x == pattern or fnmatchcase(x, pattern)}
            if not found:
                raise CannotRunError(
                    f"--accept names `{pattern}`, which the source never had. "
                    + wording.suggestion(pattern, labels)
                )
            matched |= found
        return matched

    def check(self) -> list[Finding]:
        """A tool without a record is compared with its contract, if it has one."""
        entries, records = self._comparison.entries, self._history.tools
        unrecorded = {
            label: entry
            for label, entry in entries.items()
            if isinstance(entry, Imported) and label not in records
        }
        if unrecorded and self._folder.contracts:
            self._drafts(unrecorded, lambda done, total: None)  # fills `_adopted`
        return [*self._comparison.drift(), *self._differences("error")]

    def run(self, progress: Callable[[int, int], None]) -> ImportResult:
        lacking = dict(self._lacking())
        drafts = self._drafts(lacking, progress)
        try:
            contracts = (lacking[label].contract for label in drafts)
            self._remarks += self._shared.save(contracts)
            for label, (record, text) in drafts.items():
                self._folder.add(str(record.file), text)
                self._history.tools[label] = record
        finally:
            self._record_the_rest()
            self._comparison.ledger.save()
        findings = [
            *self._comparison.listing.warnings,
            *self._findings,
            *map(self._skip_finding, self._skipped),
            *self._comparison.removals("warning"),
            *self._differences("warning"),
            *grouped_warnings(self._source, self._remarks),
        ]
        return ImportResult(findings, len(drafts))

    def _drafts(
        self, entries: dict[str, Imported], progress: Callable[[int, int], None]
    ) -> dict[str, tuple[ToolRecord, str]]:
        named = {label: self._named(entry) for label, entry in entries.items()}
        self._shared.draft(entry.contract for entry in entries.values())
        drafts = {}
        for done, (label, (entry, name)) in enumerate(named.items(), 1):
            if drafted := self._draft(label, entry, name):
                drafts[label] = drafted
            progress(done, len(named))
        return drafts

    def _lacking(self) -> Iterator[tuple[str, Imported]]:
        """The tools that are owed a contract. What stands against the others is reported."""
        comparison, declined = self._comparison, []
        for label, entry in comparison.entries.items():
            if not isinstance(entry, Imported):
                continue
            record, is_accepted = comparison.imported(label), label in self._accepted
            if record is None:
                yield label, entry
            elif self._folder.contract_of(record):
                if is_accepted:
                    parts = comparison.parts[label]
                    self._history.tools[label] = structs.replace(record, parts=parts)
                elif comparison.has_changed(label):
                    self._findings.append(comparison.change(label))
            elif is_accepted or comparison.has_changed(label):
                self._imported_names.discard(record.name)
                yield label, entry
            else:
                declined.append(label)
        if declined:
            message = (
                f"left out {counted(len(declined), 'tool')} whose contract was deleted: "
                + wording.names(declined)
            )
            hint = "To have one back, import with `--accept NAME`. `--accept '*'` takes all."
            finding = file_error(self._source.name, "deleted", message, hint)
            self._findings.append(finding._replace(level="info"))

    def _named(self, entry: Imported) -> tuple[Imported, str]:
        """A name that is free, or else that of a contract which may be this tool's."""
        label, folder, service = (
            entry.contract["name"],
            self._folder,
            self._history.service,
        )
        usable = re.sub(r"[^A-Za-z0-9_-]+", "_", label)
        usable = usable if usable == label else usable.strip("_") or "tool"
        usable = usable if re.match(r"[A-Za-z_]", usable) else f"tool_{usable}"
        is_sound = usable[:MAX_NAME_LENGTH] == label
        cause = "is taken in Python" if is_sound else "is not one that providers take"
        if service and folder.services.get(usable, service) != service:
            cause = f"is taken by the service `{folder.services[usable]}`"
            usable = f"{names.module_name(service)}_{usable}"

        def is_taken(name: str) -> bool:
            is_anothers = name != label and name in self._comparison.entries
            if is_anothers or name in self._imported_names:
                return True
            clashes = not folder.python_names.isdisjoint(_python_names(name))
            return clashes and name not in folder.contracts

        name = wording.unique(usable, is_taken, "_", MAX_NAME_LENGTH)
        folder.python_names.update(_python_names(name))
        self._imported_names.add(name)
        if name != label:
            note = Note(("name",), "name", f"the name {cause}; it became `{name}`")
            entry = entry._replace(notes=(*entry.notes, note))
        return entry, name

    def _draft(
        self, label: str, entry: Imported, name: str
    ) -> tuple[ToolRecord, str] | None:
        """The record and text of a contract to write, unless something is in the way."""
        if fault := self._shared.fault_in(entry.contract["input_schema"]):
            self._skipped.append(
                Skipped(fault.path, label, fault.message, fault.hint, fault.rule)
            )
            return None
        contract = self._with_service(self._shared.linked(entry.contract))
        file = self._folder.contracts.get(name) or f"{names.module_name(name)}.yaml"
        record = ToolRecord(
            self._history.origin.source,
            label,
            name,
            file,
            digest_of(contract["via"]) if "via" in contract else None,
            self._comparison.parts[label],
        )
        draft = Draft(
            self._source, entry, self._folder, f"{names.module_name(name)}.yaml"
        )
        text = draft.text(contract | {"name": name})
        if isinstance(text, Skipped):
            self._skipped.append(text)
        elif self._folder.has_stem(file):
            self._adopt(record, entry, text)
        else:
            self._remarks += draft.remarks
            return record, text
        return None

    def _with_service(self, contract: dict[str, Any]) -> dict[str, Any]:
        if "via" in contract and self._history.service:
            return contract | {
                "via": {"service": self._history.service} | contract["via"]
            }
        return {key: value for key, value in contract.items() if key != "via"}

    def _adopt(self, record: ToolRecord, entry: Imported, text: str) -> None:
        """A file that this source is not known to have written has the tool's name."""
        file = str(record.file)
        if record.label in self._accepted:
            self._history.tools[record.label] = record
            return
        if record.name in self._folder.contracts:
            held = self._folder.document(file).value
            drafted = Document("draft.yaml", text).value
            # Where another source has written it, only the same tool may share it.
            is_anothers = record.name in self._comparison.ledger.recorded_names
            keys = drafted if is_anothers else _IDENTITY

            def differs(key: str) -> bool:
                return not are_alike(self._folder, held.get(key), drafted.get(key))

            if not any(map(differs, keys)):
                self._history.tools[record.label] = record
                self._adopted[record.label] = [
                    key for key in drafted if key in held and differs(key)
                ]
                return
        hint = (
            f"If that is this tool's contract, import with `--accept "
            f"{shlex.quote(record.label)}`. If not, rename it."
        )
        reason = f"{self._folder.root / file} is already there"
        self._skipped.append(
            Skipped(entry.path, record.label, reason, hint, "already-exists")
        )

    def _differences(self, level: Level) -> Iterator[Finding]:
        hint = (
            "Bring it up to date, unless the difference is your own edit. "
            "An import leaves it as it is, and records the source as it is now."
        )
        for label, keys in self._adopted.items():
            if keys:
                record = self._history.tools[label]
                path = str(self._folder.root / str(record.file))
                message = (
                    f"the contract of `{label}` had no record, and differs from the "
                    f"source in {wording.names(keys)}"
                )
                yield Finding(
                    path, 1, 1, level, "contract-differs", message, hint, record.name
                )

    def _record_the_rest(self) -> None:
        """Note the tools without a contract, which are then no news. Forget those gone."""
        entries, records = self._comparison.entries, self._history.tools
        for label, entry in entries.items():
            is_given_up = label in self._accepted and isinstance(entry, Skipped)
            if label not in records or is_given_up:
                records[label] = ToolRecord(self._history.origin.source, label)
        for label in records.keys() - entries.keys():
            if label in self._accepted or not self._folder.contract_of(records[label]):
                del records[label]

    def _skip_finding(self, skipped: Skipped) -> Finding:
        path, name, reason, hint, rule = skipped
        message = f"skipped {f'`{name}`' if name else 'an entry'}: {reason}"
        return self._source.finding(path, rule, message, hint, tool=name)


def _python_names(tool: str) -> list[str]:
    return [
        names.module_name(tool),
        *(names.tool_class(tool, role) for role in ("Args", "Result")),
    ]
