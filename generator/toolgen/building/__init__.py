"""`toolgen build`: work out what changed, render it, then write or compare."""

import json
import keyword
import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from toolgen.building.cache import Cache
from toolgen.building.disk import Changes, read_output
from toolgen.building.inputs import Hashes, Inputs
from toolgen.findings import CannotRunError, Finding, any_at, ordered
from toolgen.settings import Settings
from toolgen.sources.folder import SUFFIXES, no_contracts, under
from toolgen.sources.manifest import digest

#: Told how many contracts are done, and of how many.
Progress = Callable[[int, int], None]


class BuildResult(NamedTuple):
    findings: list[Finding]
    #: The files of the specs folder that it read or looked for.
    inputs: Collection[str]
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
    result = BuildResult([], inputs.known, tools)
    if not tools:
        return result._replace(findings=under(specs, [no_contracts()]))
    if stored := cache.load("last-build"):
        last = _LastBuild(*json.loads(bytes(stored)))
        if last.still_holds(inputs, settings.out):
            findings = under(specs, [Finding(*f) for f in last.findings])
            return result._replace(findings=findings)

    from toolgen.building.class_process import class_process
    from toolgen.building.processes import collect_rarely

    collect_rarely()
    with class_process() as generate:
        from toolgen.building.assemble import assemble  # brings in the heavy libraries

        earlier = cache.load("renderings")
        package = assemble(inputs, settings, earlier, progress, generate)
    findings = under(specs, ordered(package.findings))
    if any_at(findings):
        return result._replace(findings=findings)
    _check_specs_apart(specs, settings.out, package.files)
    if check:
        stale = Changes(settings.out, package.files).stale_findings()
        return result._replace(findings=findings + stale)

    outputs = {path: digest(data) for path, data in package.files.items()}
    last = _LastBuild(inputs.files, inputs.known, outputs, ordered(package.findings))
    with cache.locked():
        if not inputs.are_outdated():
            changes = Changes(settings.out, package.files)
            if obstacles := changes.obstacles():
                return result._replace(findings=findings + obstacles)
            findings += changes.apply()
            cache.store("last-build", last)
            cache.store("renderings", package.renderings)
            written, deleted = len(changes.to_write), len(changes.to_delete)
            return BuildResult(findings, inputs.known, tools, written, deleted)
    # Another build may have written the newer contracts already, and must not be undone.
    return build(specs, settings, progress=progress)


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


def _check_specs_apart(specs: Path, out: Path, paths: Iterable[str]) -> None:
    """Seen from within the package, a generated file would pass for a contract."""
    specs, out = specs.resolve(), out.resolve()
    folders = {os.path.dirname(path) for path in paths if path.endswith(SUFFIXES)}
    if out in specs.parents and any((out / f).is_relative_to(specs) for f in folders):
        raise CannotRunError(
            f"The package needs {specs} for its own files. "
            "Move the contracts, or choose another folder with `--out`."
        )
