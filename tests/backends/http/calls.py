"""Valid calls that say much: every argument that fits, with text that needs escaping."""

from importlib import import_module

import httpx

from toolgen.cases.samples import Sampler
from toolgen.runtime.schema.view import arguments_schema

BASE = "http://service.test"
AWKWARD = "a b&c=é+%41?#;"
#: A header is ASCII, and openapi-core splits a path again once it has been decoded.
PLAINER = {"header": "a b&c=d", "path": "a b&c=é+%41"}
_DEPTH = 3


def valid_calls(contract):
    """The smallest call, and then the fullest."""
    root, sampler = arguments_schema(contract).root, Sampler()
    http = contract.via.http

    def candidates(view, depth, text):
        yield from [text] if "string" in view.types and not view.values else []
        for array in view.alternatives("array") if depth < _DEPTH else ():
            for item in rich(array.items, depth + 1, text):
                yield from ([item, item], [item])
        for holder in view.alternatives("object") if depth < _DEPTH else ():
            for least in sampler.first(holder):
                yield filled(holder, least, depth + 1, lambda key: text)
        yield from sampler.valid(view)

    def rich(view, depth, text):
        # A URL and a form cannot say these.
        usable = (v for v in candidates(view, depth, text) if v not in (None, [], {}))
        return next(([v] for v in usable if view.is_valid(v)), [])

    def filled(view, members, depth, text_for):
        for key, child in view.properties.items() if isinstance(members, dict) else ():
            for value in rich(child, depth, text_for(key)):
                if view.is_valid(members | {key: value}):
                    members = members | {key: value}
        return members

    def text_for(argument):
        return PLAINER.get(http.place_of(argument).location, AWKWARD)

    (least,) = sampler.first(root)
    return least, filled(root, least, 0, text_for)


def mocked(package):
    """A conversation, and the list of its requests."""
    sent = []
    transport = httpx.MockTransport(lambda r: sent.append(r) or httpx.Response(204))
    backends = import_module(".backends", package.__name__)
    http = backends.Http(BASE, client=httpx.Client(transport=transport))
    box = package.Toolbox(None, backends={"api": http}, approve=lambda call: True)
    return box.conversation(), sent
