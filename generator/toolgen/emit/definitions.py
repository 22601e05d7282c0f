"""A tool's entry in each `definitions/` file, and what a provider will not take."""

from collections import defaultdict
from collections.abc import Sequence

from toolgen.emit.validators import json_text
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.core.offers import on_offer
from toolgen.runtime.definitions.writer import DefinitionWriter
from toolgen.runtime.providers.provider import Provider
from toolgen.sources.documents import Origin, Reporter


def is_offered(contract: Contract) -> bool:
    """In a whole package, which holds every successor."""
    tools = {contract.callable_name: contract.deprecated}
    if contract.deprecated and contract.deprecated.use:
        tools[contract.deprecated.use] = None
    return contract.callable_name in on_offer(tools, None)


def list_entry(
    writer: DefinitionWriter, provider: Provider, strict: bool | None
) -> str:
    """One member of a JSON list, with the line break before it and the comma after."""
    if not is_offered(writer.contract):
        return ""
    return json_text([provider.definition(writer, strict)])[1:-2] + ","


def definition_fragments(
    writer: DefinitionWriter, providers: Sequence[Provider]
) -> dict[str, str]:
    """Where a request has a budget, who is strict is decided once all tools are known."""
    fragments = {}
    for provider in providers:
        fragments[provider.name] = list_entry(writer, provider, None)
        if provider.strict:
            strict = (
                not provider.strict.budget and writer.strict_cost(provider) is not None
            )
            fragments[f"{provider.name}.strict"] = list_entry(writer, provider, strict)
    return fragments


def report_plain_fallbacks(
    writer: DefinitionWriter, providers: Sequence[Provider], report: Reporter
) -> None:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for provider in providers:
        if provider.strict and isinstance(
            reason := writer.lowered(provider.strict), str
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
