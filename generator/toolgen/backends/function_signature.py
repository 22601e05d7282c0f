"""A function's parameters and result as pydantic sees them.

`toolgen import --python` writes a contract from this, and `Functions` calls by it.
"""

import inspect
from collections.abc import Callable
from functools import cached_property
from types import SimpleNamespace
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import msgspec
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, create_model
from pydantic.fields import FieldInfo


class InexpressibleError(TypeError):
    """The function cannot be a tool. The text says why."""


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        """Raises `InexpressibleError`."""
        self._function, self._original = function, inspect.unwrap(function)
        if inspect.isgeneratorfunction(self._original) or inspect.isasyncgenfunction(
            self._original
        ):
            raise InexpressibleError("it is a generator")
        self._signature = inspect.signature(function)
        #: By the name of its field. A parameter may have a name that a model reserves.
        self._parameters = {
            f"parameter_{index}": parameter
            for index, parameter in enumerate(self._signature.parameters.values())
        }
        fields: dict[str, Any] = {
            name: self._field(parameter) for name, parameter in self._parameters.items()
        }
        try:
            self.arguments: type[BaseModel] = create_model(
                "Arguments", __config__=ConfigDict(extra="forbid"), **fields
            )
        except Exception as error:
            raise InexpressibleError(self._culprit(error)) from error

    def _field(self, parameter: inspect.Parameter) -> object:
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise InexpressibleError(f"it takes any arguments, as `{parameter.name}`")
        if parameter.annotation is parameter.empty:
            raise InexpressibleError(f"`{parameter.name}` has no type")
        try:
            annotation = self._resolved(parameter.annotation)
        except Exception as error:
            reason = f"the type of `{parameter.name}` cannot be resolved: {error}"
            raise InexpressibleError(reason) from error
        is_annotated = get_origin(annotation) is Annotated
        bare, *metadata = get_args(annotation) if is_annotated else [annotation]
        default = parameter.default
        if isinstance(default, FieldInfo):
            metadata, default = [*metadata, default], parameter.empty
        # First, so that what the function itself says in a `Field` wins.
        texts = (each for each in metadata if isinstance(each, str))
        own = Field(alias=parameter.name, description=next(texts, None))
        annotated = Annotated[bare, own, *metadata]  # type: ignore[valid-type]
        return annotated if default is parameter.empty else (annotated, default)

    def _resolved(self, annotation: object) -> Any:
        """One at a time, so that a name missing from one does not spoil the others."""
        holder = SimpleNamespace(__annotations__={"value": annotation})
        names = getattr(self._original, "__globals__", {})
        return get_type_hints(holder, names, include_extras=True)["value"]

    def _culprit(self, error: Exception) -> str:
        for parameter in self._parameters.values():
            try:
                TypeAdapter(self._resolved(parameter.annotation))
            except Exception as own:  # noqa: BLE001
                return f"pydantic cannot read `{parameter.name}`: {first_sentence(own)}"
        return f"pydantic cannot read its parameters: {first_sentence(error)}"

    @cached_property
    def result(self) -> TypeAdapter[Any] | None:
        """None if the function does not say what it returns, in a way that pydantic knows."""
        annotation = self._signature.return_annotation
        if annotation is self._signature.empty:
            return None
        try:
            adapter: TypeAdapter[Any] = TypeAdapter(self._resolved(annotation))
            adapter.rebuild()  # raises if a model has a name that cannot be resolved
        except Exception:  # noqa: BLE001
            return None
        return adapter

    def typed(self, arguments: dict[str, Any]) -> BaseModel:
        """By way of JSON text, which even a strict model takes dates and tuples from."""
        return self.arguments.model_validate_json(msgspec.json.encode(arguments))

    def call(self, arguments: dict[str, Any]) -> Any:
        """What was left out is not passed, so the function's own default applies."""
        typed = self.typed(arguments)
        positional, named = [], {}
        for field, parameter in self._parameters.items():
            is_given = field in typed.model_fields_set
            # With a default in a `Field`, Python has none that it could apply.
            is_pydantics = parameter.default is parameter.empty or isinstance(
                parameter.default, FieldInfo
            )
            value = (
                getattr(typed, field) if is_given or is_pydantics else parameter.default
            )
            if parameter.kind is parameter.POSITIONAL_ONLY:
                positional.append(value)
            elif is_given or is_pydantics:
                named[parameter.name] = value
        return self._function(*positional, **named)


def first_sentence(error: Exception) -> str:
    """The rest of pydantic's message advises settings that do not apply here."""
    return str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
