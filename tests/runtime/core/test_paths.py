"""Pruning data to what `match` paths read."""

import pytest

from toolgen.runtime.core.paths import pruned, values_at

DATA = {"a.b": 1, "a": {"b": 2, "c": 3}, "rows": [{"id": 4, "pin": 5}, None, {}]}


@pytest.mark.parametrize(
    ("data", "paths", "kept"),
    [
        (DATA, ["a.b"], {"a.b": 1}),
        (DATA, ["a.c", "absent", "a.c.deeper"], {"a": {"c": 3}}),
        (DATA, ["rows[].id"], {"rows": [{"id": 4}, None, {}]}),
        (DATA, ["rows.id"], {"rows": None}),
        (DATA["rows"], ["[].pin"], [{"pin": 5}, None, {}]),
        ("text", ["id"], None),
    ],
)
def test_what_the_paths_reach_stays_and_nothing_else(data, paths, kept):
    assert pruned(data, paths) == kept
    assert all(values_at(kept, path) == values_at(data, path) for path in paths)
