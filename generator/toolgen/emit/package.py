"""The files that do not depend on any contract."""

from collections.abc import Iterable

from toolgen.emit import python
from toolgen.emit.copies import copied_files
from toolgen.emit.requirements import requirements_text
from toolgen.emit.templates import render
from toolgen.settings import Settings

_FIXED_MODULES = (
    "__init__.py",
    "agent.py",
    "catalog.py",
    "toolbox.py",
    "tests/test_contracts.py",
)
_SUBPACKAGES = {
    "models": "The argument and result classes, one module per tool.",
    "validators": "The validator of each tool, with its contract as JSON beside it.",
    "tests": "The contract tests.",
}
#: What a reviewer should see of a change, beside the contract.
_REVIEWED = ("models/", "stubs.py", "errors.py")
#: Git tries every line of a `.gitattributes` on every file below it, so the folders
#: that grow with the number of tools each have their own.
_TOOL_FOLDERS = ("models/", "validators/", "tests/cases/")


def package_files(settings: Settings) -> dict[str, str]:
    files = {name: python.HEADER + render(name) for name in _FIXED_MODULES}
    toolbox = python.string(settings.toolbox) if settings.toolbox else None
    files["tests/test_implementation.py"] = python.HEADER + python.fitted(
        render("tests/test_implementation.py", toolbox=toolbox)
    )
    files["tests/support.py"] = python.HEADER + render("tests/support.py")
    for folder, description in _SUBPACKAGES.items():
        files[f"{folder}/__init__.py"] = f'{python.HEADER}"""{description}"""\n'
    files["py.typed"] = ""
    files["requirements.txt"] = requirements_text(settings)
    return files | copied_files(settings)


def git_attributes(paths: Iterable[str]) -> dict[str, str]:
    """The `.gitattributes` files. They use no pattern, which could match a user's file."""
    lines: dict[str, list[str]] = {folder: [] for folder in (*_TOOL_FOLDERS, "")}
    for path in sorted([*paths, *(f"{folder}.gitattributes" for folder in lines)]):
        folder = next(filter(path.startswith, lines))
        is_reviewed = path.startswith(_REVIEWED) and path.endswith(".py")
        # If git converted line ends, every file would look edited.
        attributes = "text eol=lf" if is_reviewed else "text eol=lf linguist-generated"
        lines[folder].append(f"/{path.removeprefix(folder)} {attributes}\n")
    return {f"{folder}.gitattributes": "".join(held) for folder, held in lines.items()}
