"""Mending the faults of an imported schema that have one meaning, or none."""

import contextlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import accumulate
from operator import getitem
from typing import Any
from urllib.parse import unquote

from toolgen.findings import Finding
from toolgen.runtime.core.paths import Path, split_pointer
from toolgen.runtime.core.wording import unique
from toolgen.runtime.schema.jsontypes import ALL_TYPES
from toolgen.runtime.schema.keywords import ANNOTATIONS, CONSTRAINTS, DEFS, Node
from toolgen.schema.flatten import name_of, upgrade_bounds
from toolgen.schema.vocabulary import COUNTS, Draft, flaw_in, meant_keyword
from toolgen.sources.documents import Origin

_TYPE_NAMES = {
    **{name: name for name in ALL_TYPES},
    "str": "string",
    "int": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
    "none": "null",
}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")

#: Takes the contract and the place of the fault. Says what it did, or None if nothing.
_Mend = Callable[[Any, Path], str | None]


def mend_root(schema: object) -> Iterator[str]:
    if not isinstance(schema, dict):
        return
    if "properties" not in schema:
        strays = [key for key in schema if _is_stray_property(schema, key)]
        if strays:
            schema["properties"] = {key: schema.pop(key) for key in strays}
            yield "the parameters stood at the root; they are now under `properties`"
    if schema.get("type") is None:
        rest = {key: schema.pop(key) for key in [*schema] if key != "type"}
        schema |= {"type": "object", **rest}
        yield "the root had no type; it is now `object`"


def _is_stray_property(schema: Node, key: str) -> bool:
    looks_like_one = isinstance(schema[key], dict) and isinstance(
        schema[key].get("type"), str
    )
    return looks_like_one and flaw_in(schema, key, Draft.D2020) is not None


def mend(contract: dict[str, Any], finding: Finding) -> str | None:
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


def hoist_references(schema: Any) -> None:
    """Move what local references point at into `$defs`, where no mend displaces it."""
    users: dict[str, list[Node]] = defaultdict(list)
    pending = [schema]
    while pending:
        held = pending.pop()
        if isinstance(held, dict) and str(held.get("$ref")).startswith("#/"):
            users[held["$ref"]].append(held)
        pending += (
            held.values()
            if isinstance(held, dict)
            else held if isinstance(held, list) else ()
        )
    for ref in sorted(users, key=len, reverse=True):
        steps = split_pointer(unquote(ref))
        with contextlib.suppress(LookupError, TypeError, ValueError):
            *_, holder, target = accumulate(steps, _member, initial=schema)
            if len(steps) > 2 or steps[0] not in ("$defs", "definitions"):
                defs = schema.setdefault("$defs", {})
                name = unique(name_of(Origin("", tuple(steps))), defs.__contains__)
                defs[name] = target
                users[ref].append({})
                holder[int(steps[-1]) if isinstance(holder, list) else steps[-1]] = (
                    users[ref][-1]
                )
                for user in users[ref]:
                    user["$ref"] = DEFS + name


def _member(held: Any, step: str) -> Any:
    return held[int(step) if isinstance(held, list) else step]


def _nullable(contract: Any, path: Path) -> str:
    node = _at(contract, path[:-1])
    del node["nullable"]
    if len(path) == 2:
        return "it was removed"
    if path[-3:-2] in (("anyOf",), ("oneOf",)) and node.keys() <= ANNOTATIONS:
        node["type"] = "null"  # how OpenAPI 3.0 makes a reference nullable
    elif isinstance(node.get("type"), str) and node.keys().isdisjoint(
        ("const", "$ref", "allOf", "anyOf", "oneOf")
    ):
        node["type"] = [*dict.fromkeys([node["type"], "null"])]
        if isinstance(node.get("enum"), list) and None not in node["enum"]:
            node["enum"].append(None)
    elif rules := {key: node.pop(key) for key in [*node] if key not in ANNOTATIONS}:
        node["anyOf"] = [rules, {"type": "null"}]
    return "the type now includes null"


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
    if keyword == "type" and value:
        written = value if isinstance(value, list) else [value]
        meant = [*dict.fromkeys(_TYPE_NAMES.get(str(name).lower()) for name in written)]
        if None in meant:
            return _remove(contract, path) if str(value).lower() == "any" else None
        node[keyword] = meant if isinstance(value, list) else meant[0]
        return f"it became {node[keyword]}"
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
    "unknown-keyword": _stray,
    "misspelt-keyword": _misspelt,
    **dict.fromkeys(("ignored-keyword", "unknown-draft"), _remove),
    **dict.fromkeys(("bad-default", "bad-example", "tested-default"), _remove),
}
