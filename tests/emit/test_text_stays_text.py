"""Whatever a contract's strings hold, they add nothing to the code or the Markdown."""

import ast
import random

import pytest
from markdown_it import MarkdownIt

from tests.oracles import assert_clean_code
from tests.support import Project, contract

PIECES = [
    *(
        '"""',
        "'''",
        '"',
        "'",
        "\\",
        "\\N",
        "\\u",
        "\n",
        "\n\n",
        "\r",
        "\t",
        "\x00",
        "\x0c",
        "\x1b[2J",
    ),
    *(
        "\u2028",
        "\u202e",
        "\u200b",
        "\x85",
        "é",
        "名",
        "😀",
        " ",
        "    ",
        "a" * 90,
        "word " * 30,
    ),
    *(
        "\nLEAKED = 1\n",
        "\nimport os\n",
        "\nfrom a import b\n",
        "# fmt: on",
        "# type: ignore",
        "\nclass A:\n",
    ),
    *(
        "{{ 1 + 1 }}",
        "{% raw %}",
        "{0}",
        "{a.b}",
        "%s",
        "$x$",
        "<script>",
        "&amp;",
        "<!--",
        "`",
        "```",
        "|",
    ),
    *(
        "\n# ",
        "\n- ",
        "\n1. ",
        "\n12) ",
        "\n> ",
        "\n---",
        "\n===",
        "*a*",
        "_a_",
        "~~a~~",
        "[a](b)",
        "![a](b)",
        "<http://a>",
    ),
]


def contract_saying(name, text):
    properties = {
        text: {
            "type": "string",
            "description": text,
            "default": text,
            "examples": [text],
        },
        "listed": {"enum": [text, "other"], "default": text},
        "nested": {
            "type": "object",
            "description": text,
            "properties": {"a": {"const": text}},
        },
    }
    rule = {"description": text, "hint": text}
    return contract(
        name,
        properties,
        description=text,
        use_when=text,
        preconditions=[
            {"code": "checked", "check": f"args.listed == {text!r}", **rule},
            {"code": "guarded", "guard": "holds", **rule},
        ],
        postconditions=[{"check": f"result != {text!r}", "description": text}],
        errors=[{"code": f"{name}_failed", "message": text, "hint": text}],
    )


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    rng = random.Random(1)
    texts = [f"{piece}x{piece}" for piece in PIECES]
    texts += [
        "".join(rng.sample([*PIECES, "x"], 5)) + "x" + rng.choice(PIECES)
        for _ in range(40)
    ]
    texts = {f"t{number}": text for number, text in enumerate(texts)}
    hostile, harmless = (Project(tmp_path_factory.mktemp("text")) for _ in range(2))
    harmless.build(*(contract_saying(name, "Plain") for name in texts))
    return (
        texts,
        hostile,
        harmless,
        hostile.build(*(contract_saying(*pair) for pair in texts.items())),
    )


def test_values_come_through_exactly(built):
    texts, *_, package = built
    for name, text in texts.items():
        assert package.to_json(package.validate(name, {})) == {
            text: text,
            "listed": text,
        }
        assert package.validate(name, {"listed": "other"}).message == text


def test_the_code_has_the_same_statements_as_for_harmless_text(built):
    _, hostile, harmless, _ = built

    def statements(path):
        nodes = ast.walk(ast.parse(path.read_bytes()))
        kept = (
            n
            for n in nodes
            if isinstance(n, ast.stmt) and "__wire_names__" not in ast.unparse(n)[:14]
        )
        return [
            type(node)
            for node in kept
            if getattr(node, "names", [ast.alias("")])[0].name != "msgspec"
        ]

    for path in harmless.out.rglob("*.py*"):
        if path.suffix in (".py", ".pyi") and "_runtime" not in path.parts:
            assert statements(
                hostile.out / path.relative_to(harmless.out)
            ) == statements(path), path.name


def test_the_markdown_has_the_same_structure_as_for_harmless_text(built):
    def structure(project):
        tokens = (
            MarkdownIt()
            .enable(["table", "strikethrough"])
            .parse((project.out / "TOOLS.md").read_text("utf-8"))
        )
        inner = [child for token in tokens for child in token.children or ()]
        prose = ("inline", "text", "paragraph_open", "paragraph_close", "code_inline")
        return [token.type for token in (*tokens, *inner) if token.type not in prose]

    assert structure(built[1]) == structure(built[2])


@pytest.mark.full
def test_the_code_is_clean(built):
    assert_clean_code(built[1].out)
