"""Checking each `after`: that its tools and fields exist, and that a call can come first."""

import graphlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from toolgen.runtime.core.contract import OF_ARGUMENTS, Contract, Prerequisite
from toolgen.runtime.core.paths import EACH, Path, steps_of
from toolgen.runtime.core.wording import suggestion
from toolgen.runtime.schema.view import Schema, SchemaView


class Fault(NamedTuple):
    file: str
    path: Path
    rule: str
    message: str
    hint: str


class Placed(NamedTuple):
    """A prerequisite, and where the contract has its name and its `match`."""

    earlier: Prerequisite
    name_at: Path
    match_at: Path


def placed_prerequisites(contract: Contract) -> Iterator[list[Placed]]:
    """The alternatives of each `after`."""
    for index, rule in enumerate(contract.preconditions):
        here = ("preconditions", index)
        if isinstance(rule.after, str):
            yield [Placed(rule.prerequisites[0], (*here, "after"), (*here, "match"))]
        elif rule.after:
            alternatives = []
            for number, earlier in enumerate(rule.prerequisites):
                entry = (*here, "after", number)
                holder = entry if getattr(rule.after[number], "match", None) else here
                alternatives.append(Placed(earlier, entry, (*holder, "match")))
            yield alternatives


def view_at(root: SchemaView, path: str) -> SchemaView | str:
    """What a `match` path reaches, or else a hint on how to mend the path."""
    reached = root
    for holder, step in root.follow(steps_of(path, root.possible_properties)):
        if step in holder.declared_keys or (step == EACH and "array" in holder.types):
            reached = holder.member(step)
        elif holder.types - {"null"} == {"array"}:
            return "Cross a list with `[]`, as in `orders[].id`."
        else:
            return suggestion(step, [*holder.declared_keys])
    return reached


def unknown_references(
    file: str,
    contract: Contract,
    families: Mapping[str, Sequence[Contract]],
    is_reported: Callable[[str], bool],
) -> Iterator[Fault]:
    for alternatives in placed_prerequisites(contract):
        for earlier, name_at, match_at in alternatives:
            if is_reported(earlier.tool):
                continue
            if earlier.tool not in families:
                message = f"no contract has the name `{earlier.tool}`"
                hint = suggestion(earlier.tool, [*families])
                yield Fault(file, name_at, "unknown-tool", message, hint)
                continue
            for argument, path in earlier.match.items():
                if why := _mismatch(contract, argument, path, families[earlier.tool]):
                    yield Fault(file, (*match_at, argument), "unknown-field", *why)


def _mismatch(
    contract: Contract, argument: str, path: str, versions: Sequence[Contract]
) -> tuple[str, str] | None:
    """A message and a hint, if the argument can never equal what `path` reads."""
    tool, field = versions[0].name, path.removeprefix(OF_ARGUMENTS)
    # A check writes `args.`, so a match is likely to as well.
    meant = field.removeprefix("args.") if field == path else field
    as_argument = [view_at(Schema(v.input_schema).root, meant) for v in versions]
    if field != path:
        reached, message = as_argument, f"`{tool}` has no argument `{field}`"
    else:
        schemas = filter(None, (version.output_schema for version in versions))
        reached = [view_at(Schema(schema).root, field) for schema in schemas]
        message = f"the result of `{tool}` has no field `{field}`"
    found = [view for view in reached if isinstance(view, SchemaView)]
    if not found:
        hint = str(reached[-1]) if reached else f"Give `{tool}` an `output_schema`."
        if any(isinstance(view, SchemaView) for view in as_argument):
            hint += f" For that call's argument, write `{OF_ARGUMENTS}{meant}`."
        return message, hint
    wanted = view_at(Schema(contract.input_schema).root, argument)
    if isinstance(wanted, SchemaView) and not any(
        wanted.types & view.types - {"null"} for view in found
    ):
        message = f"`{argument}` can never equal `{path}`, which is of another type"
        return message, "Match fields of one type. `name[]` is a list's items."
    return None


def cycles(contracts: Mapping[str, Contract]) -> Iterator[Fault]:
    needs: dict[str, dict[str, tuple[str, Path]]] = {}
    for file, rules in _never_met(contracts).items():
        for earlier, name_at, _ in rules[0]:
            needs.setdefault(contracts[file].name, {})[earlier.tool] = file, name_at
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        message = f"no call can come first: {' needs '.join(cycle)}"
        hint = "Remove one `after`."
        if len(cycle) == 2:
            hint = "Remove it. For a page cursor, `match` an argument that is optional and has no default."
        for tool, needed in pairwise(cycle):
            yield Fault(*needs[tool][needed], "after-cycle", message, hint)


def _never_met(contracts: Mapping[str, Contract]) -> dict[str, list[list[Placed]]]:
    """By file, the rules that no order of calls satisfies."""
    waiting = {
        file: [
            alternatives
            for alternatives in placed_prerequisites(contract)
            if not any(_is_cursor(contract, each.earlier) for each in alternatives)
        ]
        for file, contract in contracts.items()
    }
    stuck: set[str] | None = None
    while stuck != (stuck := {contracts[f].name for f in waiting if waiting[f]}):
        waiting = {
            file: [rule for rule in rules if all(p.earlier.tool in stuck for p in rule)]
            for file, rules in waiting.items()
            if rules
        }
    return waiting


def _is_cursor(contract: Contract, earlier: Prerequisite) -> bool:
    """Whether it is the tool's own previous page, which a first page can do without."""
    if earlier.tool != contract.name or not earlier.from_result:
        return False
    root = Schema(contract.input_schema).root
    return all(
        any(
            step not in holder.required and holder.defaults.get(step) is None
            for holder, step in root.follow(steps_of(path, root.possible_properties))
            if step != EACH
        )
        for path in earlier.from_result
    )
