"""The rules about the tools that a model is offered together."""

from collections.abc import Iterator, Sequence

from toolgen.lint.rules import Fault, LintedTool, toolset_rule
from toolgen.lint.similarity import similar_pairs

MAX_TOOLS = 30
MAX_TOKENS_PER_TOOL = 1000
MAX_TOKENS = 10_000


@toolset_rule(
    fix="Merge them, or say in each `use_when` what sets it apart from the other."
)
def similar_tools(tools: Sequence[LintedTool]) -> Iterator[Fault]:
    """Two tools that a model cannot tell apart.

    It picks either, and the call is valid whichever it picks. The versions of one tool
    are not compared.
    """
    specs = {tool.name: tool.spec for tool in tools}
    for later, earlier in similar_pairs([tool.contract for tool in tools]):
        name = later.callable_name
        message = f"`{name}` is hard to tell from `{earlier.callable_name}`"
        yield Fault(specs[name].at("name"), message, tool=name)


@toolset_rule(
    fix="Offer each agent a few with `only=[...]`, or let it find them with `search=True`."
)
def too_many_tools(tools: Sequence[LintedTool]) -> Iterator[Fault]:
    """More than 30 tools on offer.

    Each further tool is one more wrong choice, and is paid for in every request.
    """
    if len(tools) > MAX_TOOLS:
        yield Fault(None, f"{len(tools)} tools are on offer, more than {MAX_TOOLS}")


@toolset_rule(
    fix="Shorten descriptions, split the tool, or set `max_definition_chars`."
)
def token_budget(tools: Sequence[LintedTool]) -> Iterator[Fault]:
    """A definition over an estimated 1,000 tokens, or a set over 10,000.

    Definitions are sent with every request, and crowd out the conversation. The estimate
    is a quarter of the bytes of the definition as compact JSON.
    """
    for tool in tools:
        if tool.tokens > MAX_TOKENS_PER_TOOL:
            message = (
                f"the definition of `{tool.name}` is an estimated {tool.tokens:,} tokens, "
                f"more than {MAX_TOKENS_PER_TOOL:,}"
            )
            yield Fault(tool.spec.at("name"), message, tool=tool.name)
    if (total := sum(tool.tokens for tool in tools)) > MAX_TOKENS:
        largest = max(tools, key=lambda tool: tool.tokens)
        yield Fault(
            None,
            f"the definitions are an estimated {total:,} tokens in all, more than {MAX_TOKENS:,}",
            f"Offer fewer tools, or shorten them. The largest is `{largest.name}`.",
        )
