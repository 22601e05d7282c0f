"""The checks that need every contract at once: names, `after` and successors."""

import graphlib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from toolgen import names
from toolgen.contracts.load import view_at
from toolgen.findings import Finding
from toolgen.runtime.core.contract import Contract, Precondition
from toolgen.runtime.core.paths import Path
from toolgen.runtime.core.wording import suggestion
from toolgen.runtime.schema.view import Schema, SchemaView
from toolgen.sources.documents import SpecsFolder


class _Fault(NamedTuple):
    file: str
    path: Path
    rule: str
    message: str
    hint: str


def check_links(
    loaded: Mapping[str, Contract | str | None], folder: SpecsFolder
) -> list[Finding]:
    """`loaded` has each file's contract, or else its tool's name if that could be read."""
    contracts = {
        file: held for file, held in loaded.items() if isinstance(held, Contract)
    }
    # These are reported already, and naming one is no further fault.
    broken = {
        _family(held or PurePosixPath(file).stem)
        for file, held in loaded.items()
        if not isinstance(held, Contract)
    }
    families: dict[str, list[Contract]] = defaultdict(list)
    for contract in contracts.values():
        families[contract.name].append(contract)
    faults = [
        *_collisions(contracts),
        *_error_conflicts(contracts),
        *_references(contracts, dict(families), broken),
        *_cycles(contracts),
    ]
    return [
        folder.document(file).finding(
            path, rule, message, hint, tool=contracts[file].callable_name
        )
        for file, path, rule, message, hint in faults
    ]


def _family(tool: str) -> str:
    return re.sub(r"_v\d+$", "", tool)


def claimed_names(contract: Contract) -> Iterator[tuple[str, str, Path]]:
    """Each Python name that the contract takes: the name, what for, and from where."""
    tool = contract.callable_name
    yield names.module_name(tool), f"the tool `{tool}`", ("name",)
    for role in ("Args", "Result"):
        yield names.tool_class(tool, role), f"the tool `{tool}`", ("name",)
    for index, rule in enumerate(contract.preconditions):
        if rule.guard:
            owner = f"the guard `{rule.guard}` of `{tool}`"
            path = ("preconditions", index, "guard")
            yield names.guard_method(tool, rule.guard), owner, path
    for index, error in enumerate(contract.errors):
        path = ("errors", index, "code")
        yield names.error_class(error.code), f"the error `{error.code}`", path


def _collisions(contracts: Mapping[str, Contract]) -> Iterator[_Fault]:
    files: dict[str, str] = {}
    owners: dict[str, tuple[str, str]] = {}
    for file, contract in contracts.items():
        first = files.setdefault(contract.callable_name, file)
        if first != file:
            message = f"`{contract.callable_name}` is already defined in {first}"
            hint = "Rename one of them, or give it another `version`."
            yield _Fault(file, ("name",), "duplicate-tool", message, hint)
            continue
        for name, owner, path in claimed_names(contract):
            rival, rival_file = owners.setdefault(name, (owner, file))
            if rival != owner:
                message = f"{owner} and {rival} in {rival_file} would both be `{name}` in Python"
                hint = "Rename one of them."
                yield _Fault(file, path, "name-collision", message, hint)
                break


def _error_conflicts(contracts: Mapping[str, Contract]) -> Iterator[_Fault]:
    declared: dict[str, tuple[set[str], str]] = {}
    for file, contract in contracts.items():
        for index, error in enumerate(contract.errors):
            own = {*error.placeholders}
            expected, first = declared.setdefault(error.code, (own, file))
            if own != expected:
                wanted = ", ".join(f"{{{name}}}" for name in sorted(expected)) or "none"
                message = f"`{error.code}` has other placeholders in {first}: {wanted}"
                hint = "The tools share one class, so use the same placeholders or another code."
                yield _Fault(
                    file, ("errors", index, "message"), "error-conflict", message, hint
                )


def _references(
    contracts: Mapping[str, Contract],
    families: Mapping[str, Sequence[Contract]],
    broken: set[str],
) -> Iterator[_Fault]:
    callable_names = {contract.callable_name for contract in contracts.values()}
    for file, contract in contracts.items():
        successor = contract.deprecated.use if contract.deprecated else None
        if (
            successor
            and _family(successor) not in broken
            and (successor not in callable_names or successor == contract.callable_name)
        ):
            hint = suggestion(
                successor, sorted(callable_names - {contract.callable_name})
            )
            message = f"there is no other tool called `{successor}`"
            yield _Fault(file, ("deprecated", "use"), "unknown-tool", message, hint)
        for index, rule in enumerate(contract.preconditions):
            path = ("preconditions", index)
            if rule.after and _family(rule.after) in broken:
                continue
            if rule.after and rule.after in families:
                for argument, message, hint in _mismatches(
                    contract, rule, families[rule.after]
                ):
                    yield _Fault(
                        file, (*path, "match", argument), "unknown-field", message, hint
                    )
            elif rule.after:
                message = f"no contract has the name `{rule.after}`"
                hint = suggestion(rule.after, [*families])
                yield _Fault(file, (*path, "after"), "unknown-tool", message, hint)


def _mismatches(
    contract: Contract, rule: Precondition, versions: Sequence[Contract]
) -> Iterator[tuple[str, str, str]]:
    for argument, field in rule.match.items():
        reached = [
            view_at(Schema(v.output_schema).root, field)
            for v in versions
            if v.output_schema
        ]
        results = [view for view in reached if isinstance(view, SchemaView)]
        wanted = view_at(Schema(contract.input_schema).root, argument)
        if not results:
            no_schema = f"Give `{rule.after}` an `output_schema`."
            hint = str(reached[-1]) if reached else no_schema
            yield argument, f"the result of `{rule.after}` has no field `{field}`", hint
        elif isinstance(wanted, SchemaView) and not any(
            wanted.types & r.types - {"null"} for r in results
        ):
            message = (
                f"`{argument}` can never equal `{field}`, which is of another type"
            )
            yield argument, message, "Match fields of one type. `name[]` is a list's items."


def _cycles(contracts: Mapping[str, Contract]) -> Iterator[_Fault]:
    needs: dict[str, dict[str, tuple[str, Path]]] = defaultdict(dict)
    for file, contract in contracts.items():
        for index, rule in enumerate(contract.preconditions):
            if rule.after:
                path = ("preconditions", index, "after")
                needs[contract.name][rule.after] = file, path
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        message = f"no call can come first: {' needs '.join(cycle)}"
        for tool, needed in pairwise(cycle):
            yield _Fault(
                *needs[tool][needed], "after-cycle", message, "Remove one `after`."
            )
