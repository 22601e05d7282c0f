"""OpenAPI's 35 parameter styles, from a document to the wire.

OpenAPI defines thirty by URI templates, which another library expands here. The other
five are as its table of examples shows them.
"""

import json
from itertools import product

import pytest
import uritemplate

from tests.backends.http.calls import mocked

pytestmark = pytest.mark.full

TEXT = {"type": "string"}
KINDS = {
    "string": (TEXT, "a b/c&d"),
    "array": ({"type": "array", "items": TEXT}, ["a/b", "c&d=e"]),
    "object": (
        {"type": "object", "properties": {"G": TEXT, "R": TEXT}},
        {"G": "a&b", "R": "1"},
    ),
}
OPERATORS = {
    ("path", "simple"): "",
    ("path", "label"): ".",
    ("path", "matrix"): ";",
    ("query", "form"): "?",
    ("header", "simple"): "+",  # which escapes none of these values but the space
}
OTHERS = {
    ("spaceDelimited", False, "array"): "?color=a%2Fb%20c%26d%3De",
    ("spaceDelimited", False, "object"): "?color=G%20a%26b%20R%201",
    ("pipeDelimited", False, "array"): "?color=a%2Fb%7Cc%26d%3De",
    ("pipeDelimited", False, "object"): "?color=G%7Ca%26b%7CR%7C1",
    ("deepObject", True, "object"): "?color%5BG%5D=a%26b&color%5BR%5D=1",
}


def expectations():
    for (place, operator), explode, kind in product(
        OPERATORS.items(), (False, True), KINDS
    ):
        template = f"{{{operator}color{'*' * explode}}}"
        text = uritemplate.expand(template, color=KINDS[kind][1])
        yield *place, explode, kind, (
            text.replace("%20", " ") if operator == "+" else text
        )
    for case, text in OTHERS.items():
        yield "query", *case, text


def test_every_style(project):
    cases, paths = [*expectations()], {}
    for number, (location, style, explode, kind, _) in enumerate(cases):
        parameter = {"name": "color", "in": location, "required": True}
        parameter |= {"style": style, "explode": explode, "schema": KINDS[kind][0]}
        operation = {"operationId": f"get{number}", "parameters": [parameter]}
        paths[f"/{number}/{'{color}' * (location == 'path')}"] = {"get": operation}
    document = {"openapi": "3.1.0", "paths": paths}
    (project.root / "api.json").write_text(json.dumps(document))
    assert project.errors("import", "api.json", "--service", "api") == []
    chat, sent = mocked(project.build())

    for number, (*case, kind, text) in enumerate(cases):
        assert chat.call(f"get{number}", {"color": KINDS[kind][1]}).status == "ok"
        target = sent[-1].url.raw_path.decode().removeprefix(f"/{number}/")
        assert target + sent[-1].headers.get("color", "") == text, (*case, kind)
    assert len(sent) == 35
