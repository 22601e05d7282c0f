"""The `integrations/` folder."""

from collections.abc import Sequence


def integration_files(names: Sequence[str]) -> dict[str, str]:
    if names:
        raise NotImplementedError(names)
    return {}
