"""The libraries that a generated package needs, and the check that they are installed.

This runs before any of them is imported, so it uses only the standard library.
"""

import os
import re
from collections.abc import Mapping
from importlib.util import find_spec

#: Requirements as pip reads them, by the name under which each library is imported.
RUNTIME_NEEDS = {
    "jiter": "jiter>=0.14,<1",
    "jsonschema_rs": "jsonschema-rs>=0.44,<0.69",
    "msgspec": "msgspec>=0.22,<1",
}


class LibraryError(ImportError):
    """A library is missing or too old. The message is one line, and says what to do."""


def require(user: str, needs: Mapping[str, str]) -> None:
    """Raise unless each library is there, at no less than its lowest version."""
    for module, requirement in needs.items():
        name, lowest, *_ = re.split(r"(?:\[\w+\])?>=|,", requirement)
        spec = find_spec(module)
        if spec is None:
            found = "it is not installed"
        else:
            version = _version_beside(spec.submodule_search_locations or [], name)
            if version is None or _numbers(version) >= _numbers(lowest):
                continue
            found = f"{version} is installed"
        raise LibraryError(
            f"{user} needs {name} {lowest} or newer, but {found}. "
            f'Run: pip install "{requirement}"'
        )


def _version_beside(package_folders: list[str], name: str) -> str | None:
    """From the name of the `.dist-info` folder, since `importlib.metadata` loads slowly.

    None where there is no such folder, as in a frozen application.
    """
    prefix, suffix = name.replace("-", "_") + "-", ".dist-info"
    for site in filter(os.path.isdir, map(os.path.dirname, package_folders)):
        for entry in os.listdir(site):
            if entry.startswith(prefix) and entry.endswith(suffix):
                return entry.removeprefix(prefix).removesuffix(suffix)
    return None


def _numbers(version: str) -> list[int]:
    return [int(digits) for digits in re.findall("[0-9]+", version)]
