"""A real Ollama server with a small model: what reaches the prompt, and the agent loop.

The model is weak and slow, so it is given one plain job, and its wording is never judged.
"""

import json
import shutil

import httpx
import openai
import pytest

from tests.corpus.data import import_and_build, listed_tools
from tests.golden.refresh import SPECS
from tests.runtime.definitions.round_trip import Recorder
from tests.support import SHARED, Project, free_port, needs_corpus, running_server
from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.schema.keywords import in_place, subschemas

SERVE = SHARED / "model" / "serve"
pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(
        not (SERVE.is_file() and shutil.which("micromamba")),
        reason="needs micromamba, and a model beside the checkout",
    ),
]

MODEL = "granite-one-thread"
OPTIONS = {"model": MODEL, "temperature": 0, "max_tokens": 48, "max_steps": 3}
QUESTION = "What is the status of order SP-1024?"
PATIENCE = 900

#: How each rule has to be worded, with its value in the braces.
WORDS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "greater than {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} character",
    "maxLength": "at most {} character",
    "minItems": "at least {} item",
    "maxItems": "at most {} item",
    "minProperties": "at least {} key",
    "maxProperties": "at most {} key",
    "uniqueItems": "no repeated items",
    "pattern": "matching the pattern {}",
    "format": "in {} format",
    "default": "default {}",
}


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    port, log = free_port(), tmp_path_factory.mktemp("model") / "log"
    # A first start installs Ollama and converts the model.
    with running_server([SERVE, port], log, lambda out: "ready:" in out, timeout=1800):
        url = f"http://127.0.0.1:{port}"
        # Its threads spin while they wait for each other, which takes minutes on busy cores.
        variant = {"model": MODEL, "from": "granite", "parameters": {"num_thread": 1}}
        httpx.post(
            f"{url}/api/create", json=variant, timeout=PATIENCE
        ).raise_for_status()
        yield url


@pytest.fixture
def client(url):
    with openai.OpenAI(
        base_url=f"{url}/v1", api_key="x", timeout=PATIENCE, max_retries=0
    ) as client:
        yield client


@pytest.fixture
def chat(desk):
    return desk.package.Toolbox(desk.Desk(), only=["get_order_status"]).conversation()


def as_rendered(url, definitions):
    """The definitions as they stand in the prompt. The model does not run."""
    request = {
        "model": MODEL,
        "messages": [{"role": "user", "content": "Hello."}],
        "tools": definitions,
        "_debug_render_only": True,
    }
    response = httpx.post(f"{url}/v1/chat/completions", json=request, timeout=PATIENCE)
    prompt = response.raise_for_status().json()["_debug_info"]["rendered_template"]
    lines = prompt.partition("<tools>\n")[2].partition("\n</tools>")[0]
    return [*map(json.loads, lines.split("\n"))]


def rules_of(document):
    """The words for each rule that applies to an argument, read off the schema as written."""
    defs, seen, pending = document.get("$defs", {}), set(), [document]
    while pending:
        for node in in_place(pending.pop(), defs):
            if id(node) not in seen:
                seen.add(id(node))
                pending += [
                    held for steps, held in subschemas(node) if steps[0] != "$defs"
                ]
                # To a model, a decimal number is a number like any other.
                own = {"format"} if node.get("format") == "decimal" else set()
                for keyword in (node.keys() - own) & WORDS.keys():
                    if (value := node[keyword]) is not None and (
                        value or keyword != "uniqueItems"
                    ):
                        is_bare = keyword in ("pattern", "format")
                        yield WORDS[keyword].format(
                            value if is_bare else compact(value)
                        )


def descriptions(data):
    members = (
        data.values()
        if isinstance(data, dict)
        else data if isinstance(data, list) else ()
    )
    if isinstance(data, dict) and isinstance(data.get("description"), str):
        yield data["description"]
    for member in members:
        yield from descriptions(member)


def assert_every_rule_is_in_the_prompt(url, package):
    """Returns how many rules there were."""
    definitions = package.Toolbox(Recorder()).definitions(
        "ollama", include_deprecated=True
    )
    rendered = as_rendered(url, definitions)
    assert rendered == definitions

    count, missing = 0, []
    for tool in (definition["function"] for definition in rendered):
        text = "\n".join(descriptions(tool))
        rules = [*rules_of(package.CATALOG.tool(tool["name"]).contract.input_schema)]
        missing += [(tool["name"], words) for words in rules if words not in text]
        count += len(rules)
    assert missing == []
    return count


@pytest.mark.parametrize("specs", SPECS)
def test_every_rule_reaches_the_prompt(url, tmp_path, specs):
    project = Project(tmp_path)
    shutil.copytree(SPECS[specs], project.specs, dirs_exist_ok=True)
    assert assert_every_rule_is_in_the_prompt(url, project.build()) >= 8


@needs_corpus
def test_every_rule_of_real_tools_reaches_the_prompt(url, tmp_path):
    _, package, _ = import_and_build(tmp_path, [*listed_tools()][::10])
    assert assert_every_rule_is_in_the_prompt(url, package) >= 100


def test_the_definitions_for_openai_lose_their_rules_on_the_way(url, chat):
    (sent,) = chat.toolbox.definitions("openai-chat")
    (rendered,) = as_rendered(url, [sent])
    pattern = sent["function"]["parameters"]["properties"]["order_no"]["pattern"]
    assert json.dumps(pattern)[1:-1] not in json.dumps(rendered)


def assert_looked_up_the_order(result):
    first = result.outcomes[0]
    assert (first.tool, first.status) == ("get_order_status", "ok")
    assert json.loads(first.text)["order_no"] == "SP-1024"
    # It was sent the result, and may talk past the limit on tokens.
    assert result.steps >= 2 and result.answer and result.usage.output_tokens
    assert result.stop_reason in ("done", "cut_off")


def test_the_model_makes_a_call_through_run_agent(desk, chat, client):
    assert_looked_up_the_order(
        desk.package.run_agent(chat, "ollama", client, QUESTION, **OPTIONS)
    )


def test_the_model_makes_a_call_through_stream_agent(desk, chat, client):
    *events, end = desk.package.stream_agent(
        chat, "ollama", client, QUESTION, **OPTIONS
    )

    assert_looked_up_the_order(end.result)
    assert [event.type for event in events if event.type != "text"][:2] == [
        "call",
        "outcome",
    ]
    pieces = [event.text for event in events if event.type == "text"]
    assert len(pieces) > 1 and "".join(pieces).endswith(end.result.answer)


def test_the_newer_name_of_the_token_limit_holds(desk, chat, client):
    result = desk.package.run_agent(
        chat,
        "ollama",
        client,
        QUESTION,
        model=MODEL,
        temperature=0,
        max_completion_tokens=2,
    )
    assert (result.stop_reason, result.usage.output_tokens, result.outcomes) == (
        "cut_off",
        2,
        [],
    )


@pytest.mark.parametrize(
    "arguments", ['{"order_no": "SP-10', '["SP-1024"]', '{"order_no": NaN}']
)
def test_a_history_that_held_a_malformed_call_is_taken_back(chat, client, arguments):
    """Ollama passes on no such call, so the reply is planted, as another server's would be."""
    function = {"name": "get_order_status", "arguments": arguments}
    turn = {
        "role": "assistant",
        "tool_calls": [{"id": "a", "type": "function", "function": function}],
    }
    history = [{"role": "user", "content": QUESTION}]
    reply = {"choices": [{"message": turn, "finish_reason": "tool_calls"}]}
    step = chat.step("ollama", reply, history).run()
    assert step.outcomes[0].status == "rejected"

    def send(messages):
        tools = chat.toolbox.definitions("ollama")
        return client.chat.completions.create(
            model=MODEL, messages=messages, tools=tools, max_tokens=1
        )

    with pytest.raises(openai.BadRequestError, match="invalid tool call arguments"):
        send([*history, turn, *step.answers])
    assert send(history + step.messages).usage.completion_tokens == 1
