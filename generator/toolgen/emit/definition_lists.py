"""The `definitions/` files, and what does not fit into one request to a provider."""

from collections.abc import Iterable, Iterator, Sequence

from toolgen.emit.templates import render
from toolgen.emit.tool_files import RenderedTool
from toolgen.emit.validators import json_text
from toolgen.findings import Finding
from toolgen.runtime.core.offers import on_offer
from toolgen.runtime.definitions.writer import DefinitionWriter, within_budget
from toolgen.runtime.providers import PROVIDERS
from toolgen.runtime.providers.provider import Provider
from toolgen.sources.documents import SpecsFolder


def definition_lists(
    tools: Sequence[RenderedTool], providers: Iterable[str], folder: SpecsFolder
) -> tuple[dict[str, bytes], list[Finding]]:
    """The files are bytes, since one emoji makes a string take four times the memory."""
    by_name = {tool.contract.callable_name: tool for tool in tools}
    deprecations = {name: tool.contract.deprecated for name, tool in by_name.items()}
    offered = {name: by_name[name] for name in on_offer(deprecations, None)}
    files, findings = {}, list[Finding]()
    for provider in (PROVIDERS[name] for name in providers):
        costs = {name: tool.costs.get(provider.name) for name, tool in offered.items()}
        budget = provider.strict.budget if provider.strict else None
        admitted = within_budget(costs, budget)
        left_out = [offered[n] for n in offered if costs[n] and n not in admitted]
        findings += _request_findings(provider, [*offered.values()], left_out, folder)

        plain, strict = provider.name, f"{provider.name}.strict"
        for stem in (plain, strict) if provider.strict else (plain,):
            entries = {name: tool.definitions[stem] for name, tool in offered.items()}
            for name in admitted if stem == strict else ():
                writer = DefinitionWriter(offered[name].contract)
                entries[name] = json_text(provider.definition(writer, True))
            files[f"definitions/{stem}.json"] = render(
                "definitions.json",
                names=by_name,
                entries=entries,
                last=next(reversed(entries), None),
            ).encode()
    return files, findings


def _request_findings(
    provider: Provider,
    offered: list[RenderedTool],
    left_out: list[RenderedTool],
    folder: SpecsFolder,
) -> Iterator[Finding]:
    """`left_out` could be strict, but the provider's budget has no room for them."""
    if provider.max_tools and len(offered) > provider.max_tools:
        message = f"{provider.name} takes {provider.max_tools} tools a request, and there are {len(offered)}"
        hint = "Send a selection, with `Toolbox(..., only=[...])`."
        document = folder.document(offered[provider.max_tools].file)
        yield document.finding((), "request-limit", message, hint, "warning")
    if left_out and provider.strict and provider.strict.budget:
        tools, optional, unions = provider.strict.budget
        others = f" and {len(left_out) - 1} more" if left_out[1:] else ""
        message = (
            f"`{left_out[0].contract.callable_name}`{others} sent with `strict: false` to "
            f"{provider.name}: a request has room for {tools} strict tools with "
            f"{optional} optional and {unions} union parameters"
        )
        hint = (
            "A toolbox with `only=[...]` spends the budget on the tools that it holds."
        )
        document = folder.document(left_out[0].file)
        yield document.finding((), "not-strict", message, hint, "info")
