"""The checks that need every contract at once: names, `after` and successors."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from toolgen import names
from toolgen.contracts.after import Fault, cycles, unknown_references
from toolgen.findings import Finding
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.core.paths import Path
from toolgen.runtime.core.wording import suggestion
from toolgen.sources.documents import SpecsFolder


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
        *cycles(contracts),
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


def _collisions(contracts: Mapping[str, Contract]) -> Iterator[Fault]:
    files: dict[str, str] = {}
    owners: dict[str, tuple[str, str]] = {}
    for file, contract in contracts.items():
        first = files.setdefault(contract.callable_name, file)
        if first != file:
            message = f"`{contract.callable_name}` is already defined in {first}"
            hint = "Rename one of them, or give it another `version`."
            yield Fault(file, ("name",), "duplicate-tool", message, hint)
            continue
        for name, owner, path in claimed_names(contract):
            rival, rival_file = owners.setdefault(name, (owner, file))
            if rival != owner:
                message = f"{owner} and {rival} in {rival_file} would both be `{name}` in Python"
                hint = "Rename one of them."
                yield Fault(file, path, "name-collision", message, hint)
                break


def _error_conflicts(contracts: Mapping[str, Contract]) -> Iterator[Fault]:
    declared: dict[str, tuple[set[str], str]] = {}
    for file, contract in contracts.items():
        for index, error in enumerate(contract.errors):
            own = {*error.placeholders}
            expected, first = declared.setdefault(error.code, (own, file))
            if own != expected:
                wanted = ", ".join(f"{{{name}}}" for name in sorted(expected)) or "none"
                message = f"`{error.code}` has other placeholders in {first}: {wanted}"
                hint = "The tools share one class, so use the same placeholders or another code."
                yield Fault(
                    file, ("errors", index, "message"), "error-conflict", message, hint
                )


def _references(
    contracts: Mapping[str, Contract],
    families: Mapping[str, Sequence[Contract]],
    broken: set[str],
) -> Iterator[Fault]:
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
            yield Fault(file, ("deprecated", "use"), "unknown-tool", message, hint)
        yield from unknown_references(
            file, contract, families, lambda tool: _family(tool) in broken
        )
