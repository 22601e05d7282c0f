"""`max_result_chars`: what the model reads of a long result."""

import json
import random
from decimal import Decimal
from types import SimpleNamespace

import pytest

from tests.runtime.providers import wire
from tests.support import Project, contract
from tests.toolboxes import INTEGER, STRING, rule, shape

LIMITS = (100, 300, 1000, 9000)
PAGE = shape(
    rows={"type": "array", "items": shape(id=STRING, body=STRING)},
    total=INTEGER,
    next_cursor=STRING,
)
SEARCH = {"project": STRING, "state": STRING, "cursor": STRING, "page size": INTEGER}
WORDS = "one 1234567.89 two INV-000123 "


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    matched = rule("unseen", after="find", match={"ref": "ref"})
    found = shape(n=INTEGER, text=STRING, ref=STRING) | {
        "additionalProperties": True,
        "required": [],
    }
    return Project(tmp_path_factory.mktemp("limits")).build(
        contract("search", SEARCH, ["project"], output_schema=PAGE),
        contract("export", effect="write", output_schema=PAGE),
        contract("fading", max_result_chars=1000, deprecated={}),
        contract("find", max_result_chars=1000, output_schema=found),
        contract("open", {"ref": STRING}, ["ref"], preconditions=[matched]),
        *(contract(f"free_{n}", max_result_chars=n) for n in LIMITS),
    )


@pytest.fixture
def chat_of(package):
    def make(returned):
        names = package.CATALOG.entries
        handlers = dict.fromkeys(names, lambda args, ctx: returned)
        return package.Toolbox(SimpleNamespace(**handlers)).conversation()

    return make


@pytest.fixture
def shown(chat_of):
    """The part of a JSON result that the model reads, and the note."""

    def read(returned, tool="free_9000", arguments=None):
        outcome = chat_of(returned).call(tool, arguments)
        assert (outcome.status, outcome.truncated) == ("ok", True)
        return [*json.loads(outcome.text, parse_float=Decimal).values()]

    return read


def page(count, body="A short body."):
    rows = [{"id": f"row-{n}", "body": body} for n in range(count)]
    return {"rows": rows, "total": count, "next_cursor": "c" * 600}


def test_a_page_keeps_its_first_rows_and_says_how_to_ask_for_less(chat_of, package):
    whole = page(5000)

    outcome = chat_of(whole).call("search", {"project": "p"})

    result, note = json.loads(outcome.text).values()
    kept = len(result["rows"])
    assert 99_000 < len(outcome.text) <= 100_000
    assert result == whole | {"rows": whole["rows"][:kept]}
    assert f"Left out: {5000 - kept:,} of 5,000 items in /rows." in note
    assert "To get less, use `page size`, `state`." in note
    assert "cursor" in note
    assert package.to_json(outcome.value) == whole


def test_the_note_names_arguments_as_the_provider_was_shown_them(chat_of):
    reply = wire.reply("anthropic", [("search", {"project": "p"})])
    messages = chat_of(page(5000)).respond("anthropic", reply)
    assert "use `page_size`" in wire.answers_in("anthropic", messages)[0].text


def test_mcp_gets_the_whole_structured_result(chat_of):
    (result,) = chat_of(page(5000)).respond("mcp", {"name": "export"})
    assert result["structuredContent"] == page(5000)
    assert len(result["content"][0]["text"]) <= 100_000


@pytest.mark.parametrize("extra", [0, 1])
def test_the_limit_itself_is_allowed(chat_of, extra):
    outcome = chat_of("x" * (1000 + extra)).call("free_1000")
    assert outcome.truncated is bool(extra)
    assert (outcome.text == outcome.value) is not bool(extra)


def test_long_texts_give_way_before_rows_do(shown):
    result, note = shown(page(3, WORDS * 1000))
    assert [row["id"] for row in result["rows"]] == ["row-0", "row-1", "row-2"]
    for row in result["rows"]:
        *words, mark = row["body"].replace("…", "").split()
        assert (mark, {*words}) == ("[truncated]", {*WORDS.split()})
    assert "of 90,000 characters in /rows/*/body" in note


def test_a_large_map_loses_keys_and_its_neighbours_stay(shown):
    by_id = {f"k{n}": {"n": n, "name": "Ann"} for n in range(2000)}
    result, note = shown({"by_id": by_id, "total": 2000})
    assert result["total"] == 2000
    assert len(result["by_id"]) > 200
    assert result["by_id"].items() <= by_id.items()
    assert "of 2,000 keys in /by_id" in note


@pytest.mark.parametrize(
    ("key", "id"),
    [
        ("nextPageToken", "t" * 900),
        ("ref", "r" * 900),
        ("a", "https://a.b/" + "c" * 900),
    ],
    ids=["by its key", "by an after", "a url"],
)
def test_an_id_that_does_not_fit_is_left_out_whole(shown, key, id):
    result, note = shown({key: id, "n": 1, "text": "x" * 900}, "find")
    assert [*result] == ["n", "text"]
    assert "1 of 3 keys" in note


def test_json_that_the_handler_wrote_stays_json_with_every_digit(shown):
    result, _ = shown("[" + ", ".join(["0.1234567890123456789012"] * 999) + "]")
    assert {*result} == {Decimal("0.1234567890123456789012")}


@pytest.mark.parametrize(
    "text",
    ["[" * 99 + "1," * 9000 + "1" + "]" * 99, "{" + '"a":1,' * 9000 + '"a":2}'],
    ids=["deep", "repeated key"],
)
def test_json_that_we_would_not_read_is_cut_as_a_string(shown, text):
    assert shown(text)[0].startswith(text[:5000])


def test_prose_is_cut_after_a_line(chat_of):
    text = chat_of("12345 67890\n" * 999).call("free_1000").text
    head, note = text.split("\n\n")
    assert {*head.split("\n")} == {"12345 67890"}
    assert f"the last {12 * 999 - len(head):,} characters" in note


def test_a_deprecated_tool_still_gives_its_notice(shown):
    assert "fading is deprecated" in shown([*range(999)], "fading")[1]


def test_a_finished_write_is_no_fault_for_its_size(shown):
    result, note = shown(page(9, "é" * 2**19), "export")
    assert len(result["rows"]) == 9
    assert "do not repeat it" in note


def any_value(rng, depth):
    kind = rng.randrange(7 if depth else 3)
    if kind == 0:
        return rng.choice([None, True, 10 ** rng.randrange(40), rng.random(), "ok"])
    if kind < 3:
        letters = rng.choice(["x", "é😀 ", '"\\\n\x01', WORDS])
        return "~" + letters * rng.choice([1, 30, 300, 1200])
    count = rng.choice([0, 1, 3, 8])
    if kind == 3:
        return [any_value(rng, 0)] * 60
    if kind == 4:
        return [any_value(rng, depth - 1) for _ in range(count)]
    keys = ["id", "*", "", '"\n' * 50, "rows", "text", "a/b", "😀"]
    return {key: any_value(rng, depth - 1) for key in rng.sample(keys, count)}


def is_part_of(part, whole, key=None):
    if isinstance(whole, dict):
        return all(is_part_of(held, whole[k], k) for k, held in part.items())
    if isinstance(whole, list):
        return all(is_part_of(held, whole[n], key) for n, held in enumerate(part))
    if isinstance(whole, str) and key != "id" and part != whole:
        head, mark, _ = part.rpartition("… [truncated]")
        return bool(mark) and len(whole) > 256 and whole.startswith(head)
    return part == whole


@pytest.mark.parametrize(
    "seeds", [range(150), pytest.param(range(150, 3000), marks=pytest.mark.full)]
)
def test_any_shortened_result_fits_is_valid_and_says_so(chat_of, seeds):
    shortened = 0
    for seed in seeds:
        rng = random.Random(seed)
        limit, whole = rng.choice(LIMITS), any_value(rng, 3) or "~"
        is_prose = isinstance(whole, str)
        as_text = not is_prose and rng.random() < 0.2
        returned = json.dumps(whole, indent=1) if as_text else whole

        outcome = chat_of(returned).call(f"free_{limit}")

        assert (outcome.status, outcome.value) == ("ok", returned), seed
        assert len(outcome.text) <= limit, seed
        assert ("was shortened" in outcome.text) is outcome.truncated, seed
        read = outcome.text if is_prose else json.loads(outcome.text)
        if not outcome.truncated:
            assert read == whole, seed
            continue
        shortened += 1
        assert limit < 1000 or "Left out: " in outcome.text, seed
        if is_prose:
            assert whole.startswith(read.rpartition("\n\n[")[0]), seed
        else:
            assert is_part_of(read["result"], whole), seed
    assert shortened > len(seeds) / 3
