"""A valid call, written as a provider would write it, through `respond`."""

import jsonschema

from tests.runtime.definitions import rules
from tests.runtime.providers import wire


class Recorder:
    """Handlers that keep their arguments."""

    def __init__(self):
        self.received = []

    def __getattr__(self, name):
        return lambda args, ctx: self.received.append(args) or "done"


def assert_round_trip(package, tool, arguments, provider):
    expected = package.validate(tool, arguments)
    handlers, outcomes = Recorder(), []
    box = package.Toolbox(handlers, only=[tool], observers=[outcomes.append])
    _, schema = rules.unwrap(provider, *box.definitions(provider, strict=True))
    sent = rules.as_sent(schema, arguments)
    jsonschema.Draft202012Validator(schema).validate(sent)
    box.conversation().respond(provider, wire.reply(provider, [(tool, sent)]))
    assert (handlers.received, outcomes[0].repairs) == ([expected], ()), (
        tool,
        provider,
        sent,
    )
