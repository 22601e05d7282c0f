"""The real OpenAPI documents that lie beside the checkout."""

import json
import tarfile

from tests.corpus.data import CORPUS
from toolgen.importing.openapi.elements import Files
from toolgen.importing.openapi.operations import endpoints_of
from toolgen.sources.records import read_document

DOCUMENTS = {
    path.name.partition(".")[0]: path for path in sorted(CORPUS.glob("openapi/*"))
}


def document_path(name, scratch):
    """A document of many files is unpacked into `scratch`."""
    path = DOCUMENTS[name]
    if not path.name.endswith(".tar.gz"):
        return path
    with tarfile.open(path) as archive:
        archive.extractall(scratch, filter="data")
    (top,) = (scratch / name).glob("*.yaml")
    return top


def tool_names(path):
    root = Files(read_document(path, str(path))).root
    return [endpoint.name for endpoint in endpoints_of(root)]


def longest_definition(package_folder):
    """In characters, over every provider and mode."""
    lists = (package_folder / "definitions").glob("*.json")
    return max(
        len(json.dumps(definition))
        for path in lists
        for definition in json.loads(path.read_bytes())
    )
