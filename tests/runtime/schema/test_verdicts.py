"""Cases that older releases of jsonschema-rs get wrong. tests/test_install.py runs them there."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from toolgen.runtime.schema.verdicts import compile_schema


@pytest.mark.parametrize(
    ("schema", "valid", "invalid"),
    [
        ({"format": "date"}, "2020-01-01", "+020-01-01"),
        ({"format": "date-time"}, "2020-01-01t08:30:06z", "2020-01-01T0.:30:06Z"),
        ({"format": "time"}, "23:59:60.5Z", "08:3/:06+00:20"),
        ({"format": "duration"}, "P1Y1M2D", "P1Y2D"),
        ({"format": "duration"}, "P1W", "P1WT1H"),
        ({"format": "email"}, "test@example.com", "tést@example.com"),
        (
            {"properties": {}, "required": ["a", "b"], "additionalProperties": {}},
            {"a": 1, "b": 2},
            {"a": 1},
        ),
        ({"maximum": 19.99}, 19.99, 10**400),
        ({"items": {"exclusiveMinimum": -0.5}}, [-0.4], [-(10**400)]),
    ],
)
def test_verdicts_do_not_depend_on_the_release(schema, valid, invalid):
    before = json.dumps(schema)
    is_valid = compile_schema(schema)
    assert (is_valid(valid), is_valid(invalid)) == (True, False)
    assert json.dumps(schema) == before


def test_a_reference_is_never_fetched(tmp_path):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    (tmp_path / "schema.json").write_text("{}")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/schema.json"
        for reference in (url, (tmp_path / "schema.json").as_uri()):
            with pytest.raises(ValueError, match="never fetched"):
                compile_schema({"$ref": reference})
        server.shutdown()
    assert asked == []
