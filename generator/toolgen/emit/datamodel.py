"""The only module that calls datamodel-code-generator.

It is given resolved, simplified schemas under names of our choosing, many at a time.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from toolgen.emit.templates import template_folder
from toolgen.runtime.schema.keywords import Node

_PREAMBLE = re.compile(r"\A(?:(?:#|from |import ).*\n|\n)*")


class ClassSchema(NamedTuple):
    name: str
    #: Each field's schema. A `$ref` holds only the name of a class in the same module.
    fields: Mapping[str, Node]
    #: What `templates/datamodel/msgspec.jinja2` puts around the fields.
    layout: Mapping[str, Any]


#: `generate_modules`, in this process or another.
Generate: TypeAlias = Callable[[Sequence[Sequence[ClassSchema]]], list[str]]


def generate_modules(modules: Sequence[Sequence[ClassSchema]]) -> list[str]:
    """The classes of each module, without imports."""
    import datamodel_code_generator as codegen  # takes half a second

    definitions = {}
    layouts: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for index, classes in enumerate(modules):
        for name, fields, layout in classes:
            qualified = f"m{index}.{name}"
            layouts[qualified] = {"layout": layout}
            definitions[qualified] = {
                "type": "object",
                "properties": {
                    k: _qualified(s, f"m{index}") for k, s in fields.items()
                },
                # Or else each optional field would default to UNSET.
                "required": [*fields],
                "additionalProperties": False,
            }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about decoding, which is not left to msgspec
        generated = codegen.generate(
            {"$defs": definitions},
            input_file_type=codegen.InputFileType.JsonSchema,
            output_model_type=codegen.DataModelType.MsgspecStruct,
            target_python_version=codegen.PythonVersion.PY_311,
            enum_field_as_literal=codegen.LiteralType.All,
            output_datetime_class=codegen.DatetimeClassType.Datetime,
            use_standard_primitive_types=True,
            use_annotated=False,
            field_constraints=False,
            skip_root_model=True,
            allow_remote_refs=False,
            disable_timestamp=True,
            formatters=[],
            custom_template_dir=template_folder() / "datamodel",
            extra_template_data=layouts,
        )
    assert isinstance(generated, dict)
    return [
        _PREAMBLE.sub("", generated[f"m{index}.py",]).strip()
        for index in range(len(modules))
    ]


def _qualified(schema: Node, module: str) -> Node:
    if "$ref" in schema:
        return {"$ref": f"#/$defs/{module}.{schema['$ref']}"}
    if "anyOf" in schema:
        return {"anyOf": [_qualified(member, module) for member in schema["anyOf"]]}
    inner = ("items", "additionalProperties")
    return {k: _qualified(v, module) if k in inner else v for k, v in schema.items()}
