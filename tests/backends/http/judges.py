"""What other people's libraries read in a request, given the document that describes it.

Each judge gives the values that it found as `{(location, name): value}`, with a whole
body under the name "". It raises if the request breaks the document.
"""

import functools
import io
import json
from contextlib import suppress
from types import SimpleNamespace
from urllib.parse import urlencode

import qs_codec
import werkzeug
from bravado_core.operation import Operation
from bravado_core.param import Param, unmarshal_param
from bravado_core.spec import Spec
from jsonschema_path import SchemaPath
from jsonschema_path.handlers import default_handlers
from openapi_core import V30RequestValidator, V31RequestValidator
from openapi_core.contrib.werkzeug import WerkzeugOpenAPIRequest
from openapi_core.templating.paths.parsers import PathParser
from openapi_core.validation.request.exceptions import MissingRequestBody

from tests.backends.http.calls import BASE

#: Which Slack and Docker list among the parameters. The application sends them.
CREDENTIALS = ("token", "X-Registry-Auth")


def refuse(uri):
    raise LookupError(f"{uri} is not fetched")


#: Both libraries would otherwise fetch a remote `$ref`.
LOCAL_ONLY = {
    "file": functools.cache(default_handlers["file"]),
    "http": refuse,
    "https": refuse,
}


def received(request):
    """As a WSGI server would hand it to an application."""
    return werkzeug.Request.from_values(
        base_url=BASE,
        path=request.url.raw_path.partition(b"?")[0].decode(),
        query_string=request.url.query.decode(),
        method=request.method,
        headers=[*request.headers.items()],
        input_stream=io.BytesIO(request.read()),
    )


def in_path(got, path):
    return PathParser(path).parse(got.path).named


class OpenApiCore:
    """For OpenAPI 3.0 and 3.1."""

    def __init__(self, document, uri):
        self._document, self._uri = document, uri
        is_30 = document["openapi"].startswith("3.0")
        validator = V30RequestValidator if is_30 else V31RequestValidator
        self._reader = type("Reader", (Reading, validator), {})

    def read(self, request, path, method):
        # With only this path, since the library takes the first of several that match.
        item = self._document["paths"][path] | {"servers": [{"url": BASE}]}
        narrowed = self._document | {"paths": {path: item}}
        spec = SchemaPath.from_dict(narrowed, base_uri=self._uri, handlers=LOCAL_ONLY)
        got = received(request)
        # It picks a parser by the document's media type, not by the request's.
        parsers = {"*/*": json.loads} if got.is_json else {}
        reader = self._reader(spec, extra_media_type_deserializers=parsers)
        return reader.read(WerkzeugOpenAPIRequest(got))


class Reading:
    """The library's validators keep the values to themselves, and its unmarshallers
    turn them into Python's types and refuse formats that they do not know."""

    def read(self, request):
        path, operation, _, match, _ = self._find_path(request)
        request.parameters.path = match.variables
        parameters = self._get_parameters(request.parameters, operation, path)
        found = {
            (location, name): value
            for location, values in vars(parameters).items()
            for name, value in values.items()
        }
        with suppress(MissingRequestBody):
            body = self._get_body(request.body, request.content_type, operation)
            found["body", ""] = body
        return found


class Bravado:
    """For Swagger 2.0."""

    def __init__(self, document, uri):
        options = {"validate_swagger_spec": False, "use_models": False}
        self._spec = Spec(document, uri, config=options)
        self._spec.get_ref_handlers = lambda: LOCAL_ONLY
        self._spec.get_format = lambda name: None  # so that a date stays text
        self._paths = document["paths"]

    def read(self, request, path, method):
        written, got = self._paths[path][method.lower()], received(request)
        operation = Operation.from_spec(self._spec, path, method.lower(), written)
        assert got.method == method
        if request.content:
            assert got.mimetype in (operation.consumes or [got.mimetype])
        # The library's own table of them has only one for each name.
        listed = self._paths[path].get("parameters", []) + written.get("parameters", [])
        parameters = [Param(self._spec, operation, self._spec.deref(p)) for p in listed]
        repeated = [
            parameter.name
            for parameter in parameters
            if parameter.param_spec.get("collectionFormat") == "multi"
        ]

        def flat(values):
            return {k: v if k in repeated else v[0] for k, v in values.lists()}

        incoming = SimpleNamespace(
            path=in_path(got, path),
            query=flat(got.args),
            form=flat(got.form),
            files=got.files,
            headers=got.headers,
            json=lambda: (
                got.json if got.is_json else got.get_data(as_text=True) or None
            ),
        )
        found = {}
        for parameter in parameters:
            if parameter.name not in CREDENTIALS:
                location = parameter.location.replace("formData", "body")
                name = "" if parameter.location == "body" else parameter.name
                found[location, name] = unmarshal_param(parameter, incoming)
        return found


class Brackets:
    """For queries and forms that nest as Stripe's do, which no OpenAPI library reads.

    The package qs gives every value as text, and knows nothing of the document.
    """

    def read(self, request, path, method):
        got = received(request)
        assert got.method == method
        options = qs_codec.DecodeOptions(depth=20, parameter_limit=100_000)
        query = qs_codec.decode(request.url.query.decode(), options)
        body = qs_codec.decode(urlencode([*got.form.items(multi=True)]), options)
        return (
            {("path", name): value for name, value in in_path(got, path).items()}
            | {("query", name): value for name, value in query.items()}
            | {("body", ""): body | {k: file.read() for k, file in got.files.items()}}
        )
