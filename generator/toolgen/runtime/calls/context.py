"""What an implementation is told besides its arguments."""

from collections.abc import Callable
from decimal import Decimal
from typing import TYPE_CHECKING, Generic, Literal

from msgspec import Struct

from ..validation.values import to_json_text
from .generics import T_co

if TYPE_CHECKING:
    from ..core.attachments import Attachment


class Context(Struct, Generic[T_co], frozen=True, eq=False):
    #: The application's own value, which the model can neither see nor set.
    context: T_co
    tool: str
    call_id: str
    #: The `time.monotonic()` reading at which the call times out, if it can.
    deadline: float | None = None
    #: The same each time that this call is delivered, for passing on to a service.
    idempotency_key: str = ""
    _on_progress: Callable[[float, float | None, str | None], None] | None = None
    _attached: "list[Attachment]" = []
    #: Only a guard's context has any.
    _figures: dict[str, str] | None = None

    def attach(
        self,
        data: bytes | bytearray | memoryview | str,
        media_type: str,
        name: str | None = None,
    ) -> None:
        """Add an image or a file beside the result. It is dropped if the call fails.

        A str is a text file's content. `name` is a file's name or a resource's URI.
        """
        from ..core.attachments import attachment

        self._attached.append(attachment(data, media_type, name))

    def unmet(self, /, **figures: object) -> Literal[False]:
        """For a guard to return. Each figure fills its `{name}` in the precondition's texts."""
        if self._figures is not None:
            self._figures.update(
                {name: _shown(value) for name, value in figures.items()}
            )
        return False

    def progress(
        self, done: float, total: float | None = None, message: str | None = None
    ) -> None:
        """Tell whoever is watching how far the call has come. It never blocks."""
        if self._on_progress:
            self._on_progress(done, total, message)


def _shown(figure: object) -> str:
    """500, where `str` gives 5E+2."""
    is_a_decimal = isinstance(figure, Decimal) and figure.is_finite()
    return to_json_text(figure).decode() if is_a_decimal else str(figure)
