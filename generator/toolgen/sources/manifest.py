"""The committed list of the files that a build wrote, and may replace or delete.

A file's hash shows whether someone has edited it since. Files to which every tool
contributes have none, or any two branches would conflict over it.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping

MANIFEST = "toolgen-manifest.jsonl"
#: Stands in for the hash of a file whose content is not recorded.
ANY_CONTENT = "?"
DIGEST_LENGTH = 20


def digest(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()[:DIGEST_LENGTH]


def manifest_group(title: str, files: Mapping[str, bytes]) -> str:
    """The title keeps one group's changes away from the next one's in a merge."""
    lines = (_line("file", path, digest(files[path])) for path in sorted(files))
    return _line("group", title) + "".join(lines) + _line("end")


def manifest_claims(paths: Iterable[str]) -> str:
    return "".join(_line("file", path, ANY_CONTENT) for path in sorted(paths))


def _line(*fields: str) -> str:
    return json.dumps(fields) + "\n"


def owned_files(manifest: bytes) -> dict[str, str]:
    """The hash of each listed file. In a merge conflict, both sides count."""
    files: dict[str, str] = {}
    for line in manifest.splitlines():
        try:
            kind, path, recorded = json.loads(line)
        except (ValueError, TypeError):
            continue
        if kind == "file" and _is_inside(path):
            agrees = files.get(path, recorded) == recorded
            files[path] = recorded if agrees else ANY_CONTENT
    return files


def _is_inside(path: object) -> bool:
    return isinstance(path, str) and not (
        path.startswith("/") or ".." in path or ":" in path or "\\" in path
    )
