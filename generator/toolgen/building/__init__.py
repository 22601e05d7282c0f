"""`toolgen build`: work out what changed, render it, then write or compare."""

import keyword
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from toolgen.building.cache import Cache
from toolgen.building.disk import Changes, read_output
from toolgen.building.inputs import Hashes, Inputs, digest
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


class _LastBuild(NamedTuple):
    """Enough to see that there is nothing to do, without loading the heavy libraries."""

    spec_files: list[str]
    inputs: Hashes
    outputs: dict[str, str]
    #: The fields of each finding.
    findings: list[Any]

    def still_holds(self, inputs: Inputs, out: Path) -> bool:
        return (
            self.spec_files == inputs.files
            and inputs.match(self.inputs)
            and all(
                (data := read_output(out, path)) is not None and digest(data) == written
                for path, written in self.outputs.items()
            )
        )


def build(
    specs: Path,
    settings: Settings,
    *,
    check: bool = False,
    progress: Progress = lambda done, total: None,
) -> BuildResult:
    """With `check`, or if any finding is an error, nothing is written."""
    _check_out(settings.out, specs)
    inputs, cache = Inputs(specs), Cache(settings)
    tools = len(inputs.contract_files)
    if not tools:
        return BuildResult(under(specs, [no_contracts()]))
    if stored := cache.load("last-build"):
        last = _LastBuild(*stored)
        if last.still_holds(inputs, settings.out):
            return BuildResult(
                under(specs, [Finding(*f) for f in last.findings]), tools
            )

    from toolgen.building.assemble import assemble  # brings in the heavy libraries

    package = assemble(inputs, settings, cache.load("renderings"), progress)
    findings = under(specs, ordered(package.findings))
    if any_at(findings):
        return BuildResult(findings)
    changes = Changes(settings.out, package.files)
    if check:
        return BuildResult(findings + changes.stale_findings(), tools)
    if obstacles := changes.obstacles():
        return BuildResult(findings + obstacles, tools)
    findings += changes.apply()

    outputs = {path: digest(data) for path, data in package.files.items()}
    last = _LastBuild(inputs.files, inputs.known, outputs, ordered(package.findings))
    cache.store("last-build", last)
    cache.store("renderings", package.renderings)
    return BuildResult(findings, tools, len(changes.to_write), len(changes.to_delete))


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
