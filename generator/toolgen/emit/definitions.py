"""A tool's entry in each `definitions/` file, and why it cannot be strict."""

from collections import defaultdict
from collections.abc import Sequence

from toolgen.emit.validators import json_text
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
