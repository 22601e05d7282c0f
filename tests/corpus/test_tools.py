import pytest

from tests.corpus.data import listed_tools
from tests.oracles import assert_clean_code, assert_passes
from tests.support import needs_corpus

pytestmark = [pytest.mark.full, needs_corpus]


def test_nearly_every_tool_imports_and_builds_and_the_rest_are_named(listed):
    _, package, skipped = listed
    names = {tool["name"] for tool in listed_tools()}
    assert len(package.CATALOG.entries) >= 0.995 * len(names)
    assert len(package.CATALOG.entries) + len(skipped) == len(names)
    assert {finding["tool"] for finding in skipped} <= names


def test_every_tool_passes_its_generated_tests(listed):
    project, *_ = listed
    assert " passed" in assert_passes(
        "pytest", "-q", "generated/tests/test_contracts.py", cwd=project.root
    )


def test_the_generated_code_is_clean(listed):
    project, *_ = listed
    assert_clean_code(project.out)
