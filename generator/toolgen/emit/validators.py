"""The `validators/` module of a tool, and the JSON file beside it."""

import msgspec

from toolgen import names
from toolgen.analysis import Analysis
from toolgen.checks.functions import FUNCTIONS
from toolgen.checks.namespace import GLOBALS
from toolgen.emit import python
from toolgen.emit.templates import render
from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.validation.tool import ToolData
from toolgen.schema.shapes import Shape
from toolgen.schema.shortcuts import shortcut_for


def json_text(data: object) -> str:
    return msgspec.json.format(compact(data), indent=2)


def render_data(tool: Analysis) -> str:
    spec = tool.spec
    data = ToolData(
        tool.contract,
        shortcut_for(spec.input.schema, Shape(records=(tool.args,))),
        (
            shortcut_for(spec.output.schema, tool.result)
            if spec.output and tool.result
            else None
        ),
    )
    return json_text(data) + "\n"


def render_validator(tool: Analysis) -> str:
    contract = tool.contract
    imports = python.Imports()
    imports.add(".._runtime.validation.tool", "Tool", "ToolData")
    imports.add("..catalog", "json_beside")
    imports.add(
        f"..models.{tool.module}", *filter(None, (tool.args.name, tool.result_name))
    )
    if tool.postconditions and not tool.result:
        imports.add("typing", "Any")
    compiled = [*tool.checks, *tool.postconditions, *filter(None, [tool.approval])]
    for check in compiled:
        for name in check.names & GLOBALS.keys():
            imports.add(GLOBALS[name].module, name)

    rules = [rule for rule in contract.preconditions if rule.check is not None]
    functions = names.attribute_names(
        (f"check_{rule.code}" for rule in rules), FUNCTIONS
    )
    checks = [
        (function, python.docstring(rule.description, 4), check.source)
        for function, rule, check in zip(
            functions.values(), rules, tool.checks, strict=True
        )
    ]
    postconditions = [
        (f"postcondition_{number}", python.docstring(rule.description, 4), check.source)
        for number, (rule, check) in enumerate(
            zip(contract.postconditions, tool.postconditions, strict=True), 1
        )
    ]
    text = render(
        "validator.py",
        name=contract.callable_name,
        imports=imports,
        args=tool.args.name,
        result=tool.result_name,
        checks=checks,
        postconditions=postconditions,
        approval=tool.approval and tool.approval.source,
    )
    layout = python.formatted if compiled else python.fitted
    return python.HEADER + layout(text)
