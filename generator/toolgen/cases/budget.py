"""A bound on the search for test cases.

Each clause gets a call of its own, and each call holds every required key and is tried
on every branch. Unbounded, the work would grow with the square of the schema's size.
It is counted in characters, not seconds, so that every machine finds the same cases.
"""

from typing import Any

from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.schema.view import SchemaView
from toolgen.schema.defaults import reachable

_CHARACTERS = 10_000_000
#: Trying a call on one branch takes about as long as this many characters do.
_PER_BRANCH = 200
_PER_TAGGED_BRANCH = 20


class BudgetSpentError(Exception):
    pass


class Budget:
    def __init__(self, root: SchemaView) -> None:
        self._left = _CHARACTERS
        self._per_call = max(map(_branch_cost, reachable(root)))

    def spend(self, call: Any, normalized: Any) -> None:
        self._left -= self._per_call + len(compact([call, normalized]))
        if self._left < 0:
            raise BudgetSpentError


def _branch_cost(view: SchemaView) -> int:
    if not view.forks or view.values is not None:
        return 0
    branches = sum(len(fork.options) for fork in view.forks)
    branches = max(branches, len(view.alternatives("object")))
    return branches * (_PER_TAGGED_BRANCH if view.tag else _PER_BRANCH)
