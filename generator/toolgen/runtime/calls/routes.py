"""Joining the tools that have a `via` to the toolbox's backends."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..core.jsontext import number_as_written, read_numbers
from ..core.rejection import Rejection, reject
from ..core.via import Via
from ..core.wording import names, nearest
from ..schema.keywords import walk
from ..validation.tool import Tool
from ..validation.values import to_json_text
from .backend import Backend
from .running import Callee

_CLASSES = {"http": "Http", "mcp": "Mcp", "function": "Functions"}


class Route:
    """The way from one tool's checked arguments to its backend."""

    def __init__(self, tool: Tool[Any], backend: Backend) -> None:
        endpoint = backend.endpoint(tool.contract)
        self.callee = Callee(endpoint.call, tool.name, endpoint.acall)
        self._problems = endpoint.problems
        nodes = walk(tool.contract.input_schema)
        self._has_defaults = any("default" in node for _, node in nodes)
        via = tool.contract.via
        self._http = via.http if via else None

    def outgoing(
        self, args: Any, unfilled: Callable[[], Any]
    ) -> dict[str, Any] | Rejection:
        """What the backend will get. `unfilled` gives the call without its defaults."""
        arguments: dict[str, Any] = read_numbers(to_json_text(args), number_as_written)
        if self._has_defaults:
            arguments = self._in_path(arguments) | _only(arguments, unfilled())
        problems = self._problems(arguments) if self._problems else ()
        return reject(problems) if problems else arguments

    def _in_path(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """A path cannot have a gap, so there a default is used."""
        return {
            name: value
            for name, value in arguments.items()
            if self._http and self._http.place_of(name).location == "path"
        }


def _only(filled: Any, sent: Any) -> Any:
    """`filled` without the keys that `sent` lacks."""
    if isinstance(filled, dict) and isinstance(sent, dict):
        return {key: _only(filled[key], sent[key]) for key in filled if key in sent}
    if isinstance(filled, list) and isinstance(sent, list):
        return [_only(*pair) for pair in zip(filled, sent, strict=True)]
    return filled


def backend_faults(
    vias: Mapping[str, Via], backends: Mapping[str, object], package: str
) -> Iterator[str]:
    """`vias` has the tools without a handler, by name."""
    for service, backend in backends.items():
        if not isinstance(backend, Backend):
            yield (
                f"the backend `{service}` is a {type(backend).__module__}."
                f"{type(backend).__name__}, not one of `{package}.backends`"
            )
    users: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, via in vias.items():
        backend = backends.get(via.service)
        if isinstance(backend, Backend) and backend.kind == via.kind:
            if lack := backend.lacks(via.target):
                yield f"the backend `{via.service}` cannot run `{name}`: {lack}"
        else:
            users[via.service, via.kind].append(name)
    for (service, kind), tools in users.items():
        wanted = f'`backends={{"{service}": {_CLASSES[kind]}(...)}}`'
        if service not in backends:
            close = nearest(service, backends)
            yield (
                f"the service `{service}` has no backend, for {names(tools)}. Pass {wanted}"
                + (f", in place of `{close}`" if close else "")
            )
        elif isinstance(backend := backends[service], Backend):
            yield (
                f"the backend `{service}` is {type(backend).__name__}, but `via.{kind}` "
                f"of {names(tools)} needs {wanted}"
            )
