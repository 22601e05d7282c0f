"""Telling credentials from arguments. The application sends them; a model never does."""

import re

from toolgen.contracts.via import RESERVED_HEADERS
from toolgen.importing.openapi.elements import Element
from toolgen.importing.spelling import bare

#: OpenAPI has a parameter of one of these names ignored.
_PROTOCOL_HEADERS = RESERVED_HEADERS | {"accept", "content-type"}
_SECRET_HEADER = re.compile(
    r"token$|secret|password|auth(entication|orization)?$"
    r"|(api|app|application|access|auth|subscription|license)key$"
)
_SECRET_COOKIE = re.compile(r"sess|sid$|jwt")
#: Tokens of these kinds only say where a listing goes on, or which request this is.
_HARMLESS = re.compile(r"page|next|continu|cursor|sync|idempot|client(request)?token")
_SECRET_QUERY = re.compile(
    r"x?(api(key|token|secret)|(access|auth|oauth|private)token)"
)
_SAYS_CREDENTIAL = re.compile(
    r"(\w+ ){0,2}(auth(entication|orization)? (token|key)|api (key|token))\b",
    re.IGNORECASE,
)


class Credentials:
    def __init__(self, root: Element) -> None:
        schemes = root["securityDefinitions"] or root["components"]["securitySchemes"]
        self._declared = {
            (scheme.text("in"), scheme.text("name").lower())
            for scheme in (each.resolved() for each in schemes.members().values())
            if scheme.get("type") == "apiKey"
        }

    def is_declared(self, location: str, name: str) -> bool:
        """Whether the document itself says that this is no argument."""
        is_protocol = location == "header" and name.lower() in _PROTOCOL_HEADERS
        return is_protocol or (location, name.lower()) in self._declared

    def is_apparent(self, location: str, name: str, description: str) -> bool:
        """Many documents list a credential as a plain parameter, or a field of a form."""
        word = bare(name)
        if location == "path" or _HARMLESS.search(word):
            return False
        if location in ("header", "cookie"):
            is_session = location == "cookie" and _SECRET_COOKIE.search(word)
            return bool(is_session or _SECRET_HEADER.search(word))
        if location == "query" and _SECRET_QUERY.fullmatch(word):
            return True
        may_be = word in ("token", "key") or _SECRET_QUERY.fullmatch(word)
        return bool(may_be and _SAYS_CREDENTIAL.match(description))
