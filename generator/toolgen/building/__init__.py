"""`toolgen build`: work out what changed, render it, then write or compare."""

import keyword
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from toolgen.building.disk import stale_findings, write_changes
from toolgen.building.survey import Survey
from toolgen.findings import CannotRunError, Finding, any_at, ordered
from toolgen.settings import Settings
from toolgen.sources.folder import no_contracts, under

#: Told how many contracts are done, and of how many.
Progress = Callable[[int, int], None]


class BuildResult(NamedTuple):
    findings: list[Finding]
    tools: int = 0
    written: int = 0
    deleted: int = 0


def build(
    specs: Path,
    settings: Settings,
    *,
    check: bool = False,
    progress: Progress = lambda done, total: None,
) -> BuildResult:
    """With `check`, or if any finding is an error, nothing is written."""
    _check_out(settings.out, specs)
    survey = Survey(specs, settings)
    if not survey.contract_files:
        return BuildResult(under(specs, [no_contracts()]))
    if survey.is_current():
        findings = under(specs, ordered(survey.manifest.all_findings()))
        return BuildResult(findings, len(survey.contract_files))

    from toolgen.building.assemble import assemble  # brings in the heavy libraries

    package, findings = assemble(survey, progress)
    findings = under(specs, ordered(findings))
    if package is None or any_at(findings):
        return BuildResult(findings)
    tools = len(survey.contract_files)
    if check:
        return BuildResult(findings + stale_findings(package, survey), tools)
    refusals, written, deleted = write_changes(package, survey)
    return BuildResult(findings + refusals, tools, written, deleted)


def _check_out(out: Path, specs: Path) -> None:
    name = out.resolve().name
    if not name.isidentifier() or keyword.iskeyword(name):
        raise CannotRunError(
            f"The output folder becomes a Python package, which {name!r} cannot name. "
            "Use letters, digits and underscores."
        )
    if out.resolve() == specs.resolve() or (out.exists() and not out.is_dir()):
        raise CannotRunError(
            f"{out} cannot be the output folder. Give the package its own."
        )
