"""Mending the references of an imported schema."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

from toolgen.runtime.core.jsontext import compact, fresh_copy
from toolgen.runtime.core.paths import Path, split_pointer
from toolgen.runtime.core.wording import unique
from toolgen.runtime.schema.keywords import DEFS, Node
from toolgen.schema.flatten import name_of
from toolgen.sources.documents import Origin

_CONTAINERS = ("$defs", "definitions", "defs", "schemas")


def redirect_references(schema: Node, source: Any) -> Iterator[tuple[Path, str]]:
    """Point each reference that leads nowhere at its one possible target, and say so.

    That is the schema's only definition of that name, or else what the reference
    reaches from the top of the source.
    """
    named: dict[str, dict[str, Any]] = defaultdict(dict)
    for path, held in objects_in(schema):
        if len(path) > 1 and path[-2] in _CONTAINERS:
            named[str(path[-1])][compact(held)] = held
    redirected: dict[str, str] = {}
    pending = [*objects_in(schema)]
    while pending:
        path, node = pending.pop()
        ref = node.get("$ref")
        if not _is_local(ref) or _target(schema, str(ref)) is not None:
            continue
        ref = str(ref)
        if ref not in redirected:
            name = _steps(ref)[-1]
            targets = [*named[name].values()] or [_target(source, ref)]
            if len(targets) > 1 or not isinstance(targets[0], dict):
                continue
            target = targets[0] if named[name] else fresh_copy(targets[0])
            redirected[ref] = _define(schema, [name], target)
            pending += objects_in(target, path)
            yield (
                *path,
                "$ref",
            ), f"`{ref}` leads nowhere; it became `{redirected[ref]}`"
        node["$ref"] = redirected[ref]


def hoist_references(schema: Node) -> None:
    """Move what local references point at into `$defs`, where no mend displaces it."""
    users: dict[str, list[Node]] = defaultdict(list)
    for _, node in objects_in(schema):
        if str(node.get("$ref")).startswith("#/"):
            users[node["$ref"]].append(node)
    for ref in sorted(users, key=len, reverse=True):
        steps = _steps(ref)
        with contextlib.suppress(LookupError, TypeError, ValueError):
            *_, holder, target = accumulate(steps, _member, initial=schema)
            if len(steps) > 2 or steps[0] not in ("$defs", "definitions"):
                hoisted = _define(schema, steps, target)
                last = int(steps[-1]) if isinstance(holder, list) else steps[-1]
                holder[last] = {"$ref": hoisted}
                for user in users[ref]:
                    user["$ref"] = hoisted


def _define(schema: Node, steps: Sequence[str], target: Any) -> str:
    """Have `target` in `$defs`, and give the reference to it."""
    if not isinstance(schema.get("$defs"), dict):
        schema["$defs"] = {}
    defs = schema["$defs"]
    wanted = name_of(Origin("", tuple(steps)))
    name = unique(wanted, lambda taken: defs.get(taken, target) is not target)
    defs[name] = target
    return DEFS + name


def objects_in(held: Any, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    """Every object, since a target may lie under a key that is no keyword."""
    if isinstance(held, dict):
        yield path, held
        for key, member in held.items():
            yield from objects_in(member, (*path, key))
    elif isinstance(held, list):
        for index, member in enumerate(held):
            yield from objects_in(member, (*path, index))


def _is_local(ref: object) -> bool:
    """A pointer, or a bare name as in `$ref: Stop`."""
    return isinstance(ref, str) and (ref.startswith("#/") or ref.isidentifier())


def _steps(ref: str) -> list[str]:
    return [*split_pointer(unquote(ref))] if ref.startswith("#") else [ref]


def _target(root: Any, ref: str) -> Any:
    try:
        *_, target = accumulate(_steps(ref), _member, initial=root)
    except (LookupError, TypeError, ValueError):
        return None
    return target


def _member(held: Any, step: str) -> Any:
    return held[int(step) if isinstance(held, list) else step]
