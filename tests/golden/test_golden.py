"""Every change to the generated text shows in review, as a change to expected/."""

import pytest

from tests.golden.refresh import HERE, SPECS, built_files
from tests.support import snapshot


@pytest.mark.parametrize("name", SPECS)
def test_the_output_is_the_expected_one(name, tmp_path):
    built, expected = built_files(name, tmp_path), snapshot(HERE / "expected" / name)
    advice = "If the change is meant, run `make golden`."
    assert sorted(built) == sorted(expected), advice
    for path, data in built.items():
        assert data.decode() == expected[path].decode(), f"{path} differs. {advice}"
