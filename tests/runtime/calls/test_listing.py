"""A toolbox of many tools lists them from the files that the build wrote."""

import shutil
import sys

import pytest

from tests.support import contract, load_package
from toolgen.runtime.providers import PROVIDERS

pytestmark = pytest.mark.full

SEEN = {"code": "unseen", "description": "Look first."}
TOOLS = [
    *(contract(f"tool_{n}", {f"key-{n}": {"type": "string"}}) for n in range(40)),
    contract(
        "late", preconditions=[SEEN | {"after": [{"tool": "tool_0"}, {"tool": "old"}]}]
    ),
    contract("old", deprecated={"use": "tool_1"}),
]


class Handlers:
    def __getattr__(self, name):
        return lambda args, ctx: "done"


def listed(package, provider, **options):
    box = package.Toolbox(Handlers(), **options)
    return box.definitions(provider, include_deprecated=True)


def test_many_tools_are_listed_alike_without_being_loaded(project):
    package = project.build(*TOOLS)
    selections = ({}, {"only": ["tool_*", "late"]})
    read = [listed(package, p, **only) for p in PROVIDERS for only in selections]
    assert f"{package.__name__}.validators.tool_7" not in sys.modules

    shutil.rmtree(project.out / "definitions")
    package = load_package(project.out)
    assert [
        listed(package, p, **only) for p in PROVIDERS for only in selections
    ] == read
