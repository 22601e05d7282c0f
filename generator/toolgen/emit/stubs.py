"""A tool's part of `stubs.py` and `__init__.pyi`, and the exception classes."""

from collections.abc import Iterable

from toolgen import names
from toolgen.analysis import Analysis
from toolgen.emit import python
from toolgen.emit.templates import render
from toolgen.runtime.core.contract import Contract, DeclaredError


def stub_fragments(tool: Analysis) -> dict[str, str]:
    contract, args = tool.contract, tool.args.name
    classes = [*filter(None, (args, tool.result_name))]
    guards = {
        names.guard_method(contract.callable_name, rule.guard): python.docstring(
            f"Whether this holds: {rule.description}", 8
        )
        for rule in contract.preconditions
        if rule.guard
    }
    methods = render(
        "fragments/methods.py",
        method=tool.module,
        args=args,
        result=tool.result_name,
        docstring=python.docstring(_handler_text(contract), 8),
        guards=guards,
    )
    overload = render("fragments/overload.pyi", name=contract.callable_name, args=args)
    return {
        "stub_imports": render(
            "fragments/imports.py", module=tool.module, classes=classes
        ),
        "methods": "\n" + python.fitted(methods, in_class=True),
        "exports": python.fitted(
            render("fragments/exports.pyi", module=tool.module, classes=classes)
        ),
        "overloads": python.fitted(overload),
    }


def _handler_text(contract: Contract) -> str:
    paragraphs = [contract.description.strip(), contract.notice]
    sections = {
        "Already checked": [rule.description for rule in contract.preconditions],
        "Must hold afterwards": [rule.description for rule in contract.postconditions],
        "Raises": [
            f"{names.error_class(e.code)}: {e.message}" for e in contract.errors
        ],
    }
    if contract.effect == "destructive":
        sections["Already checked"].append("The call has been approved.")
    for title, lines in sections.items():
        if lines:
            paragraphs.append("\n    ".join([f"{title}:", *map(str.strip, lines)]))
    return "\n\n".join(filter(None, paragraphs))


def declared_errors(contracts: Iterable[Contract]) -> dict[str, DeclaredError]:
    """The first declaration of each error, by the name of its class."""
    errors: dict[str, DeclaredError] = {}
    for contract in contracts:
        for error in contract.errors:
            errors.setdefault(names.error_class(error.code), error)
    return dict(sorted(errors.items()))


def render_errors(errors: dict[str, DeclaredError]) -> str:
    classes = [
        python.fitted(
            render(
                "fragments/error.py",
                name=name,
                code=error.code,
                docstring=python.docstring(error.message, 4),
                parameters=_parameters(error),
            )
        )
        for name, error in errors.items()
    ]
    return python.HEADER + render("errors.py", classes=classes)


def _parameters(error: DeclaredError) -> dict[str, str]:
    """The keyword argument for each placeholder: its own name, where Python allows."""
    mended = names.attribute_names(error.placeholders, ("self", "super"))
    plain = {
        k: k
        for k in mended
        if k != k.lower() and k[0] != "_" and k not in names.RESERVED_CLASSES
    }
    return mended | plain
