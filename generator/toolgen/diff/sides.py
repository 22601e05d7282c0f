"""Loading the two sides of a diff."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from toolgen.analysis import Project, analyse
from toolgen.contracts.load import Spec
from toolgen.findings import Finding, FindingError
from toolgen.sources.documents import Reporter, SpecsFolder
from toolgen.sources.folder import is_shared, read_source, spec_files


class Baseline(NamedTuple):
    folder: SpecsFolder
    #: By the name that the model calls. An untouched tool is the new side's very spec.
    specs: dict[str, Spec]
    #: The first error of each contract that cannot be compared.
    errors: dict[str, Finding]


def despite_stale_examples(project: Project) -> tuple[Project, set[str]]:
    """The project with the contracts whose only fault is an example, and the files left out.

    A breaking change often breaks the contract's own examples, and is worth naming.
    """
    specs, unreadable = dict(project.specs), set()
    loaded = {spec.file for spec in specs.values()}
    for file in spec_files(project.folder.root):
        if file not in loaded and not is_shared(file):
            if spec := _comparable(Reporter(project.folder, file)):
                specs.setdefault(spec.contract.callable_name, spec)
            else:
                unreadable.add(file)
    return replace(project, specs=specs), unreadable


def load_baseline(root: Path, current: Project) -> Baseline:
    """Only what differs from `current` is parsed, so untouched tools cost a read."""
    baseline = Baseline(SpecsFolder(root), {}, {})
    files = spec_files(root)
    untouched = {name for name in files if _same_text(name, root, current.folder.root)}
    reusable = {
        spec.file: spec
        for spec in current.specs.values()
        if untouched.issuperset(_sources(spec))
    }
    for file in files:
        if is_shared(file):
            continue
        report = Reporter(baseline.folder, file)
        if spec := reusable.get(file) or _comparable(report):
            baseline.specs[spec.contract.callable_name] = spec
        else:
            error = next(found for found in report.findings if found.level == "error")
            baseline.errors[file] = error._replace(tool=report.tool)
    return baseline


def _comparable(report: Reporter) -> Spec | None:
    """The spec of the reporter's file, unless its errors leave its meaning in doubt."""
    analysis = analyse(report, {}, tolerating=("bad-example", "foreign-pattern"))
    return analysis.spec if analysis else None


def _same_text(name: str, one: Path, other: Path) -> bool:
    try:
        return read_source(one / name, name) == read_source(other / name, name)
    except FindingError:
        return False


def _sources(spec: Spec) -> Iterator[str | None]:
    """The files that the spec was read from; None for one that is not known."""
    for flat in filter(None, (spec.input, spec.output)):
        yield from (origin.file for origin in flat.origins.values())
        if any(isinstance(schema, bool) for schema in flat.schema.defs.values()):
            yield None
