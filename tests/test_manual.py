"""The README and the tutorial, followed as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.files import PNG
from tests.support import ROOT, run_python

BLOCK = re.compile(r"(?:(end of )?`([\w/.]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


def follow(page, folder, programs=Path(sys.executable).parent):
    """Save each named file, and run each console and Python block. Returns their count."""
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}

    def shell(command, **options):
        return subprocess.run(
            command,
            shell=True,
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
            **options,
        )

    steps = 0
    for appends, file, language, text in BLOCK.findall(
        (ROOT / page).read_text("utf-8")
    ):
        if file:
            (folder / file).parent.mkdir(exist_ok=True)
            with (folder / file).open("a" if appends else "w") as saved:
                saved.write(text)
        elif language == "python":
            result = shell("python -", input=text)
            assert result.returncode == 0, result.stderr
            steps += 1
        elif language == "console":
            for command, shown in re.findall(
                r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE
            ):
                result = shell(command)
                assert result.returncode == ('"error"' in shown), (
                    command,
                    result.stdout,
                    result.stderr,
                )
                assert not shown or result.stdout == shown
                steps += 1
    return steps


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
@pytest.mark.full
def test_the_page_works_from_an_empty_folder(tmp_path, page):
    assert follow(page, tmp_path) >= 6
    checked = run_python("-m", "mypy", "--strict", *tmp_path.glob("*.py"), cwd=tmp_path)
    assert checked.returncode == 0, checked.stdout


def test_the_readme_shows_the_contract_that_init_writes(project):
    readme = (ROOT / "README.md").read_text("utf-8")
    shown = yaml.safe_load(re.search(r"```yaml\n(.*?)```", readme, re.DOTALL)[1])
    assert project.run("init").exit_code == 0
    written = yaml.safe_load((project.specs / "split_bill.yaml").read_text("utf-8"))
    assert "input_schema" in shown and shown.items() <= written.items()


@pytest.mark.parametrize(
    "page",
    ["big-results.md", "files.md", "money.md", "partial-updates.md", "roles.md"],
)
@pytest.mark.full
def test_the_how_to_works_from_an_empty_folder(tmp_path, page):
    (tmp_path / "chart.png").write_bytes(PNG)
    assert follow(f"docs/how-to/{page}", tmp_path) == 2


@pytest.mark.parametrize(
    ("page", "steps"), [("mcp-gateway", 11), ("python-functions", 5)]
)
@pytest.mark.full
def test_a_source_needs_no_handler(tmp_path, page, steps):
    assert follow(f"docs/how-to/{page}.md", tmp_path) == steps


def test_lint_agrees_with_the_page_on_design(project):
    page = (ROOT / "docs/designing-tools.md").read_text("utf-8")
    statuses = []
    project.specs.mkdir(exist_ok=True)
    for contract in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL):
        (project.specs / "tool.yaml").write_text(contract)
        statuses.append(project.run("lint", "specs", "--fail-on", "warning").exit_code)
    assert statuses == [1, 0]


def test_every_link_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]:
        for file, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(
                    r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE
                )
                assert anchor in [
                    re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-")
                    for h in headings
                ], (page, anchor)
