"""Output schemas, which are lenient because real servers break their own.

They keep the names, types and descriptions of fields. No field is required, any may be
null, others may come, and values are not judged.
"""

from collections import deque
from collections.abc import Iterator, Sequence

from toolgen.importing.openapi import media
from toolgen.importing.openapi.elements import Element
from toolgen.importing.openapi.families import branches_of, parts_of
from toolgen.importing.openapi.keywords import types_of
from toolgen.importing.openapi.library import Library
from toolgen.importing.openapi.prose import plain_text
from toolgen.runtime.core.via import is_json
from toolgen.runtime.schema.keywords import Node

#: What ends the name of a shared schema, by how many references lead to it. Past the
#: last, only the type is kept: in a large API, every object leads to all the others.
_ROLES = ("Output", "Summary")


def successes(operation: Element) -> Iterator[Element]:
    for status, response in operation["responses"].members().items():
        if status.startswith("2"):
            yield response.resolved()


def offered_types(operation: Element, response: Element) -> list[str]:
    if response.written("schema"):
        return media.swagger_types(operation, "produces") or [media.JSON]
    return [*response["content"].members()]


def output_schema(operation: Element, library: Library) -> Node | None:
    """None unless every success is described as JSON."""
    schemas = []
    for response in successes(operation):
        offered = offered_types(operation, response)
        media_type = media.preferred(offered)
        offer = response["content"][media_type] or response
        schema = offer.written("schema")
        if not (schema and is_json(media_type)) or media.is_binary(schema):
            return None
        schemas.append(schema)
    return _Results(library).lenient(schemas, 0) or None


class _Results:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._known_kinds: dict[Element, set[str]] = {}

    def lenient(self, schemas: Sequence[Element], hops: int) -> Node:
        """What takes any value that one of `schemas` does."""
        if len(schemas) == 1 and schemas[0].is_reference and hops < len(_ROLES):
            target = schemas[0].resolved()
            if self._kinds(target) & {"object", "array"}:
                return self._library.reference(
                    target, _ROLES[hops], lambda: self.lenient([target], hops + 1)
                )
        parts = [part for schema in schemas for part in _all_parts(schema)]
        description = plain_text(
            next(filter(None, (s.text("description") for s in schemas)), "")
        )
        node: Node = {"description": description} if description else {}
        kinds = [*map(self._kinds, schemas)]
        if not (kinds and all(kinds)):
            return node
        allowed = set[str]().union(*kinds) - {"null"}
        node["type"] = [*sorted(allowed), "null"] if allowed else "null"
        hops += any(part.is_reference for part in parts)
        if hops <= len(_ROLES):
            node |= self._members(parts, hops)
        return node

    def _kinds(self, schema: Element) -> set[str]:
        """The types that a value may have. Empty for any."""
        if schema not in self._known_kinds:
            self._known_kinds[schema] = set()  # in case it is among its own branches
            self._known_kinds[schema] = self._find_kinds(parts_of(schema))
        return self._known_kinds[schema]

    def _find_kinds(self, parts: list[Element]) -> set[str]:
        for part in parts:
            if kinds := types_of(part):
                return {*kinds}
        for part in parts:
            options = [*map(self._kinds, branches_of(part))]
            if options and all(options):
                return set[str]().union(*options)
        return {"object"} if any(part.get("properties") for part in parts) else set()

    def _members(self, parts: list[Element], hops: int) -> Node:
        declared: dict[str, list[Element]] = {}
        for part in parts:
            for key, member in part.written("properties").members().items():
                if not member.flag("writeOnly"):
                    declared.setdefault(key, []).append(member)
        node: Node = {}
        if declared:
            node["properties"] = {
                key: self.lenient(members, hops) for key, members in declared.items()
            }
            node["additionalProperties"] = True
        if items := [part.written("items") for part in parts if part.get("items")]:
            node["items"] = self.lenient(items, hops)
        return node


def _all_parts(schema: Element) -> list[Element]:
    """In the order of the document, with those of each branch."""
    found, pending = dict[Element, None](), deque([schema])
    while pending:
        fresh = [part for part in parts_of(pending.popleft()) if part not in found]
        found |= dict.fromkeys(fresh)
        pending += (branch for part in fresh for branch in branches_of(part))
    return [*found]
