"""The schemas that a document shares among its operations, each converted once."""

from collections.abc import Callable
from pathlib import PurePosixPath

from toolgen.importing.digests import reachable, shared_labels
from toolgen.importing.imported import SHARED, Note, SharedSchema
from toolgen.importing.openapi.elements import Element, InexpressibleError
from toolgen.importing.openapi.families import schema_name
from toolgen.importing.openapi.keywords import Warn
from toolgen.runtime.core.paths import pointer
from toolgen.runtime.schema.keywords import Node

#: Steps of a pointer that say nothing of what it points at.
_FILLERS = frozenset(
    {"allOf", "anyOf", "oneOf", "items", "properties", "additionalProperties"}
    | {"schema", "content", "application/json", "requestBody"}
)


class Library:
    def __init__(self) -> None:
        self.shared: dict[str, SharedSchema] = {}
        #: What was mended since `take_notes` was last called.
        self._notes: list[Note] = []
        #: A queue, since references can chain more deeply than Python can recur.
        self._pending: dict[str, tuple[Element, str, Callable[[], Node]]] = {}
        self._faults: dict[str, InexpressibleError] = {}
        self._uses: dict[str, frozenset[str]] = {}

    def reference(self, target: Element, role: str, make: Callable[[], Node]) -> Node:
        """`role` ends its name, and tells apart the forms that one schema is needed in."""
        label = f"{_label(target)} {role}".strip()
        if label not in self._uses:
            self._uses[label] = frozenset()
            self._pending[label] = target, _name(target) + role, make
        return {"$ref": SHARED + label}

    def define(self, name: str, schema: Node) -> Node:
        """A reference to a schema that is ours, and not the document's."""
        label = f"({name})"
        self.shared[label] = SharedSchema((), schema, name)
        self._uses[label] = frozenset()
        return {"$ref": SHARED + label}

    def target_of(self, node: Node) -> Node:
        """What the `$ref` of a converted schema refers to."""
        label = node["$ref"].removeprefix(SHARED)
        if label in self._pending:
            self._convert(label)
        if label in self._faults:
            raise self._faults[label].with_traceback(None)
        return self.shared[label].schema

    def complete(self, schema: Node) -> None:
        """Convert all that `schema` reaches. Raises if a part of that cannot be."""
        while self._pending:
            self._convert(next(iter(self._pending)))
        if self._faults:
            reached = reachable(shared_labels(schema), self._uses.__getitem__)
            if broken := reached & self._faults.keys():
                raise self._faults[min(broken)].with_traceback(None)

    def _convert(self, label: str) -> None:
        target, name, make = self._pending.pop(label)
        try:
            schema = make()
        except InexpressibleError as error:
            self._faults[label] = error
        else:
            path = target.path if target.is_in_root else ()
            self.shared[label] = SharedSchema(path, schema, name)
            self._uses[label] = shared_labels(schema)

    def warner(self, about: Element) -> Warn:
        def warn(kind: str, message: str) -> None:
            subject = about.text("name") or _name(about)
            self._notes.append(Note((), kind, f"in `{subject}`, {message}"))

        return warn

    def take_notes(self) -> list[Note]:
        notes, self._notes = self._notes, []
        return notes


def _label(schema: Element) -> str:
    """The same in every version of the document, whatever its own file is called."""
    if schema.is_in_root:
        return schema_name(schema) or f"#{pointer(schema.path)}"
    return f"{schema.file}#{pointer(schema.path)}"


def _name(schema: Element) -> str:
    steps = (s for s in reversed(schema.path) if isinstance(s, str))
    telling = (step for step in steps if step not in _FILLERS)
    name = schema_name(schema) or next(telling, PurePosixPath(schema.file).stem)
    # Without a package in front, as in `io.k8s.api.apps.v1.Deployment`.
    package, _, last = name.rpartition(".")
    return last if "." in package and last[:1].isupper() else name
