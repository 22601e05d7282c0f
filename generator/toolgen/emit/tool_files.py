"""All that one contract contributes to the package."""

from collections.abc import Sequence
from typing import NamedTuple

from toolgen.analysis import Analysis
from toolgen.cases.derive import derive_cases
from toolgen.emit.definitions import definition_fragments, report_plain_fallbacks
from toolgen.emit.models import ModelModule
from toolgen.emit.reference import render_section
from toolgen.emit.stubs import stub_fragments
from toolgen.emit.validators import render_data, render_validator
from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.definitions.writer import DefinitionWriter
from toolgen.runtime.providers.provider import Provider
from toolgen.schema.shapes import Shape
from toolgen.sources.documents import Reporter


class ToolFiles(NamedTuple):
    #: All but the models module, which is rendered in a batch with others.
    files: dict[str, str]
    models: ModelModule
    #: The tool's part of each file that lists all tools, by section.
    fragments: dict[str, str]
    #: What the tool takes of each provider's budget, if it can be strict there.
    costs: dict[str, list[int]]


def render_tool(
    tool: Analysis, providers: Sequence[Provider], report: Reporter
) -> ToolFiles:
    name = tool.contract.callable_name
    writer = DefinitionWriter(tool.contract, tool.spec.input.schema)
    report_plain_fallbacks(writer, providers, report)
    cases = ",\n".join(f"  {compact(case)}" for case in derive_cases(tool.spec, report))
    files = {
        f"validators/{tool.module}.py": render_validator(tool),
        f"validators/{tool.module}.json": render_data(tool),
        f"tests/cases/{tool.module}.json": f"[\n{cases}\n]\n",
    }
    aliases = {}
    if tool.result and tool.result_name:
        own = [
            r
            for r in tool.result.records
            if r.name == tool.result_name and not r.shared
        ]
        if tool.result != Shape(records=tuple(own)) or not own:
            aliases[tool.result_name] = tool.result
    return ToolFiles(
        files,
        ModelModule(f"The types of `{name}`.", tool.records, aliases),
        {
            **stub_fragments(tool),
            **definition_fragments(writer, providers),
            "sections": render_section(tool, writer, providers),
        },
        {
            provider.name: [*cost]
            for provider in providers
            if provider.strict
            and provider.strict.budget
            and (cost := writer.strict_cost(provider))
        },
    )
