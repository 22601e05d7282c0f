import re
import shutil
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


def moved(project, old, *contracts, gone=True):
    """Commit the specs folder as `old`, then leave `contracts` in `specs`."""
    (project.root / old).parent.mkdir(parents=True, exist_ok=True)
    project.specs.rename(project.root / "aside").rename(project.root / old)
    commit(project)
    if gone:
        shutil.rmtree(project.root / old)
    project.add(*contracts)


def errors(project):
    found = project.errors("diff", "specs", "--against", "HEAD")
    return sorted((finding["rule"], finding["tool"]) for finding in found)


@pytest.mark.parametrize("old", ["tools", "app/contracts"])
def test_a_moved_folder_is_compared_with_what_it_was(repository, old):
    repository.add(bounded(5), contract("other"))
    repository.write("deep/third.json", contract("third"))
    moved(repository, old)
    repository.write("renamed.json", bounded(3))
    repository.add(contract("other"))
    assert errors(repository) == [("input-narrowed", "tool"), ("tool-removed", "third")]
    assert f"specs was {old} at HEAD" in against(repository).stderr


def test_a_move_alone_is_no_change(repository):
    repository.write("deep/tool.json", bounded(5))
    moved(repository, "tools")
    repository.write("deep/tool.json", bounded(5))
    assert against(repository).stdout == "No changes in meaning.\n"


@pytest.mark.parametrize(
    ("now", "gone"), [(contract("renamed"), True), (bounded(3), False)]
)
def test_a_move_that_cannot_be_followed_fails(repository, now, gone):
    repository.add(bounded(5))
    moved(repository, "tools", now, gone=gone)
    assert errors(repository) == [("undecided", "tool")]
    assert against(repository).exit_code == 1


def test_a_contract_that_moved_into_the_folder_is_not_new(repository):
    repository.add(contract("other"))
    repository.write("../tool.json", bounded(5))
    commit(repository)
    (repository.root / "tool.json").unlink()
    repository.add(bounded(3))
    assert errors(repository) == [("undecided", "tool")]


def test_a_new_folder_beside_another_passes(repository):
    repository.add(bounded(5))
    moved(repository, "billing/specs", contract("other"), gone=False)
    assert against(repository).exit_code == 0


def test_a_folder_that_git_ignores_cannot_run(repository):
    (repository.root / ".gitignore").write_text("specs\n")
    repository.add(bounded(5))
    commit(repository)
    assert "git ignores specs" in against(repository).output


def test_a_submodule_among_the_contracts_cannot_run(repository):
    git(
        repository,
        "update-index",
        "--add",
        "--cacheinfo",
        f"160000,{'1' * 40},specs/more",
    )
    git(repository, "commit", "--no-gpg-sign", "--message", "Link")
    assert "specs/more was a submodule" in against(repository).output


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
