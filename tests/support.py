"""Building contracts into real packages, and loading those."""

import contextlib
import importlib.util
import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from toolgen.cli import main

ROOT = Path(__file__).parent.parent
SHARED = Path(os.environ.get("TOOLGEN_SHARED", ROOT.parent / "shared"))
needs_corpus = pytest.mark.skipif(
    not (SHARED / "corpus").is_dir(), reason="there is no corpus beside the checkout"
)

_package_numbers = itertools.count()


def contract(name="tool", properties=None, required=(), **keys):
    schema = {"type": "object", "properties": properties or {}}
    if required:
        schema["required"] = list(required)
    return {
        "name": name,
        "description": "Does a thing.",
        "effect": "read",
        "input_schema": schema,
    } | keys


def load_package(folder):
    """Import a generated package under a name that no other test uses."""
    name = f"built_{next(_package_numbers)}"
    spec = importlib.util.spec_from_file_location(name, Path(folder) / "__init__.py")
    package = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    return package


def run_python(*arguments, cwd, env=None, timeout=600):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
    )


def snapshot(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in files
        if "__pycache__" not in path.parts
    }


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.specs = self.root / "specs"
        self.out = self.root / "generated"
        self.specs.mkdir(parents=True, exist_ok=True)

    def write(self, name, content):
        """A file of the specs folder, from text, bytes or JSON data."""
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2)
        path = self.specs / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def add(self, *contracts):
        for each in contracts:
            self.write(
                f"{each['name'].lstrip('_') or 'tool'}.{each.get('version', 1)}.json",
                each,
            )

    def run(self, *arguments, **options):
        with contextlib.chdir(self.root):
            return CliRunner().invoke(
                main, [*map(str, arguments)], catch_exceptions=False, **options
            )

    def findings(self, *arguments, level=None):
        result = self.run(*(arguments or ("build", "specs")), "--format", "json")
        found = json.loads(result.stdout)["findings"]
        return [finding for finding in found if level in (None, finding["level"])]

    def errors(self, *arguments):
        return self.findings(*arguments, level="error")

    def build(self, *contracts):
        self.add(*contracts)
        result = self.run("build", "specs")
        assert result.exit_code == 0, result.output
        return load_package(self.out)


def build_desk(root):
    """`package` is the generated package, and `Desk` its handlers on a new database."""
    project = Project(root)
    shutil.copytree(ROOT / "specs", project.specs, dirs_exist_ok=True)
    for path in (ROOT / "examples" / "support_desk").iterdir():
        if path.is_file():
            shutil.copy(path, root)
    assert project.run("build", "specs").exit_code == 0
    sys.path.insert(0, str(root))
    module = importlib.import_module("desk")
    return SimpleNamespace(
        root=root, package=sys.modules["generated"], Desk=module.Desk
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextlib.contextmanager
def running_server(command, log, is_ready, *, timeout, **options):
    """Waits until `is_ready` likes the output, and afterwards ends the whole process group."""
    with log.open("w") as output:
        server = subprocess.Popen(
            [*map(str, command)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **options,
        )
    try:
        give_up = time.monotonic() + timeout
        while not is_ready(log.read_text()):
            assert server.poll() is None and time.monotonic() < give_up, log.read_text()
            time.sleep(0.1)
        yield
    finally:
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(server.pid, signal.SIGTERM)
            server.wait(30)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
