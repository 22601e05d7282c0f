"""A document's operations, their names as tools, and which of them the user has chosen."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from toolgen import names
from toolgen.contracts.load import MAX_NAME_LENGTH
from toolgen.findings import CannotRunError
from toolgen.importing.openapi.elements import Element, InexpressibleError
from toolgen.runtime.core.paths import Path
from toolgen.runtime.core.wording import suggestion, unique
from toolgen.sources.manifest import digest

_METHODS = ("get", "head", "post", "put", "patch", "delete", "options", "trace")
_DIGEST_LENGTH = 4


@dataclass
class Endpoint:
    """One operation, with the path and method that it stands under."""

    path: str
    method: str
    item: Element
    operation: Element
    #: Why it cannot be read.
    fault: InexpressibleError | None = None
    name: str = ""

    @property
    def place(self) -> Path:
        return "paths", self.path, self.method.lower()

    @property
    def id(self) -> str:
        return self.operation.text("operationId").strip()

    @property
    def tags(self) -> list[str]:
        tags = (
            str(tag.value).strip() for tag in self.operation.written("tags").items()
        )
        return [*dict.fromkeys(filter(None, tags))]


def endpoints_of(root: Element) -> list[Endpoint]:
    """All are named, chosen or not, so that no name depends on the selection."""
    endpoints = [
        endpoint
        for path, item in root["paths"].members().items()
        if not path.startswith("x-")
        for endpoint in _endpoints_at(path, item)
    ]
    wanted = [_wanted_name(endpoint) for endpoint in endpoints]
    uses = Counter(map(_in_python, wanted))
    taken: set[str] = set()
    for endpoint, name in zip(endpoints, wanted, strict=True):
        if uses[_in_python(name)] > 1 and endpoint.id:
            name = f"{name}_{_name_from_route(endpoint)}"
        name = _shortened(name)
        endpoint.name = unique(
            name, lambda n: _in_python(n) in taken, "_", MAX_NAME_LENGTH
        )
        taken.add(_in_python(endpoint.name))
    return endpoints


def _endpoints_at(path: str, written: Element) -> Iterator[Endpoint]:
    try:
        holders = [*written.chain()]
    except InexpressibleError as error:
        yield Endpoint(path, "", written, written, error)
        return
    item = next((h for h in holders if h.get("parameters")), holders[-1])
    members = {k.lower(): m for h in reversed(holders) for k, m in h.members().items()}
    for method, operation in members.items():
        if method in _METHODS:
            endpoint = Endpoint(path, method.upper(), item, operation)
            try:
                endpoint.operation = operation.resolved()
            except InexpressibleError as error:
                endpoint.fault = error
            yield endpoint


def _wanted_name(endpoint: Endpoint) -> str:
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]*", endpoint.id):
        return endpoint.id
    words = _ascii_words(endpoint.id)
    return words if words[:1].isalpha() else _name_from_route(endpoint)


def _name_from_route(endpoint: Endpoint) -> str:
    route = endpoint.path.replace("{", " by ")
    return _ascii_words(f"{endpoint.method or 'path'} {route}")


def _ascii_words(text: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", names.snake_case(text)))


def _shortened(name: str) -> str:
    """Long names differ at their ends, so words go from the middle."""
    if len(name) <= MAX_NAME_LENGTH:
        return name
    mark = digest(name.encode())[:_DIGEST_LENGTH]
    room = MAX_NAME_LENGTH - len(mark) - 1
    words = _ascii_words(name).split("_")
    while len(words) > room or (len("_".join(words)) > room and words[1:]):
        del words[len(words) // 2]
    return f"{'_'.join(words)[:room]}_{mark}"


def _in_python(name: str) -> str:
    return names.tool_class(name, "")


class Selection(NamedTuple):
    """Each is a list of globs. An operation must match one of every list that is given."""

    tag: Sequence[str] = ()
    path: Sequence[str] = ()
    method: Sequence[str] = ()
    operation: Sequence[str] = ()

    def among(self, endpoints: Sequence[Endpoint]) -> set[str]:
        """The names of those chosen. Raises `CannotRunError` if there are none."""
        chosen = {endpoint.name for endpoint in endpoints}
        for option, patterns in self._asdict().items():
            if patterns:
                matching = (_matching(option, p, endpoints) for p in patterns)
                chosen &= set[str]().union(*matching)
        if any(self) and not chosen:
            raise CannotRunError("No operation matches all of those options at once.")
        return chosen


_VALUES: dict[str, Callable[[Endpoint], list[str]]] = {
    "tag": lambda endpoint: endpoint.tags,
    "path": lambda endpoint: [endpoint.path],
    "method": lambda endpoint: [endpoint.method],
    "operation": lambda endpoint: [endpoint.id or endpoint.name, endpoint.name],
}


def _matching(option: str, pattern: str, endpoints: Sequence[Endpoint]) -> set[str]:
    pattern = pattern.upper() if option == "method" else pattern
    values = [(e.name, value) for e in endpoints for value in _VALUES[option](e)]
    found = {name for name, v in values if v == pattern or fnmatchcase(v, pattern)}
    if not found:
        known = [*dict.fromkeys(value for _, value in values)]
        hint = suggestion(pattern, known) if known else "The document has none."
        raise CannotRunError(f"--{option} `{pattern}` matches no operation. {hint}")
    return found
