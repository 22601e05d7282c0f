"""Functions that were written with no thought of toolgen."""

from __future__ import annotations

import dataclasses
import enum
import functools
import sqlite3
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from os.path import join  # noqa: F401 - not this module's, and so no tool
from pathlib import Path
from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, field_validator

#: What each call was given.
calls = []
UNSET = object()


class Tier(enum.Enum):
    FREE = "free"
    PAID = "paid"


class Address(BaseModel):
    model_config = ConfigDict(strict=True)
    city: str = "Oslo"
    since: date | None = None


class Changes(BaseModel):
    name: str | None = Field(None, alias="fullName")
    tier: Tier = Tier.FREE
    addresses: list[Address] = []

    @field_validator("name")
    @classmethod
    def has_two_words(cls, name):
        if name is not None and " " not in name:
            raise ValueError("Give the first and the last name.")
        return name


@dataclasses.dataclass
class Slot:
    day: date
    start: time = time(9)
    length: timedelta = timedelta(hours=1)


@dataclasses.dataclass
class Booking:
    slot: Slot
    made: datetime
    price: Decimal


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = 9


class Dog(BaseModel):
    kind: Literal["dog"]
    pups: list[Dog] = []


def logged(function):
    @functools.wraps(function)
    def wrapper(*arguments, **options):
        return function(*arguments, **options)

    return wrapper


def update_customer(
    customer: UUID, changes: Changes, note: str | None = UNSET
) -> Changes:
    """Change a customer.

    Only what is given changes.

    Args:
        customer: The customer's id.
        changes (Changes): The new values.

    Returns:
        The values as stored.

    Warning:
        It sends mail.
    """
    calls.append((customer, changes, note))
    return changes


async def book(slot: Slot, price: Annotated[Decimal, Field(gt=0)]) -> Booking:
    """Book a slot.

    :param slot: When.
    """
    calls.append((slot, price))
    made = datetime(2027, 1, 2, tzinfo=UTC).replace(tzinfo=None)
    return Booking(slot, made, price)


@logged
async def adopt(pet: Annotated[Cat | Dog, Field(discriminator="kind")]) -> None:
    """Adopt a pet.

    Parameters
    ----------
    pet : Cat or Dog
        The animal.
    """
    calls.append(pet)


def oddly_named(
    first: int = 1,
    second: tuple[int, str] = (0, ""),
    /,
    *,
    model_config: set[int] = Field(default_factory=set, max_length=2),  # noqa: B008
    _from: Path = Path(),
    schema: int = Field(5, ge=1, alias="in"),
):
    calls.append((first, second, model_config, _from, schema))


def crash() -> str:
    """Fail."""
    raise RuntimeError("the password is hunter2")


def export(fee: Decimal = Decimal("1.50")) -> bytes:
    """Make a file."""
    return b"\xff"


def query(connection: sqlite3.Connection) -> int: ...


def untyped(value): ...


def anything(**options: int): ...


def unresolved(value: Nowhere): ...  # noqa: F821


def pages():
    yield 1


def _private(value: int): ...
