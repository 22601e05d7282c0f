"""Images, files and progress over real transports: the official clients and MCP's own suite."""

import asyncio
import json
import shutil
import subprocess
import sys

import pytest
from mcp import Client

from tests.files import PDF, PNG, encoded
from tests.integrations import servers
from tests.support import ROOT, Project, contract

pytestmark = pytest.mark.full

#: The tool that each of the suite's scenarios calls.
TOOLS = {
    "simple-text": "test_simple_text",
    "error": "test_error_handling",
    "image": "test_image_content",
    "audio": "test_audio_content",
    "embedded-resource": "test_embedded_resource",
    "mixed-content": "test_multiple_content_types",
    "with-progress": "test_tool_with_progress",
}
SERVE = (*servers.SERVE, "studio:toolbox")
PROGRESS = [[done, 100, f"{done}%"] for done in (0, 50, 100)]
ATTACHED = [
    {"type": "image", "data": encoded(PNG), "mimeType": "image/png"},
    {
        "type": "resource",
        "resource": {
            "uri": "attachment:///Q3%20report.pdf",
            "mimeType": "application/pdf",
            "blob": encoded(PDF),
        },
    },
]


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("studio"))
    errors = [{"code": "broken", "message": "It is broken."}]
    project.build(*(contract(name, errors=errors) for name in TOOLS.values()))
    shutil.copy(ROOT / "tests" / "integrations" / "studio.py", project.root)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT))
        yield project.root


@pytest.fixture(scope="module")
def url(studio):
    with servers.http_server(studio, *SERVE) as url:
        yield url


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """Its command. It needs Node 22, which the install script of npm's `node` fetches."""
    folder = tmp_path_factory.mktemp("conformance")
    packages = ["node@22", "@modelcontextprotocol/conformance"]
    options = ["--prefix", folder, "--no-audit", "--no-fund"]
    for command in (["install", "--ignore-scripts", *packages], ["rebuild", "node"]):
        subprocess.run(["npm", *command, *options], check=True, timeout=600)
    programs = folder / "node_modules" / ".bin"
    return programs / "node", programs / "conformance"


@pytest.mark.parametrize("scenario", TOOLS)
def test_the_conformance_suite_passes(suite, url, scenario, tmp_path):
    command = [*suite, "server", "--url", url, "--scenario", f"tools-call-{scenario}"]
    report = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, timeout=120, check=False
    )
    assert "Passed: 1/1, 0 failed" in report.stdout, report.stdout + report.stderr


@pytest.mark.parametrize("revision", servers.REVISIONS)
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_python_client(studio, url, transport, revision):
    progress = []

    async def hear(*report):
        progress.append([*report])

    async def call():
        is_http = transport == "http"
        server = (
            servers.over_http(url) if is_http else servers.over_stdio(studio, *SERVE)
        )
        async with Client(server, mode=servers.REVISIONS[revision]) as client:
            return await client.call_tool(
                TOOLS["with-progress"], progress_callback=hear
            )

    result = asyncio.run(call()).model_dump(by_alias=True, exclude_none=True)
    assert (result["content"][1:], progress) == (ATTACHED, PROGRESS)


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_typescript_client(studio, url, transport, node_folder):
    child = {"command": sys.executable, "args": SERVE, "cwd": str(studio)}
    child["env"] = {"PYTHONPATH": str(ROOT)}
    job = {
        "server": {"url": url} if transport == "http" else child,
        "cases": [{"tool": TOOLS["with-progress"], "arguments": {}}],
    }
    client = shutil.copy(ROOT / "tests" / "integrations" / "client.mjs", node_folder)

    report = json.loads(
        subprocess.check_output(["node", client, json.dumps(job)], timeout=120)
    )

    assert (report["attached"], report["progress"]) == (ATTACHED, PROGRESS)
