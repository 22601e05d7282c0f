"""The classes that a user of another library would validate with."""

import sys
import warnings
from types import ModuleType
from typing import Any

import datamodel_code_generator as codegen


def peer_classes(schemas: dict[str, Any], kind: str) -> dict[str, Any]:
    """datamodel-codegen's class for each schema; `kind` names a `DataModelType`."""
    classes = {}
    for name, schema in schemas.items():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            source = codegen.generate(
                {**schema, "title": "Arguments"},
                input_file_type=codegen.InputFileType.JsonSchema,
                output_model_type=codegen.DataModelType[kind],
                # Literals are pydantic's fastest form of an enum.
                enum_field_as_literal=codegen.LiteralType.All,
                class_name="Arguments",
                formatters=[],
            )
            module = sys.modules[f"{kind}_{name}"] = ModuleType(f"{kind}_{name}")
            exec(source, vars(module))  # noqa: S102
        classes[name] = module.Arguments
    return classes
