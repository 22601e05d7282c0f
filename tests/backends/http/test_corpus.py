"""Each operation of the real documents: imported, built, called, and read by a judge.

A seeded sample of each document runs, or with TOOLGEN_TEST_ALL_OPERATIONS=1 all of it.
"""

import json
import os
import random
import re
from base64 import b64decode
from contextlib import suppress

import pytest

from tests.backends.http.calls import mocked, valid_calls
from tests.corpus.openapi import DOCUMENTS, document_path
from tests.support import needs_corpus
from toolgen.importing.openapi.elements import Files
from toolgen.importing.openapi.operations import endpoints_of
from toolgen.sources.records import read_document

pytestmark = [
    pytest.mark.full,
    needs_corpus,
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
]
SAMPLE = 10_000 if os.environ.get("TOOLGEN_TEST_ALL_OPERATIONS") else 10
#: Where a judge finds fault with a right request: the reason, and what the judge says.
MISJUDGED = {
    "digitalocean": {
        "it applies readOnly to a parameter": "sshKeys_.*not valid under any",
        "OpenAPI has a parameter named Accept ignored": r"apps_create: .*'\*/\*' is not",
        "the document has a $ref in place of `properties`": "loadBalancers_.*AttributeError",
    },
    "discord": {
        "the document has an empty enum": r"guild_join_request.*not one of \[\]",
        "it cannot read a multipart field with two types": "create_guild_sticker: TypeError",
    },
    "docker": {
        "it takes a schema with only allOf for an object": "ContainerCreate: .*to be dict",
        "`consumes` and the Content-type parameter differ": "ImageBuild: .*x-tar",
    },
    "github": {
        "it applies readOnly to a parameter": "_alert.*read-only property",
        "it refuses the empty text that the enum has": "(clones|views): EmptyQuery",
    },
    "meilisearch": {
        "a query cannot say a required list that is empty": r"(url_query|similar_get).*''",
        "it reads no boolean or number in a body of text": "(facetSearch|CutoffMs): .*type",
    },
    "resend": {
        "it takes no file for a string in 3.1": "contacts_create_import: .*: b'",
    },
}


def is_same(sent, found):
    """A judge may add defaults, give a file as bytes, or give a number as text."""
    if isinstance(sent, dict) and isinstance(found, dict):
        return all(is_same(value, found.get(key)) for key, value in sent.items())
    if isinstance(sent, list) and isinstance(found, list):
        return len(sent) == len(found) and all(map(is_same, sent, found))
    if isinstance(found, bytes):
        found = found.decode()
    if sent == found or (sent, found) == ([], ""):
        return True
    with suppress(ValueError, TypeError, AttributeError):
        if isinstance(sent, str) or isinstance(sent, dict) and "content" in sent:
            content = sent if isinstance(sent, str) else sent["content"]
            return b64decode(content, validate=True) == found.encode()
        return json.loads(found) == sent
    return False


def without_empty_objects(value):
    """Brackets cannot say them."""
    if isinstance(value, dict):
        members = {key: without_empty_objects(held) for key, held in value.items()}
        return {key: held for key, held in members.items() if held != {}}
    if isinstance(value, list) and value:
        return [item for item in map(without_empty_objects, value) if item != {}] or {}
    return value


def lost(arguments, found):
    """The arguments that did not arrive under their names. This does not look at `via`."""
    body = found.get(("body", ""))
    fields = body.items() if isinstance(body, dict) else ()
    arrived = [*found.items(), *((("body", k), v) for k, v in fields)]
    return [
        (argument, value)
        for argument, value in arguments.items()
        if not any(
            argument in (name or "body", f"{location}_{name or 'body'}")
            and is_same(value, there)
            for (location, name), there in arrived
        )
    ]


def reason(error):
    if inner := getattr(error, "errors", None) or getattr(error, "schema_errors", None):
        return "; ".join(map(reason, inner))
    if error.__cause__:
        return reason(error.__cause__)
    return f"{type(error).__name__}: {getattr(error, 'message', error)}"


def faults_of(document, path, endpoints, package):
    # Slow to load, and the quick tests do not need them.
    from tests.backends.http import judges

    chat, sent = mocked(package)
    kind = judges.Bravado if "swagger" in document else judges.OpenApiCore
    library = kind(document, path.as_uri())
    for endpoint in endpoints:
        contract = package.catalog.CATALOG.tool(endpoint.name).contract
        judge = judges.Brackets() if "deepObject" in str(contract.via) else library
        for arguments in valid_calls(contract):
            outcome = chat.call(endpoint.name, arguments)
            if outcome.status != "ok":
                yield endpoint.name, outcome.text
                continue
            try:
                found = judge.read(sent.pop(), endpoint.path, endpoint.method)
            except Exception as error:  # noqa: BLE001
                yield endpoint.name, reason(error)
            else:
                if isinstance(judge, judges.Brackets):
                    arguments = without_empty_objects(arguments)
                if missing := lost(arguments, found):
                    yield endpoint.name, f"lost {missing} in {found}"


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_valid_call_is_the_request_that_the_document_describes(project, name):
    path = document_path(name, project.root)
    document = read_document(path, str(path))
    endpoints = endpoints_of(Files(document).root)
    chosen = random.Random(name).sample(endpoints, min(SAMPLE, len(endpoints)))
    flags = [f"--operation={e.name}" for e in chosen if len(chosen) < len(endpoints)]
    (project.root / "pyproject.toml").write_text("[tool.toolgen]\nproviders = []")
    assert project.errors("import", path, "--service", "api", *flags) == []

    faults = faults_of(document.value, path, chosen, project.build())
    excuses = MISJUDGED.get(name, {}).values()
    said = [f"{tool}: {fault}" for tool, fault in faults]
    print(f"{name}: {len(chosen)} operations; misjudged:", *said, sep="\n  ")
    assert [line for line in said if not any(re.search(e, line) for e in excuses)] == []
