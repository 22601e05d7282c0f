"""`toolgen diff`: what changed between two specs folders, and whether it breaks callers."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path

from toolgen.analysis import Project, load_project
from toolgen.contracts.load import Spec
from toolgen.diff import changes, clauses
from toolgen.diff.arguments import argument_changes
from toolgen.diff.changes import Change
from toolgen.diff.inclusion import compare
from toolgen.diff.results import result_changes
from toolgen.diff.sides import Baseline, despite_stale_examples, load_baseline
from toolgen.diff.via import via_changes
from toolgen.findings import Finding, ordered
from toolgen.runtime.core.contract import Deprecation
from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.providers import PROVIDERS
from toolgen.runtime.providers.provider import Provider
from toolgen.runtime.validation.values import to_json
from toolgen.settings import Settings
from toolgen.sources.documents import SpecsFolder
from toolgen.sources.folder import under


def diff(
    old: Path,
    new: Path,
    settings: Settings,
    today: date,
    *,
    old_name: Path | None = None,
) -> list[Finding]:
    """The changes, together with the errors that keep `new` from building.

    Findings about what is only in `old` name its files as under `old_name`.
    """
    current = load_project(new)
    errors = [found for found in current.findings if found.level == "error"]
    current, unreadable = despite_stale_examples(current)
    baseline = load_baseline(old, current)
    providers = [PROVIDERS[name] for name in settings.providers]
    review = _Review(baseline, current, providers, today)
    return ordered(
        errors
        + under(new, [*review.of_current_tools()])
        + under(old_name or old, [*review.of_lost_tools(unreadable)])
    )


def tool_changes(
    old: Spec, new: Spec, providers: Sequence[Provider], today: date
) -> Iterator[Change]:
    arguments = compare(old.input.schema.root, new.input.schema.root)
    yield from argument_changes(old, new, arguments)
    yield from result_changes(old, new)
    yield from clauses.heading_changes(old, new)
    yield from via_changes(old, new)
    yield from clauses.label_changes(old, new)
    yield from clauses.approval_changes(old, new)
    yield from clauses.precondition_changes(old, new)
    yield from clauses.postcondition_changes(old, new)
    yield from clauses.error_changes(old, new)
    yield from clauses.deprecation_changes(old, new, today)
    limits = {spec.contract.max_definition_chars for spec in (old, new)}
    if arguments.places or limits != {None}:
        yield from clauses.strictness_changes(old, new, providers)


def _differ(old: Spec, new: Spec) -> bool:
    """A fingerprint knows nothing of `format: decimal`, or of the digits that it keeps."""
    before, after = (
        (each.fingerprint, compact([each.input_schema, each.output_schema]))
        for each in (old.contract, new.contract)
    )
    return before != after


class _Review:
    def __init__(
        self, old: Baseline, new: Project, providers: Sequence[Provider], today: date
    ) -> None:
        self._old, self._new = old, new
        self._providers, self._today = providers, today
        self._latest: dict[str, int] = {}
        for spec in (*old.specs.values(), *new.specs.values()):
            name, version = spec.contract.name, spec.contract.version
            self._latest[name] = max(version, self._latest.get(name, 0))
        kept = (spec for name, spec in old.specs.items() if name in new.specs)
        #: By family, the latest of the old versions that are still served.
        self._kept = {
            spec.contract.name: spec
            for spec in sorted(kept, key=lambda spec: spec.contract.version)
        }

    def of_current_tools(self) -> Iterator[Finding]:
        for name, spec in self._new.specs.items():
            old = self._old.specs.get(name)
            found: Iterable[Change] = ()
            if old is None:
                found = () if spec.file in self._old.errors else self._addition(spec)
            elif _differ(old, spec):
                found = tool_changes(old, spec, self._providers, self._today)
            yield from (self._finding(c, spec, self._new.folder) for c in found)

    def of_lost_tools(self, unreadable: set[str]) -> Iterator[Finding]:
        for name, spec in self._old.specs.items():
            if name not in self._new.specs and spec.file not in unreadable:
                yield self._finding(self._removal(spec), spec, self._old.folder)
        kind = changes.UNREADABLE_BASELINE
        for file, error in self._old.errors.items():
            message = f"the old `{file}` cannot be compared: {error.message}"
            yield error._replace(rule=kind.id, message=message, hint=kind.hint)

    def _addition(self, spec: Spec) -> Iterator[Change]:
        tool = spec.contract.callable_name
        if previous := self._kept.get(spec.contract.name):
            message = (
                f"`{tool}` is a new version beside the old one: the compatible way"
            )
            yield Change(changes.VERSION_ADDED, spec.at("version"), message)
            yield from clauses.approval_in_new_version(previous, spec)
        else:
            yield Change(changes.TOOL_ADDED, spec.at("name"), f"`{tool}` is new")

    def _removal(self, spec: Spec) -> Change:
        removed = f"`{spec.contract.callable_name}` was removed"
        sunset = (spec.contract.deprecated or Deprecation()).sunset
        if sunset is None:
            kind, message = changes.TOOL_REMOVED, f"{removed} without a sunset"
        elif sunset < self._today.isoformat():
            kind = changes.TOOL_RETIRED
            message = f"{removed} after its sunset, {sunset}"
        else:
            kind = changes.TOOL_REMOVED
            message = f"{removed}, but has to run until {sunset}"
        return Change(kind, spec.at("name"), message)

    def _finding(self, change: Change, spec: Spec, folder: SpecsFolder) -> Finding:
        kind, origin, message, example = change
        tool = spec.contract.callable_name
        version = self._latest[spec.contract.name] + 1
        new_version = (
            f"publish the change as a new version beside it (`version: {version}`)"
        )
        hint = kind.hint.format(tool=tool, new_version=new_version)
        document = folder.document(origin.file)
        found = document.finding(origin.path, kind.id, message, hint, kind.level, tool)
        return found._replace(example=to_json(example))
