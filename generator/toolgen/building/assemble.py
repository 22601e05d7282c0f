"""The whole package in memory, from fresh renderings and the last build's output."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import msgspec

from toolgen.building.disk import Package
from toolgen.building.manifest import Build, Manifest, Source, digest
from toolgen.building.survey import Survey, tool_paths
from toolgen.building.workers import Rendered, Renderer
from toolgen.contracts.links import check_links
from toolgen.emit.definitions import is_offered, list_entry
from toolgen.emit.models import SHARED_MODULE, ModelModule, render_models
from toolgen.emit.package import layouts, package_files
from toolgen.findings import Finding, any_at, ordered
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.definitions.dialect import Cost
from toolgen.runtime.definitions.writer import DefinitionWriter, within_budget
from toolgen.runtime.providers import PROVIDERS
from toolgen.runtime.providers.provider import Provider
from toolgen.runtime.validation.tool import ToolData
from toolgen.schema.shared import SharedClasses, load_shared
from toolgen.sources.documents import SpecsFolder


@dataclass
class _Tool:
    file: str
    source: Source
    contract: Contract
    #: Empty if the files on disk are still right.
    files: dict[str, bytes]
    fragments: dict[str, bytes]


def assemble(
    survey: Survey, progress: Callable[[int, int], None]
) -> tuple[Package | None, list[Finding]]:
    folder = SpecsFolder(survey.specs, survey.texts)
    shared = load_shared(folder, survey.shared_files)
    shared_names = digest(repr([*shared.names.items()]).encode())
    tools = [*_reused(survey, shared_names)]
    stale = sorted({*survey.contract_files} - {tool.file for tool in tools})
    renderer = Renderer(
        survey.specs, survey.texts, shared.names, survey.settings.providers
    )
    refusals = []
    loaded: dict[str, Contract | str | None] = {}
    for done, rendered in enumerate(renderer.render_all(stale), 1):
        progress(done, len(stale))
        if rendered.module:
            tools.append(_fresh(rendered, survey))
        else:
            refusals += rendered.findings
            loaded[rendered.file] = rendered.remains

    loaded |= {tool.file: tool.contract for tool in tools}
    overall = shared.findings + check_links(dict(sorted(loaded.items())), folder)
    own = [finding for tool in tools for finding in tool.source.findings]
    if any_at(overall + refusals):
        return None, overall + refusals + own

    tools.sort(key=lambda tool: tool.contract.callable_name)
    for name in survey.settings.providers:
        overall += _fit_request(PROVIDERS[name], tools, folder)
    inputs = {
        name: survey.input_hash(name)
        for name in sorted({*survey.shared_files, *shared.dependencies})
    }
    build = Build(survey.generator, inputs, ordered(overall), {}, shared_names)
    return _package(tools, shared, build, survey), overall + own


def _contract(data: bytes | None) -> Contract:
    return msgspec.json.decode(data or b"", type=ToolData).contract


def _fresh(rendered: Rendered, survey: Survey) -> _Tool:
    inputs = {
        name: survey.input_hash(name)
        for name in sorted({rendered.file, *rendered.dependencies})
    }
    source = Source(
        rendered.module, inputs, ordered(rendered.findings), [], rendered.costs, []
    )
    contract = _contract(rendered.files[tool_paths(rendered.module)[0]])
    return _Tool(rendered.file, source, contract, rendered.files, rendered.fragments)


def _reused(survey: Survey, shared_names: str) -> Iterator[_Tool]:
    """The tools that need no rendering. Their fragments are cut from the old files."""
    build = survey.manifest.build
    if build is None or not survey.reusable or build.shared_names != shared_names:
        return
    texts = {path: survey.output(path) or b"" for path, _ in build.sections.values()}
    texts |= {
        path: text[:-3] + b"," for path, text in texts.items() if path.endswith(".json")
    }
    offsets = {section: start for section, (_, start) in build.sections.items()}
    for file, source in survey.manifest.sources.items():
        fragments = {}
        for (section, (path, _)), length in zip(
            build.sections.items(), source.lengths, strict=True
        ):
            start = offsets[section]
            offsets[section] = start + length
            fragments[section] = texts[path][start : start + length]
        if file in survey.reusable:
            contract = _contract(survey.output(tool_paths(source.module)[0]))
            yield _Tool(file, source, contract, {}, fragments)


def _fit_request(
    provider: Provider, tools: list[_Tool], folder: SpecsFolder
) -> list[Finding]:
    """Make strict the tools that the provider's budget has room for, and name the rest."""
    offered = [tool for tool in tools if is_offered(tool.contract)]
    findings = []
    if provider.max_tools and len(offered) > provider.max_tools:
        message = f"{provider.name} takes {provider.max_tools} tools a request, and there are {len(offered)}"
        hint = "Send a selection, with `Toolbox(..., only=[...])`."
        document = folder.document(offered[provider.max_tools].file)
        findings.append(document.finding((), "request-limit", message, hint, "warning"))
    if not (provider.strict and provider.strict.budget):
        return findings
    able = {t.file: t for t in offered if provider.name in t.source.costs}
    costs = {
        file: Cost(*tool.source.costs[provider.name]) for file, tool in able.items()
    }
    admitted = within_budget(costs, provider.strict.budget)
    for file, tool in able.items():
        if (strict := file in admitted) != (provider.name in tool.source.strict):
            entry = list_entry(DefinitionWriter(tool.contract), provider, strict)
            tool.fragments[f"{provider.name}.strict"] = entry.encode()
            tool.source = tool.source._replace(
                strict=sorted({*tool.source.strict} ^ {provider.name})
            )
    if left_out := [tool for file, tool in able.items() if file not in admitted]:
        tools_limit, optional, unions = provider.strict.budget
        others = f" and {len(left_out) - 1} more" if left_out[1:] else ""
        message = (
            f"`{left_out[0].contract.callable_name}`{others} sent with `strict: false` to "
            f"{provider.name}: a request has room for {tools_limit} strict tools with "
            f"{optional} optional and {unions} union parameters"
        )
        hint = (
            "A toolbox with `only=[...]` spends the budget on the tools that it holds."
        )
        findings.append(
            folder.document(left_out[0].file).finding(
                (), "not-strict", message, hint, "info"
            )
        )
    return findings


def _package(
    tools: list[_Tool], shared: SharedClasses, build: Build, survey: Survey
) -> Package:
    contracts = [tool.contract for tool in tools]
    shared_classes = [record.name for record in shared.records]
    texts = package_files(contracts, shared_classes, survey.settings)
    if shared.records:
        module = ModelModule(
            "The types that several tools can share.", shared.records, {}
        )
        (texts[f"models/{SHARED_MODULE}.py"],) = render_models([module])
    files = {path: text.encode() for path, text in texts.items()}
    for path, layout in layouts(contracts, shared_classes, survey.settings).items():
        files[path] = _spliced(path, layout.pieces, tools, build.sections)

    hashes: dict[str, str] = {}
    sources = {}
    for tool in tools:
        files |= tool.files
        if not tool.files:
            hashes |= {
                path: survey.manifest.files[path]
                for path in tool_paths(tool.source.module)
            }
        lengths = [len(tool.fragments[section]) for section in build.sections]
        sources[tool.file] = tool.source._replace(lengths=lengths)
    hashes |= {path: digest(data) for path, data in files.items()}
    return Package(files, Manifest(build, sources, hashes))


def _spliced(
    path: str,
    pieces: list[str],
    tools: list[_Tool],
    sections: dict[str, tuple[str, int]],
) -> bytes:
    """Join a layout with every tool's fragments, noting where each section starts."""
    text = bytearray(pieces[0].encode())
    for section, following in zip(pieces[1::2], pieces[2::2], strict=True):
        sections[section] = path, len(text)
        text += b"".join(tool.fragments[section] for tool in tools) + following.encode()
    # The last member of a JSON list has a line break in place of its comma.
    return bytes(text[:-3] + b"\n]\n" if text.endswith(b",]\n") else text)
