"""The one lowering: an outline, written within what a dialect accepts."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from ..core.jsontext import compact, exact_copy, fresh_copy
from ..core.wording import name, unique
from ..schema.decimals import says_decimal
from ..schema.keywords import DEFS, NOTHING, Node, keys_named, walk
from ..schema.phrases import phrase
from .dialect import Cost, Dialect
from .outline import Outline, Outlined
from .translation import with_provider_names

_MAX_NAME = 64
_LONG_ENUM = 250
_MAY_HOLD_DECIMALS = (Decimal, list, dict)
#: Keywords that are not lowered, and so would speak of the names that were replaced.
_ABOUT_NAMES = ("allOf", "dependentRequired", "propertyNames")


class InexpressibleError(Exception):
    """A strict dialect cannot say what the schema means. The text says why."""


@dataclass
class Lowered:
    schema: Node = field(default_factory=dict)
    #: What the root says in words. It belongs in the tool's description.
    preface: str = ""
    #: The provider's name for each property that it would refuse.
    renamed: dict[str, str] = field(default_factory=dict)
    #: (field, keyword) of each constraint that stayed, and of each that became words.
    kept: list[tuple[str, str]] = field(default_factory=list)
    moved: list[tuple[str, str]] = field(default_factory=list)
    cost: Cost = field(default_factory=lambda: Cost(1, 0, 0))


def safe_names(document: Node, dialect: Dialect) -> dict[str, str]:
    """A name for each property that the dialect refuses, unlike any other name."""
    rule = dialect.property_name
    if rule is None:
        return {}
    taken = dict.fromkeys(key for _, node in walk(document) for key in keys_named(node))
    renamed = {}
    for key in [key for key in taken if not rule.fullmatch(key)]:
        letters = unicodedata.normalize("NFKD", key).encode("ascii", "ignore").decode()
        stem = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_") or "field"
        stem = f"_{stem}" if stem[0].isdigit() else stem
        renamed[key] = unique(stem, taken.__contains__, "_", _MAX_NAME)
        taken[renamed[key]] = None
    return renamed


def lower(
    outlined: Outlined,
    dialect: Dialect,
    renamed: dict[str, str],
    *,
    closing: bool = True,
) -> Lowered:
    """Raises `InexpressibleError` if the dialect is strict and would lose meaning."""
    return _Lowering(dialect, renamed, closing).run(outlined)


class _Lowering:
    def __init__(
        self, dialect: Dialect, renamed: dict[str, str], closing: bool
    ) -> None:
        self.dialect = dialect
        self.closing = closing
        self.result = Lowered(renamed=renamed)
        self.optionals = self.unions = self.properties = 0
        self.enum_values = self.characters = 0

    def run(self, outlined: Outlined) -> Lowered:
        if outlined.defs and not self.dialect.recursion:
            raise InexpressibleError("its schema is recursive or too large to inline")
        schema = self._node(outlined.root, "", 0, can_exit=True)
        if outlined.defs:
            schema["$defs"] = {
                def_name: self._node(outline, def_name, 1, can_exit=False)
                for def_name, outline in outlined.defs.items()
            }
        self._check_size()
        result = self.result
        result.schema, result.cost = schema, Cost(1, self.optionals, self.unions)
        if self.closing:
            result.preface = schema.pop("description", "")
        return result

    def _node(self, outline: Outline, at: str, depth: int, can_exit: bool) -> Node:
        node: Node = {"type": outline.type} if outline.type else {}
        words = [*outline.notes]
        for keyword, value in outline.keywords.items():
            if self._keeps(keyword, value, at_root=not depth):
                node[keyword] = _with_floats(value)
                self.result.kept.append((at, keyword))
            else:
                self.result.moved.append((at, keyword))
                words += self._in_words(keyword, value)
        if outline.ref and (can_exit or not self.dialect.recursion_needs_exit):
            node["$ref"] = DEFS + outline.ref
        elif outline.ref:
            words.append(f"another {outline.ref}, shaped like the one that holds it")
        elif outline.branches:
            node["anyOf"] = [
                self._node(branch, at, depth or 1, can_exit)
                for branch in outline.branches
            ]
        elif outline.type == "object":
            node |= self._object(outline, at, depth + 1, can_exit, words)
        elif outline.type == "array":
            node |= self._array(outline, at, depth + 1, can_exit)
        elif not outline.type:
            self._refuse(f"{name(at)} has no type")
        if "enum" in node:
            self._count_enum(node["enum"], at)
        return self._annotated(node, outline, words, at_root=not depth)

    def _keeps(self, keyword: str, value: Any, at_root: bool) -> bool:
        if keyword == "allOf" and (
            at_root or any("$ref" in n for r in value for _, n in walk(r))
        ):
            return False
        if keyword in _ABOUT_NAMES and self.result.renamed:
            return False
        if not _is_sendable(keyword, value):
            return False
        test = self.dialect.keeps.get(keyword)
        return test is not None and test(value)

    def _in_words(self, keyword: str, value: Any) -> list[str]:
        renamed = self.result.renamed
        if keyword == "allOf":
            return [_rule_in_words(_rule_with_names(rule, renamed)) for rule in value]
        if keyword == "propertyNames" and renamed:
            return [f"every other key matching {compact(value)}"]
        return [with_provider_names(phrase(keyword, value), renamed)]

    def _annotated(
        self, node: Node, outline: Outline, words: list[str], at_root: bool
    ) -> Node:
        annotations = dict(outline.annotations)
        description = annotations.pop("description", "")
        kept = {}
        for keyword, value in {} if at_root else annotations.items():
            if keyword == "default":
                value = self._with_names(value, outline)
            elif keyword == "examples":
                value = [self._with_names(example, outline) for example in value]
            if self._keeps(keyword, value, at_root):
                kept[keyword] = _with_floats(value)
            elif keyword == "default" and value is not None:
                words.append(phrase(keyword, value))
            elif keyword == "examples" and value:
                words.append(f"for example {compact(value[0])}")
        if words:
            description = f"{description} ({'; '.join(words)})".lstrip()
        if description:
            kept = {"description": description, **kept}
        if "$ref" in node and kept:
            node = {"anyOf": [node]}  # some providers refuse anything beside `$ref`
        head = {"type": node["type"]} if "type" in node else {}
        return {**head, **kept, **node}

    def _with_names(self, value: Any, outline: Outline | None) -> Any:
        """A default or an example, with its declared keys in the provider's spelling."""
        if outline is None or not self.result.renamed:
            return value
        for branch in outline.branches:
            value = self._with_names(value, branch)
        if isinstance(value, list):
            return [self._with_names(item, outline.items) for item in value]
        if not isinstance(value, dict):
            return value
        declared, translated = outline.properties, {}
        for key, member in value.items():
            shown = self.result.renamed.get(key, key) if key in declared else key
            translated[shown] = self._with_names(
                member, declared.get(key, outline.others)
            )
        return translated

    def _object(
        self, outline: Outline, at: str, depth: int, can_exit: bool, words: list[str]
    ) -> Node:
        dialect, renamed = self.dialect, self.result.renamed
        if outline.others or outline.patterns:
            self._refuse(
                f"{name(at) if at else 'the call'} takes keys that it does not name"
            )
        if dialect.limits and depth > dialect.limits.depth:
            self._refuse(f"it nests more than {dialect.limits.depth} levels deep")
        properties = {}
        required = [
            *(outline.properties if dialect.null_for_absent else outline.required)
        ]
        for key, member in outline.properties.items():
            where = f"{at}.{key}" if at else key
            optional = key not in outline.required
            lowered = self._node(member, where, depth, can_exit or optional)
            if optional and dialect.null_for_absent:
                lowered = self._or_null(lowered, member, where)
            if key in renamed and not key.isascii():
                lowered["description"] = (
                    f"{key}: {lowered.get('description', '')}".strip()
                )
            properties[renamed.get(key, key)] = lowered
            self.properties += 1
            self.characters += len(key)
            self.optionals += optional
            self.unions += "anyOf" in lowered
        node: Node = {"properties": properties}
        if required or dialect.null_for_absent:
            node["required"] = [renamed.get(key, key) for key in required]
        patterns = {
            p: self._node(o, f"{at}.*", depth, True)
            for p, o in outline.patterns.items()
        }
        if patterns and self._keeps("patternProperties", patterns, at_root=False):
            node["patternProperties"] = patterns
        elif patterns:
            words.append(phrase("patternProperties", patterns))
            return node
        if outline.others:
            node["additionalProperties"] = (
                self._node(outline.others, f"{at}.*", depth, True) or True
            )
        elif self.closing:
            node["additionalProperties"] = False
        return node

    def _or_null(self, node: Node, member: Outline, at: str) -> Node:
        if member.nullable:
            if member.annotations.get("default", ...) is not None:
                self._refuse(f"null and absent mean different things for {name(at)}")
            return node
        outer = (
            {"description": node.pop("description")} if "description" in node else {}
        )
        branches = node["anyOf"] if node.keys() == {"anyOf"} else [node]
        return {**outer, "anyOf": [*branches, {"type": "null"}]}

    def _array(self, outline: Outline, at: str, depth: int, can_exit: bool) -> Node:
        can_exit = can_exit or not outline.keywords.get("minItems")
        if outline.prefix and "prefixItems" not in self.dialect.keeps:
            self._refuse(f"{name(at)} is a tuple")
        prefix = [
            self._node(item, f"{at}[]", depth, can_exit) for item in outline.prefix
        ]
        items = self._node(outline.items or Outline(), f"{at}[]", depth, can_exit)
        return {"prefixItems": prefix, "items": items} if prefix else {"items": items}

    def _count_enum(self, values: list[Any], at: str) -> None:
        strings = [value for value in values if isinstance(value, str)]
        characters = sum(map(len, strings))
        self.enum_values += len(values)
        self.characters += characters
        if self.dialect.enums_ignore_case and len({*map(str.lower, strings)}) < len(
            strings
        ):
            self._refuse(f"the values of {name(at)} differ only in letter case")
        limits = self.dialect.limits
        if (
            limits
            and len(strings) > _LONG_ENUM
            and characters > limits.long_enum_characters
        ):
            self._refuse(f"the values of {name(at)} are too long in all")

    def _check_size(self) -> None:
        if limits := self.dialect.limits:
            for what in ("properties", "enum_values", "characters"):
                if getattr(self, what) > (limit := getattr(limits, what)):
                    self._refuse(f"it has more than {limit:,} {what.replace('_', ' ')}")

    def _refuse(self, reason: str) -> None:
        if self.dialect.strict:
            raise InexpressibleError(reason)


def _is_sendable(keyword: str, value: Any) -> bool:
    """Whether it holds no number that a float would round, and no format of our own."""
    rules = walk({keyword: value}) if keyword in _ABOUT_NAMES else ()
    if says_decimal(node for _, node in rules):
        return False
    return type(value) not in _MAY_HOLD_DECIMALS or exact_copy(value) == _with_floats(
        value
    )


def _with_floats(value: Any) -> Any:
    """An SDK cannot write a `Decimal`."""
    return fresh_copy([value])[0] if type(value) in _MAY_HOLD_DECIMALS else value


def _rule_in_words(rule: Node) -> str:
    """A condition or a union that no dialect takes where it stands."""
    if rule == NOTHING:
        return "no value is allowed"
    keyword, held = next(iter(rule.items()))
    if keyword in ("anyOf", "oneOf") and all(
        isinstance(branch, dict) and branch.keys() == {"required"} for branch in held
    ):
        options = (" with ".join(map(name, branch["required"])) for branch in held)
        amount = "at least" if keyword == "anyOf" else "exactly"
        return f"give {amount} one of: {', '.join(options)}"
    return f"satisfying {compact(rule)}"


def _rule_with_names(rule: Node, renamed: dict[str, str]) -> Node:
    if not renamed:
        return rule
    copy: Node = exact_copy(rule)
    for _, node in [*walk(copy)]:
        for keyword in node.keys() & {"properties", "dependentSchemas"}:
            node[keyword] = {
                renamed.get(k, k): held for k, held in node[keyword].items()
            }
        if "required" in node:
            node["required"] = [renamed.get(key, key) for key in node["required"]]
    return copy
