"""Comparing contracts whose shared schemas may be in other files, under other names."""

from typing import Any

from toolgen.importing.folder import Folder
from toolgen.runtime.schema.keywords import DEFS
from toolgen.sources.documents import Origin


def are_alike(folder: Folder, held: Any, drafted: Any) -> bool:
    """Whether two values of contracts are equal, once each shared schema is put in."""
    pending = [(held, "", drafted, "")]
    seen = set()
    while pending:
        one, one_file, other, other_file = pending.pop()
        if isinstance(one, dict) and isinstance(other, dict):
            if one.keys() != other.keys():
                return False
            keys = {*one}
            first = _shared_target(folder, one, one_file)
            second = _shared_target(folder, other, other_file)
            if first and second:
                keys.remove("$ref")
                if (first, second) not in seen:
                    seen.add((first, second))
                    values = folder.value_at(first), folder.value_at(second)
                    pending.append((values[0], first.file, values[1], second.file))
            pending += [(one[k], one_file, other[k], other_file) for k in keys]
        elif isinstance(one, list) and isinstance(other, list):
            if len(one) != len(other):
                return False
            pairs = zip(one, other, strict=True)
            pending += [(a, one_file, b, other_file) for a, b in pairs]
        elif one != other:
            return False
    return True


def _shared_target(folder: Folder, node: dict[str, Any], within: str) -> Origin | None:
    """`within` is the `_` file that has the node, or "" in a contract."""
    file, is_definition, name = str(node.get("$ref")).partition(DEFS)
    file = file or within
    if is_definition and name in folder.definitions.get(file, ()):
        return Origin(file, ("$defs", name))
    return None
