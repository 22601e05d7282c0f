"""The tools that a run with `search=True` has found so far, and so offers."""

from collections.abc import Iterable

from ..calls.outcome import Outcome
from ..calls.search import Search

#: Well within what providers take. Past it, the tools that were found first are let go.
_MAX_FOUND = 60


class FoundTools:
    def __init__(self, search: Search) -> None:
        self._search = search
        #: In the order in which they were first found, which keeps a prompt's start the same.
        self.names: list[str] = []

    @property
    def offered(self) -> list[str]:
        return self._search.names + self._search.toolbox.with_prerequisites(self.names)

    def note(self, outcomes: Iterable[Outcome]) -> bool:
        """Whether any is new. A tool that the model has called by name counts as found."""
        latest = []
        for outcome in outcomes:
            if outcome.tool != self._search.name:
                latest.append(outcome.tool)
            elif not outcome.is_error:
                latest += [tool["name"] for tool in outcome.value["tools"]]
        latest = self._search.toolbox.with_prerequisites(latest)[:_MAX_FOUND]
        new = [name for name in latest if name not in self.names]
        excess = max(len(self.names) + len(new) - _MAX_FOUND, 0)
        stale = [name for name in self.names if name not in latest][:excess]
        self.names = [name for name in self.names if name not in stale] + new
        return bool(new)
