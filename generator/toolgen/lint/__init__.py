"""`toolgen lint`: the design faults in a folder of contracts."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

from toolgen.analysis import load_project
from toolgen.cases.clashes import report_clashes
from toolgen.findings import LEVELS, CannotRunError, Finding, Level, ordered
from toolgen.lint import parameter_rules, tool_rules, toolset_rules
from toolgen.lint.rules import (
    Fault,
    LintedTool,
    Rule,
    parameter_rule,
    tool_rule,
    toolset_rule,
)
from toolgen.runtime.core.offers import on_offer
from toolgen.runtime.core.wording import nearest
from toolgen.sources.documents import Reporter, SpecsFolder
from toolgen.sources.folder import under

#: Importing these declares their rules.
_DECLARING = (parameter_rules, tool_rules, toolset_rules)
RULES: dict[str, Rule[Any]] = {
    rule.id: rule
    for rules in (parameter_rule, tool_rule, toolset_rule)
    for rule in rules
}


def lint(root: Path, overrides: Mapping[str, str], today: date) -> list[Finding]:
    """What a build would say of the contracts, and what the rules say of the sound ones."""
    levels = {rule: level for rule, level in levels_of(overrides).items() if level}
    project = load_project(root)
    contracts = [spec.contract for spec in project.specs.values()]
    families = {name: c.name for c in contracts for name in (c.name, c.callable_name)}
    offered = {*on_offer({c.callable_name: c.deprecated for c in contracts}, today)}
    tools = [
        LintedTool(spec, families, today, name in offered)
        for name, spec in project.specs.items()
    ]
    findings = [
        _finding(fault, rule, levels[rule.id], project.folder)
        for rule, fault in _faults(tools, levels.keys())
    ]
    findings += _unknown_ignores(tools, project.folder)
    for name, spec in project.specs.items():
        report = Reporter(project.folder, spec.file, name)
        report_clashes(spec, report)
        findings += report.findings
    return ordered(project.findings + under(root, findings))


def levels_of(overrides: Mapping[str, str]) -> dict[str, Level | None]:
    """Each rule's level under the settings; None for one that is off."""
    for name in overrides:
        if name not in RULES:
            raise CannotRunError(
                f"[tool.toolgen.lint] names no rule: {name!r}. {_did_you_mean(name)}"
            )
    by_name: dict[str, Level] = {level: level for level in LEVELS}
    return {name: by_name.get(overrides.get(name, "warning")) for name in RULES}


def rule_named(name: str) -> Rule[Any]:
    if name not in RULES:
        raise CannotRunError(f"There is no rule {name!r}. {_did_you_mean(name)}")
    return RULES[name]


def _faults(
    tools: list[LintedTool], enabled: Iterable[str]
) -> Iterator[tuple[Rule[Any], Fault]]:
    for rule in (RULES[name] for name in enabled):
        subjects = [tool for tool in tools if rule.id not in tool.spec.lint_ignore]
        if rule in toolset_rule:
            offered = [tool for tool in subjects if tool.is_offered]
            yield from ((rule, fault) for fault in rule.check(offered))
            continue
        for tool in subjects:
            for subject in tool.parameters if rule in parameter_rule else [tool]:
                for fault in rule.check(subject):
                    yield rule, fault._replace(tool=tool.name)


def _finding(
    fault: Fault, rule: Rule[Any], level: Level, folder: SpecsFolder
) -> Finding:
    origin, message, fix, tool = fault
    if origin is None:
        return Finding("", 1, 1, level, rule.id, message, fix or rule.fix)
    document = folder.document(origin.file)
    return document.finding(origin.path, rule.id, message, fix or rule.fix, level, tool)


def _unknown_ignores(tools: list[LintedTool], folder: SpecsFolder) -> Iterator[Finding]:
    for tool in tools:
        for name in tool.spec.lint_ignore.keys() - RULES.keys():
            yield folder.document(tool.spec.file).finding(
                ("lint_ignore", name),
                "unknown-rule",
                f"`lint_ignore` names no rule: `{name}`",
                _did_you_mean(name),
                tool=tool.name,
            )


def _did_you_mean(name: str) -> str:
    close = nearest(name, RULES)
    return (
        f"Did you mean `{close}`?"
        if close
        else "`toolgen lint --list-rules` lists them."
    )
