"""The files of `toolgen init`."""

from collections.abc import Iterator
from pathlib import Path

from toolgen.emit.templates import render
from toolgen.sources.textfiles import read_text

NEXT_STEPS = """
Next:
  toolgen build specs/
  toolgen call tools:toolbox split_bill '{"total_cents": 10000, "people": 3}'
  pytest"""

_SETTINGS = "pyproject.toml"
_FILES = ("specs/split_bill.yaml", "tools.py", _SETTINGS)


def write_starter(folder: Path) -> Iterator[str]:
    """Create each file that is not there yet, and say what became of it."""
    for name in _FILES:
        path, text = folder / name, render(f"starter/{Path(name).name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write(text.encode())
        except FileExistsError:
            yield f"Kept {path}, which is already there."
            if name == _SETTINGS and "[tool.toolgen]" not in read_text(path):
                yield f"So that the tests call your implementation, add to it:\n\n{text}"
        else:
            yield f"Wrote {path}."
