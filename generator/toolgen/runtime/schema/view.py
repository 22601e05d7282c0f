"""A schema seen from the data: everything that applies at one place in a value.

A `SchemaView` merges `$ref` and `allOf`, and leaves `anyOf`, `oneOf` and `if` as choices
that lead to narrower views. Validation, Python types, provider definitions and test
cases all read schemas through it. Verdicts come from jsonschema-rs alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from ..core.contract import Contract
from ..core.jsontext import CONTAINERS, identity
from ..core.paths import EACH
from .decimals import says_decimal
from .document import SchemaDocument
from .forks import Fork, ForkId
from .jsontypes import ALL_TYPES, type_name
from .keywords import (
    CONSTRAINTS,
    NOTHING,
    Node,
    Subschema,
    conjuncts,
    keys_named,
    listed_values,
    walk,
)
from .verdicts import compile_schema, pattern_matcher

_WHOLE_VALUE_KEYWORDS = frozenset({"not"}).union(*CONSTRAINTS.values())
#: Among `defaulted_keys`, for a default that is written for keys of any name.
ANY_KEY = "*"
#: How many ways the other unions of a view may go before its first is not expanded.
_MAX_COMBINATIONS = 4
_MAX_KEPT_VIEWS = 2000
_FEW_DEFINITIONS = 20


class Schema(SchemaDocument):
    """A document together with its views."""

    def __init__(
        self, document: Node, *, closed: bool = True, is_call: bool = False
    ) -> None:
        """The root of a call is closed even if it declares no properties."""
        super().__init__(document)
        self.is_call = is_call
        self.closed = closed
        self._views: dict[tuple[tuple[int, ...], frozenset[ForkId]], SchemaView] = {}
        self.root = self.view([document])

    def view(
        self, heads: Iterable[Subschema], settled: frozenset[ForkId] = frozenset()
    ) -> SchemaView:
        """The view at which all of `heads` apply."""
        nodes = {id(head): head or NOTHING for head in heads if head not in (True, {})}
        key = (tuple(nodes), settled)
        if (view := self._views.get(key)) is None:
            members = tuple(node for node in nodes.values() if isinstance(node, dict))
            view = self._views.setdefault(key, SchemaView(self, members, settled))
        return view

    def either(self, views: Iterable[SchemaView]) -> SchemaView:
        """The view at which one of `views` applies."""
        distinct = tuple(dict.fromkeys(views))
        if len(distinct) < 2:
            return distinct[0] if distinct else self.view([False])
        branches = [{"allOf": [*view.heads]} if view.heads else {} for view in distinct]
        return self.view([self.made_up(distinct, {"anyOf": branches})])

    def limit_memory(self) -> None:
        """For a long-lived schema, whose calls can combine its conditions in endless ways."""
        if len(self._views) > _MAX_KEPT_VIEWS:
            self._views = {}


def arguments_schema(contract: Contract) -> Schema:
    return Schema(contract.input_schema, closed=contract.close_objects, is_call=True)


class Tag(NamedTuple):
    """A property whose value says which branch of a union is meant."""

    key: str
    branches: dict[str, SchemaView]  # by the `identity` of that value
    view: SchemaView


class SchemaView:
    """The schemas that all apply to one value."""

    def __init__(
        self, schema: Schema, heads: tuple[Node, ...], settled: frozenset[ForkId]
    ) -> None:
        self.schema = schema
        self.heads = heads
        self.settled = settled
        self.parts = tuple(conjuncts(heads, schema.defs))
        self.memo: dict[object, Any] = {}  # for what other modules derive from a view

    @cached_property
    def is_valid(self) -> Callable[[Any], bool]:
        """The verdict of the schemas as written, without closing."""
        if self.settled and len(self.heads) > 1:
            # Branches share these, or a union of n would be compiled n times over.
            each = [self.schema.view([head]).is_valid for head in self.heads]
            return lambda value: all(is_valid(value) for is_valid in each)
        if len(self.schema.defs) <= _FEW_DEFINITIONS:
            return self.verdict
        # Where definitions refer to each other, each view would compile them all.
        return lambda value: (
            self.verdict(value)
            if isinstance(value, CONTAINERS) and value
            else self._shallow_verdict(value)
        )

    @cached_property
    def verdict(self) -> Callable[[Any], bool]:
        """`is_valid`, compiled at once with all that the view refers to."""
        return compile_schema(self.schema.standalone(self._as_one))

    @cached_property
    def _shallow_verdict(self) -> Callable[[Any], bool]:
        return compile_schema(self.schema.shallow(self._as_one))

    @property
    def _as_one(self) -> Node:
        return {"allOf": [*self.heads, True]} if len(self.heads) != 1 else self.heads[0]

    def all(self, keyword: str) -> list[Any]:
        return [part[keyword] for part in self.parts if keyword in part]

    def first(self, keyword: str, otherwise: Any = None) -> Any:
        for part in self.parts:
            if keyword in part:
                return part[keyword]
        return otherwise

    def has(self, keyword: str) -> bool:
        return any(keyword in part for part in self.parts)

    # Choices

    @cached_property
    def forks(self) -> tuple[Fork, ...]:
        """The choices that are still open, unions first."""
        forks = [fork for part in self.parts for fork in self.schema.forks_of(part)]
        forks.sort(key=lambda fork: not fork.is_union)
        return tuple(fork for fork in forks if fork.id not in self.settled)

    def narrowed(self, fork: Fork, *options: Sequence[Subschema]) -> SchemaView:
        """This view with `fork` decided in favour of `options`."""
        chosen = [schema for option in options for schema in option]
        return self.schema.view([*self.heads, *chosen], self.settled | {fork.id})

    @cached_property
    def branches(self) -> tuple[SchemaView, ...]:
        """This view narrowed by each option of its first open choice."""
        if not self.forks:
            return ()
        fork = self.forks[0]
        return tuple(self.narrowed(fork, option) for option in fork.options)

    @cached_property
    def is_union(self) -> bool:
        """Whether the branches are worth telling apart. If not, `given` picks them."""
        sizes = [len(fork.options) for fork in self.forks if fork.is_union]
        return bool(sizes) and math.prod(sizes[1:]) <= _MAX_COMBINATIONS

    @cached_property
    def unconditional(self) -> SchemaView:
        """This view without what its open choices would add."""
        return self.schema.view(self.heads, self.settled | {f.id for f in self.forks})

    def given(self, value: Any) -> SchemaView:
        """This view with each open choice decided by what `value` satisfies."""
        return self.decided(self.forks, value)

    def decided(self, forks: Sequence[Fork], value: Any) -> SchemaView:
        """This view with each of `forks` decided by what `value` satisfies."""
        met = (o for fork in forks for o in self.options_met(fork, value))
        chosen = [schema for option in met for schema in option]
        settled = self.settled | {fork.id for fork in forks}
        return self.schema.view([*self.heads, *chosen], settled)

    def options_met(self, fork: Fork, value: Any) -> list[Sequence[Subschema]]:
        """The options of `fork` that apply to `value`."""
        if fork.is_union:
            return [o for o in fork.options if self.schema.view(o).is_valid(value)]
        passed = self.schema.view(fork.options[0][:1]).is_valid(value)
        return [fork.options[0 if passed else 1]]

    def branches_met(self, value: Any) -> list[SchemaView]:
        """Each branch of a union that `value` satisfies, and then all of those together."""
        fork = self.forks[0]
        met = self.options_met(fork, value)
        together = [self.narrowed(fork, *met)] if len(met) > 1 else []
        return [self.narrowed(fork, option) for option in met] + together

    def options(self, fork: Fork) -> list[SchemaView]:
        """The options of `fork`, each without the rest of this view."""
        return [self.schema.view(option) for option in fork.options]

    def alternatives(self, kind: str) -> list[SchemaView]:
        """The branches, through nested unions, that a value of one type can take."""
        if kind not in self.types:
            return []
        if not self.is_union or self.values is not None:
            return [self]
        return [leaf for branch in self.branches for leaf in branch.alternatives(kind)]

    @cached_property
    def conditional(self) -> tuple[SchemaView, ...]:
        """Every option, at any depth of choices, that may also apply here."""
        found: dict[SchemaView, None] = {}
        for fork in self.forks:
            for option in self.options(fork):
                found |= dict.fromkeys((option, *option.conditional))
        return tuple(found)

    @cached_property
    def tag(self) -> Tag | None:
        if not self.is_union:
            return None
        objects = [branch for branch in self.branches if "object" in branch.types]
        return find_tag(objects, lambda branch: branch.properties)

    # Values

    @cached_property
    def types(self) -> frozenset[str]:
        """The JSON types that a valid value may have."""
        types = self.named_types
        for part in self.parts:
            if (listed := listed_values(part)) is not None:
                types &= {type_name(value) for value in listed}
            if part.get("not", False) in (True, {}):
                return frozenset()
        for fork in self.forks:
            types &= frozenset().union(*(option.types for option in self.options(fork)))
        return types

    @cached_property
    def named_types(self) -> frozenset[str]:
        """The JSON types that the `type` keywords alone allow."""
        types = ALL_TYPES
        for named in self.all("type"):
            allowed = {named} if isinstance(named, str) else {*named}
            types &= allowed | {"integer"} if "number" in allowed else allowed
        for fork in self.forks:
            types &= frozenset().union(*(o.named_types for o in self.options(fork)))
        return types

    @cached_property
    def values(self) -> list[Any] | None:
        """Every valid value, where the schema lists them."""
        listed = self._candidates
        if listed is None:
            return None
        whole = (int(v) if type_name(v) == "integer" else v for v in listed)
        return [*{identity(v): v for v in whole if self.is_valid(v)}.values()]

    @cached_property
    def _candidates(self) -> list[Any] | None:
        for part in self.parts:
            if (listed := listed_values(part)) is not None:
                return listed
        if self.types <= {"null"}:
            return [None]
        for fork in self.forks:
            lists = [option._candidates for option in self.options(fork)]
            if fork.is_union and None not in lists:
                return [value for listed in lists for value in listed or ()]
        return None

    @cached_property
    def has_constraints(self) -> bool:
        """Whether any keyword judges a value as a whole, other than by type or listing."""
        return any(not _WHOLE_VALUE_KEYWORDS.isdisjoint(part) for part in self.parts)

    @cached_property
    def normal_types(self) -> frozenset[type]:
        """The Python types whose valid values need no closer look."""
        if self.may_be_decimal:
            return frozenset({bool, type(None)})
        types: set[type] = {str, int, bool, type(None)}
        if (
            self.schema.has_decimals
        ):  # a `Decimal` that is not wanted here may be anywhere
            return frozenset(types | {float} if "number" in self.types else types)
        if not self.parts:
            types |= {dict, list}
        return frozenset(types | {float, Decimal} if "number" in self.types else types)

    @cached_property
    def is_decimal(self) -> bool:
        return says_decimal(self.parts)

    @cached_property
    def may_be_decimal(self) -> bool:
        """Whether it is in some outcome of the choices."""
        return self.schema.has_decimals and any(
            view.is_decimal for view in (self, *self.conditional)
        )

    # Objects

    @cached_property
    def required(self) -> dict[str, None]:
        return dict.fromkeys(key for keys in self.all("required") for key in keys)

    @cached_property
    def dependencies(self) -> list[tuple[str, str]]:
        """(key, other) where the presence of `key` makes `other` required."""
        return [
            (key, other)
            for needs in self.all("dependentRequired")
            for key, others in needs.items()
            for other in others
        ]

    @cached_property
    def properties(self) -> dict[str, SchemaView]:
        """The declared keys, which include those that are only named as required."""
        declared = [key for keys in self.all("properties") for key in keys]
        named = [key for pair in self.dependencies for key in pair]
        keys = dict.fromkeys([*declared, *self.required, *named])
        return {key: self._child(key) for key in keys}

    @cached_property
    def defaults(self) -> dict[str, Any]:
        written = self.written_defaults.items()
        return {key: default for key, default in written if key not in self.required}

    @cached_property
    def written_defaults(self) -> dict[str, Any]:
        """Also those of required keys, which a branch may require only after defaults."""
        return {
            key: child.first("default")
            for key, child in self.properties.items()
            if child.has("default")
        }

    @cached_property
    def defaulted_keys(self) -> frozenset[str]:
        """The keys that may have a default, at any depth and however the choices go."""
        nodes = self._nodes_within if self.schema.has_defaults else []
        members = (
            (key, held)
            for node in nodes
            for key, held in (
                *node.get("properties", {}).items(),
                *((ANY_KEY, s) for s in node.get("patternProperties", {}).values()),
                (ANY_KEY, node.get("additionalProperties", True)),
            )
        )
        return frozenset(
            key for key, held in members if self.schema.view([held]).has("default")
        )

    @cached_property
    def named_keys(self) -> frozenset[str]:
        """The keys that it speaks of, at any depth."""
        return frozenset(key for node in self._nodes_within for key in keys_named(node))

    @property
    def _nodes_within(self) -> list[Node]:
        whole = self.schema.standalone({"allOf": [*self.heads]})
        return [node for _, node in walk(whole)]

    @cached_property
    def patterns(self) -> list[str]:
        return [pattern for held in self.all("patternProperties") for pattern in held]

    @cached_property
    def declares_properties(self) -> bool:
        at_root = bool(self.heads) and self.heads[0] is self.schema.document
        return (at_root and self.schema.is_call) or any(self.all("properties"))

    @cached_property
    def speaks_of_others(self) -> bool:
        keywords = ("additionalProperties", "unevaluatedProperties", "propertyNames")
        return any(map(self.has, keywords))

    @cached_property
    def closed_by_default(self) -> bool:
        """Whether unknown keys are refused although the schema does not say so."""
        return (
            self.schema.closed
            and self.declares_properties
            and not self.speaks_of_others
        )

    @cached_property
    def others(self) -> SchemaView:
        """What applies to a key that no name or pattern covers."""
        if self.closed_by_default:
            return self.schema.view([False])
        unevaluated = self.all("unevaluatedProperties")
        # Of several, which one judges a key depends on their nesting.
        agreed = unevaluated if all(u == unevaluated[0] for u in unevaluated) else []
        return self.schema.view(self.all("additionalProperties") or agreed)

    @cached_property
    def may_have_others(self) -> bool:
        """Whether some outcome of the choices allows a key that none of them names."""
        if False in self.all("additionalProperties") and not self.patterns:
            return False
        return bool(self.patterns or self.others.types) or any(
            option.patterns or (option.speaks_of_others and option.others.types)
            for option in self.conditional
        )

    def child(self, key: str) -> SchemaView:
        return self.properties.get(key) or self._child(key)

    def knows(self, key: str) -> bool:
        return key in self.properties or any(
            pattern_matcher(pattern)(key) for pattern in self.patterns
        )

    def _child(self, key: str) -> SchemaView:
        heads: list[Subschema] = []
        for part in self.parts:
            own = [
                schema
                for pattern, schema in part.get("patternProperties", {}).items()
                if pattern_matcher(pattern)(key)
            ]
            if key in part.get("properties", ()):
                own.insert(0, part["properties"][key])
            if not own and "additionalProperties" in part:
                own.append(part["additionalProperties"])
            heads += own
        return self.schema.view(heads)

    @cached_property
    def possible_properties(self) -> dict[str, SchemaView]:
        """Each key that some outcome of the choices declares, and what it may hold."""
        if not self.forks:
            return self.properties
        views = (self, *self.conditional)
        only_if_declared = not (
            self.may_have_others or self.has("additionalProperties")
        )
        found = {}
        for key in dict.fromkeys(key for view in views for key in view.properties):
            if key not in self.properties and only_if_declared:
                declaring = (s for s in self.conditional if key in s.properties)
                found[key] = self.schema.either(s.properties[key] for s in declaring)
            else:
                maybe = (view.child(key) for view in self.conditional)
                found[key] = self.child(key).refined_by(maybe)
        return found

    @cached_property
    def declared_keys(self) -> dict[str, SchemaView]:
        """`possible_properties`, over every branch that can be an object."""
        each = [branch.possible_properties for branch in self.alternatives("object")]
        return {
            key: self.schema.either(held[key] for held in each if key in held)
            for key in dict.fromkeys(key for held in each for key in held)
        }

    def member(self, step: str) -> SchemaView:
        """What one step of a path leads to, whichever way the choices go."""
        if step in self.declared_keys:
            return self.declared_keys[step]
        if (step == EACH or step.isdecimal()) and "array" in self.types:
            return self.any_item
        return self.schema.either(o.child(step) for o in self.alternatives("object"))

    def follow(self, steps: Iterable[str]) -> Iterator[tuple[SchemaView, str]]:
        """Each step of a path, with the view of the value that it is taken from."""
        holder = self
        for step in steps:
            yield holder, step
            holder = holder.member(step)

    def refined_by(self, maybe: Iterable[SchemaView]) -> SchemaView:
        """This view, noting that any of `maybe` can apply as well."""
        structured = [
            view
            for view in maybe
            if (view.heads and self.types & view.types & {"object", "array"})
            or (view.may_be_decimal and not self.is_decimal)
        ]
        if not structured:
            return self
        optional = self.schema.either([self.schema.view([]), *structured])
        option = optional.heads[0]
        # `if: true` keeps it out of the unions that decide a value's type.
        noted = self.schema.made_up((optional, "maybe"), {"if": True, "then": option})
        return self.schema.view([*self.heads, noted], self.settled)

    # Arrays

    @cached_property
    def prefix(self) -> list[SchemaView]:
        """The views of the leading items that `prefixItems` describes."""
        length = max(map(len, self.all("prefixItems")), default=0)
        return [self._item(index) for index in range(length)]

    @cached_property
    def items(self) -> SchemaView:
        """The view of every item after the prefix."""
        return self.schema.view(self.all("items"))

    def item(self, index: int) -> SchemaView:
        return self.prefix[index] if index < len(self.prefix) else self.items

    def _item(self, index: int) -> SchemaView:
        return self.schema.view(
            (
                leading[index]
                if index < len(leading := part.get("prefixItems", ()))
                else part.get("items", True)
            )
            for part in self.parts
        )

    @cached_property
    def possible_items(self) -> SchemaView:
        """What an item may hold, whatever its index and however the choices go."""
        maybe = [item for s in self.conditional for item in (*s.prefix, s.items)]
        own = [view for view in (*self.prefix, self.items) if view.types]
        return self.schema.either(own).refined_by(maybe)

    @cached_property
    def any_item(self) -> SchemaView:
        """`possible_items`, over every branch that can be an array."""
        return self.schema.either(a.possible_items for a in self.alternatives("array"))


def find_tag(
    branches: Sequence[SchemaView],
    keys_of: Callable[[SchemaView], Mapping[str, SchemaView]],
) -> Tag | None:
    """The first of the offered keys whose listed values tell all `branches` apart."""
    if len(branches) < 2:
        return None
    offered = [keys_of(branch) for branch in branches]
    for key in offered[0]:
        if not all(key in keys and keys[key].values for keys in offered):
            continue
        owners = [
            (identity(value), branch)
            for branch, keys in zip(branches, offered, strict=True)
            for value in keys[key].values or ()
        ]
        if len(by_value := dict(owners)) == len(owners):
            view = branches[0].schema.either(keys[key] for keys in offered)
            return Tag(key, by_value, view)
    return None
