"""All that one contract contributes to the package."""

from collections.abc import Sequence
from dataclasses import dataclass

from toolgen.analysis import Analysis
from toolgen.cases.derive import derive_cases
from toolgen.emit.definitions import (
    list_entries,
    report_abridgements,
    report_plain_fallbacks,
)
from toolgen.emit.models import ModelModule
from toolgen.emit.reference import Section, reference_section
from toolgen.emit.stubs import ErrorClass, Method, error_class, stub_methods
from toolgen.emit.validators import render_data, render_validator
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.definitions.dialect import Cost
from toolgen.runtime.definitions.writer import DefinitionWriter
from toolgen.runtime.providers.provider import Provider
from toolgen.schema.shapes import Shape
from toolgen.sources.documents import Reporter


@dataclass
class RenderedTool:
    """The tool's own files, and what the files that list all tools need of it."""

    file: str
    contract: Contract
    module: str
    files: dict[str, str]
    #: The names of its `Args` class and, if it has one, its `Result`.
    classes: list[str]
    methods: list[Method]
    errors: list[ErrorClass]
    section: Section
    definitions: dict[str, str]
    #: What it takes of each provider's budget. None if it cannot be strict there.
    costs: dict[str, Cost | None]

    @property
    def result_class(self) -> str | None:
        return self.classes[1] if len(self.classes) > 1 else None


def render_tool(
    tool: Analysis, providers: Sequence[Provider], report: Reporter
) -> tuple[RenderedTool, ModelModule]:
    """The models are left to the caller, since they render faster in batches."""
    name = tool.contract.callable_name
    writer = DefinitionWriter(tool.contract, tool.spec.input.schema)
    report_plain_fallbacks(writer, providers, report)
    report_abridgements(writer, providers, report)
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
    rendered = RenderedTool(
        report.file,
        tool.contract,
        tool.module,
        files,
        [*filter(None, (tool.args.name, tool.result_name))],
        stub_methods(tool),
        [*map(error_class, tool.contract.errors)],
        reference_section(tool, writer, providers),
        list_entries(writer, providers),
        {
            p.name: writer.strict_cost(p)
            for p in providers
            if p.strict and p.strict.budget
        },
    )
    return rendered, ModelModule(f"The types of `{name}`.", tool.records, aliases)
