"""Rendering contracts in batches, on every core when there are many."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from toolgen.analysis import analyse
from toolgen.building.processes import become_a_worker, cores
from toolgen.emit.datamodel import Generate, generate_modules
from toolgen.emit.models import render_models
from toolgen.emit.tool_files import RenderedTool, render_tool
from toolgen.findings import CannotRunError, Finding
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.providers import PROVIDERS
from toolgen.schema.shapes import RecordKey
from toolgen.sources.documents import Reporter, SpecsFolder

#: datamodel-code-generator is fastest at about this many tools a call.
_BATCH = 25
#: A process is worth starting, and loading the libraries in, for this many batches.
_BATCHES_PER_PROCESS = 2


@dataclass
class Rendered:
    file: str
    findings: list[Finding]
    dependencies: set[str]
    #: None if the contract has errors.
    tool: RenderedTool | None = None
    #: Of a contract with errors, as much as could be read: all of it, or just its name.
    remains: Contract | str | None = None


class Renderer:
    def __init__(
        self,
        specs: Path,
        texts: dict[str, str],
        shared: Mapping[RecordKey, str],
        providers: Sequence[str],
    ) -> None:
        self._folder = SpecsFolder(specs, texts)
        self._shared = shared
        self._providers = providers

    def render_all(
        self, files: Sequence[str], generate: Generate
    ) -> Iterator[Rendered]:
        batches = [
            files[start : start + _BATCH] for start in range(0, len(files), _BATCH)
        ]
        processes = min(cores(), len(batches) // _BATCHES_PER_PROCESS)
        if processes < 2:
            for batch in batches:
                yield from self.render(batch, generate)
            return
        pool = ProcessPoolExecutor(
            processes, initializer=_start_worker, initargs=(self,)
        )
        try:
            for rendered in pool.map(_render_in_worker, batches):
                yield from rendered
        except BrokenExecutor as error:
            message = "A worker process was killed, perhaps for lack of memory."
            raise CannotRunError(message) from error
        finally:
            pool.shutdown(cancel_futures=True)

    def render(self, files: Sequence[str], generate: Generate) -> list[Rendered]:
        providers = [PROVIDERS[name] for name in self._providers]
        results, models = [], []
        for file in files:
            report = Reporter(self._folder, file)
            result = Rendered(file, report.findings, report.dependencies)
            if analysis := analyse(report, self._shared):
                result.tool, module = render_tool(analysis, providers, report)
                models.append(module)
            else:
                result.remains = report.contract or report.tool
            self._folder.forget(file)
            results.append(result)
        tools = [result.tool for result in results if result.tool]
        for tool, text in zip(tools, render_models(models, generate), strict=True):
            tool.files[f"models/{tool.module}.py"] = text
        return results


_renderer: list[Renderer] = []


def _start_worker(renderer: Renderer) -> None:
    _renderer.append(renderer)
    become_a_worker()


def _render_in_worker(files: Sequence[str]) -> list[Rendered]:
    return _renderer[0].render(files, generate_modules)
