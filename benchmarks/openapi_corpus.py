"""`python -m benchmarks.openapi_corpus [NAME...]` imports, builds and tests each document.

It fails if a command or a generated test does, or if a definition is too long.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import TOOLGEN, run
from tests.corpus.openapi import (
    DOCUMENTS,
    document_path,
    longest_definition,
    tool_names,
)
from toolgen.importing.openapi.contracts import MAX_DEFINITION_CHARS

_HEADINGS = (
    *("Document", "Operations", "Contracts, kB", "Import, s", "Build, s"),
    *("Peak, MB", "Longest definition"),
)


def _row(name: str, folder: Path) -> tuple[object, ...]:
    document = document_path(name, folder)
    imported = run([*TOOLGEN, "import", document, "--service", name], folder)
    built = run([*TOOLGEN, "build", "specs"], folder)
    run([sys.executable, "-m", "pytest", "-q", "generated/tests"], folder)
    if (longest := longest_definition(folder / "generated")) > MAX_DEFINITION_CHARS:
        sys.exit(f"A definition of {name} has {longest:,} characters.")
    size = sum(path.stat().st_size for path in (folder / "specs").iterdir())
    return (
        name,
        len(tool_names(document)),
        f"{size // 1000:,}",
        f"{imported.seconds:.1f}",
        f"{built.seconds:.1f}",
        f"{max(imported.peak_megabytes, built.peak_megabytes):.0f}",
        f"{longest:,}",
    )


def main(names: list[str]) -> None:
    if not DOCUMENTS:
        sys.exit("There is no corpus. See docs/benchmarks.md.")
    print(f"| {' | '.join(_HEADINGS)} |\n|---|{'--:|' * (len(_HEADINGS) - 1)}")
    for name in names or DOCUMENTS:
        with tempfile.TemporaryDirectory() as folder:
            print(f"| {' | '.join(map(str, _row(name, Path(folder))))} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
