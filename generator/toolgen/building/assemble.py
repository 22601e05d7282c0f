"""The whole package in memory. Only contracts that have changed are rendered again."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from toolgen.building.inputs import Hashes, Inputs
from toolgen.building.workers import Rendered, Renderer
from toolgen.contracts.links import check_links
from toolgen.emit.datamodel import Generate
from toolgen.emit.definition_lists import definition_lists
from toolgen.emit.joint_files import joint_files
from toolgen.emit.package import git_attributes, package_files
from toolgen.emit.templates import load_package_templates
from toolgen.emit.tool_files import RenderedTool
from toolgen.findings import Finding, any_at
from toolgen.schema.shared import load_shared
from toolgen.settings import Settings
from toolgen.sources.documents import SpecsFolder
from toolgen.sources.folder import is_shared
from toolgen.sources.manifest import MANIFEST, digest, manifest_claims, manifest_group

#: Each result with the files that it was made from, under a hash of the shared classes.
Renderings = dict[str, list[tuple[Hashes, Rendered]]]


class Package(NamedTuple):
    findings: list[Finding]
    #: Empty if a finding is an error.
    files: dict[str, bytes]
    #: To pass to the next `assemble`, as JSON, in `earlier`.
    renderings: Renderings


def assemble(
    inputs: Inputs,
    settings: Settings,
    earlier: memoryview | None,
    progress: Callable[[int, int], None],
    generate: Generate,
) -> Package:
    load_package_templates()  # while `generate` is still loading
    folder = SpecsFolder(inputs.specs, inputs.texts)
    shared = load_shared(folder, filter(is_shared, inputs.files))
    inputs.hashes(shared.dependencies)
    # A new shared class can rename others, even for tools that do not use its file.
    class_names = digest(repr(shared.names).encode())
    stored = msgspec.json.decode(earlier or b"{}", type=Renderings).get(class_names, [])
    by_file = {result.file: result for read, result in stored if inputs.match(read)}
    stale = [file for file in inputs.contract_files if file not in by_file]
    renderer = Renderer(inputs.specs, inputs.texts, shared.names, settings.providers)
    for done, result in enumerate(renderer.render_all(stale, generate), 1):
        by_file[result.file] = result
        progress(done, len(stale))

    results = [by_file[file] for file in inputs.contract_files]
    stored = [(inputs.hashes({r.file, *r.dependencies}), r) for r in results]
    loaded = {r.file: r.tool.contract if r.tool else r.remains for r in results}
    findings = shared.findings + check_links(loaded, folder)
    findings += [finding for result in results for finding in result.findings]
    if any_at(findings):
        return Package(findings, {}, {})

    tools = [result.tool for result in results if result.tool]
    tools.sort(key=lambda tool: tool.contract.callable_name)
    lists, request_findings = definition_lists(tools, settings.providers, folder)
    joint = _encoded(joint_files(tools, shared.records, generate)) | lists
    kinds = {tool.contract.via.kind for tool in tools if tool.contract.via}
    settings = settings._replace(backends=tuple(sorted({*kinds, *settings.backends})))
    return Package(
        findings + request_findings,
        _all_files(_encoded(package_files(settings)), joint, tools),
        {class_names: stored},
    )


def _all_files(
    fixed: dict[str, bytes], joint: dict[str, bytes], tools: list[RenderedTool]
) -> dict[str, bytes]:
    """The files that were rendered, and those that list them."""
    files = fixed | joint
    groups = [manifest_group("the package", fixed)]
    for tool in tools:
        own = _encoded(tool.files)
        files |= own
        groups.append(manifest_group(tool.contract.callable_name, own))
    attributes = _encoded(git_attributes([*files, MANIFEST]))
    manifest = manifest_claims([*joint, *attributes]) + "".join(groups)
    return files | attributes | {MANIFEST: manifest.encode()}


def _encoded(texts: dict[str, str]) -> dict[str, bytes]:
    return {path: text.encode() for path, text in texts.items()}
