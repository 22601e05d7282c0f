"""A tool's entry in each `definitions/` file, and what the entry falls short of."""

from collections import defaultdict
from collections.abc import Sequence

from toolgen.emit.validators import json_text
from toolgen.runtime.core.wording import name, names, shortlist
from toolgen.runtime.definitions.abridging import Abridged
from toolgen.runtime.definitions.writer import DefinitionWriter
from toolgen.runtime.providers.provider import Provider
from toolgen.sources.documents import Origin, Reporter


def list_entries(
    writer: DefinitionWriter, providers: Sequence[Provider]
) -> dict[str, str]:
    """By the stem of the file's name."""
    entries = {}
    for provider in providers:
        entries[provider.name] = json_text(provider.definition(writer, None))
        if provider.strict:
            # With a budget, a tool is made strict later, once all tools are known.
            can_be_strict = writer.strict_cost(provider) is not None
            strict = can_be_strict and not provider.strict.budget
            definition = provider.definition(writer, strict)
            entries[f"{provider.name}.strict"] = json_text(definition)
    return entries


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


def abridgements(
    writer: DefinitionWriter, providers: Sequence[Provider]
) -> dict[str, list[str]]:
    """What is abridged, in words, and for which providers."""
    affected: dict[str, list[str]] = defaultdict(list)
    for provider in providers if writer.contract.max_definition_chars else ():
        if abridged := writer.abridged(provider.plain):
            affected[_in_words(abridged)].append(provider.name)
    return affected


def _in_words(abridged: Abridged) -> str:
    losses = []
    if parts := abridged.brief_parts:
        listed = shortlist([name(p) if p else "the rules on the call" for p in parts])
        losses.append(f"only the type and description are shown of {listed}")
    if abridged.width is not None:
        losses.append("long descriptions are cut")
    if abridged.omitted:
        losses.append(f"{names(abridged.omitted)} are not shown")
    return "; ".join(losses)


def report_abridgements(
    writer: DefinitionWriter, providers: Sequence[Provider], report: Reporter
) -> None:
    if (limit := writer.contract.max_definition_chars) is None:
        return
    origin = Origin(report.file, ("max_definition_chars",))
    needed = max((writer.length(provider.plain) for provider in providers), default=0)
    if needed > limit:
        message = f"the tool's rules alone take {needed:,} characters of its definition"
        hint = "Raise the limit, or shorten the preconditions and errors."
        report.add(origin, "bad-value", message, hint)
    elif affected := abridgements(writer, providers):
        losses, first = next(iter(affected.items()))
        message = f"abridged for {', '.join(first)}: {losses}"
        hint = "The validator enforces all of it. TOOLS.md has this for each provider."
        report.add(origin, "abridged", message, hint, "info")
