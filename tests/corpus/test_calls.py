import json
import random

import pytest

from tests.corpus.data import calls
from tests.mutations import assert_paths_agree, mutated_forms
from tests.oracles import intact
from tests.support import needs_corpus

pytestmark = [pytest.mark.full, needs_corpus]


def is_undeclared(schema, arguments, path):
    """Whether the key at `path` is one that no `properties` on the way names."""
    for step in path.split("/")[1:]:
        if isinstance(arguments, list):
            schema, arguments = schema["items"], arguments[int(step)]
        elif step not in schema.get("properties", {}):
            return True
        else:
            schema, arguments = schema["properties"][step], arguments[step]
    return False


def test_valid_calls_are_accepted_with_their_values_intact(called):
    accepted = 0
    for case in (case for case in calls() if case["valid"]):
        for form in (case["arguments"], json.dumps(case["arguments"])):
            args = called.validate(case["tool"], form)
            if isinstance(args, called.Rejection):
                assert {problem.code for problem in args.problems} == {
                    "unknown_argument"
                }, case["id"]
                assert is_undeclared(
                    case["schema"], case["arguments"], args.path
                ), case["id"]
            else:
                assert intact(case["arguments"], called.to_json(args)), case["id"]
                accepted += 1
    assert accepted > len(calls())


def test_no_invalid_call_is_accepted_unrepaired(called):
    for case in (case for case in calls() if not case["valid"]):
        tool = called.CATALOG.tool(case["tool"])
        for form in (case["arguments"], json.dumps(case["arguments"])):
            args, repairs = tool.examine(form)
            assert isinstance(args, called.Rejection) or repairs, case["id"]
            assert tool.validate(form) == args, case["id"]


def test_the_short_cut_agrees_with_the_exact_path(called):
    rng = random.Random(1)
    for case in calls():
        for form in mutated_forms(case["arguments"], rng, 12):
            assert_paths_agree(called, case["tool"], form)
