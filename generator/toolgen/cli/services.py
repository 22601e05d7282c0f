"""What `serve` and `call` take from the settings."""

from pathlib import Path

from toolgen.integrations._services import Service
from toolgen.settings import load_settings, nearest_pyproject


def configured_services() -> tuple[Path, dict[str, Service]]:
    settings, pyproject = load_settings(), nearest_pyproject(Path())
    folder = pyproject.parent if pyproject else Path()
    return settings.out, {
        name: Service(
            table.get("url") or table.get("command") or table.get("module", ""),
            table.get("headers", {}),
            table.get("env", {}),
            table.get("timeout"),
            folder,
        )
        for name, table in settings.services.items()
    }
