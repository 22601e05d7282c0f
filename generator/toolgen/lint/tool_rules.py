"""The rules about one contract."""

from collections.abc import Iterator

from toolgen.lint import prose
from toolgen.lint.rules import Fault, LintedTool, tool_rule
from toolgen.lint.vocabulary import (
    ADDING_VERBS,
    DESTROYING_VERBS,
    EMPTY_WORDS,
    FILLER,
    GENERIC_WORDS,
    WRITING_VERBS,
    stem,
    verbs,
    words,
)
from toolgen.schema.defaults import reachable


@tool_rule(
    fix="Add `use_when`, with the situation in which this tool is the right one."
)
def missing_use_when(tool: LintedTool) -> Iterator[Fault]:
    """A tool that does not say when to choose it.

    The description says what a tool does. Choosing among tools is a different question,
    and the one that models more often get wrong.
    """
    if tool.contract.use_when is None:
        yield Fault(tool.spec.at("name"), f"`{tool.name}` has no `use_when`")


@tool_rule(
    fix="Say what it acts on and what comes back, in the name and the description."
)
def vague_tool(tool: LintedTool) -> Iterator[Fault]:
    """A name or description that would fit any tool.

    A tool called `data` that "gets data" is chosen for everything, or for nothing.
    """
    name, description = (
        {*map(stem, words(text))} - FILLER
        for text in (tool.contract.name, tool.contract.description)
    )
    if description <= EMPTY_WORDS - (name - GENERIC_WORDS):
        message = f"the description of `{tool.name}` does not say what it does"
        yield Fault(tool.spec.at("description"), message)
    elif name <= GENERIC_WORDS:
        yield Fault(
            tool.spec.at("name"), f"`{tool.name}` could be the name of any tool"
        )


@tool_rule(fix="Add a precondition with `after`.")
def undeclared_precondition(tool: LintedTool) -> Iterator[Fault]:
    """Prose that says to call another tool first, with no `after` to enforce it.

    A model that skips the step invents what the step would have returned. With `after`
    it gets a rejection that names the call to make.
    """
    spec, contract = tool.spec, tool.contract
    texts = {spec.at("description"): contract.description}
    texts[spec.at("use_when")] = contract.use_when or ""
    for parameter in tool.parameters:
        if parameter.is_top_level and parameter.key in parameter.holder.required:
            texts[parameter.origin] = parameter.description
    earlier = (each for rule in contract.preconditions for each in rule.prerequisites)
    settled = {contract.name, *(each.tool for each in earlier)}
    for origin, text in texts.items():
        for name in prose.called_first(text):
            family = tool.families.get(name, name)
            if family not in settled and _names_a_tool(name, tool):
                settled.add(family)
                fix = f"Add a precondition with `after: {family}`."
                if name not in tool.families:
                    fix = f"There is no such tool here. Correct the name, or add its contract and then `after: {name}`."
                yield Fault(
                    origin,
                    f"`{tool.name}` says to call `{name}` first, and nothing enforces it",
                    fix,
                )


def _names_a_tool(word: str, tool: LintedTool) -> bool:
    """The tool may be missing from the folder, which is all the more reason to say so."""
    is_parameter = any(word == parameter.key for parameter in tool.parameters)
    return word in tool.families or ("_" in word and not is_parameter)


@tool_rule(
    fix="Give each branch a required field with its own `const`, such as `kind`."
)
def untagged_union(tool: LintedTool) -> Iterator[Fault]:
    """A union of objects that no constant field tells apart.

    The model blends the branches, the rejection cannot say which one was meant, and the
    Python type is not fit for `match`.
    """
    flat = tool.spec.input
    for view in reachable(flat.schema.root):
        if view.is_union and not view.tag:
            fork = view.forks[0]
            # A branch that only lists required keys is a rule, and no variant.
            variants = [
                option
                for option in view.options(fork)
                if "object" in option.types and any(option.all("properties"))
            ]
            if len(variants) > 1:
                message = f"no field tells the {len(variants)} objects of this `{fork.keyword}` apart"
                yield Fault(flat.origin_of(view, fork.keyword), message)


@tool_rule(
    fix="Add a `hint` that says what to do next: what to change, call or tell the user."
)
def missing_hint(tool: LintedTool) -> Iterator[Fault]:
    """A precondition or an error with no hint.

    Told only what went wrong, a model repeats the call or gives up.
    """
    for section in ("preconditions", "errors"):
        for index, entry in enumerate(getattr(tool.contract, section)):
            if not entry.hint.strip():
                yield Fault(tool.spec.at(section, index), f"`{entry.code}` has no hint")


@tool_rule(fix="Correct `effect`, or the name.")
def effect_mismatch(tool: LintedTool) -> Iterator[Fault]:
    """A name that promises a graver effect than the contract declares.

    By default only destructive calls need approval, and a failed `read` is taken to be
    safe to retry. A `delete_…` tool marked `read` runs with nobody asked.
    """
    effect = tool.contract.effect
    verb = max(
        verbs(tool.contract.name),
        key=lambda v: (v in DESTROYING_VERBS, v in WRITING_VERBS),
        default=None,
    )
    if verb in DESTROYING_VERBS and effect != "destructive":
        expected = "destructive"
    elif verb in WRITING_VERBS and effect == "read":
        expected = "write"
    else:
        return
    yield Fault(
        tool.spec.at("effect"),
        f"`{tool.name}` is marked `{effect}`, but its name says `{verb}`",
        f"Write `effect: {expected}`, or rename the tool.",
    )


@tool_rule(
    fix="Remove `approval: never`, or ask for the calls that matter with `when`."
)
def unapproved_destruction(tool: LintedTool) -> Iterator[Fault]:
    """A destructive tool with `approval: never`.

    Whatever the model is talked into, by a user or by a text that it reads, then runs
    with nobody asked and cannot be undone.
    """
    if tool.contract.effect == "destructive" and tool.contract.approval == "never":
        message = f"`{tool.name}` is destructive, and no call of it needs approval"
        yield Fault(tool.spec.at("approval"), message)


@tool_rule(fix="Remove `idempotent`, or require a key by which a repeat is known.")
def doubtful_idempotent(tool: LintedTool) -> Iterator[Fault]:
    """A tool that is marked `idempotent`, though its name says that each call adds something.

    Such a call is not claimed, and the model is told to retry it after a fault. A
    `send_…` tool then sends twice, unless an argument lets it recognize the repeat.
    """
    contract = tool.contract
    adding = [verb for verb in verbs(contract.name) if verb in ADDING_VERBS]
    required = " ".join(tool.spec.input.schema.root.required).lower()
    has_key = any(word in required for word in ("idempoten", "dedup", "request"))
    if contract.idempotent and adding and not has_key:
        yield Fault(
            tool.spec.at("idempotent"),
            f"`{tool.name}` is marked `idempotent`, but its name says `{adding[0]}`",
        )


@tool_rule(fix="Make `effect` say what the request does.")
def method_mismatch(tool: LintedTool) -> Iterator[Fault]:
    """A DELETE request that is not `destructive`, or a PUT or PATCH that is marked `read`.

    Approval and retries follow `effect`, whatever `via` sends.
    """
    contract = tool.contract
    method = contract.via.http.method if contract.via and contract.via.http else None
    if (method == "DELETE" and contract.effect != "destructive") or (
        method in ("PUT", "PATCH") and contract.effect == "read"
    ):
        message = f"`{tool.name}` sends {method}, but is marked `{contract.effect}`"
        yield Fault(tool.spec.at("effect"), message)


@tool_rule(fix="Raise `max_result_chars` to 1000 or more.")
def tight_result_limit(tool: LintedTool) -> Iterator[Fault]:
    """A `max_result_chars` that leaves little room beside the note of what was left out.

    The note counts towards the limit. The model then sees hardly any of a long result,
    and may not be told how to ask for less.
    """
    if (limit := tool.contract.max_result_chars) < 1000:
        message = f"`{tool.name}` shows the model only {limit} characters of a result"
        yield Fault(tool.spec.at("max_result_chars"), message)


@tool_rule(fix="Delete the contract, or move `sunset` later.")
def sunset_passed(tool: LintedTool) -> Iterator[Fault]:
    """A tool whose last day has gone by.

    Every call to it is now rejected with `tool_retired`.
    """
    deprecated = tool.contract.deprecated
    if deprecated and deprecated.is_past(tool.today):
        message = f"`{tool.name}` stopped working after {deprecated.sunset}"
        yield Fault(tool.spec.at("deprecated", "sunset"), message)


@tool_rule(fix="Add `sunset`, the last day on which it runs, as YYYY-MM-DD.")
def missing_sunset(tool: LintedTool) -> Iterator[Fault]:
    """A deprecated tool with no sunset date.

    Callers have no reason to move, and removing the tool will always be breaking.
    """
    if tool.contract.deprecated and not tool.contract.deprecated.sunset:
        message = f"`{tool.name}` is deprecated with no sunset"
        yield Fault(tool.spec.at("deprecated"), message)
