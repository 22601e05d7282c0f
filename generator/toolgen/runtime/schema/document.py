"""What can be told of a whole schema without following a value through it."""

from functools import cached_property

from .decimals import says_decimal
from .forks import Fork, forks_of
from .keywords import Node, Subschema, in_place, local_ref, walk


class SchemaDocument:
    """A self-contained 2020-12 document whose references all lead into `$defs`."""

    def __init__(self, document: Node) -> None:
        self.document = document
        self.defs: dict[str, Subschema] = document.get("$defs", {})
        self._made_up: dict[tuple[object, ...], Node] = {}
        self._forks: dict[int, tuple[Node, list[Fork]]] = {}

    @cached_property
    def has_defaults(self) -> bool:
        return any("default" in node for _, node in walk(self.document))

    @cached_property
    def has_decimals(self) -> bool:
        return says_decimal(node for _, node in walk(self.document))

    @cached_property
    def compares_parsed_items(self) -> bool:
        """Whether it compares UUIDs or date-times, which can be equal as different text."""
        nodes = [node for _, node in walk(self.document)]
        return any(n.get("format") in ("uuid", "date-time") for n in nodes) and any(
            "uniqueItems" in node or "contains" in node for node in nodes
        )

    def made_up(self, key: tuple[object, ...], node: Node) -> Node:
        """Keep one node per `key`, since views are told apart by their nodes' ids."""
        return self._made_up.setdefault(key, node)

    def forks_of(self, part: Node) -> list[Fork]:
        """Made once for each part, for the same reason."""
        if id(part) not in self._forks:
            # With the part, so that its id is never used again.
            self._forks.setdefault(id(part), (part, [*forks_of(part, self.defs)]))
        return self._forks[id(part)][1]

    def standalone(self, node: Node) -> Node:
        """`node` with the `$defs` entries that it needs."""
        needed: dict[str, Subschema] = {}
        pending: list[Subschema] = [node] if self.defs else []
        while pending:
            for _, inner in walk(pending.pop()):
                if (name := local_ref(inner)) is not None and name not in needed:
                    needed[name] = self.defs[name]
                    pending.append(self.defs[name])
        return {**node, "$defs": needed} if needed else node

    def shallow(self, node: Node) -> Node:
        """Like `standalone`, for a value without members: what would judge them is left out."""
        names = [name for n in in_place(node, self.defs) if (name := local_ref(n))]
        needed = {name: self.defs[name] for name in names}
        inner = (inner for held in (node, *needed.values()) for _, inner in walk(held))
        unneeded = dict.fromkeys(filter(None, map(local_ref, inner)), True)
        return {**node, "$defs": unneeded | needed}
