"""The output folder: repeatable, minimal and safe to write into."""

import builtins
import hashlib
import json
import random
import shutil

import pytest

from tests.support import ROOT, Project, contract, run_python, snapshot
from toolgen.building.cache import CACHE_FOLDER

STRING = {"type": "string"}
MANIFEST = "toolgen-manifest.jsonl"


def stale(project):
    return {
        error["file"].removeprefix("generated/")
        for error in project.errors("build", "specs", "--check")
    }


@pytest.mark.full
def test_the_output_is_the_same_everywhere(tmp_path):
    outputs = []
    for seed, zone, out in (("1", "UTC", "one"), ("2", "Asia/Tokyo", "app/two")):
        folder = tmp_path / seed
        shutil.copytree(ROOT / "specs", folder / f"specs{seed}")
        environment = {"PYTHONHASHSEED": seed, "TZ": zone, "LC_ALL": "C"}
        result = run_python(
            "-m",
            "toolgen",
            "build",
            f"specs{seed}",
            "--out",
            out,
            cwd=folder,
            env=environment,
        )
        assert result.returncode == 0, result.stderr
        outputs.append(snapshot(folder / out))
    assert outputs[0] == outputs[1]


def test_only_what_changed_is_touched(project):
    project.build(contract("one"), contract("two"), contract("three"))

    def stamps():
        return {
            path: (project.out / path).stat().st_ctime_ns
            for path in snapshot(project.out)
        }

    before, contents = stamps(), snapshot(project.out)
    project.build()
    assert stamps() == before
    (project.specs / "three.1.json").unlink()
    project.build(contract("one", {"a": STRING}))
    after = snapshot(project.out)
    assert not [path for path in after if "three" in path]
    assert {p for p, stamp in stamps().items() if stamp != before[p]} == {
        p for p in after if after[p] != contents[p]
    }


def test_a_build_with_nothing_to_do_loads_no_heavy_library(project, tmp_path_factory):
    project.build(contract())
    clone = shutil.copytree(project.root, tmp_path_factory.mktemp("clone") / "copy")
    result = run_python(
        "-X", "importtime", "-m", "toolgen", "build", "specs", "--check", cwd=clone
    )
    assert result.returncode == 0
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in loaded
    assert loaded.isdisjoint(
        {
            "black",
            "datamodel_code_generator",
            "jinja2",
            "jsonschema_rs",
            "msgspec",
            "yaml",
        }
    )


def test_check_names_what_is_stale_and_writes_nothing(project):
    project.add(contract("one"), contract("two"))
    assert project.run("build", "specs", "--check").exit_code == 1
    assert not project.out.exists()
    project.build()
    built = snapshot(project.out)
    assert stale(project) == set()

    (project.out / "models/one.py").write_text("edited")
    (project.out / "_runtime/validation/tool.py").unlink()
    (project.out / "stubs.py").write_bytes(built["stubs.py"] + b"\n")
    damaged = snapshot(project.out)
    assert stale(project) == {
        "models/one.py",
        "_runtime/validation/tool.py",
        "stubs.py",
    }
    assert snapshot(project.out) == damaged
    project.build()
    assert snapshot(project.out) == built

    project.add(contract("two", description="Changed."))
    assert "validators/two.json" in stale(project)


@pytest.mark.parametrize("path", ["errors.py", "models", "definitions/mcp.json"])
def test_a_file_of_the_users_is_never_overwritten(project, path):
    (project.out / path).parent.mkdir(parents=True)
    (project.out / path).write_text("mine")
    project.add(contract())
    assert [error["rule"] for error in project.errors()] == ["foreign-file"]
    assert snapshot(project.out) == {path: b"mine"}


def test_a_file_of_the_users_is_never_deleted(project):
    project.build(contract("one"), contract("two"))
    (project.out / "models/mine.py").write_text("mine")
    (project.out / "models/two.py").write_text("now mine")
    (project.root / "precious").write_text("mine")
    with (project.out / MANIFEST).open("a") as manifest:
        manifest.write('["file","../precious","?"]\n')
    (project.specs / "two.1.json").unlink()
    shutil.rmtree(project.out / CACHE_FOLDER)
    assert [finding["rule"] for finding in project.findings()] == ["edited-output"]
    assert {"models/mine.py", "models/two.py"} <= snapshot(project.out).keys()
    assert "validators/two.py" not in snapshot(project.out)
    assert (project.root / "precious").exists()


@pytest.mark.parametrize("first_build", [True, False])
def test_an_interrupted_build_is_mended_by_the_next(
    project, monkeypatch, tmp_path_factory, first_build
):
    if not first_build:
        project.build(contract("old"))
        (project.specs / "old.1.json").unlink()
    project.add(contract("brief"))

    def open_until_the_disk_fills(path, mode="r", *args, real=open, **options):
        file = real(path, mode, *args, **options)
        if mode == "wb" and str(path).endswith("validators/brief.json"):
            file.close()
            raise OSError("No space left on device")
        return file

    with monkeypatch.context() as patched:
        patched.setattr(builtins, "open", open_until_the_disk_fills)
        assert project.run("build", "specs").exit_code == 2
    (project.specs / "brief.1.json").unlink()
    project.build(contract("final"))
    cold = Project(tmp_path_factory.mktemp("cold"))
    cold.build(contract("final"))
    assert snapshot(project.out) == snapshot(cold.out)


def test_conflict_markers_fail_the_check_in_any_file(project):
    project.build(contract())
    built = snapshot(project.out)

    def mark(path):
        marked = b"<<<<<<< ours\n" + built[path] + b"=======\n>>>>>>> theirs\n"
        (project.out / path).write_bytes(marked)

    mark(MANIFEST)
    assert stale(project) == {MANIFEST}
    for path in built:
        mark(path)
    assert stale(project) == {*built}
    project.build()
    assert snapshot(project.out) == built


@pytest.mark.parametrize("state", ["missing", "cut", "altered", "of another branch"])
def test_the_cache_never_changes_the_result(project, state):
    project.build(contract("one", description="Old."))
    cache = project.out / CACHE_FOLDER
    other_branch = {path: path.read_bytes() for path in cache.iterdir()}
    project.build(contract("one"))
    expected = snapshot(project.out)
    project.build(contract("two"))
    (project.specs / "two.1.json").unlink()
    for path, old in other_branch.items():
        data = path.read_bytes()
        path.unlink()
        if state == "cut":
            path.write_bytes(data[:100])
        elif state == "altered":
            path.write_bytes(data.replace(b"Does a thing", b"Does no thing"))
        elif state == "of another branch":
            path.write_bytes(old)
    assert {"models/two.py", "validators/two.json"} <= stale(project)
    assert project.findings() == []
    assert snapshot(project.out) == expected


def test_the_files_of_an_earlier_layout_are_deleted(project):
    old = {"_runtime/agent.py": b"old", "_runtime/gone/too.py": b"old", "stubs.py": b""}
    lines = [["build", "0", {}, [], {}, "0"]]
    for path, data in old.items():
        (project.out / path).parent.mkdir(parents=True, exist_ok=True)
        (project.out / path).write_bytes(data)
        lines.append(["file", path, hashlib.sha256(data).hexdigest()[:20]])
    (project.out / MANIFEST).write_text("\n".join(map(json.dumps, lines)))
    assert project.build(contract()).run_agent
    assert not (project.out / "_runtime/agent.py").exists()
    assert not (project.out / "_runtime/gone").exists()


@pytest.mark.full
def test_an_incremental_build_equals_a_cold_one(project, tmp_path_factory):
    rng = random.Random(1)

    def edit_shared():
        names = rng.sample(["Point", "Extra"], rng.randint(1, 2))
        point = {"type": "object", "properties": {rng.choice("xy"): STRING}}
        project.write(
            "_types.json",
            {"$defs": dict.fromkeys({"Point": 0, **dict.fromkeys(names)}, point)},
        )

    def edit_tool():
        number = rng.randrange(6)
        properties = {f"p{n}": STRING for n in range(rng.choice([1, 9, 15]))}
        if rng.random() < 0.4:
            properties["at"] = {"$ref": "_types.json#/$defs/Point"}
        after = {
            "code": "early",
            "description": "A rule.",
            "after": "base",
            "match": {"p0": "id"},
        }
        extras = [
            {},
            {"preconditions": [after]},
            {"deprecated": {"use": "base"}},
            {"errors": [{"code": "gone", "message": f"{number}"}]},
        ]
        project.write(
            f"{number}.json",
            contract(f"{rng.choice('az')}{number}", properties, **rng.choice(extras)),
        )

    def edit_base():
        result = {
            "type": "object",
            "properties": {rng.choice(["id"] * 3 + ["key"]): STRING},
        }
        project.write("base.json", contract("base", output_schema=result))

    def remove_tool():
        (project.specs / f"{rng.randrange(6)}.json").unlink(missing_ok=True)

    edit_shared()
    edit_base()
    compared = 0
    for _ in range(25):
        rng.choice([edit_tool] * 4 + [edit_shared, edit_base, remove_tool])()
        cold = Project(tmp_path_factory.mktemp("cold"))
        shutil.copytree(project.specs, cold.specs, dirs_exist_ok=True)
        assert project.findings() == cold.findings()
        if cold.out.exists():
            assert snapshot(project.out) == snapshot(cold.out)
            compared += 1
    assert compared > 10


@pytest.mark.full
def test_a_build_on_several_cores_equals_one_on_a_single_core(project, monkeypatch):
    project.add(
        *(
            contract(f"t{n}", {"list": {"enum": [n]}, "b": {"type": "array"}})
            for n in range(101)
        )
    )
    outputs = []
    for cores in (1, 2):
        monkeypatch.setattr("toolgen.building.workers.cores", lambda cores=cores: cores)
        assert project.run("build", "specs", "--out", f"on_{cores}").exit_code == 0
        outputs.append(snapshot(project.root / f"on_{cores}"))
    assert outputs[0] == outputs[1]


def test_settings_choose_the_folder_and_the_providers(project):
    project.add(contract())
    settings = project.root / "pyproject.toml"
    settings.write_text(
        '[tool.toolgen]\nout = "app/tools"\nproviders = ["gemini"]\n', "utf-8-sig"
    )
    assert project.run("build", "specs").exit_code == 0
    assert [*snapshot(project.root / "app/tools/definitions")] == ["gemini.json"]
    assert project.run("build", "specs", "--out", "elsewhere").exit_code == 0
    assert (project.root / "elsewhere/__init__.py").exists()
    assert project.run("build", "specs", "--out", "not-a-name").exit_code == 2
    settings.write_text('[tool.toolgen]\nproviders = ["gemeni"]\n')
    result = project.run("build", "specs")
    assert result.exit_code == 2
    assert "gemini" in result.stderr


def test_cached_bytecode_never_outlives_a_quick_rebuild(project, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    for limit in range(5):
        rule = {"code": "low", "description": "A rule.", "check": f"args.n == {limit}"}
        package = project.build(
            contract("tool", {"n": {"type": "integer"}}, ["n"], preconditions=[rule])
        )
        assert package.validate("tool", {"n": limit}).n == limit
