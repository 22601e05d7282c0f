"""The classes of the `_` files, which every tool that uses one imports."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from toolgen.findings import Finding, FindingError
from toolgen.names import class_name
from toolgen.schema.defaults import check_defaults
from toolgen.schema.flatten import flatten, name_of
from toolgen.schema.shapes import Record, RecordKey, Shaper
from toolgen.sources.documents import Origin, Reporter, SpecsFolder


@dataclass(frozen=True)
class SharedClasses:
    records: list[Record]
    names: dict[RecordKey, str]
    findings: list[Finding]
    dependencies: set[str]


def load_shared(folder: SpecsFolder, files: Iterable[str]) -> SharedClasses:
    report = Reporter(folder, "")
    shaper = Shaper({})
    for file in files:
        try:
            origins = [*_definitions(folder, file)]
        except FindingError as error:
            report.include(error.finding)
            continue
        for origin in origins:
            errors = report.errors
            if flat := flatten(origin, report):
                check_defaults(flat, report)
                if report.errors == errors:
                    shaper.definition(flat, class_name(name_of(origin)) or "Shared")
    names = {
        key: record.name
        for key, record in shaper.records.items()
        if all(isinstance(part, Origin) for part in key[1:])
    }
    return SharedClasses(
        [*shaper.records.values()], names, report.findings, report.dependencies
    )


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
