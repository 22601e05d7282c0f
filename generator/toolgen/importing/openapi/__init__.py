"""Importing OpenAPI 2.0, 3.0 and 3.1: a contract for each operation."""

from collections.abc import Callable

from toolgen.findings import FindingError
from toolgen.importing.imported import Imported, Listing, Skipped, Unchosen
from toolgen.importing.openapi.contracts import ContractReader
from toolgen.importing.openapi.elements import Files, InexpressibleError
from toolgen.importing.openapi.operations import Endpoint, Selection, endpoints_of
from toolgen.schema.growth import allow_deep_schemas
from toolgen.sources.documents import Document

__all__ = ["Selection", "is_openapi", "read_openapi"]


def is_openapi(document: Document) -> bool:
    top = document.value if isinstance(document.value, dict) else {}
    has_version = not top.keys().isdisjoint(("openapi", "swagger"))
    return has_version and not top.keys().isdisjoint(
        ("paths", "webhooks", "components")
    )


def read_openapi(
    document: Document, selection: Selection, *, with_output: Callable[[str], bool]
) -> Listing:
    """Raises `FindingError` if nothing can be imported.

    `with_output` says, by a tool's name, whether it gets an output schema.
    """
    allow_deep_schemas()
    root = Files(document).root
    try:
        version = root.text("openapi") or root.text("swagger")
        if version.partition(".")[0] not in ("2", "3"):
            hint = "Convert the document to OpenAPI 3."
            raise InexpressibleError(f"version {version} cannot be read", hint)
        if not (endpoints := endpoints_of(root)):
            hint = "Give the document that has `paths`. Webhooks are not tools."
            raise InexpressibleError("found no operations", hint, "no-tools")
        reader = ContractReader(root, with_output)
    except InexpressibleError as error:
        finding = document.finding((), error.rule, error.reason, error.hint)
        raise FindingError(finding) from error
    chosen = selection.among(endpoints)
    # The others are read too, and last. An import that lacked their shared schemas would
    # take those for gone, and the next would write them a second time.
    in_turn = sorted(endpoints, key=lambda endpoint: endpoint.name not in chosen)
    read = {endpoint.name: _entry(endpoint, reader) for endpoint in in_turn}
    entries = [
        read[e.name] if e.name in chosen else Unchosen(e.name) for e in endpoints
    ]
    return Listing(document, entries, reader.library.shared, root.files.warnings)


def _entry(endpoint: Endpoint, reader: ContractReader) -> Imported | Skipped:
    try:
        if endpoint.fault:
            raise endpoint.fault
        return reader.read(endpoint)
    except InexpressibleError as error:
        reason = f"{endpoint.method} {endpoint.path}: {error.reason}".lstrip()
        return Skipped(endpoint.place, endpoint.name, reason, error.hint, error.rule)
