"""YAML 1.2 as JSON data with positions, composed from libyaml's events.

PyYAML's own loaders read YAML 1.1, in which `no` is false, and put no bound on aliases.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import yaml

MAX_NESTING = 200
#: How much aliases may add to a document, in characters plus ten for each value.
MAX_ALIAS_GROWTH = 2_000_000
_NODE_WEIGHT = 10

Position: TypeAlias = tuple[int, int]
#: The position of each member of each container, by the container's id.
Marks: TypeAlias = dict[int, dict[str | int, Position]]

_Number: TypeAlias = Callable[[str], Any]

_WORDS: dict[str, Any] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_NUMBER = re.compile(
    r"(?P<integer>[-+]?[0-9]+)|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
    r"|(?P<special>[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))"
)
_CORE_TAGS = {
    f"tag:yaml.org,2002:{n}" for n in ("int", "float", "bool", "null", "map", "seq")
}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")
_YAML_11_TAGS = {f"tag:yaml.org,2002:{n}" for n in ("timestamp", "binary")}
_STRING_TAGS = {"!", "tag:yaml.org,2002:str"}


class YamlError(Exception):
    def __init__(self, position: Position, rule: str, message: str, hint: str) -> None:
        super().__init__(message)
        self.position, self.rule = position, rule
        self.message, self.hint = message, hint


def too_deep(position: Position) -> YamlError:
    message = f"the file nests more than {MAX_NESTING} levels deep"
    return YamlError(position, "too-deep", message, "Flatten the schema.")


class _Node(NamedTuple):
    value: Any
    #: A scalar's spelling, which is what counts when it is a key.
    text: str | None
    weight: int
    height: int = 0


@dataclass(slots=True)
class _Open:
    """A mapping or sequence whose end has not come yet."""

    value: Any
    anchor: str | None
    position: Position
    marks: dict[str | int, Position]
    key: str | None = None
    merging: bool = False
    merged: list[dict[str, Any]] = field(default_factory=list)
    weight: int = _NODE_WEIGHT
    height: int = 0


def plain_value(text: str, read: _Number = float) -> Any:
    """What an unquoted scalar means. Raises ValueError for a number that JSON lacks."""
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    if number is None:
        return text
    if number["integer"] or number["based"]:
        return int(text, 0 if number["based"] else 10)
    if number["special"] or not math.isfinite(float(text)):
        raise ValueError(text)
    return read(text)


def compose(
    text: str, *, lenient: bool = False, number: _Number = float
) -> tuple[Any, Marks]:
    """If `lenient`, the later of two keys counts, and what JSON lacks is read as text.

    `number` reads each literal with a fraction or an exponent.
    """
    composer = _Composer(lenient, number)
    text = _CONTROL.sub(" ", text) if lenient else text
    try:
        for event in yaml.parse(text, Loader=yaml.CBaseLoader):
            composer.take(event)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        position = (mark.line + 1, mark.column + 1) if mark else (1, 1)
        # libyaml reads ahead, and can meet its own limit before we meet ours.
        if "nesting depth" in str(error.problem):
            raise too_deep(position) from error
        message = f"{error.problem} {error.context or ''}".strip()
        hint = "Indent with spaces, and quote text that holds `: ` or starts with a symbol."
        raise YamlError(position, "syntax", message, hint) from error
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        hint = "Remove the character, or write it as an escape inside double quotes."
        raise YamlError((line, 1), "syntax", str(error.reason), hint) from error
    return composer.root, composer.marks


class _Composer:
    def __init__(self, lenient: bool, number: _Number) -> None:
        self._lenient, self._number = lenient, number
        self.root: Any = None
        self.marks: Marks = {}
        self._open: list[_Open] = []
        self._anchors: dict[str, _Node] = {}
        self._growth = 0

    def take(self, event: Any) -> None:
        kind = type(event)
        position = (event.start_mark.line + 1, event.start_mark.column + 1)
        if kind is yaml.ScalarEvent:
            self._add(
                self._scalar(event, position), event.anchor, position, not event.style
            )
        elif kind is yaml.AliasEvent:
            self._add(self._alias(event.anchor, position), None, position)
        elif kind in (yaml.MappingStartEvent, yaml.SequenceStartEvent):
            self._check_tag(event, position)
            self._check_height(1, position)
            value: Any = {} if kind is yaml.MappingStartEvent else []
            marks = self.marks[id(value)] = {}
            self._open.append(_Open(value, event.anchor, position, marks))
        elif kind in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
            done = self._open.pop()
            for merged in done.merged:
                for key in (key for key in merged if key not in done.value):
                    done.value[key] = merged[key]
                    done.marks[key] = self.marks[id(merged)][key]
            node = _Node(done.value, None, done.weight, done.height + 1)
            self._add(node, done.anchor, done.position)

    def _scalar(self, event: Any, position: Position) -> _Node:
        self._check_tag(event, position)
        value = text = event.value
        if event.tag in _CORE_TAGS or not (event.style or event.tag):
            try:
                value = plain_value(text, self._number)
            except ValueError:
                message = f"{text[:40]} is not a number that JSON can hold"
                hint = "Use a finite number, or quote it if it is text."
                if not self._lenient:
                    raise YamlError(position, "syntax", message, hint) from None
        return _Node(value, text, len(text) + _NODE_WEIGHT)

    def _alias(self, anchor: str, position: Position) -> _Node:
        if anchor not in self._anchors:
            message = f"the alias *{anchor} has no anchor that ends before it"
            hint = "Define the anchor first. For a recursive schema, use `$ref`."
            raise YamlError(position, "syntax", message, hint)
        node = self._anchors[anchor]
        self._check_height(node.height, position)
        self._growth += node.weight
        if self._growth > MAX_ALIAS_GROWTH:
            message = "the aliases expand to more than 2 MB"
            raise YamlError(
                position, "too-large", message, "Share schemas with `$ref`."
            )
        return node

    def _add(
        self, node: _Node, anchor: str | None, position: Position, plain: bool = False
    ) -> None:
        if anchor:
            self._anchors[anchor] = node
        if not self._open:
            if self.root is not None and node.value is not None:
                message = "the file holds more than one YAML document"
                raise YamlError(
                    position, "syntax", message, "Give each tool its own file."
                )
            self.root = self.root if node.value is None else node.value
            return
        parent = self._open[-1]
        parent.weight += node.weight
        parent.height = max(parent.height, node.height)
        if type(parent.value) is list:
            parent.marks[len(parent.value)] = position
            parent.value.append(node.value)
        elif parent.key is None:
            self._add_key(parent, node, position)
            parent.merging = plain and node.text == "<<"
        else:
            if parent.merging:
                parent.merged += _mappings(node.value, position)
            else:
                parent.value[parent.key] = node.value
            parent.key = None

    def _add_key(self, parent: _Open, node: _Node, position: Position) -> None:
        if node.text is None:
            hint = "Quote text that starts with `{` or `[`."
            raise YamlError(position, "syntax", "a key must be text", hint)
        if node.text in parent.value and not self._lenient:
            message = (
                f"`{node.text}` is already set on line {parent.marks[node.text][0]}"
            )
            raise YamlError(position, "duplicate-key", message, "Keep one of the two.")
        parent.key = node.text
        parent.marks[node.text] = position

    def _check_tag(self, event: Any, position: Position) -> None:
        if event.tag and event.tag not in _CORE_TAGS | _STRING_TAGS:
            if self._lenient and event.tag in _YAML_11_TAGS:
                return
            message = f"the tag {event.tag} has no meaning in JSON"
            hint = "Remove the tag, or quote text that starts with `!`."
            raise YamlError(position, "syntax", message, hint)

    def _check_height(self, height: int, position: Position) -> None:
        if len(self._open) + height > MAX_NESTING:
            raise too_deep(position)


def _mappings(value: Any, position: Position) -> list[dict[str, Any]]:
    mappings = value if isinstance(value, list) else [value]
    if not all(isinstance(mapping, dict) for mapping in mappings):
        hint = "Write `<<: *anchor`, where the anchor names a mapping."
        raise YamlError(position, "syntax", "only mappings can be merged", hint)
    return mappings
