"""The classes of the `_` files, which every tool that uses one imports."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from toolgen.findings import Finding, FindingError
from toolgen.names import class_name
from toolgen.runtime.schema.view import SchemaView
from toolgen.schema.defaults import check_defaults
from toolgen.schema.flatten import Flat, flatten, flatten_together, name_of
from toolgen.schema.growth import allow_deep_schemas, report_too_deep
from toolgen.schema.shapes import Record, RecordKey, Shaper
from toolgen.sources.documents import Origin, Reporter, SpecsFolder


@dataclass(frozen=True)
class SharedClasses:
    records: list[Record]
    names: dict[RecordKey, str]
    findings: list[Finding]
    dependencies: set[str]


def load_shared(folder: SpecsFolder, files: Iterable[str]) -> SharedClasses:
    allow_deep_schemas()
    report = Reporter(folder, "")
    shaper = Shaper({})
    for file in files:
        try:
            origins = [*_definitions(folder, file)]
        except FindingError as error:
            report.include(error.finding)
            continue
        for origin, flat, view in _sound(origins, report):
            try:
                shaper.definition(flat, view, class_name(name_of(origin)) or "Shared")
            except RecursionError:
                report_too_deep(origin, report)
                break
    names = {
        key: record.name
        for key, record in shaper.records.items()
        if all(isinstance(part, Origin) for part in key[1:])
    }
    return SharedClasses(
        [*shaper.records.values()], names, report.findings, report.dependencies
    )


def _sound(
    origins: list[Origin], report: Reporter
) -> Iterator[tuple[Origin, Flat, SchemaView]]:
    """The definitions without errors. One by one, each would flatten all that it uses."""
    trial = Reporter(report.folder, report.file)
    if origins and (flat := _checked(flatten_together(origins, trial), trial, 0)):
        report.findings += trial.findings
        report.dependencies |= trial.dependencies
        views = flat.schema.root.prefix
        yield from ((o, flat, view) for o, view in zip(origins, views, strict=True))
        return
    for origin in origins:
        errors = report.errors
        if flat := _checked(flatten(origin, report), report, errors):
            yield origin, flat, flat.schema.root


def _checked(flat: Flat | None, report: Reporter, errors_before: int) -> Flat | None:
    if flat:
        check_defaults(flat, report)
    return flat if report.errors == errors_before else None


def _definitions(folder: SpecsFolder, file: str) -> Iterator[Origin]:
    document = folder.document(file).value
    if not isinstance(document, dict):
        return
    if not document.keys().isdisjoint(
        ("type", "properties", "allOf", "anyOf", "oneOf")
    ):
        yield Origin(file)
    for container in ("$defs", "definitions"):
        if isinstance(document.get(container), dict):
            for name, schema in document[container].items():
                if isinstance(schema, dict):
                    yield Origin(file, (container, name))
