"""A tool's section of TOOLS.md."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from toolgen.analysis import Analysis
from toolgen.emit import markdown
from toolgen.emit.definitions import abridgements
from toolgen.runtime.core.contract import Contract, Precondition, Prerequisite
from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.core.via import Via
from toolgen.runtime.definitions.dialect import Dialect
from toolgen.runtime.definitions.writer import DefinitionWriter
from toolgen.runtime.providers.provider import Provider
from toolgen.runtime.schema.phrases import expectation
from toolgen.runtime.schema.view import SchemaView
from toolgen.schema.flatten import Flat

_Row = tuple[str, ...]


@dataclass
class Section:
    """Every text in it is Markdown already."""

    title: str | None
    tags: list[str]
    extensions: list[_Row]
    #: Which calls need approval, unless that goes without saying.
    approval: str | None
    notice: str | None
    description: str
    use_when: str | None
    via: str | None
    arguments: list[_Row]
    result: str | None
    result_fields: list[_Row]
    preconditions: list[_Row]
    postconditions: list[str]
    errors: list[_Row]
    enforcement: list[_Row]
    abridgements: list[_Row]


def reference_section(
    tool: Analysis, writer: DefinitionWriter, providers: Sequence[Provider]
) -> Section:
    contract, output = tool.contract, tool.spec.output
    text, code = markdown.inline, markdown.code
    return Section(
        title=contract.title and text(contract.title),
        tags=[*map(code, contract.tags)],
        extensions=[
            (code(k), code(compact(v))) for k, v in contract.extensions.items()
        ],
        approval=_approval(contract),
        notice=contract.notice and text(contract.notice),
        description=markdown.paragraphs(contract.description),
        use_when=contract.use_when and text(contract.use_when),
        via=_via(contract.via) if contract.via else None,
        arguments=[*_fields(tool.spec.input)],
        result=text(expectation(output.schema.root)) if output else None,
        result_fields=[*_fields(output)] if output else [],
        preconditions=[
            (
                code(rule.code),
                text(rule.description),
                _enforced_by(rule),
                text(rule.hint),
            )
            for rule in contract.preconditions
        ],
        postconditions=[text(rule.description) for rule in contract.postconditions],
        errors=[
            (
                code(e.code),
                text(e.message),
                text(e.hint),
                "yes" if e.retryable else "no",
            )
            for e in contract.errors
        ],
        enforcement=[*_enforcement(writer, providers)],
        abridgements=[
            (", ".join(affected), text(losses))
            for losses, affected in abridgements(writer, providers).items()
        ],
    )


def _approval(contract: Contract) -> str | None:
    if when := contract.approval_check:
        return f"A call needs approval when {markdown.code(when)}."
    if contract.approval_policy == "always":
        return "Each call needs approval."
    return "No call needs approval." if contract.effect == "destructive" else None


def _via(via: Via) -> str:
    kind = {"http": "request", "mcp": "MCP tool", "function": "function"}[via.kind]
    target, service = markdown.code(via.target), markdown.code(via.service)
    return f"the {kind} {target} of the service {service}"


def _fields(flat: Flat) -> Iterator[_Row]:
    """A row for each field at any depth. A type that recurs is listed once."""
    seen: set[SchemaView] = set()

    def within(view: SchemaView, prefix: str, depth: int) -> Iterator[_Row]:
        for array in view.alternatives("array"):
            if array.items.parts and array.items not in seen:
                seen.add(array.items)
                yield from within(array.items, f"{prefix}[]", depth)
        is_call = not prefix and view.schema.is_call
        holders = [view] if is_call else view.alternatives("object")
        far = [holder for holder in holders if flat.is_beyond_reach(holder, depth)]
        if any(holder.possible_properties for holder in far):
            yield markdown.code(f"{prefix}.*"), "as the shared schema has it", "", ""
        for holder in (holder for holder in holders if holder not in far):
            for key, child in holder.possible_properties.items():
                if child not in seen:
                    seen.add(child)
                    path = f"{prefix}.{key}" if prefix else key
                    yield _row(path, holder, key)
                    yield from within(child, path, depth + 1)

    return within(flat.schema.root, "", 0)


def _row(path: str, holder: SchemaView, key: str) -> _Row:
    child = holder.possible_properties[key]
    presence = "required" if key in holder.required else "optional"
    if key in holder.defaults:
        presence = f"default {compact(holder.defaults[key])}"
    about = (expectation(child), presence, child.first("description", ""))
    return markdown.code(path), *map(markdown.inline, about)


def _enforced_by(rule: Precondition) -> str:
    if rule.after:
        return "an earlier call of " + " or of ".join(map(_call, rule.prerequisites))
    return markdown.code(rule.check) if rule.check else "the application"


def _call(earlier: Prerequisite) -> str:
    code = markdown.code
    pairs = [f"{code(ours)} is its {code(its)}" for ours, its in earlier.match.items()]
    return code(earlier.tool) + (f" ({', '.join(pairs)})" if pairs else "")


def _enforcement(
    writer: DefinitionWriter, providers: Sequence[Provider]
) -> Iterator[_Row]:
    by_dialect: dict[Dialect, list[str]] = defaultdict(list)
    for provider in providers:
        if provider.strict:
            by_dialect[provider.strict].append(provider.name)
    for dialect, sharing in by_dialect.items():
        label = f"{', '.join(sharing)} (strict)"
        lowered = writer.lowered(dialect)
        if isinstance(lowered, str):
            yield label, f"nothing; it is sent plain, since {markdown.inline(lowered)}", "everything"
            continue
        local = [*_constraints(lowered.moved)]
        local += ["preconditions"] if writer.contract.preconditions else []
        kept = ["types", "required and unknown keys", *_constraints(lowered.kept)]
        yield label, "; ".join(kept), "; ".join(local) or "nothing more"
    if providers:
        yield f"{', '.join(p.name for p in providers)} (plain)", "nothing", "everything"


def _constraints(pairs: Sequence[tuple[str, str]]) -> Iterator[str]:
    by_field: dict[str, dict[str, None]] = defaultdict(dict)
    for field, keyword in pairs:
        by_field[field]["conditions" if keyword == "allOf" else keyword] = None
    for field, keywords in by_field.items():
        yield f"{markdown.code(field) if field else 'the call'}: {', '.join(keywords)}"
