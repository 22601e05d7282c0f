"""The forms that an object or array can take: one for each way its choices can go.

Which keys are known, and which defaults are filled, depends on the branch that a value
takes. Within one form they are fixed, so two forms can be compared member by member.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from toolgen.diff.containment import is_empty, spelling
from toolgen.runtime.forks import Fork
from toolgen.runtime.keywords import CONSTRAINTS, Node, Subschema, local_ref, walk
from toolgen.runtime.sites import Site

_MAX_FORMS = 200
#: Keywords whose meaning depends on their neighbours.
_TOGETHER = {"contains": ("contains", "minContains", "maxContains")}
_UNEVALUATED = {"object": "unevaluatedProperties", "array": "unevaluatedItems"}


class TooManyFormsError(Exception):
    pass


class Form(NamedTuple):
    #: Has no open choices.
    site: Site
    #: What a value has to satisfy, besides the site, to take this form.
    guards: tuple[Node, ...] = ()
    #: Whether it joins branches of an `anyOf`, for a value that has the keys of several.
    merged: bool = False

    def as_written(self, kind: str) -> Node:
        return written(self.site, {"type": kind}, *self.guards)

    def clauses(self, kind: str) -> list[Node]:
        """What the form demands of the value as a whole rather than of its members."""
        clauses = [*self.guards]
        if kind == "object":
            clauses += [{"required": [key]} for key in self.site.required]
        for part in self.site.parts:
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
        site, within = self.site, self.site.schema.site([part])
        evaluated = {key for keys in within.all("properties") for key in keys}
        return (
            len(site.all("unevaluatedProperties")) == 1
            and evaluated >= site.properties.keys()
            and not (within.forks or site.patterns or site.has("additionalProperties"))
            and "unevaluatedItems" not in part
        )


def written(site: Site, *also: Subschema) -> Node:
    """The site as a schema of its own, without closing."""
    heads = ({k: v for k, v in head.items() if k != "$defs"} for head in site.heads)
    return site.schema.standalone({"allOf": [*heads, *also] or [True]})


def text_of(site: Site) -> str:
    """Equal for two sites that are written alike and closed alike."""
    if text_of not in site.memo:
        closing = site.schema.closed, site.closed_by_default
        site.memo[text_of] = spelling([written(site), *closing])
    return str(site.memo[text_of])


def formats_of(site: Site) -> set[str | None]:
    """The format of each branch that takes strings."""
    return {leaf.first("format") for leaf in site.alternatives("string")}


def forms(site: Site, kind: str) -> list[Form]:
    """Raises `TooManyFormsError` if the choices multiply beyond reach."""
    most = _MAX_FORMS + len(site.branches)
    if (forms, kind) not in site.memo:
        found = [*islice(_settled(Form(site), kind), most + 1)]
        site.memo[forms, kind] = sorted(found, key=lambda form: form.merged)
    listed: list[Form] = site.memo[forms, kind]
    if len(listed) > most:
        raise TooManyFormsError
    return listed


def _settled(form: Form, kind: str) -> Iterator[Form]:
    site = form.site
    if kind not in site.types or (form.guards and is_empty(form.as_written(kind))):
        return
    if not site.forks:
        yield form
        return
    fork = site.forks[0]
    for chosen, guards in _outcomes(site, fork, kind):
        narrowed = site.narrowed(fork, *(fork.options[index] for index in chosen))
        merged = form.merged or len(chosen) > 1
        yield from _settled(Form(narrowed, (*form.guards, *guards), merged), kind)


def _outcomes(
    site: Site, fork: Fork, kind: str
) -> Iterator[tuple[list[int], list[Node]]]:
    """Each set of options that can apply, with the guards under which it does."""
    if _only_restricts(site, fork):
        yield [], [_as_clause(fork)]
        return
    if not fork.is_union:
        test = fork.options[0][0]
        yield [0], [{"allOf": [test]}]
        yield [1], [{"not": test}]
        return
    branches = {i: b for i, b in enumerate(site.branches) if kind in b.types}
    rivals = {i: _rivals(site, fork, i, branches, kind) for i in branches}
    if fork.keyword == "oneOf":
        yield from (([i], _excluding(fork, rivals[i])) for i in branches)
        return
    groups = [[index] for index in branches]
    for group in groups:  # grows as it is read
        shared = set.intersection(*(rivals[index] for index in group))
        groups += [[*group, index] for index in sorted(shared) if index > group[-1]]
        # A value that matches one more branch is judged by that one too.
        merged = site.narrowed(fork, *(fork.options[index] for index in group))
        options = site.options(fork)
        meddling = {i for i in shared if group[1:] and _meddles(options[i], merged)}
        yield group, _excluding(fork, meddling)


def _rivals(
    site: Site, fork: Fork, index: int, branches: dict[int, Site], kind: str
) -> set[int]:
    """The other branches that a value of this one may match as well."""
    if kind == "object" and site.tag and site.tag.key in branches[index].required:
        return set()
    # The site itself is left out, since its `oneOf` would rule out every overlap.
    given = {"type": kind, "required": [*site.required]}
    return {
        other
        for other, branch in branches.items()
        if other != index
        and are_kin(branches[index], branch)
        and not is_empty(
            site.schema.standalone({**given, "allOf": _options(fork, index, other)})
        )
    }


def _options(fork: Fork, *indexes: int) -> list[Subschema]:
    return [fork.options[index][0] for index in sorted(indexes)]


def _excluding(fork: Fork, indexes: set[int]) -> list[Node]:
    return [{"not": option} for option in _options(fork, *indexes)]


def are_kin(one: Site, other: Site) -> bool:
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


def _meddles(option: Site, merged: Site) -> bool:
    """Whether `option`, by also applying, could close or fill what `merged` accepts."""
    if option.defaults or option.forks or not merged.closed_by_default:
        return _shapes_members(option) or option.declares_properties
    return any(_shapes_members(option.child(key)) for key in merged.properties)


def _shapes_members(site: Site) -> bool:
    """Whether the site has a say in the normal form of a value, beyond its validity."""
    keywords = {"properties", "patternProperties", "default", "format"}
    return any(keywords & node.keys() for _, node in walk(written(site)))


def _only_restricts(site: Site, fork: Fork) -> bool:
    """Whether the choice leaves the known keys and the defaults as they are."""
    options = [
        s for option in site.options(fork) for s in (option, *option.conditional)
    ]
    return not any(
        option.properties.keys() - site.properties.keys()
        or option.declares_properties > site.declares_properties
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
