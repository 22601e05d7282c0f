"""Small OpenAPI documents, and what importing them gives."""

import json

from toolgen.analysis import load_project
from toolgen.runtime.validation.normalize import normalize_arguments
from toolgen.sources.documents import Document

TEXT = {"type": "string"}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def record(*required, **properties):
    needed = {"required": [*required]} if required else {}
    return {"type": "object", **needed, "properties": properties}


def parameter(name, location="query", schema=TEXT, **keys):
    return {"name": name, "in": location, "schema": schema, **keys}


def body(schema, media_type="application/json", **keys):
    return {"requestBody": {"content": {media_type: {"schema": schema}}, **keys}}


def operation(name="act", *parameters, **keys):
    return {"operationId": name, "summary": "Acts.", "parameters": parameters, **keys}


def document(paths, schemas=None, **keys):
    return {
        "openapi": "3.0.3",
        "paths": paths,
        "components": {"schemas": schemas or {}},
        **keys,
    }


class Import:
    """Imports `source`, whose contracts then have to load without an error."""

    def __init__(self, project, source, *options, file="api.json"):
        text = source if isinstance(source, str) else json.dumps(source, indent=1)
        (project.root / file).write_text(text)
        self.project = project
        self.findings = project.findings("import", file, "--service", "api", *options)
        loaded = load_project(project.specs)
        self.specs = loaded.specs
        assert {f.rule for f in loaded.findings} <= {"no-contracts"}, loaded.findings

    def messages(self, level):
        return [found["message"] for found in self.findings if found["level"] == level]

    def written(self, file="act.yaml"):
        return Document(file, (self.project.specs / file).read_text()).value

    @property
    def arguments(self):
        return self.written()["input_schema"]["properties"]

    @property
    def http(self):
        return self.written()["via"]["http"]

    def takes(self, **call):
        root = self.specs["act"].input.schema.root
        judged = normalize_arguments(root, call, False)
        return not (judged.problems or judged.repairs)


def posting(project, schema, schemas=None, **keys):
    """One operation, `act`, whose body has the schema."""
    paths = {"/a": {"post": operation(**body(schema))}}
    return Import(project, document(paths, schemas, **keys))


def with_field(project, schema, schemas=None, **keys):
    """One operation, `act`, whose body has the field `x`."""
    return posting(project, record(x=schema), schemas, **keys)
