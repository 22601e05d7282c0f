"""The forms that an object or array can take: one for each way its choices can go.

Which keys are known, and which defaults are filled, depends on the branch that a value
takes. Within one form they are fixed, so two forms can be compared member by member.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from toolgen.diff.containment import is_empty, spelling
from toolgen.runtime.core.jsontext import exact_copy
from toolgen.runtime.schema.forks import Fork
from toolgen.runtime.schema.keywords import (
    ANNOTATIONS,
    CONSTRAINTS,
    Node,
    Subschema,
    local_ref,
    walk,
)
from toolgen.runtime.schema.view import SchemaView

_MAX_FORMS = 200
#: Keywords whose meaning depends on their neighbours.
_TOGETHER = {"contains": ("contains", "minContains", "maxContains")}
_UNEVALUATED = {"object": "unevaluatedProperties", "array": "unevaluatedItems"}


class TooManyFormsError(Exception):
    pass


class Form(NamedTuple):
    #: Has no open choices.
    view: SchemaView
    #: What a value has to satisfy, besides the view, to take this form.
    guards: tuple[Node, ...] = ()
    #: Whether it joins branches of an `anyOf`, for a value that has the keys of several.
    merged: bool = False
    #: For each choice that led here, its keyword and the number of the outcome.
    choices: tuple[tuple[str, int], ...] = ()

    def precedes(self, other: "Form") -> bool:
        """Whether a value that fits both forms of one view takes this one."""
        for ours, theirs in zip(self.choices, other.choices, strict=False):
            if ours != theirs:
                return ours[0] == "anyOf" and ours < theirs
        return False

    def as_written(self, kind: str) -> Node:
        return written(self.view, {"type": kind}, *self.guards)

    def closed(self, kind: str) -> Node:
        """A schema that accepts all that the form does, closed at its own level."""
        if not self.view.closed_by_default:
            return self.as_written(kind)
        closing = {
            "properties": dict.fromkeys(self.view.properties, True),
            "patternProperties": dict.fromkeys(self.view.patterns, True),
            "additionalProperties": False,
        }
        return written(self.view, {"type": kind}, *self.guards, closing)

    def clauses(self, kind: str) -> list[Node]:
        """What the form demands of the value as a whole rather than of its members."""
        clauses = [*self.guards]
        if kind == "object":
            clauses += [{"required": [key]} for key in self.view.required]
        for part in self.view.parts:
            clauses += [
                {k: part[k] for k in _TOGETHER.get(keyword, [keyword]) if k in part}
                for keyword in (*CONSTRAINTS[kind], "enum", "const", "not")
                if keyword in part
            ]
            refers_outside = "$ref" in part and local_ref(part) is None
            if refers_outside or (
                _UNEVALUATED[kind] in part and not self._only_closes(part)
            ):
                clauses.append(part)
        return clauses

    def _only_closes(self, part: Node) -> bool:
        """Whether the part's `unevaluatedProperties` judges just the undeclared keys."""
        view, within = self.view, self.view.schema.view([part])
        evaluated = {key for keys in within.all("properties") for key in keys}
        return (
            len(view.all("unevaluatedProperties")) == 1
            and evaluated >= view.properties.keys()
            and not (within.forks or view.patterns or view.has("additionalProperties"))
            and "unevaluatedItems" not in part
        )


def written(view: SchemaView, *also: Subschema) -> Node:
    """The view as a schema of its own, without closing."""
    heads = ({k: v for k, v in head.items() if k != "$defs"} for head in view.heads)
    return view.schema.standalone({"allOf": [*heads, *also] or [True]})


def text_of(view: SchemaView) -> str:
    """Equal for two views that are written alike and closed alike."""
    if text_of not in view.memo:
        closing = view.schema.closed, view.closed_by_default
        view.memo[text_of] = spelling([written(view), *closing])
    return str(view.memo[text_of])


def bare(view: SchemaView) -> tuple[str, bool]:
    """The view's text without the words that are only for readers."""
    if bare not in view.memo:
        schema = exact_copy(written(view))
        for _, node in walk(schema):
            for keyword in ANNOTATIONS - {"default"}:
                node.pop(keyword, None)
        view.memo[bare] = spelling(schema)
    return view.memo[bare], view.schema.closed


def choices_differ(one: SchemaView, other: SchemaView) -> bool:
    ours, theirs = (
        [(fork.keyword, *map(bare, view.options(fork))) for fork in view.forks]
        for view in (one, other)
    )
    return ours != theirs


def held_by(view: SchemaView, key: str) -> SchemaView:
    """What an object may hold under `key`, which is nothing if the key is refused."""
    return view.child(key) if view.knows(key) else view.others


def formats_of(view: SchemaView) -> set[str | None]:
    """The format of each branch that takes strings."""
    return {leaf.first("format") for leaf in view.alternatives("string")}


def forms(view: SchemaView, kind: str) -> list[Form]:
    """Raises `TooManyFormsError` if the choices multiply beyond reach."""
    most = _MAX_FORMS + len(view.branches)
    if (forms, kind) not in view.memo:
        found = [*islice(_settled(Form(view), kind), most + 1)]
        view.memo[forms, kind] = sorted(found, key=lambda form: form.merged)
    listed: list[Form] = view.memo[forms, kind]
    if len(listed) > most:
        raise TooManyFormsError
    return listed


def _settled(form: Form, kind: str) -> Iterator[Form]:
    view = form.view
    if kind not in view.types or (form.guards and is_empty(form.as_written(kind))):
        return
    if not view.forks:
        yield form
        return
    fork = view.forks[0]
    for number, (chosen, guards) in enumerate(_outcomes(view, fork, kind)):
        narrowed = view.narrowed(fork, *(fork.options[index] for index in chosen))
        merged = form.merged or len(chosen) > 1
        choices = (*form.choices, (fork.keyword, number))
        yield from _settled(
            Form(narrowed, (*form.guards, *guards), merged, choices), kind
        )


def _outcomes(
    view: SchemaView, fork: Fork, kind: str
) -> Iterator[tuple[list[int], list[Node]]]:
    """Each set of options that can apply, with the guards under which it does."""
    if _only_restricts(view, fork):
        yield [], [_as_clause(fork)]
        return
    if not fork.is_union:
        test = fork.options[0][0]
        yield [0], [{"allOf": [test]}]
        yield [1], [{"not": test}]
        return
    branches = {i: b for i, b in enumerate(view.branches) if kind in b.types}
    rivals = {i: _rivals(view, fork, i, branches, kind) for i in branches}
    if fork.keyword == "oneOf":
        yield from (([i], _excluding(fork, rivals[i])) for i in branches)
        return
    groups = [[index] for index in branches]
    for group in groups:  # grows as it is read
        shared = set.intersection(*(rivals[index] for index in group))
        groups += [[*group, index] for index in sorted(shared) if index > group[-1]]
        # A value that matches one more branch is judged by that one too.
        merged = view.narrowed(fork, *(fork.options[index] for index in group))
        options = view.options(fork)
        meddling = {i for i in shared if group[1:] and _meddles(options[i], merged)}
        yield group, _excluding(fork, meddling)


def _rivals(
    view: SchemaView, fork: Fork, index: int, branches: dict[int, SchemaView], kind: str
) -> set[int]:
    """The other branches that a value of this one may match as well."""
    if kind == "object" and view.tag and view.tag.key in branches[index].required:
        return set()
    # The view itself is left out, since its `oneOf` would rule out every overlap.
    given = {"type": kind, "required": [*view.required]}
    return {
        other
        for other, branch in branches.items()
        if other != index
        and are_kin(branches[index], branch)
        and not is_empty(
            view.schema.standalone({**given, "allOf": _options(fork, index, other)})
        )
    }


def _options(fork: Fork, *indexes: int) -> list[Subschema]:
    return [fork.options[index][0] for index in sorted(indexes)]


def _excluding(fork: Fork, indexes: set[int]) -> list[Node]:
    return [{"not": option} for option in _options(fork, *indexes)]


def are_kin(one: SchemaView, other: SchemaView) -> bool:
    """False if a key that `one` requires, such as a tag, tells its objects apart."""
    if "object" not in one.types or "array" in one.types:
        return True
    return not any(
        (values := one.child(key).values)
        and other.child(key).values
        and not any(map(other.child(key).is_valid, values))
        for key in one.required
        if key in other.properties
    )


def _meddles(option: SchemaView, merged: SchemaView) -> bool:
    """Whether `option`, by also applying, could close or fill what `merged` accepts."""
    if option.defaults or option.forks or not merged.closed_by_default:
        return _shapes_members(option) or option.declares_properties
    return any(_shapes_members(option.child(key)) for key in merged.properties)


def _shapes_members(view: SchemaView) -> bool:
    """Whether the view has a say in the normal form of a value, beyond its validity."""
    keywords = {"properties", "patternProperties", "default", "format"}
    return any(keywords & node.keys() for _, node in walk(written(view)))


def _only_restricts(view: SchemaView, fork: Fork) -> bool:
    """Whether the choice leaves the known keys and the defaults as they are."""
    options = [
        s for option in view.options(fork) for s in (option, *option.conditional)
    ]
    return not any(
        option.properties.keys() - view.properties.keys()
        or option.declares_properties > view.declares_properties
        or option.speaks_of_others
        or option.patterns
        or option.has("items")
        or option.prefix
        or any(map(_shapes_members, option.properties.values()))
        for option in options
    )


def _as_clause(fork: Fork) -> Node:
    if fork.is_union:
        return {fork.keyword: [option[0] for option in fork.options]}
    (test, then), otherwise = fork.options
    return {"if": test, "then": then, "else": otherwise[-1] if otherwise else True}
