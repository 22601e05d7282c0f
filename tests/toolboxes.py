"""A package with every kind of tool, and fixtures that put handlers on it."""

import asyncio
from types import SimpleNamespace

import pytest

from tests.support import Project, contract

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def shape(**properties):
    return {"type": "object", "properties": properties, "required": [*properties]}


def rule(code, **keys):
    return {
        "code": code,
        "description": f"The rule {code}.",
        "hint": "Mend it.",
        **keys,
    }


GONE = {
    "code": "gone",
    "message": "Item {item} is gone.",
    "hint": "Try {item} later.",
    "retryable": True,
}
CONTRACTS = [
    contract("echo", {"n": INTEGER}),
    contract(
        "start",
        effect="write",
        output_schema=shape(
            id=STRING, rows={"type": "array", "items": shape(no=INTEGER)}
        ),
    ),
    contract("peek", output_schema=shape(id=STRING)),
    contract(
        "follow",
        {"id": STRING},
        ["id"],
        preconditions=[rule("not_peeked", after="peek", match={"id": "id"})],
    ),
    contract(
        "pick",
        {"id": STRING, "nos": {"type": "array", "items": INTEGER}},
        ["id"],
        preconditions=[
            rule("not_started", after="start", match={"id": "id", "nos[]": "rows[].no"})
        ],
    ),
    contract(
        "erase",
        {"n": INTEGER, "tags": {"type": "array"}},
        ["n"],
        effect="destructive",
        preconditions=[
            rule("not_positive", check="args.n > 0"),
            rule("locked", guard="unlocked"),
        ],
    ),
    contract(
        "count",
        {"most": INTEGER},
        ["most"],
        output_schema=shape(total=INTEGER)
        | {"properties": {"total": INTEGER, "unit": STRING}},
        postconditions=[
            {"check": "result.total <= args.most", "description": "Within bounds."}
        ],
        errors=[GONE],
    ),
    contract("slow_read", timeout_seconds=0.05),
    contract(
        "slow_write",
        effect="write",
        timeout_seconds=0.05,
        errors=[{"code": "busy", "message": "Busy."}],
    ),
    contract("put", effect="write", idempotent=True),
    contract("old", deprecated={"sunset": "2030-06-30", "use": "old_v2"}),
    contract("old", version=2),
    contract("fading", deprecated={}),
]


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("calls"))
    settings = '[tool.toolgen]\nstores = ["memory", "sqlite", "postgres"]\n'
    (project.root / "pyproject.toml").write_text(settings)
    return project.build(*CONTRACTS)


@pytest.fixture
def ran():
    """The (tool, arguments) of each call that reached a default handler."""
    return []


@pytest.fixture
def box(tools, ran):
    """Makes a toolbox. Keyword arguments are its options, or else handlers."""

    def default(args, ctx):
        ran.append((ctx.tool, tools.to_json(args)))
        return "done"

    def make(**given):
        options = {
            k: given.pop(k)
            for k in (
                "approve",
                "only",
                "observers",
                "clock",
                "ignore_keys",
                "store",
                "error_format",
            )
            if k in given
        }
        defaults = dict.fromkeys(tools.CATALOG.entries, default) | {
            "erase_unlocked": lambda args, ctx: True
        }
        return tools.Toolbox(SimpleNamespace(**defaults | given), **options)

    return make


@pytest.fixture(params=["call", "acall"])
def call(request):
    if request.param == "call":
        return lambda chat, *args: chat.call(*args)
    return lambda chat, *args: asyncio.run(chat.acall(*args))


@pytest.fixture(params=["sync", "async"])
def flavour(request):
    """Turns a plain function into the kind under test."""

    def as_async(function):
        async def wrapper(*args):
            await asyncio.sleep(0)
            return function(*args)

        return wrapper

    return as_async if request.param == "async" else lambda function: function
