"""A contract's `via`: how a backend runs the tool, in place of a handler."""

import re
from typing import Literal, TypeAlias

from msgspec import Struct, field, structs

Kind: TypeAlias = Literal["http", "mcp", "function"]
Location: TypeAlias = Literal["path", "query", "header", "cookie", "body"]

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
SERVICE_NAME = r"[A-Za-z_][A-Za-z0-9_-]{0,63}"
FORM = "application/x-www-form-urlencoded"
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_METHODS_WITH_A_BODY = ("POST", "PUT", "PATCH", "QUERY")


class _Data(Struct, frozen=True, omit_defaults=True, kw_only=True):
    pass


class Encoding(_Data, frozen=True, kw_only=True):
    """How a value is written, in OpenAPI's terms. None stands for OpenAPI's default."""

    style: str | None = None
    explode: bool | None = None
    allow_reserved: bool = False
    #: The value is written whole, as this type, and has no style.
    media_type: str | None = None


class Place(Encoding, frozen=True, kw_only=True):
    """Where in a request one argument goes."""

    location: Location = field(name="in")
    #: On the wire, if that is not the argument's own name.
    name: str | None = None


class BodyField(Encoding, frozen=True, kw_only=True):
    """One field of a form, or one part of a multipart body."""

    file: bool = False
    base64: bool = False


class Body(_Data, frozen=True, kw_only=True):
    media_type: str = "application/json"
    #: The argument that is the whole body. Without one, arguments are its fields.
    argument: str | None = None
    #: The argument is base64, and the body is the bytes that it stands for.
    base64: bool = False
    #: The body is sent even if the call gives none of its fields.
    required: bool = False
    #: The style of each field that `fields` does not list.
    style: str | None = None
    fields: dict[str, BodyField] = {}

    @property
    def format(self) -> Literal["json", "form", "multipart", "raw"]:
        if essence(self.media_type) == FORM:
            return "form"
        if essence(self.media_type).startswith("multipart/"):
            return "multipart"
        return "json" if is_json(self.media_type) else "raw"


class Operation(_Data, frozen=True, kw_only=True):
    """The HTTP request that a call becomes."""

    method: str
    path: str
    arguments: dict[str, Place] = {}
    body: Body | None = None
    accept: str | None = None

    @property
    def placeholders(self) -> list[str]:
        return PLACEHOLDER.findall(self.path)

    @property
    def has_body_fields(self) -> bool:
        """Whether an argument goes into the body, unless the contract says otherwise."""
        if self.body is None:
            return self.method in _METHODS_WITH_A_BODY
        return self.body.argument is None

    def place_of(self, argument: str) -> Place:
        if argument in self.arguments:
            return self.arguments[argument]
        if self.body and self.body.argument == argument:
            return Place(location="body")
        if f"{{{argument}}}" in self.path and not any(
            place.location == "path" and place.name == argument
            for place in self.arguments.values()
        ):
            return Place(location="path")
        return Place(location="body" if self.has_body_fields else "query")


class Via(_Data, frozen=True, kw_only=True):
    """Exactly one of `http`, `mcp` and `function` is set."""

    #: The key of the backend in the toolbox's `backends`.
    service: str
    http: Operation | None = None
    mcp: str | None = None
    function: str | None = None

    @property
    def kind(self) -> Kind:
        return "http" if self.http else "mcp" if self.mcp else "function"

    @property
    def target(self) -> str:
        """What is called, for people to read."""
        if self.http:
            return f"{self.http.method} {self.http.path}"
        return str(self.mcp or self.function)

    @property
    def outline(self) -> "Via":
        """Just enough for `kind` and `target`."""
        http = self.http and Operation(method=self.http.method, path=self.http.path)
        return structs.replace(self, http=http)


def essence(media_type: str) -> str:
    """Without parameters such as the charset."""
    return media_type.partition(";")[0].strip().lower()


def is_json(media_type: str) -> bool:
    return essence(media_type).endswith(("/json", "+json"))


def is_token(name: str) -> bool:
    """Whether a header or a cookie can have this name."""
    return bool(_TOKEN.fullmatch(name))
