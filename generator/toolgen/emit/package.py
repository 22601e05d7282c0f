"""The files that belong to the package as a whole."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

import toolgen.runtime
from toolgen import names
from toolgen.emit import python
from toolgen.emit.exports import LAZY_EXPORTS
from toolgen.emit.integrations import integration_files
from toolgen.emit.models import SHARED_MODULE
from toolgen.emit.stubs import declared_errors, render_errors
from toolgen.emit.templates import render
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.providers import PROVIDERS
from toolgen.runtime.validation.catalog import Entry
from toolgen.settings import Settings

_RUNTIME = Path(toolgen.runtime.__file__).parent
_FIXED_MODULES = ("__init__.py", "catalog.py", "toolbox.py", "tests/test_contracts.py")
_SUBPACKAGES = {
    "models": "The argument and result classes, one module per tool.",
    "validators": "Stage one of each tool, with its contract as JSON beside it.",
    "tests": "The contract tests.",
}


class Layout:
    """A file as the text around its sections. Each tool has a part in each section."""

    def __init__(self, template: str, header: str = "", /, **values: object) -> None:
        marked = render(template, section=lambda name: f"\0{name}\0", **values)
        #: Text and section names, in turn.
        self.pieces = (header + marked).split("\0")


def layouts(
    contracts: Sequence[Contract], shared: Sequence[str], settings: Settings
) -> dict[str, Layout]:
    files = {
        "stubs.py": Layout("stubs.py", python.HEADER),
        "__init__.pyi": Layout(
            "__init__.pyi",
            python.HEADER,
            contracts=contracts,
            exports=_common_exports(contracts, shared),
        ),
        "TOOLS.md": Layout("TOOLS.md", contracts=contracts),
    }
    for name in settings.providers:
        for section in (name, f"{name}.strict") if PROVIDERS[name].strict else (name,):
            files[f"definitions/{section}.json"] = Layout(
                "definitions.json", name=section
            )
    return files


def package_files(
    contracts: Sequence[Contract], shared: Sequence[str], settings: Settings
) -> dict[str, str]:
    """Every file that has no sections and is not one tool's."""
    files = {name: python.HEADER + render(name) for name in _FIXED_MODULES}
    toolbox = python.string(settings.toolbox) if settings.toolbox else None
    files["tests/test_implementation.py"] = python.HEADER + python.fitted(
        render("tests/test_implementation.py", toolbox=toolbox)
    )
    files["tests/support.py"] = python.HEADER + render("tests/support.py")
    for folder, description in _SUBPACKAGES.items():
        files[f"{folder}/__init__.py"] = f'{python.HEADER}"""{description}"""\n'
    files["errors.py"] = render_errors(declared_errors(contracts))
    files["catalog.json"] = _catalog(contracts, shared)
    files["py.typed"] = ""
    # Line ends that git converts would look like hand edits.
    files[".gitattributes"] = "* text eol=lf\n"
    return files | dict(_runtime_files()) | integration_files(settings.integrations)


def _runtime_files() -> Iterator[tuple[str, str]]:
    for path in sorted(_RUNTIME.rglob("*.py")):
        name = path.relative_to(_RUNTIME).as_posix()
        yield f"_runtime/{name}", python.HEADER + path.read_text("utf-8")


def _common_exports(
    contracts: Sequence[Contract], shared: Sequence[str]
) -> dict[str, Sequence[str]]:
    errors = declared_errors(contracts)
    taken = {
        names.tool_class(c.callable_name, role)
        for c in contracts
        for role in ("Args", "Result")
    }
    exports = {
        **LAZY_EXPORTS,
        "errors": [*errors],
        f"models.{SHARED_MODULE}": sorted({*shared} - taken - errors.keys()),
    }
    return {module: held for module, held in sorted(exports.items()) if held}


def _catalog(contracts: Sequence[Contract], shared: Sequence[str]) -> str:
    exports = {
        name: module
        for module, held in _common_exports(contracts, shared).items()
        for name in held
    }
    for contract in contracts:
        tool = contract.callable_name
        for role in (
            ("Args", "Result") if contract.output_schema is not None else ("Args",)
        ):
            exports[names.tool_class(tool, role)] = f"models.{names.module_name(tool)}"
    tools = {contract.callable_name: _entry(contract) for contract in contracts}
    return (
        f'{{\n  "tools": {_line_each(tools)},\n  "exports": {_line_each(exports)}\n}}\n'
    )


def _entry(contract: Contract) -> Entry:
    tool = contract.callable_name
    after: dict[str, list[str]] = {}
    for rule in contract.preconditions:
        if rule.after:
            after.setdefault(rule.after, []).extend(rule.match.values())
    guards = {
        r.guard: names.guard_method(tool, r.guard)
        for r in contract.preconditions
        if r.guard
    }
    return Entry(
        names.module_name(tool), contract.name, guards, after, contract.deprecated
    )


def _line_each(members: Mapping[str, object]) -> str:
    lines = (
        f'    "{key}": {msgspec.json.encode(value).decode()}'
        for key, value in members.items()
    )
    return "{\n" + ",\n".join(lines) + "\n  }"
