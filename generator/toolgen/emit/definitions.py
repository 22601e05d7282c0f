"""A tool's entry in each `definitions/` file, and what a provider will not take."""

from collections import defaultdict
from collections.abc import Sequence

from toolgen.contracts.documents import Origin, Reporter
from toolgen.emit.validators import json_text
from toolgen.runtime.contract import Contract
from toolgen.runtime.providers.definitions import Definer
from toolgen.runtime.providers.provider import Provider


def is_offered(contract: Contract) -> bool:
    """A deprecated tool is left out once it has a successor."""
    return not (contract.deprecated and contract.deprecated.use)


def list_entry(definer: Definer, provider: Provider, strict: bool | None) -> str:
    """One member of a JSON list, with the line break before it and the comma after."""
    if not is_offered(definer.contract):
        return ""
    return json_text([definer.definition(provider, strict)])[1:-2] + ","


def definition_fragments(
    definer: Definer, providers: Sequence[Provider]
) -> dict[str, str]:
    """Where a request has a budget, who is strict is decided once all tools are known."""
    fragments = {}
    for provider in providers:
        fragments[provider.name] = list_entry(definer, provider, None)
        if provider.strict:
            strict = (
                not provider.strict.budget and definer.strict_cost(provider) is not None
            )
            fragments[f"{provider.name}.strict"] = list_entry(definer, provider, strict)
    return fragments


def report_plain_fallbacks(
    definer: Definer, providers: Sequence[Provider], report: Reporter
) -> None:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for provider in providers:
        if provider.strict and isinstance(
            reason := definer.lowered(provider.strict), str
        ):
            by_reason[reason].append(provider.name)
    for reason, affected in by_reason.items():
        report.add(
            Origin(report.file, ("input_schema",)),
            "not-strict",
            f"sent with `strict: false` to {', '.join(affected)}: {reason}",
            "Nothing has to change, since the validator enforces the whole contract.",
            "info",
        )
