"""A tool's methods in `stubs.py`, and its classes in `errors.py`.

Lines that may be too long are formatted here, one tool at a time. Running black over
the whole file would make every rebuild slow.
"""

from typing import NamedTuple

from toolgen import names
from toolgen.analysis import Analysis
from toolgen.emit import python
from toolgen.runtime.core.contract import Contract, DeclaredError


class Method(NamedTuple):
    name: str
    signature: str
    docstring: str


class ErrorClass(NamedTuple):
    name: str
    code: str
    docstring: str
    constructor: str


def stub_methods(tool: Analysis) -> list[Method]:
    def method(name: str, returns: str, text: str) -> Method:
        body = "\n        pass\n"
        source = (
            f"    def {name}(\n"
            "        self,\n"
            f"        args: {tool.args.name},\n"
            "        ctx: Context[Context_contra],\n"
            f"    ) -> {returns} | Awaitable[{returns}]:{body}"
        )
        signature = python.fitted(source, in_class=True).removesuffix(body)
        return Method(name, signature, python.docstring(text, 8))

    contract = tool.contract
    guards = {
        names.guard_method(contract.callable_name, rule.guard): rule.description
        for rule in contract.preconditions
        if rule.guard
    }
    return [
        method(tool.module, tool.result_name or "Returnable", _handler_text(contract)),
        *(method(n, "bool", f"Whether this holds: {t}") for n, t in guards.items()),
    ]


def _handler_text(contract: Contract) -> str:
    paragraphs = [contract.description.strip(), contract.notice]
    if via := contract.via:
        paragraphs.append(
            f"Optional. Without it, the backend `{via.service}` calls `{via.target}`."
        )
    sections = {
        "Already checked": [rule.description for rule in contract.preconditions],
        "Must hold afterwards": [rule.description for rule in contract.postconditions],
        "Raises": [
            f"{names.error_class(e.code)}: {e.message}" for e in contract.errors
        ],
    }
    if when := contract.approval_check:
        sections["Already checked"].append(f"The call has been approved, if {when}")
    elif contract.approval_policy == "always":
        sections["Already checked"].append("The call has been approved.")
    if contract.idempotent and contract.effect != "read":
        sections["Must hold afterwards"].append("Running the call again is harmless.")
    for title, lines in sections.items():
        if lines:
            paragraphs.append("\n    ".join([f"{title}:", *map(str.strip, lines)]))
    return "\n\n".join(filter(None, paragraphs))


def error_class(error: DeclaredError) -> ErrorClass:
    parameters = _parameters(error)
    keywords = "".join(f", {name}: object" for name in parameters.values())
    values = ", ".join(f'"{key}": {name}' for key, name in parameters.items())
    constructor = (
        f"    def __init__(self, *{keywords}) -> None:\n        super().__init__({{{values}}})\n"
        if parameters
        else "    def __init__(self) -> None:\n        super().__init__()\n"
    )
    return ErrorClass(
        names.error_class(error.code),
        error.code,
        python.docstring(error.message, 4),
        python.fitted(constructor, in_class=True),
    )


def _parameters(error: DeclaredError) -> dict[str, str]:
    """The keyword argument for each placeholder: its own name, where Python allows."""
    mended = names.attribute_names(error.placeholders, ("self", "super"))
    plain = {
        k: k
        for k in mended
        if k != k.lower() and k[0] != "_" and k not in names.RESERVED_CLASSES
    }
    return mended | plain
