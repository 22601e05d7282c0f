import json

import pytest

from tests.corpus.data import calls
from tests.runtime.definitions import rules
from tests.runtime.definitions.round_trip import assert_round_trip
from tests.support import needs_corpus
from toolgen.runtime.definitions.writer import DefinitionWriter
from toolgen.runtime.providers import PROVIDERS

pytestmark = [pytest.mark.full, needs_corpus]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_every_definition_passes_the_rules_and_the_sdk(listed, provider):
    project, package, _ = listed
    for path in (project.out / "definitions").glob(f"{provider}.*"):
        definitions = json.loads(path.read_bytes())
        assert len(definitions) == len(package.CATALOG.entries)
        rules.check_request(provider, definitions)
        for definition in definitions:
            rules.check_definition(provider, definition)


def test_every_tool_passes_as_a_request_of_its_own(listed):
    """The files hold only as many strict tools as Anthropic's budget allows."""
    catalog = listed[1].CATALOG
    for name in catalog.entries:
        writer = DefinitionWriter(catalog.tool(name).contract)
        for provider in ("anthropic", "bedrock"):
            definitions = PROVIDERS[provider].definitions([writer], strict=True)
            rules.check_request(provider, definitions)
            rules.check_definition(provider, *definitions)


def test_most_tools_are_strict_for_openai(listed):
    definitions = json.loads(
        (listed[0].out / "definitions/openai-responses.strict.json").read_bytes()
    )
    assert sum(definition["strict"] for definition in definitions) >= 0.85 * len(
        definitions
    )


@pytest.mark.parametrize(
    "provider", ["anthropic", "openai-chat", "openai-responses", "bedrock", "gemini"]
)
def test_every_valid_call_survives_the_strict_form(called, provider):
    for case in calls():
        if case["valid"] and not isinstance(
            called.validate(case["tool"], case["arguments"]), called.Rejection
        ):
            assert_round_trip(called, case["tool"], case["arguments"], provider)
