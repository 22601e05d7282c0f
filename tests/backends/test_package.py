"""What a build writes for a tool that has a `via`."""

import pytest

from tests.support import Project, contract, run_python

HTTP = {"method": "GET", "path": "/items"}
APP = """
import httpx
from generated import Toolbox
from generated.backends import Http

client = httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(500)))
shop = Http("http://shop.test", client=client, headers=lambda ctx: {"X-Tool": ctx.tool})
toolbox = Toolbox(None, backends={"shop": shop})
"""
pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("package"))
    (project.root / "pyproject.toml").write_text(
        '[tool.toolgen]\ntoolbox="app:toolbox"'
    )
    (project.root / "app.py").write_text(APP)
    project.build(contract("list_items", via={"service": "shop", "http": HTTP}))
    return project


def test_the_reference_and_the_stub_say_what_runs(built):
    said = "the request `GET /items` of the service `shop`"
    assert said in (built.out / "TOOLS.md").read_text()
    assert (
        "the backend `shop` calls `GET /items`" in (built.out / "stubs.py").read_text()
    )


def test_the_generated_tests_call_a_service_only_if_it_is_named(built):
    tests = ("-m", "pytest", "generated/tests/test_implementation.py")
    assert "1 skipped" in run_python(*tests, cwd=built.root).stdout
    named = run_python(*tests, cwd=built.root, env={"TOOLGEN_TEST_SERVICES": "shop"})
    assert "service_failed" in named.stdout


def test_a_missing_library_is_named(built):
    program = "import sys; sys.modules['httpx'] = None; import generated.backends as b"
    assert run_python("-c", program, cwd=built.root).returncode == 0
    failed = run_python("-c", f"{program}; b.Http", cwd=built.root)
    assert 'Run: pip install "httpx>=' in failed.stderr


@pytest.mark.parametrize(
    "check",
    [
        "mypy --strict app.py generated",
        "ruff check generated",
        "black --check generated",
    ],
)
def test_the_package_passes_the_usual_checks(built, check):
    checked = run_python("-m", *check.split(), cwd=built.root)
    assert checked.returncode == 0, checked.stdout + checked.stderr
