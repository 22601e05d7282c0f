"""The changes to what a backend calls, and to where it sends each argument."""

from collections.abc import Iterator

from msgspec import structs

from toolgen.contracts.load import Spec
from toolgen.diff import changes
from toolgen.diff.changes import Change
from toolgen.runtime.core.via import Body, Operation, Via


def via_changes(old: Spec, new: Spec) -> Iterator[Change]:
    was, now = old.contract.via, new.contract.via
    tool, origin = new.contract.callable_name, new.at("via")
    if was is None:
        if now:
            message = f"`{tool}` needs no handler now: it calls {_named(now)}"
            yield Change(changes.VIA_ADDED, origin, message)
    elif now is None or was.outline != now.outline:
        instead = f"calls {_named(now)}" if now else "needs a handler"
        message = f"`{tool}` called {_named(was)}, and now {instead}"
        yield Change(changes.VIA_CHANGED, origin, message)
    elif was.http and now.http:
        earlier = old.input.schema.root.declared_keys
        kept = [name for name in new.input.schema.root.declared_keys if name in earlier]
        for steps, what in _differences(was.http, now.http, kept):
            message = f"`{tool}` now sends {what} otherwise"
            yield Change(changes.VIA_CHANGED, origin.at("http", *steps), message)


def _differences(
    was: Operation, now: Operation, arguments: list[str]
) -> Iterator[tuple[tuple[str, ...], str]]:
    for name in arguments:
        if _sending(was, name) != _sending(now, name):
            yield ("arguments", name), f"`{name}`"
    if _body(was) != _body(now):
        yield ("body",), "its body"
    if was.accept != now.accept:
        yield ("accept",), "the `Accept` header"


def _sending(http: Operation, argument: str) -> object:
    place = http.place_of(argument)
    name = place.name or argument
    fields = http.body.fields if http.body and place.location == "body" else {}
    return structs.replace(place, name=name), fields.get(name)


def _body(http: Operation) -> Body:
    """Without what `_sending` compares."""
    body = http.body or Body()
    return body if body.argument else structs.replace(body, fields={})


def _named(via: Via) -> str:
    return f"`{via.target}` of `{via.service}` ({via.kind})"
