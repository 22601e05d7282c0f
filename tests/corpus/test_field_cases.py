import json

import pytest

from tests.oracles import assert_clean_code, assert_passes, intact, same_json
from tests.support import SHARED, Project, contract, needs_corpus

pytestmark = [pytest.mark.full, needs_corpus]

FILE = SHARED / "field-cases.json"
CASES = json.loads(FILE.read_bytes()) if FILE.exists() else []


def of_kind(kind):
    return pytest.mark.parametrize(
        "case", [c for c in CASES if c["kind"] == kind], ids=lambda c: c["id"]
    )


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("field"))
    return project, project.build(
        *(contract(c["id"], input_schema=c["schema"]) for c in CASES)
    )


@of_kind("call")
def test_call(built, case):
    package, expect = built[1], case["expect"]
    result = package.validate(case["id"], case["raw"])
    if "accept" in expect:
        assert same_json(package.to_json(result), expect["accept"])
    else:
        assert (result.code, result.path) == (expect["reject"], expect["path"])


@of_kind("schema")
def test_schema(built, case):
    package = built[1]
    for arguments in case["valid"]:
        assert intact(
            arguments, package.to_json(package.validate(case["id"], arguments))
        )
    for arguments in case["invalid"]:
        assert isinstance(package.validate(case["id"], arguments), package.Rejection)


def test_the_package_is_clean_and_passes_its_tests(built):
    assert_clean_code(built[0].out)
    assert_passes("pytest", "-q", "generated", cwd=built[0].root)
