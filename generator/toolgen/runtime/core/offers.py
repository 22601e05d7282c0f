"""Which tools a model is told about: in definitions, in hints, and as lint counts them."""

from collections.abc import Mapping
from datetime import date

from .contract import Deprecation


def on_offer(
    tools: Mapping[str, Deprecation | None],
    today: date | None,
    *,
    include_deprecated: bool = False,
) -> list[str]:
    """The tools that still run, less those that another of them has replaced.

    Without `today`, no sunset has passed: a build must not depend on the date.
    """

    def runs(name: str) -> bool:
        deprecated = tools.get(name)
        return name in tools and not (
            today and deprecated and deprecated.is_past(today)
        )

    def is_replaced(name: str) -> bool:
        successors: list[str] = []
        while (deprecated := tools.get(name)) and deprecated.use not in successors:
            name = deprecated.use or ""
            successors.append(name)
        return any(map(runs, successors))

    return [n for n in tools if runs(n) and (include_deprecated or not is_replaced(n))]
