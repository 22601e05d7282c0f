"""What `format: decimal` changes about reading a schema from its file."""

from collections.abc import Mapping

from toolgen.runtime.core.jsontext import exact_copy, fresh_copy
from toolgen.runtime.schema.decimals import DECIMAL, says_decimal
from toolgen.runtime.schema.keywords import CONSTRAINTS, Node, walk
from toolgen.schema.vocabulary import EXCLUSIVE_BOUNDS
from toolgen.sources.documents import Origin, SpecsFolder

#: For these only the value counts. A default or an example also keeps its last zeros.
_COMPARED = (*CONSTRAINTS["number"], "enum", "const")


def restore_digits(
    document: Node, origins: Mapping[int, Origin], folder: SpecsFolder
) -> None:
    """In a schema with decimals, give each number the digits that its file has."""
    nodes = [node for _, node in walk(document)]
    for node in nodes if says_decimal(nodes) else ():
        for keyword in node.keys() & {*_COMPARED, "default", "examples"}:
            written = folder.value_at(origins[id(node)], exact=True)
            value = written[keyword]
            if value is True and keyword in EXCLUSIVE_BOUNDS:  # as in draft 4
                value = written[EXCLUSIVE_BOUNDS[keyword]]
            node[keyword] = exact_copy(value) if keyword in _COMPARED else value


def without_decimal_formats(document: Node) -> Node:
    """For the fingerprint. Release 0.1.0 ignored the format, and logs hold what it made."""
    if not says_decimal(node for _, node in walk(document)):
        return document
    copy: Node = fresh_copy(document)
    for _, node in walk(copy):
        if node.get("format") == DECIMAL:
            del node["format"]
    return copy
