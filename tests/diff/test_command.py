import re
import subprocess

import pytest
from markdown_it import MarkdownIt

from tests.support import ROOT, contract, snapshot
from toolgen.diff.changes import KINDS


def bounded(most, key="n"):
    return contract(properties={key: {"type": "integer", "maximum": most}})


def git(project, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(
        ["git", *identity, *arguments],
        cwd=project.root,
        check=True,
        capture_output=True,
    )


def commit(project):
    git(project, "add", "--all")
    git(project, "commit", "--allow-empty", "--no-gpg-sign", "--message", "Change")


@pytest.fixture
def repository(project):
    git(project, "init")
    return project


def against(project, ref="HEAD", *options):
    return project.run("diff", "specs", "--against", ref, *options)


def test_only_a_breaking_change_fails(versions):
    old, new = versions.old, versions.new
    old.add(bounded(5))
    new.add(bounded(3))
    assert new.run("diff", old.specs, old.specs).output == "No changes in meaning.\n"
    assert new.run("diff", "specs", old.specs).exit_code == 0
    assert new.run("diff", old.specs, "specs").exit_code == 1
    (found,) = new.findings("diff", old.specs, "specs")
    assert (found["level"], found["example"]) == ("error", {"n": 4})


@pytest.mark.parametrize(
    "arguments",
    [[], ["specs"], ["specs", "specs", "--against", "x"], ["specs", "gone"]],
)
def test_wrong_arguments_cannot_run(project, arguments):
    assert project.run("diff", *arguments).exit_code == 2


def test_a_revision_is_read_without_touching_the_repository(repository):
    repository.add(bounded(5), contract("other"))
    (repository.root / ".gitattributes").write_text("specs export-ignore\n")
    commit(repository)
    repository.add(bounded(3))
    (repository.specs / "other.1.json").unlink()
    before = snapshot(repository.root)
    found = repository.findings("diff", "specs", "--against", "HEAD")
    assert [(f["rule"], f["file"].replace("\\", "/")) for f in found] == [
        ("tool-removed", "specs/other.1.json"),
        ("input-narrowed", "specs/tool.1.json"),
    ]
    assert snapshot(repository.root) == before


def test_a_linked_folder_is_followed_at_the_revision(repository):
    (repository.root / "more").mkdir()
    (repository.specs / "more").symlink_to("../more")
    repository.write("more/tool.json", bounded(5))
    commit(repository)
    repository.write("more/tool.json", bounded(3))
    assert "input-narrowed" in against(repository).output


def test_every_tool_is_new_if_the_folder_did_not_exist(repository):
    commit(repository)
    repository.add(bounded(5))
    result = against(repository)
    assert result.exit_code == 0
    assert "specs had no contracts at HEAD" in result.stderr
    assert "tool-added" in result.stdout


@pytest.mark.parametrize("ref", ["origin/nowhere", "--help", ""])
def test_an_unknown_revision_cannot_run(repository, ref):
    repository.add(bounded(5))
    commit(repository)
    result = repository.run("diff", "specs", f"--against={ref}")
    assert result.exit_code == 2
    assert "git knows no revision" in result.output


def test_a_folder_outside_a_repository_cannot_run(project, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(project.root.parent))
    monkeypatch.setenv("LC_ALL", "C")
    result = against(project)
    assert result.exit_code == 2
    assert "not a git repository" in result.output


def changelog(versions, old, new):
    versions.old.add(*old)
    versions.new.add(*new)
    return versions.new.run(
        "diff", versions.old.specs, "specs", "--format", "markdown"
    ).stdout


def test_the_changelog_groups_changes_by_what_they_mean(versions):
    new = [bounded(3) | {"use_when": "Now."}, contract("other")]
    text = changelog(versions, [bounded(5)], new)
    assert re.findall("^### (.*)", text, re.MULTILINE) == [
        "Breaking",
        "May change how models behave",
        "Compatible",
    ]
    fences = [t.content for t in MarkdownIt().parse(text) if t.type == "fence"]
    assert fences == ['{"n": 4}\n']


@pytest.mark.parametrize(
    "key",
    [
        "<img src=x>",
        "`<b>`",
        "a` [x](y) `",
        "``` *x*",
        "\n# x",
        "x\\",
        "a|b ![x](y)",
        "` `<i>`",
    ],
)
def test_a_name_stays_text_in_the_changelog(versions, key):
    html = MarkdownIt().render(
        changelog(versions, [bounded(5, key)], [bounded(3, key)])
    )
    tags = {*re.findall(r"<(\w+)", html)}
    assert tags == {"h2", "h3", "ul", "li", "p", "code", "pre", "blockquote"}


def test_the_manual_lists_every_kind_of_change():
    text = (ROOT / "docs" / "versioning.md").read_text()
    assert {*re.findall(r"^\| `([a-z-]+)` \|", text, re.MULTILINE)} == KINDS.keys()
