"""The requests that a model is tried on: examples with a `prompt`, and files of more."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from toolgen.analysis import Project
from toolgen.findings import Finding, FindingError
from toolgen.sources.documents import Document
from toolgen.sources.records import read_document

_FORM = "A case has `prompt` and `tool`, and may have `arguments`, `accept`, `optional`, `ignore` and `id`."


class Case(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    prompt: Annotated[str, msgspec.Meta(pattern=r"\S")]
    #: None for a request that needs no tool.
    tool: str | None
    arguments: dict[str, Any] = {}
    #: The arguments that have several right values.
    accept: dict[str, Annotated[list[Any], msgspec.Meta(min_length=1)]] = {}
    #: Those that may also be left out.
    optional: list[str] = []
    #: Those that are right whatever they hold, such as free text.
    ignore: list[str] = []
    id: str | int | None = None

    @property
    def right_values(self) -> dict[str, list[Any]]:
        values = {key: [value] for key, value in self.arguments.items()}
        return values | {k: values.get(k, []) + more for k, more in self.accept.items()}


class Written(NamedTuple):
    """A case, and where to report a fault in it."""

    case: Case
    file: str
    document: Document
    path: tuple[str | int, ...]

    def fault(self, message: str, hint: str) -> Finding:
        return self.document.finding(self.path, "bad-case", message, hint)._replace(
            file=self.file
        )


def example_cases(project: Project) -> Iterator[Written]:
    for name, spec in project.specs.items():
        for index, example in enumerate(spec.examples):
            if example.prompt:
                case = Case(example.prompt, name, example.arguments)
                document = project.folder.document(spec.file)
                file = str(project.folder.root / spec.file)
                yield Written(case, file, document, ("examples", index))


def file_cases(path: Path) -> tuple[list[Written], list[Finding]]:
    try:
        document = read_document(path, str(path))
    except FindingError as error:
        return [], [error.finding]
    if not isinstance(document.value, list):
        hint = f"Write one case for each item. {_FORM}"
        return [], [document.finding((), "bad-case", "the file is not a list", hint)]
    cases, findings = [], []
    for index, entry in enumerate(document.exact_value):
        try:
            cases.append(
                Written(msgspec.convert(entry, Case), str(path), document, (index,))
            )
        except msgspec.ValidationError as error:
            hint = f"{_FORM} Write `tool: null` if no tool should be called."
            findings.append(document.finding((index,), "bad-case", str(error), hint))
    return cases, findings
