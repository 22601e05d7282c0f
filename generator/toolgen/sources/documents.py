"""A parsed file that knows where its values are."""

import json
import re
from functools import cached_property
from pathlib import Path as FilePath
from typing import Any, NamedTuple

import jiter

from toolgen.findings import Finding, FindingError, Level
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.core.jsontext import (
    UnreadableError,
    number_as_written,
    read_numbers,
)
from toolgen.runtime.core.paths import Path
from toolgen.sources.folder import read_source
from toolgen.sources.yaml12 import Marks, Position, YamlError, compose, too_deep

#: What JSON allows in a string and libyaml does not.
_NOT_YAML = re.compile(r"(?<=\\u)[dD]|[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_JSON_POSITION = re.compile(r" at line (\d+) column (\d+)$")


class Origin(NamedTuple):
    """A place in a file of the specs folder."""

    file: str
    path: Path = ()

    def at(self, *steps: str | int) -> "Origin":
        return Origin(self.file, self.path + steps)


class Document:
    #: Why it had to be read leniently, if it was.
    warning: Finding | None = None

    def __init__(self, name: str, text: str, *, lenient: bool = False) -> None:
        """Raises `FindingError` if the text cannot be parsed. See `compose` for `lenient`."""
        self.name = name
        self._text = text
        try:
            if name.lower().endswith(".json"):
                self.value = _parse_json(text, lenient)
            else:
                self._layout = compose(text, lenient=lenient)
                self.value = self._layout[0]
        except YamlError as error:
            line, column = error.position
            raise FindingError(
                Finding(
                    name, line, column, "error", error.rule, error.message, error.hint
                )
            ) from error

    @cached_property
    def _layout(self) -> tuple[Any, Marks]:
        """JSON is also YAML, which is how its positions are found when needed."""
        try:
            return compose(_NOT_YAML.sub("0", self._text), lenient=True)
        except YamlError:
            return None, {}

    @cached_property
    def exact_value(self) -> Any:
        """`value`, with a `Decimal` for each number that a float would spell otherwise."""
        if self.name.lower().endswith(".json"):
            return read_numbers(self._text, _number)
        return compose(self._text, lenient=True, number=_number)[0]

    def position(self, path: Path) -> Position:
        """Where `path` is, or else the nearest place that holds it."""
        value, marks = self._layout
        position = next(iter(marks.get(id(value), {}).values()), (1, 1))
        for step in path:
            if step not in marks.get(id(value), ()):
                break
            position = marks[id(value)][step]
            value = value.get(step) if isinstance(value, dict) else value[step]
        return position

    def finding(
        self,
        path: Path,
        rule: str,
        message: str,
        hint: str,
        level: Level = "error",
        tool: str | None = None,
    ) -> Finding:
        line, column = self.position(path)
        return Finding(self.name, line, column, level, rule, message, hint, tool, path)


def _number(literal: str) -> Any:
    try:
        return number_as_written(literal)
    except (
        UnreadableError
    ):  # past the limits of a decimal, so only a float can be meant
        return float(literal)


def _parse_json(text: str, lenient: bool) -> Any:
    try:
        value = jiter.from_json(
            text.encode(), allow_inf_nan=False, catch_duplicate_keys=not lenient
        )
    except ValueError as error:
        message, line, column, _ = _JSON_POSITION.split(str(error))
        position = (int(line), max(int(column), 1))
        if "recursion" in message:
            raise too_deep(position) from error
        if "duplicate key" in message:
            raise YamlError(
                position, "duplicate-key", message, "Keep one of the two."
            ) from error
        hint = "JSON has double quotes, and no comments or trailing commas."
        raise YamlError(position, "syntax", message, hint) from error
    try:
        json.dumps(value, allow_nan=False)
    except ValueError as error:
        message = "a number is too large for a float"
        raise YamlError((1, 1), "syntax", message, "Use a finite number.") from error
    return value


class SpecsFolder:
    """The files of a specs folder, each read once."""

    def __init__(self, root: FilePath, texts: dict[str, str] | None = None) -> None:
        self.root = root
        self._texts = {} if texts is None else texts
        self._documents: dict[str, Document] = {}
        #: For what other modules derive from a file.
        self.memo: dict[object, Any] = {}

    def holds(self, name: str) -> bool:
        """Whether `name` is a file that, links followed, lies within the folder."""
        path = self.root / name
        try:
            return path.is_file() and path.resolve().is_relative_to(self.root.resolve())
        except (OSError, ValueError):
            return False

    def document(self, name: str) -> Document:
        """Raises `FindingError` if the file cannot be read."""
        if name not in self._documents:
            text = self._texts.get(name)
            if text is None:
                text = read_source(self.root / name, name)
            self._documents[name] = Document(name, text)
        return self._documents[name]

    def forget(self, name: str) -> None:
        self._documents.pop(name, None)

    def value_at(self, origin: Origin, *, exact: bool = False) -> Any:
        document = self.document(origin.file)
        value = document.exact_value if exact else document.value
        for step in origin.path:
            value = value[step]
        return value


class Reporter:
    """Collects the findings about one contract and the files that it refers to."""

    def __init__(self, folder: SpecsFolder, file: str, tool: str | None = None) -> None:
        self.folder = folder
        self.file = file
        self.tool = tool
        self.findings: list[Finding] = []
        #: The other files that were looked for, whether or not they exist.
        self.dependencies: set[str] = set()
        self.errors = 0
        #: As far as it could be loaded, even with errors, for the checks across tools.
        self.contract: Contract | None = None

    def add(
        self, origin: Origin, rule: str, message: str, hint: str, level: Level = "error"
    ) -> None:
        tool = self.tool if origin.file == self.file else None
        document = self.folder.document(origin.file)
        self.include(document.finding(origin.path, rule, message, hint, level, tool))

    def include(self, finding: Finding) -> None:
        self.findings.append(finding)
        self.errors += finding.level == "error"
