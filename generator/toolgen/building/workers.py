"""Rendering contracts in batches, on every core when there are many."""

import gc
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from toolgen.analysis import analyse
from toolgen.emit.models import render_models
from toolgen.emit.tool_files import render_tool
from toolgen.findings import Finding
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.providers import PROVIDERS
from toolgen.schema.shapes import RecordKey
from toolgen.sources.documents import Reporter, SpecsFolder

#: datamodel-code-generator is fastest at about this many tools a call.
_BATCH = 25
#: Each process has to load the libraries again, which only this many batches repay.
_BATCHES_PER_PROCESS = 2


@dataclass
class Rendered:
    file: str
    findings: list[Finding]
    dependencies: set[str]
    #: Empty if the contract has errors.
    module: str = ""
    #: If it has errors, what the checks across tools can still go by.
    remains: Contract | str | None = None
    files: dict[str, bytes] = field(default_factory=dict)
    fragments: dict[str, bytes] = field(default_factory=dict)
    costs: dict[str, list[int]] = field(default_factory=dict)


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

    def render_all(self, files: Sequence[str]) -> Iterator[Rendered]:
        batches = [
            files[start : start + _BATCH] for start in range(0, len(files), _BATCH)
        ]
        processes = min(_cores(), len(batches) // _BATCHES_PER_PROCESS)
        if processes < 2:
            for batch in batches:
                yield from self.render(batch)
            return
        from concurrent.futures import ProcessPoolExecutor

        pool = ProcessPoolExecutor(processes, initializer=_adopt, initargs=(self,))
        try:
            for rendered in pool.map(_render_in_worker, batches):
                yield from rendered
        finally:
            pool.shutdown(cancel_futures=True)

    def render(self, files: Sequence[str]) -> list[Rendered]:
        providers = [PROVIDERS[name] for name in self._providers]
        results, models = [], []
        for file in files:
            report = Reporter(self._folder, file)
            result = Rendered(file, report.findings, report.dependencies)
            if tool := analyse(report, self._shared):
                texts, module, fragments, result.costs = render_tool(
                    tool, providers, report
                )
                result.module = tool.module
                result.files, result.fragments = _encoded(texts), _encoded(fragments)
                models.append(module)
            else:
                result.remains = report.contract or report.tool
            self._folder.forget(file)
            results.append(result)
        sound = [result for result in results if result.module]
        for result, text in zip(sound, render_models(models), strict=True):
            result.files[f"models/{result.module}.py"] = text.encode()
        return results


def _encoded(texts: dict[str, str]) -> dict[str, bytes]:
    return {key: text.encode() for key, text in texts.items()}


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


_renderer: list[Renderer] = []


def _adopt(renderer: Renderer) -> None:
    _renderer.append(renderer)
    gc.disable()


def _render_in_worker(files: Sequence[str]) -> list[Rendered]:
    rendered = _renderer[0].render(files)
    gc.collect(0)  # once a batch, and only over what the batch made
    return rendered
