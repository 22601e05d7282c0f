"""Everything that is worked out about one contract before any text is written."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from toolgen import names
from toolgen.checks.compile import CompiledCheck, compile_check
from toolgen.checks.kinds import CheckError
from toolgen.contracts.links import check_links
from toolgen.contracts.load import Spec, load_spec
from toolgen.contracts.texts import check_placeholders
from toolgen.contracts.via import check_via
from toolgen.findings import Finding, ordered
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.core.jsontext import UnreadableError
from toolgen.runtime.core.paths import pointer
from toolgen.schema.growth import allow_deep_schemas, report_too_deep
from toolgen.schema.shapes import ANY, Record, RecordKey, Shape, Shaper
from toolgen.schema.shared import load_shared
from toolgen.sources.documents import Origin, Reporter, SpecsFolder
from toolgen.sources.folder import is_shared, no_contracts, spec_files, under


@dataclass(frozen=True)
class Analysis:
    spec: Spec
    args: Record
    #: None without an `output_schema`.
    result: Shape | None
    #: The classes that the tool's module defines or imports.
    records: list[Record]
    checks: list[CompiledCheck]
    postconditions: list[CompiledCheck]
    #: The contract's `approval.when`.
    approval: CompiledCheck | None

    @property
    def contract(self) -> Contract:
        return self.spec.contract

    @property
    def module(self) -> str:
        return names.module_name(self.contract.callable_name)

    @property
    def result_name(self) -> str | None:
        name = names.tool_class(self.contract.callable_name, "Result")
        return name if self.result else None


def analyse(
    report: Reporter,
    shared: Mapping[RecordKey, str],
    *,
    tolerating: Collection[str] = (),
) -> Analysis | None:
    """Load and check the reporter's file. None if it has errors, but for those rules'."""
    allow_deep_schemas()
    try:
        spec = load_spec(report)
        analysis = _analyse(spec, shared, report) if spec else None
    except UnreadableError:  # defaults that nest without end, which are reported
        return None
    except RecursionError:
        report_too_deep(Origin(report.file), report)
        return None
    faults = {found.rule for found in report.findings if found.level == "error"}
    return analysis if faults.issubset(tolerating) else None


def _analyse(spec: Spec, shared: Mapping[RecordKey, str], report: Reporter) -> Analysis:
    contract = spec.contract
    args_name, result_name = (
        names.tool_class(contract.callable_name, role) for role in ("Args", "Result")
    )
    shaper = Shaper(shared, reserved=(args_name, result_name))
    args = shaper.arguments(spec.input, args_name)
    result = shaper.value(spec.output, result_name) if spec.output else None
    records = [*shaper.records.values()]
    for record in records:
        if (
            record.shared
            and record.name in (args_name, result_name)
            and record not in (result or ANY).records
        ):
            message = f"a shared definition is also called `{record.name}` in Python"
            report.add(
                spec.at("name"), "name-collision", message, "Rename the definition."
            )

    def compiled(
        text: str, origin: Origin, *, by_truth: bool = True, **others: Shape
    ) -> CompiledCheck:
        variables = {"args": Shape(records=(args,)), **others}
        try:
            check = compile_check(text, variables, by_truth=by_truth)
        except CheckError as error:
            report.add(origin, "bad-check", error.message, error.hint)
            return CompiledCheck("", frozenset(), frozenset())
        spec.check_reads[text] = check.reads
        return check

    check_placeholders(spec, report)
    check_via(spec, report)
    checks, rules = [], [*contract.preconditions]
    for index, rule in enumerate(rules):
        if rule.check is not None:
            checks.append(
                compiled(rule.check, spec.at("preconditions", index, "check"))
            )
            keys = [f.key for f in args.fields if f.name in checks[-1].arguments]
            rules[index] = msgspec.structs.replace(
                rule, path=pointer(keys) if len(keys) == 1 else ""
            )
    postconditions = [
        compiled(
            rule.check, spec.at("postconditions", index, "check"), result=result or ANY
        )
        for index, rule in enumerate(contract.postconditions)
    ]
    approval = None
    if when := contract.approval_check:
        approval = compiled(when, spec.at("approval", "when"), by_truth=False)
    spec = replace(
        spec, contract=msgspec.structs.replace(contract, preconditions=tuple(rules))
    )
    return Analysis(spec, args, result, records, checks, postconditions, approval)


@dataclass(frozen=True)
class Project:
    """A specs folder, for the commands that review contracts without building them."""

    folder: SpecsFolder
    #: The contracts that have no errors, by the name that the model calls.
    specs: dict[str, Spec]
    #: What a build would say of the contracts, with the paths that the user knows.
    findings: list[Finding]


def load_project(root: Path) -> Project:
    folder, files = SpecsFolder(root), spec_files(root)
    shared = load_shared(folder, filter(is_shared, files))
    findings, specs = [*shared.findings], {}
    contract_files = [file for file in files if not is_shared(file)]
    contracts: dict[str, Contract | str | None] = {}
    for file in contract_files:
        report = Reporter(folder, file)
        if analysis := analyse(report, shared.names):
            specs[file] = analysis.spec
        contracts[file] = report.contract or report.tool
        findings += report.findings
    findings += check_links(contracts, folder)
    findings += [] if contract_files else [no_contracts()]
    by_name = {spec.contract.callable_name: spec for spec in specs.values()}
    return Project(
        folder, dict(sorted(by_name.items())), under(root, ordered(findings))
    )
