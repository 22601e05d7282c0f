"""The files to which every tool contributes, apart from `definitions/`.

Git reports a conflict when two branches change lines that touch. So in these files,
each tool's part opens with a line that names the tool and closes with a fixed line, and
no edit of the contract changes either.
"""

from collections.abc import Sequence

import msgspec

from toolgen import names
from toolgen.emit import python
from toolgen.emit.datamodel import Generate
from toolgen.emit.exports import LAZY_EXPORTS
from toolgen.emit.models import SHARED_MODULE, ModelModule, render_models
from toolgen.emit.stubs import ErrorClass
from toolgen.emit.templates import render
from toolgen.emit.tool_files import RenderedTool
from toolgen.emit.validators import json_text
from toolgen.runtime.validation.catalog import Entry
from toolgen.schema.shapes import Record


def joint_files(
    tools: Sequence[RenderedTool], shared: list[Record], generate: Generate
) -> dict[str, str]:
    # Tools with the same error code share a class, which stands under the first of them.
    errors: dict[str, list[ErrorClass]] = {}
    taken: set[str] = set()
    for tool in tools:
        errors[tool.module] = [e for e in tool.errors if e.name not in taken]
        taken.update(error.name for error in tool.errors)
        taken.update(tool.classes)
    exports = dict[str, Sequence[str]](LAZY_EXPORTS)
    if shared_classes := sorted({record.name for record in shared} - taken):
        exports[f"models.{SHARED_MODULE}"] = shared_classes

    values = {
        "tools": tools,
        "errors": errors,
        "exports": exports,
        "fitted": python.fitted,
    }
    files = {
        name: python.HEADER + render(name, **values)
        for name in ("__init__.pyi", "errors.py", "stubs.py", "toolbox.pyi")
    }
    files["TOOLS.md"] = render("TOOLS.md", tools=tools)
    catalog = {
        "exports": {name: module for module, held in exports.items() for name in held},
        "tools": {tool.contract.callable_name: _catalog_entry(tool) for tool in tools},
    }
    files["catalog.json"] = json_text(catalog) + "\n"
    if shared:
        module = ModelModule("The types that several tools can share.", shared, {})
        (files[f"models/{SHARED_MODULE}.py"],) = render_models([module], generate)
    return files


def _catalog_entry(tool: RenderedTool) -> dict[str, object]:
    contract = tool.contract
    after: dict[str, list[str]] = {}
    guards, needs = {}, []
    for rule in contract.preconditions:
        for earlier in rule.prerequisites:
            after.setdefault(earlier.tool, []).extend(earlier.match.values())
        if others := [p.tool for p in rule.prerequisites if p.tool != contract.name]:
            needs.append(others)
        if rule.guard:
            guards[rule.guard] = names.guard_method(contract.callable_name, rule.guard)
    entry = Entry(
        tool.module,
        contract.name,
        guards,
        after,
        needs,
        contract.tags,
        contract.deprecated,
    )
    if contract.via:
        entry = msgspec.structs.replace(entry, via=contract.via.outline)
    fields: dict[str, object] = msgspec.to_builtins(entry)
    fields["exports"] = dict.fromkeys(tool.classes, f"models.{tool.module}") | {
        error.name: "errors" for error in tool.errors
    }
    fields["module"] = fields.pop("module")  # last, as the line that never changes
    return fields
