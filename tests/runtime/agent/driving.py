"""Driving the loop in each of its four forms, through a provider's real client."""

import json
from contextlib import closing, contextmanager

import pytest

from tests.runtime.providers.server import Model
from tests.runtime.providers.wire import MODEL_PROVIDERS

FORMS = ("run_agent", "astream_agent", "arun_agent", "stream_agent")
STREAMS = ("stream_agent", "astream_agent")

START, PUT = ("start", {}), ("put", {})
DONE = {"text": "All done."}


def erase(n):
    return "erase", {"n": n}


def echo(n):
    return "echo", {"n": n}


def calls(*made, **options):
    return {"calls": made, **options}


def ways(*providers, forms=FORMS, quick=None):
    """Each provider in each form. The quick tests take one form for each of the first few."""
    return pytest.mark.parametrize(
        "agent",
        [
            pytest.param(
                (provider, form),
                id=f"{provider}-{form}",
                marks=(
                    ()
                    if form == forms[n % len(forms)] and (quick is None or n < quick)
                    else pytest.mark.full
                ),
            )
            for n, provider in enumerate(providers or MODEL_PROVIDERS)
            for form in forms
        ],
        indirect=True,
    )


#: For what does not depend on the provider.
every_way = ways(quick=1)


def codes(result):
    return [outcome.code for outcome in result.outcomes]


def through_json(state):
    return json.loads(json.dumps(state, allow_nan=False))


class Agent:
    def __init__(self, package, stage, provider, form):
        self.provider, self.form = provider, form
        self.is_streamed, self.is_async = form in STREAMS, form.startswith("a")
        self._function, self._stage = getattr(package, form), stage
        self.play(DONE)

    def play(self, *turns):
        """The model takes these turns, and then repeats the last."""
        return self.script(lambda answers: turns[min(len(answers), len(turns) - 1)])

    def script(self, script):
        self.model = self._stage.model = Model(self.provider, script)
        return self.model

    def run(self, chat, prompt="Go", **options):
        if self.is_streamed:
            with self.stream(chat, prompt, **options) as events:
                *self.events, end = events
            return end.result
        started = self._start(chat, prompt, options)
        return self._stage.wait(started) if self.is_async else started

    def resume(self, chat, paused, decisions=None, **options):
        state = through_json(paused.state)
        return self.run(
            chat, None, resume=state, decisions=decisions, pause=True, **options
        )

    @contextmanager
    def stream(self, chat, prompt="Go", **options):
        """An iterator of either stream's events. The stream is closed afterwards."""
        events = self._start(chat, prompt, options)
        if not self.is_async:
            with closing(events):
                yield events
            return
        try:
            yield iter(lambda: self._stage.wait(anext(events, None)), None)
        finally:
            self._stage.wait(events.aclose())

    def _start(self, chat, prompt, options):
        client = self._stage.client(self.provider, self.is_async)
        return self._function(
            chat, self.provider, client, prompt, **{"model": "m", **options}
        )
