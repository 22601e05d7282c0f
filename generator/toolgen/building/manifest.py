"""The package's record of what it was built from and which files are its own.

It has one JSON line per fact, so that it diffs and merges like source. A line that
cannot be read, such as a merge marker, only costs a full build.
"""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from toolgen.findings import Finding
from toolgen.sources.folder import MANIFEST

#: The hash of a file that a build was about to write when it was interrupted.
UNKNOWN = "?"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]


class Source(NamedTuple):
    """What one contract file gave."""

    module: str
    #: The hash of the file and of each file that it refers to.
    inputs: dict[str, str | None]
    findings: list[Finding]
    #: The length of the tool's part in each section, in the order of `Build.sections`.
    lengths: list[int]
    costs: dict[str, list[int]]
    #: The providers with a budget that had room for the tool.
    strict: list[str]


class Build(NamedTuple):
    """What the package as a whole was built from."""

    #: The hash of the generator, its libraries and the settings.
    generator: str
    #: The hash of each shared file.
    inputs: dict[str, str | None]
    findings: list[Finding]
    #: The file and the offset at which each section starts.
    sections: dict[str, tuple[str, int]]
    #: The hash of the names of the shared classes.
    shared_names: str


class Manifest(NamedTuple):
    #: None if nothing of the last build can be reused.
    build: Build | None
    #: In the order in which the tools stand in each section.
    sources: dict[str, Source]
    files: dict[str, str]

    def all_findings(self) -> list[Finding]:
        own = [f for source in self.sources.values() for f in source.findings]
        return own + self.build.findings if self.build else own

    def text(self) -> str:
        lines: list[Any] = [["build", *self.build]] if self.build else []
        lines += [["source", name, *source] for name, source in self.sources.items()]
        encode = json.JSONEncoder(separators=(",", ":")).encode
        body = "".join(f"{encode(line)}\n" for line in lines) + "".join(
            f'["file",{encode(path)},{encode(recorded)}]\n'
            for path, recorded in sorted(self.files.items())
        )
        return f'{body}["end","{digest(body.encode())}"]\n'


def read_manifest(out: Path) -> Manifest:
    try:
        data = (out / MANIFEST).read_bytes()
    except FileNotFoundError:
        return Manifest(None, {}, {})
    body, _, seal = data.rpartition(b'["end","')
    if seal[:-3].decode(errors="replace") != digest(body):
        return Manifest(None, {}, _claimed_files(data))
    build, sources, files = None, {}, {}
    try:
        for kind, *fields in json.loads(
            b"[" + body.rstrip().replace(b"\n", b",") + b"]"
        ):
            if kind == "file" and _is_inside(fields[0]):
                files[fields[0]] = fields[1]
            elif kind == "source":
                source = Source(*fields[1:])
                sources[fields[0]] = source._replace(
                    findings=_findings(source.findings)
                )
            elif kind == "build":
                build = Build(*fields)
                build = build._replace(findings=_findings(build.findings))
    except (ValueError, TypeError):  # written by another version
        return Manifest(None, {}, _claimed_files(data))
    return Manifest(build, sources, files)


def _findings(stored: list[Any]) -> list[Finding]:
    findings = [Finding(*fields) for fields in stored]
    return [finding._replace(path=tuple(finding.path)) for finding in findings]


def _claimed_files(data: bytes) -> dict[str, str]:
    files: dict[str, str] = {}
    for line in data.splitlines():
        try:
            kind, path, recorded = json.loads(line)
        except (ValueError, TypeError):
            continue
        if kind == "file" and _is_inside(path):
            files[path] = recorded if files.get(path, recorded) == recorded else UNKNOWN
    return files


def _is_inside(path: object) -> bool:
    return isinstance(path, str) and not (
        path.startswith("/") or ".." in path or ":" in path or "\\" in path
    )
