"""The files that do not depend on any contract."""

from collections.abc import Iterable

from toolgen.emit import python
from toolgen.emit.copies import copied_files
from toolgen.emit.requirements import requirements_text
from toolgen.emit.templates import render
from toolgen.settings import Settings

_FIXED_MODULES = ("__init__.py", "catalog.py", "toolbox.py", "tests/test_contracts.py")
_SUBPACKAGES = {
    "models": "The argument and result classes, one module per tool.",
    "validators": "Stage one of each tool, with its contract as JSON beside it.",
    "tests": "The contract tests.",
}
#: What a reviewer should see of a change, beside the contract.
_REVIEWED = ("models/", "stubs.py", "errors.py")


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


def git_attributes(paths: Iterable[str]) -> str:
    """Names each file, because a pattern could also match one of the user's."""
    # If git converted line ends, every file would look edited.
    return "".join(
        f"/{path} text eol=lf{'' if path.startswith(_REVIEWED) else ' linguist-generated'}\n"
        for path in sorted(paths)
    )
