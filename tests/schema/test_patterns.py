import json
import random
import subprocess

import pytest

from tests.corpus.data import called_tools, listed_tools
from tests.support import Project, contract, needs_corpus
from toolgen.cases.patterns import matching_strings
from toolgen.runtime.schema.keywords import walk
from toolgen.runtime.schema.verdicts import pattern_matcher
from toolgen.schema.patterns import PatternError, read_pattern, unicode_form
from toolgen.schema.vocabulary import patterns_in

#: A pattern, a text that JavaScript matches with it, and one that it does not.
AWKWARD = [
    (r"^\<[a-z]+\>$", "<b>", "b"),
    (r"^\d$", "3", "٣"),
    (r"^[\D]$", "٣", "3"),
    (r"^(?=.)\w$", "e", "é"),
    (r"^\s$", "\u3000", "\x85"),
    (r"^[^\S\n]$", "\ufeff", "\x1c"),
    (r"\bcaf\b", "café", "cafe"),
    (r"(?!x)caf\B", "cafe", "café"),
    (r"^.$", "\x85", "\u2028"),
    (r"^a.$", "a😀", "a\r"),
    (r"^a$", "a", "a\n"),
    (r"^[\w-.]+$", "a-b.c", "a,b"),
    (r"^[\d-.-z]$", "z", "a"),
    (r"^{[a-z]+}$", "{ab}", "ab"),
    (r"^a{1\,2}]$", "a{1,2}]", "a]"),
    (r"^[^]$", "\n", ""),
    (r"^a[]?$", "a", "a]"),
    (r"^[[]$", "[", "]"),
    (r"^[a&&b]$", "&", "c"),
    (r"^[+--]$", ",", "."),
    (r"^[a~~b]$", "~", "c"),
    (r"^\cJ[\cj\b]$", "\n\b", "cJb"),
    (r"^\c1$", r"\c1", "\x11"),
    (r"^\0\101\8$", "\0A8", "01018"),
    (r"^\uD83D\uDE00$", "😀", "😁"),
    (r"^[\uD83D\uDE00-\uD83D\uDE02]$", "😁", "a"),
    (r"^[^\uD800-\uDFFF]\u{1F600}$", "a😀", "😀"),
    (r"^(?<$x>[ab])\k<$x>$", "aa", "ab"),
    (r"^(')?a\1$", "a", "'a"),
    (r"^\1(a)$", "a", "aa"),
    (r"^\p{Lu}\P{L}\p{Script=Greek}$", "É1α", "é1α"),
    (r"^a\:\-\_\/\q$", "a:-_/q", "a"),
    (r"^(?=a)*b$", "b", "a"),
]
FOREIGN = {
    r"\Aab\Z": "^ab$",
    r"a\z": "a$",
    r"(?i)^x[a-c_]\d$": r"^[xX][a-cA-C_]\d$",
    r"a(?i:é)a": "a(?:[éÉ])a",
    r"(?s)a.": r"a[\s\S]",
    r"(?m)^a$": r"(?<![^\n])a(?![^\n])",
    "(?x) a \\  b # why\n c": "a bc",
    r"^[[:alpha:][:digit:]_]$": "^[A-Za-z0-9_]$",
    r"(?P<n>a)(?P=n)(?#twice)": r"(?<n>a)\k<n>",
    r"a{,3}(?>b++)": "a{0,3}(?:b+)",
    r"\Qa.b\E\x{41}\e": r"a\.b\u{41}\x1b",
    r"\pL\p{Greek}\p{Alnum}": r"\p{L}\p{Script=Greek}[A-Za-z0-9]",
    r"\p{L}\:": r"\p{L}:",
    r"[^]a]": r"[^\]a]",
    r"[a-z&&[^aeiou]]": "(?:(?=[^aeiou])[a-z])",
}
NODE = """
const verdicts = (pattern, flags, texts) => {
  try { return texts.map((text) => new RegExp(pattern, flags).test(text)); }
  catch { return null; }
};
const cases = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(cases.map(([written, sent, texts]) => [
  verdicts(written, "u", texts) ?? verdicts(written, "", texts),
  verdicts(sent ?? "(", "u", texts),
])));
"""


def holding(pattern):
    return {"type": "string", "pattern": pattern, "maxLength": 100}


@pytest.mark.parametrize(("pattern", "matched", "unmatched"), AWKWARD)
def test_a_pattern_means_what_javascript_says(pattern, matched, unmatched):
    meant, foreign = read_pattern(pattern)
    matches = pattern_matcher(meant)
    assert (foreign, matches(matched), matches(unmatched)) == (None, True, False)


def test_a_word_boundary_needs_no_backtracking():
    assert pattern_matcher(r"\bend\b")("é " * 400_000 + "end")
    assert pattern_matcher(r"^(a+)+\bc|d")("a" * 100 + "d")


def test_the_package_checks_and_sends_each_pattern_in_its_unicode_form(project):
    tags = {
        "type": "object",
        "patternProperties": {r"^\<\d": {"minimum": 1}, r"^<\d": {"maximum": 2}},
        "propertyNames": {"pattern": r"\>$"},
    }
    properties = {"tag": holding(r"^\<[\w-.]+\>$"), "tags": tags}
    package = project.build(contract("tool", properties, output_schema=holding(r"\:")))

    def codes(**arguments):
        checked = package.validate("tool", json.dumps(arguments))
        return [problem.code for problem in getattr(checked, "problems", ())]

    assert codes(tag="<a-b>", tags={"<1>": 2}) == []
    assert codes(tag="b") == ["pattern_mismatch"]
    assert codes(tags={"<1>": 0, "<2>": 3}) == ["out_of_range"] * 2
    assert codes(tags={"<1": 1}) != []
    [listed] = json.loads((project.out / "definitions" / "mcp.json").read_text())
    schemas = (listed["inputSchema"], listed["outputSchema"])
    sent = {p for s in schemas for _, node in walk(s) for _, p in patterns_in(node)}
    assert sent == {r"^<[\w\-.]+>$", r"^<\d", r"(?:^<\d)", ">$", ":"}


def test_respelling_a_pattern_keeps_the_released_fingerprint(project):
    package = project.build(contract("tool", {"at": holding(r"^\d\:\d$")}))
    assert package.CATALOG.tool("tool").contract.fingerprint == "387ed514999d"


@pytest.mark.parametrize(("written", "meant"), FOREIGN.items())
def test_another_dialect_is_translated(written, meant):
    reading = read_pattern(written)
    assert reading.pattern == meant
    assert reading.foreign in written
    assert read_pattern(meant) == (meant, None)


@pytest.mark.parametrize(
    "pattern",
    ["(", "[a", "a\\", r"\b+", "[b-a]", r"\h", r"(?i)(a)\1", "(?<a>x)|(?<a>y)", "(?R)"],
)
def test_what_has_no_one_meaning_is_refused(pattern):
    with pytest.raises(PatternError):
        read_pattern(pattern)


def test_another_dialect_is_an_error_that_gives_the_fix(project):
    result = {"patternProperties": {r"a\Z": {}}, "propertyNames": holding("(?i)a")}
    project.add(contract("tool", {"a": holding("[[:digit:]]")}, output_schema=result))
    assert [(error["rule"], error["hint"]) for error in project.errors()] == [
        ("foreign-pattern", f"Write `{meant}`.") for meant in ("[0-9]", "a$", "[aA]")
    ]


def test_making_that_fix_is_no_breaking_change(project, tmp_path_factory):
    old = Project(tmp_path_factory.mktemp("old"))
    old.add(contract("tool", {"a": holding("(?i)^a$")}))
    project.add(contract("tool", {"a": holding("^[aA]$")}))
    assert project.findings("diff", old.specs, "specs") == []


def disagreements(patterns):
    """The patterns that Node reads otherwise, as written or as we send them."""
    chance, cases = random.Random(0), []
    letters = [*"abA108-,_é٣.{}[]<>:\\& \n\r\t\0\b\x85\xa0\u2028\ufeff"]
    for written in patterns:
        try:
            sent, foreign = read_pattern(written)
        except PatternError:
            sent, foreign = None, None
        samples = [text[:30] for text in matching_strings(sent or "")]
        texts = [*samples, *(text + chance.choice(letters) for text in samples)]
        texts += ["".join(chance.choices(letters, k=n % 4)) for n in range(24)]
        texts += [text for row in AWKWARD if row[0] == written for text in row[1:]]
        cases.append((sent if foreign else written, sent, texts))
    output = subprocess.check_output(
        ["node", "-e", NODE], input=json.dumps(cases).encode()
    )
    for (written, sent, texts), in_node in zip(cases, json.loads(output), strict=True):
        ours = sent and [*map(pattern_matcher(sent), texts)]
        if sent != "" and in_node != [ours, ours]:
            yield written


@pytest.mark.full
def test_node_agrees_on_the_awkward_patterns():
    assert [*disagreements([*(row[0] for row in AWKWARD), *FOREIGN])] == []


@pytest.mark.full
def test_node_agrees_on_random_patterns():
    parts = r"""a b 1 8 - - , é . ^ $ | * + ? {2} { } [ [ [^ ] ] ( ) ) (?: (?= (?<! (?<n>
        \k<n> \1 \0 \01 \d \D \w \W \s \S \b \B \< \: \- \\ \] \cJ \c \x4 \u0061 && --"""
    chance, parts = random.Random(0), parts.split()
    patterns = ["".join(chance.choices(parts, k=1 + n % 7)) for n in range(20_000)]
    assert [*disagreements(patterns)] == []


@pytest.mark.full
@needs_corpus
def test_node_agrees_on_the_patterns_of_the_corpus():
    patterns = {
        node["pattern"]
        for tool in (*listed_tools(), *called_tools())
        for key in ("inputSchema", "outputSchema")
        for _, node in walk(tool.get(key))
        if isinstance(node.get("pattern"), str)
    }
    assert len({*map(unicode_form, patterns)}) > 20
    assert [*disagreements(sorted(patterns))] == []
