"""Finding what a `$ref` means, without leaving the specs folder."""

import posixpath
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit

from toolgen.runtime.core.paths import Path, split_pointer
from toolgen.runtime.core.wording import suggestion
from toolgen.runtime.schema.keywords import Node, subschemas
from toolgen.schema.vocabulary import Draft, draft_named
from toolgen.sources.documents import Origin, Reporter
from toolgen.sources.folder import SCHEMA_KEYS, is_shared

#: Gives files a URI for relative `$id`s to resolve against. It is never fetched.
_BASE = "https://specs.invalid/"


class UnresolvedError(Exception):
    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.message, self.hint = message, hint


@dataclass(eq=False)
class Resource:
    """A schema with a URI of its own, and the anchors inside it."""

    uri: str
    origin: Origin
    draft: Draft
    index: "Index"
    anchors: dict[str, Origin] = field(default_factory=dict)
    dynamic_anchors: dict[str, Origin] = field(default_factory=dict)


class Index:
    """The resources of one shared file, or of one schema of a contract."""

    def __init__(self, root: Origin, schema: Any) -> None:
        self.by_uri: dict[str, Resource] = {}
        self.by_path: dict[Path, Resource] = {}
        # The query keeps a contract's schema apart from the file that holds it.
        uri = (
            _BASE
            + quote(root.file, errors="surrogatepass")
            + "".join(f"?{step}" for step in root.path)
        )
        top = self.by_uri[uri] = self.by_path[root.path] = Resource(
            uri, root, Draft.D2020, self
        )
        pending = [(root, schema, top)]
        while pending:
            origin, node, resource = pending.pop()
            if isinstance(node, dict):
                resource = self._register(origin, node, resource)
                pending += [
                    (origin.at(*s), inner, resource) for s, inner in subschemas(node)
                ]

    def _register(self, origin: Origin, node: Node, resource: Resource) -> Resource:
        draft = draft_named(node["$schema"]) if "$schema" in node else None
        draft = draft or resource.draft
        own_id = node.get("id" if draft is Draft.D4 else "$id")
        if not isinstance(own_id, str) or (draft <= Draft.D7 and "$ref" in node):
            own_id = ""
        uri, _, anchor = own_id.partition("#")
        if uri or draft is not resource.draft:
            resource = Resource(_join(resource.uri, uri), origin, draft, self)
            self.by_path[origin.path] = resource
            if uri or origin == self.by_uri[resource.uri].origin:
                self.by_uri[resource.uri] = resource
        named = self.by_uri[resource.uri]
        for name in (anchor, node.get("$anchor"), node.get("$dynamicAnchor")):
            if name and isinstance(name, str):
                named.anchors[name] = origin
        if isinstance(node.get("$dynamicAnchor"), str):
            named.dynamic_anchors[node["$dynamicAnchor"]] = origin
        if node.get("$recursiveAnchor") is True:
            named.dynamic_anchors[""] = origin
        return resource

    def enclosing(self, path: Path) -> Resource:
        while path not in self.by_path:
            path = path[:-1]
        return self.by_path[path]


class Resolver:
    def __init__(self, report: Reporter) -> None:
        self._report = report
        self._folder = report.folder
        self._indexes: dict[Origin, Index] = {}

    def resource_at(self, origin: Origin) -> Resource:
        shared = is_shared(origin.file)
        in_contract = not shared and origin.path[:1] in [(key,) for key in SCHEMA_KEYS]
        root = Origin(origin.file, origin.path[:1] if in_contract else ())
        indexes = self._folder.memo if shared else self._indexes
        if root not in indexes:
            indexes[root] = Index(root, self._folder.value_at(root))
        index: Index = indexes[root]
        return index.enclosing(origin.path)

    def resolve(self, ref: str, within: Resource) -> Origin:
        """Raises `UnresolvedError`, or `FindingError` for a file that is broken."""
        address, _, fragment = ref.partition("#")
        resource = within.index.by_uri.get(_join(within.uri, address))
        resource = resource or self.resource_at(self._file(address, within.origin.file))
        fragment = unquote(fragment)
        if not fragment or fragment.startswith("/"):
            return self._follow(resource.origin, fragment, ref)
        if fragment not in resource.anchors:
            hint = f"To point at a definition, write `{address}#/$defs/{fragment}`."
            raise UnresolvedError(f"`{ref}` names no anchor", hint)
        return resource.anchors[fragment]

    def _file(self, address: str, referrer: str) -> Origin:
        name = posixpath.normpath(
            posixpath.join(posixpath.dirname(referrer), unquote(address))
        )
        if ":" in address or name.startswith(("/", "../")):
            hint = "Copy the schema into a `_` file in the specs folder, and refer to that."
            raise UnresolvedError(f"`{address}` is outside the specs folder", hint)
        self._report.dependencies.add(name)
        if not self._folder.holds(name):
            hint = "Write the path relative to this file. Links may not lead out of the folder."
            raise UnresolvedError(f"the specs folder has no file `{name}`", hint)
        return Origin(name)

    def _follow(self, origin: Origin, fragment: str, ref: str) -> Origin:
        value = self._folder.value_at(origin)
        for step in split_pointer(fragment):
            if isinstance(value, dict) and step in value:
                origin, value = origin.at(step), value[step]
            elif isinstance(value, list) and step in map(str, range(len(value))):
                origin, value = origin.at(int(step)), value[int(step)]
            else:
                keys = [*value] if isinstance(value, dict) else []
                raise UnresolvedError(
                    f"`{ref}` leads nowhere: there is no `{step}`",
                    suggestion(step, keys),
                )
        if not isinstance(value, dict | bool):
            raise UnresolvedError(f"`{ref}` is not a schema", "Point at a schema.")
        return origin


def _join(base: str, address: str) -> str:
    try:
        return address if urlsplit(address).scheme else urljoin(base, address)
    except ValueError:
        return address
