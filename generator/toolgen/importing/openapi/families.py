"""What a schema is made of, and the variants that a discriminator gives it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from toolgen.importing.digests import reachable
from toolgen.importing.openapi.elements import Element, InexpressibleError


def parts_of(schema: Element) -> list[Element]:
    """`schema`, and all that its `$ref` and `allOf` bring with them."""
    parts, pending = dict[Element, None](), [schema]
    while pending:
        if (part := pending.pop()) not in parts:
            parts[part] = None
            if part.get("allOf"):
                pending += reversed(part.written("allOf").items())
            if part.is_reference:
                pending.append(part.target())
    return [*parts]


def branches_of(schema: Element) -> list[Element]:
    return schema.written("oneOf").items() or schema.written("anyOf").items()


def declarations(schema: Element) -> Iterator[tuple[str, Element]]:
    for part in parts_of(schema):
        yield from part.written("properties").members().items()


def read_only_keys(schema: Element) -> set[str]:
    return {
        key
        for key, member in declarations(schema)
        if any(part.flag("readOnly") for part in parts_of(member))
    }


def required_keys(schema: Element) -> list[str]:
    """Its own. Some documents say `required: true` on the property."""
    listed = (item.value for item in schema.written("required").items())
    members = schema.written("properties").members().items()
    marked = (key for key, member in members if member.flag("required"))
    keys = (str(key) for key in listed if type(key) in (str, int))
    return [*dict.fromkeys([*keys, *marked])]


def schema_name(schema: Element) -> str | None:
    """If it stands in a section of named schemas."""
    is_named = schema.path[:-1] in (("components", "schemas"), ("definitions",))
    return str(schema.path[-1]) if is_named else None


def tag_key(schema: Element) -> str:
    """The property that names its variant, if it has a discriminator."""
    written = schema.get("discriminator")
    if written is None or isinstance(written, str):
        return written or ""
    return schema.written("discriminator").text("propertyName")


class Families:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._variants: dict[Element, dict[Element, list[str]]] = {}

    def variants(self, schema: Element) -> dict[Element, list[str]]:
        """The schemas that it stands for, each with the tags that are mapped to it.

        They are its branches. With only a discriminator, they are those that extend it.
        """
        if schema not in self._variants:
            self._variants[schema] = self._find_variants(schema)
        return self._variants[schema]

    def _find_variants(self, schema: Element) -> dict[Element, list[str]]:
        mapped: dict[Element, list[str]] = defaultdict(list)
        mapping = schema.written("discriminator").written("mapping")
        for tag, ref in mapping.members().items():
            with suppress(InexpressibleError):
                mapped[schema.reach(str(ref.value)).resolved()].append(tag)
        if branches := branches_of(schema):
            variants = [branch.resolved() for branch in branches]
        elif tag_key(schema):
            heirs = reachable([schema], self._heirs.__getitem__) - {schema}
            variants = [*mapped, *sorted(heirs, key=lambda heir: str(heir.path))]
            variants += [schema] if heirs and not mapped else []
        else:
            variants = []
        return {variant: mapped[variant] for variant in variants}

    @cached_property
    def _heirs(self) -> dict[Element, list[Element]]:
        heirs = defaultdict(list)
        for named in self._root.schema_section.members().values():
            with suppress(InexpressibleError):
                heir = named.resolved()
                for part in heir.written("allOf").items():
                    heirs[part.resolved()].append(heir)
        return heirs
