"""The type variables of the public classes. Left out, each is `Any`."""

from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:  # Python takes a default only from 3.13
    import typing_extensions

    T_co = typing_extensions.TypeVar("T_co", covariant=True, default=Any)
    Context_contra = typing_extensions.TypeVar(
        "Context_contra", contravariant=True, default=Any
    )
else:
    T_co = TypeVar("T_co", covariant=True)
    Context_contra = TypeVar("Context_contra", contravariant=True)
