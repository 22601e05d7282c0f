"""Mending the faults of an imported schema that have one meaning, or none."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import getitem
from typing import Any

from toolgen.findings import Finding
from toolgen.importing.imported import Note
from toolgen.importing.spelling import schema_of_type
from toolgen.runtime.core.paths import Path
from toolgen.runtime.schema.keywords import ANNOTATIONS, CONSTRAINTS, Node, walk
from toolgen.runtime.schema.patterns import rewrite_patterns
from toolgen.schema.flatten import upgrade_bounds
from toolgen.schema.patterns import unicode_form
from toolgen.schema.vocabulary import COUNTS, Draft, flaw_in, meant_keyword

_NUMBER_FORMAT = re.compile(
    r"(?P<unsigned>u)?int(?P<bits>8|16|32|64|128)?|float|double"
)
#: With one of these in a schema, taking a rule away can make it refuse more.
_NEGATING = (
    "not",
    "oneOf",
    "if",
    "maxContains",
    "unevaluatedItems",
    "unevaluatedProperties",
)
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")

#: Takes the contract and the place of the fault. Says what it did, or None if nothing.
_Mend = Callable[[Any, Path], str | None]


def mend_root(schema: Node) -> Iterator[str]:
    if schema.get("type") is None:
        rest = {key: schema.pop(key) for key in [*schema] if key != "type"}
        schema |= {"type": "object", **rest}
        yield "the root had no type; it is now `object`"


def loosen_output(contract: dict[str, Any], path: Path) -> str:
    """Give up the faulty part of the output schema, so that no right result is refused."""
    nodes = (node for _, node in walk(contract["output_schema"]))
    if len(path) > 2 and all(node.keys().isdisjoint(_NEGATING) for node in nodes):
        _at(contract, path[:-1]).clear()
        return "that part of the result is left unchecked"
    del contract["output_schema"]
    return "the result is left unchecked"


def mend_all(document: dict[str, Any], findings: Iterable[Finding]) -> list[Note]:
    """Mend what can be of the faults that were found in the document's text."""
    # Last first, so that removing an item moves none that is yet to be mended.
    backwards = sorted(findings, reverse=True, key=lambda found: found[:3])
    notes = [
        Note(found.path, found.rule, f"{found.message}; {change}")
        for found in backwards
        if (change := _mend(document, found))
    ]
    return notes[::-1]


def _mend(contract: dict[str, Any], finding: Finding) -> str | None:
    """Change the contract, and say how. None if the fault cannot be mended."""
    if finding.rule not in _MENDS or len(finding.path) < 2:
        return None
    try:
        _at(contract, finding.path)
    except (KeyError, IndexError, TypeError):
        return None  # another mend moved it; the next round sees it afresh
    return _MENDS[finding.rule](contract, finding.path)


def _at(contract: Any, path: Path) -> Any:
    return reduce(getitem, path, contract)


def _remove(contract: Any, path: Path) -> str:
    del _at(contract, path[:-1])[path[-1]]
    return "it was removed"


def _stray(contract: Any, path: Path) -> str:
    node = _at(contract, path[:-1])
    if path[-1] == "example" and "examples" not in node:
        node["examples"] = [node.pop("example")]
        return "it became `examples`"
    return _remove(contract, path)


def _misspelt(contract: Any, path: Path) -> str:
    node = _at(contract, path[:-1])
    meant = meant_keyword(str(path[-1])) or ""
    if meant in node or flaw_in({meant: node[path[-1]]}, meant, Draft.D2020):
        return _remove(contract, path)
    node[meant] = node.pop(path[-1])
    return f"it became `{meant}`"


def _nullable(contract: Any, path: Path) -> str:
    node = _at(contract, path[:-1])
    del node["nullable"]
    if len(path) == 2:
        return "it was removed"
    if path[-3:-2] in (("anyOf",), ("oneOf",)) and node.keys() <= ANNOTATIONS:
        node["type"] = "null"  # how OpenAPI 3.0 makes a reference nullable
    else:
        allow_null(node)
    return "the type now includes null"


def allow_null(node: Node) -> None:
    if isinstance(node.get("type"), str) and node.keys().isdisjoint(
        ("const", "$ref", "allOf", "anyOf", "oneOf")
    ):
        node["type"] = [*dict.fromkeys([node["type"], "null"])]
        if isinstance(node.get("enum"), list) and None not in node["enum"]:
            node["enum"].append(None)
    elif rules := {key: node.pop(key) for key in [*node] if key not in ANNOTATIONS}:
        node["anyOf"] = [rules, {"type": "null"}]


def _number_format(contract: Any, path: Path) -> str | None:
    node = _at(contract, path[:-1])
    width = _NUMBER_FORMAT.fullmatch(node["format"])
    if width is None:
        return None
    bounds = {"minimum": 0} if width["unsigned"] else {}
    # Wider bounds are past what a JavaScript client can read exactly.
    if width["bits"] and (bits := int(width["bits"])) <= 32:
        low = 0 if width["unsigned"] else -(2 ** (bits - 1))
        bounds = {"minimum": low, "maximum": low + 2**bits - 1}
    if not bounds or node.get("type") == "string":
        return _remove(contract, path)
    if not all(isinstance(node.get(key, 0), int | float) for key in bounds):
        return None  # the next round sees it again, with its bounds mended
    for key, bound in bounds.items():
        node[key] = (max if key == "minimum" else min)(node.get(key, bound), bound)
    del node["format"]
    return "it became bounds"


def _foreign_pattern(contract: Any, path: Path) -> str:
    is_key = path[-2] == "patternProperties"
    node = _at(contract, path[:-2] if is_key else path[:-1])
    written = str(path[-1]) if is_key else node["pattern"]
    meant = unicode_form(written)
    rewrite_patterns(node, lambda pattern: meant if pattern == written else pattern)
    return f"it became `{meant}`"


def _bounds(contract: Any, path: Path) -> str:
    upgrade_bounds(_at(contract, path[:-1]))
    return "the bound was rewritten"


def _tuple_items(contract: Any, path: Path) -> str | None:
    node = _at(contract, path[:-1])
    if "prefixItems" in node:
        return None
    if leading := node.pop("items"):
        node["prefixItems"] = leading
    if "additionalItems" in node:
        node["items"] = node.pop("additionalItems")
    return "it became `prefixItems`"


def _bad_value(contract: Any, path: Path) -> str | None:
    node, keyword = _at(contract, path[:-1]), path[-1]
    value = node[keyword]
    if keyword == "required" and isinstance(value, bool):
        owner = _at(contract, path[:-3]) if path[-3:-2] == ("properties",) else {}
        if value and isinstance(owner.setdefault("required", []), list):
            owner["required"] = [*dict.fromkeys([*owner["required"], path[-2]])]
        del node[keyword]
        return "it moved to the object's `required`" if value else "it was removed"
    if keyword == "type" and value not in (None, []):
        written = "|".join(map(str, value)) if isinstance(value, list) else value
        if (meant := schema_of_type(written)) is None:
            return None
        if not meant:
            return _remove(contract, path)
        node |= meant | node | {"type": meant["type"]}
        return f"it became {node['type']}"
    if (
        keyword in (*COUNTS, *CONSTRAINTS["number"])
        and isinstance(value, str)
        and _NUMBER.fullmatch(value)
    ):
        node[keyword] = json.loads(value)
        return "it became a number"
    says_nothing = value is None or value in ([], {}) or keyword in ANNOTATIONS
    return _remove(contract, path) if says_nothing else None


_MENDS: dict[str, _Mend] = {
    "nullable": _nullable,
    "draft4-bound": _bounds,
    "tuple-items": _tuple_items,
    "bad-schema": _bad_value,
    "foreign-pattern": _foreign_pattern,
    "unknown-format": _number_format,
    "unknown-keyword": _stray,
    "misspelt-keyword": _misspelt,
    **dict.fromkeys(("ignored-keyword", "unknown-draft"), _remove),
    **dict.fromkeys(("bad-default", "bad-example", "tested-default"), _remove),
}
