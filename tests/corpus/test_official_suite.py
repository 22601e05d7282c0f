"""The JSON Schema Test Suite, with each schema behind a property."""

import json
from importlib.metadata import version

import pytest
from packaging.version import Version

from tests.corpus.data import CORPUS
from tests.oracles import assert_clean_code, assert_passes, intact
from tests.support import Project, contract, needs_corpus

pytestmark = [pytest.mark.full, needs_corpus]

DRAFTS = {
    "draft2020-12": "https://json-schema.org/draft/2020-12/schema",
    "draft7": "http://json-schema.org/draft-07/schema#",
}
NEED_THE_NETWORK = {"refRemote", "vocabulary", "format-assertion", "cross-draft"}
GROUPS_THAT_NEED_THE_NETWORK = {
    "strict-tree schema, guards against misspelled properties",
    "tests for implementation dynamic anchor and reference link",
    "$ref and $dynamicAnchor are independent of order - $defs first",
    "$ref and $dynamicAnchor are independent of order - $ref first",
    "$ref to $dynamicRef finds detached $dynamicAnchor",
}
#: The build refuses a default or an example that breaks its schema.
REFUSED_GROUPS = {
    "invalid type for default",
    "invalid string value for default",
    "the default keyword does not do anything if the property is missing",
    "reference internals of known non-applicator",
}
#: Draft 7 lets `contentMediaType` assert; here it is a note.
OPTIONAL_ASSERTIONS = "optional/content.json"
#: Formats and encodings are enforced here.
TESTS_LEFT_OUT = ("only an annotation by default", "leap second", "invalid base64")
#: A float from 2^53 up is no integer here.
LARGE_FLOATS = "valid if optional overflow handling is implemented"
#: What docs/installing.md says that an older jsonschema-rs judges wrongly.
WRONG_IN_OLDER_RELEASES = (
    "optional/format/ecmascript-regex.json",
    "optional/format/idn-*.json",
    "optional/format/uri-template.json",
)
IS_OLDER_RELEASE = Version(version("jsonschema-rs")) < Version("0.52.1")


def is_left_out(path, group):
    return (
        path.stem in NEED_THE_NETWORK
        or path.match(OPTIONAL_ASSERTIONS)
        or group["description"] in GROUPS_THAT_NEED_THE_NETWORK | REFUSED_GROUPS
        or IS_OLDER_RELEASE
        and (
            any(map(path.match, WRONG_IN_OLDER_RELEASES))
            or f'"$ref": "{DRAFTS["draft7"]}"' in json.dumps(group["schema"])
        )
    )


def groups(draft):
    for path in sorted(
        (CORPUS / "json-schema-test-suite" / "tests" / draft).rglob("*.json")
    ):
        for group in json.loads(path.read_bytes()):
            if not is_left_out(path, group):
                yield group | {"description": f"{path.stem}: {group['description']}"}


@pytest.fixture(scope="module", params=DRAFTS)
def suite(request, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("suite"))
    named = {
        f"group_{number}": group for number, group in enumerate(groups(request.param))
    }
    for name, group in named.items():
        schema = group["schema"]
        if isinstance(schema, dict):
            schema = {"$schema": DRAFTS[request.param], **schema}
        project.write(f"_{name}.json", schema)
        behind = {"value": {"$ref": f"_{name}.json"}}
        project.add(
            contract(name, behind, ["value"], close_objects=False, repair=False)
        )
    return project, project.build(), named


def test_no_verdict_is_wrong(suite):
    _, package, named = suite
    wrong, judged = [], 0
    for name, group in named.items():
        for test in group["tests"]:
            if any(
                words in test["description"]
                for words in (*TESTS_LEFT_OUT, LARGE_FLOATS)
            ):
                continue
            judged += 1
            arguments = {"value": test["data"]}
            for form in (arguments, json.dumps(arguments)):
                args = package.validate(name, form)
                accepted = not isinstance(args, package.Rejection)
                if accepted != test["valid"] or (
                    accepted and not intact(arguments, package.to_json(args))
                ):
                    wrong.append(f"{group['description']}: {test['description']}")
    assert wrong == []
    assert judged > 1000


def test_the_package_is_clean_and_passes_its_tests(suite):
    assert_passes("pytest", "-q", "generated", cwd=suite[0].root)
    assert_clean_code(suite[0].out)
