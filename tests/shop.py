from types import SimpleNamespace

import pytest

from tests.support import Project, contract

_LOOKUP = contract(
    "lookup",
    {
        "mode": {"enum": ["ok", "missing", "crash"]},
        "note": {"type": "string"},
        "$top": {"type": "integer"},
        "sizes": {"type": "array", "items": {"type": "integer"}},
        "people": {
            "type": "object",
            "additionalProperties": {
                "type": "object",
                "properties": {"age": {"type": "integer"}},
            },
        },
        "codes": {
            "type": "object",
            "patternProperties": {"^[A-Z]{3}$": {"type": "integer"}},
            "additionalProperties": False,
        },
    },
    errors=[{"code": "not_found", "message": "There is none."}],
)


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A package whose tools can end in every way. `box(**options)` is its toolbox."""
    project = Project(tmp_path_factory.mktemp("shop"))
    package = project.build(
        _LOOKUP,
        contract("erase", effect="destructive"),
        contract("old", deprecated={"use": "lookup"}),
        contract("retired", deprecated={"sunset": "2020-01-01"}),
    )

    def lookup(args, ctx):
        if args.mode == "missing":
            raise package.NotFound
        if args.mode == "crash":
            raise RuntimeError("the password is hunter2")
        return f"found {args.note}"

    def done(args, ctx):
        return "done"

    handlers = SimpleNamespace(lookup=lookup, erase=done, old=done, retired=done)
    return SimpleNamespace(
        root=project.root,
        package=package,
        box=lambda **options: package.Toolbox(handlers, **options),
    )


@pytest.fixture
def mixed_calls():
    """Makes ten calls to `lookup`, of which five succeed, and one to each other tool."""

    def make(chat):
        for _ in range(4):
            chat.call("lookup", {})
        chat.flag(chat.call("lookup", {"mode": "OK", "sizes": ["1"]}).call_id, "stale")
        for mode in ("missing", "crash", "other", 7):
            chat.call("lookup", {"mode": mode})
        use = {"type": "tool_use", "id": "toolu_1", "name": "lookup", "input": {}}
        chat.respond("anthropic", {"content": [use], "stop_reason": "max_tokens"})
        for name in ("erase", "old", "retired", "made_up"):
            chat.call(name, {})

    return make
