"""What has changed since the last build, found without the heavy libraries."""

import os
from functools import cache, cached_property
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from toolgen.building.manifest import Source, digest, read_manifest
from toolgen.findings import FindingError
from toolgen.settings import Settings
from toolgen.sources.folder import is_shared, read_source, spec_files

#: The libraries whose version can change the generated text.
_FORMATTERS = ("black", "datamodel-code-generator")


@cache
def _generator_hash() -> str:
    """Of the generator's own files, so that any change to it is noticed."""
    contents = [version(name).encode() for name in _FORMATTERS]
    for package in ("toolgen", "toolgen.templates"):
        spec = find_spec(package)
        assert spec and spec.submodule_search_locations
        for folder, subfolders, files in os.walk(
            next(iter(spec.submodule_search_locations))
        ):
            subfolders[:] = sorted({*subfolders} - {"__pycache__", "templates"})
            for name in sorted(files):
                with open(os.path.join(folder, name), "rb") as file:
                    contents.append(file.read().replace(b"\r\n", b"\n"))
    return digest(b"\0".join(contents))


class Survey:
    def __init__(self, specs: Path, settings: Settings) -> None:
        self.specs = specs
        self.settings = settings
        self.out = settings.out
        files = spec_files(specs)
        self.contract_files = [name for name in files if not is_shared(name)]
        self.shared_files = [name for name in files if is_shared(name)]
        self.manifest = read_manifest(self.out)
        chosen = (settings.providers, settings.integrations, settings.toolbox)
        self.generator = digest(f"{_generator_hash()}{chosen}".encode())
        #: What was hashed is what gets built, even if a file is saved meanwhile.
        self.texts: dict[str, str] = {}
        self._input_hashes: dict[str, str | None] = {}
        self._outputs: dict[str, bytes | None] = {}
        self._output_hashes: dict[str, str | None] = {}
        for name in files:
            self.input_hash(name)

    def input_hash(self, name: str) -> str | None:
        """None for a file that is missing or cannot be read."""
        if name not in self._input_hashes:
            try:
                text = self.texts[name] = read_source(self.specs / name, name)
                self._input_hashes[name] = digest(text.encode())
            except FindingError:
                self._input_hashes[name] = None
        return self._input_hashes[name]

    def output(self, path: str) -> bytes | None:
        """The file as it was when it was first looked at, and hashed."""
        if path not in self._outputs:
            try:
                with open(f"{self.out}/{path}", "rb", buffering=0) as file:
                    self._outputs[path] = file.readall()
            except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
                self._outputs[path] = None
        return self._outputs[path]

    def output_hash(self, path: str) -> str | None:
        if path not in self._output_hashes:
            data = self.output(path)
            self._output_hashes[path] = None if data is None else digest(data)
        return self._output_hashes[path]

    def is_intact(self, path: str) -> bool:
        return self.manifest.files.get(path, "") == self.output_hash(path)

    def unchanged(self, inputs: dict[str, str | None]) -> bool:
        return all(self.input_hash(name) == known for name, known in inputs.items())

    @cached_property
    def reusable(self) -> dict[str, Source]:
        """The contracts whose inputs and outputs are all as the last build left them."""
        build = self.manifest.build
        if build is None or build.generator != self.generator:
            return {}
        if not all(self.is_intact(path) for path, _ in build.sections.values()):
            return {}
        present = {*self.contract_files}
        return {
            name: source
            for name, source in self.manifest.sources.items()
            if name in present
            and self.unchanged(source.inputs)
            and all(map(self.is_intact, tool_paths(source.module)))
        }

    def is_current(self) -> bool:
        build = self.manifest.build
        return (
            build is not None
            and len(self.reusable)
            == len(self.contract_files)
            == len(self.manifest.sources)
            and build.inputs.keys() >= {*self.shared_files}
            and self.unchanged(build.inputs)
            and all(map(self.is_intact, self.manifest.files))
        )


def tool_paths(module: str) -> tuple[str, ...]:
    """The files that belong to one tool alone."""
    return (
        f"validators/{module}.json",
        f"validators/{module}.py",
        f"models/{module}.py",
        f"tests/cases/{module}.json",
    )
