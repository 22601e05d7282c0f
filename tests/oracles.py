"""Judges that share no code with toolgen."""

import json
import shutil
from datetime import datetime
from uuid import UUID

import jsonschema

from tests.support import run_python


def independent_validator(schema):
    cls = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    return cls(schema, format_checker=cls.FORMAT_CHECKER)


def intact(sent, received):
    """Whether `received` is `sent` with at most defaults added."""
    if isinstance(sent, dict):
        return isinstance(received, dict) and all(
            key in received and intact(value, received[key])
            for key, value in sent.items()
        )
    if isinstance(sent, list):
        return (
            isinstance(received, list)
            and len(sent) == len(received)
            and all(map(intact, sent, received))
        )
    if isinstance(sent, str) and isinstance(received, str) and sent != received:
        return _typed(sent) == _typed(received)
    return sent == received and isinstance(sent, bool) == isinstance(received, bool)


def _typed(text):
    for read in (datetime.fromisoformat, UUID):
        try:
            return read(text.upper())
        except ValueError:
            continue
    return text


def same_json(one, other):
    """Stricter than `==`, which takes 1, 1.0 and true for one another."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def assert_passes(*command, cwd):
    result = run_python("-m", *command, cwd=cwd, timeout=3000)
    assert result.returncode == 0, (result.stdout + result.stderr)[-4000:]
    return result.stdout


def assert_clean_code(package, *, types=True):
    """ruff, black and mypy accept the package. For black, its marker is taken off."""
    root = package.parent
    assert_passes(
        "ruff",
        "check",
        "--isolated",
        "--no-cache",
        "--output-format=concise",
        package.name,
        cwd=root,
    )
    bare = shutil.copytree(package, root / "unmarked", dirs_exist_ok=True)
    for path in [*bare.rglob("*.py"), *bare.rglob("*.pyi")]:
        path.write_bytes(path.read_bytes().replace(b"# fmt: off\n", b"", 1))
    assert_passes("black", "--check", "--diff", "--quiet", "--fast", bare, cwd=root)
    shutil.rmtree(bare)
    if types:
        assert_passes("mypy", "--strict", package.name, cwd=root)
