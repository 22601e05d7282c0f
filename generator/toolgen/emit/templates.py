"""The Jinja templates, which lay files out. What they are given is already escaped."""

from functools import cache
from importlib import import_module
from pathlib import Path

import jinja2


def template_folder() -> Path:
    return Path(next(iter(import_module("toolgen.templates").__path__)))


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(template_folder()),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )


def render(template: str, /, **values: object) -> str:
    return _environment().get_template(f"{template}.jinja").render(values)


def load_package_templates() -> None:
    """Compile them now, which `render` would otherwise do on first use."""
    for name in _environment().list_templates(["jinja"]):
        if not name.startswith(("report/", "starter/", "changelog")):
            _environment().get_template(name)
