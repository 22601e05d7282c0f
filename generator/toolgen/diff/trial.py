"""Running a call through a contract's first stage."""

import importlib.util
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from toolgen.building import build
from toolgen.contracts.load import Spec
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.core.jsontext import UnreadableError, encode
from toolgen.runtime.validation.normalize import normalize_arguments
from toolgen.runtime.validation.parsing import parse
from toolgen.settings import Settings

_PACKAGE = "_toolgen_trial"


class Trial(ExitStack):
    """A context manager, since `check`s can only be run in a generated package."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self._spec = spec

    def verdict(self, call: Any) -> Literal["valid", "repaired", "rejected"]:
        """Under the schema alone."""
        root, repair = self._spec.input.schema.root, self._spec.contract.repair
        try:
            walk = normalize_arguments(root, parse(encode(call)), repair)
        except UnreadableError:
            return "rejected"
        return "rejected" if walk.problems else "repaired" if walk.repairs else "valid"

    def passes_checks(self, call: Any) -> bool:
        rules = self._spec.contract.preconditions
        return not any(rule.check for rule in rules) or self._accepts(call)

    @cached_property
    def _accepts(self) -> Callable[[Any], bool]:
        package = self.enter_context(_generated(self._spec.contract))
        return lambda call: not isinstance(
            package.validate("tool", call), package.Rejection
        )


@contextmanager
def _generated(contract: Contract) -> Iterator[Any]:
    """The package of a contract that has this one's first stage and nothing else."""
    first_stage = {
        "name": "tool",
        "description": contract.description,
        "effect": contract.effect,
        "input_schema": contract.input_schema,
        "repair": contract.repair,
        "close_objects": contract.close_objects,
        "preconditions": [
            {"code": rule.code, "description": rule.description, "check": rule.check}
            for rule in contract.preconditions
            if rule.check
        ],
    }
    with TemporaryDirectory() as folder:
        specs, out = Path(folder), Path(folder, _PACKAGE)
        (specs / "tool.json").write_text(json.dumps(first_stage), encoding="ascii")
        build(specs, Settings(out, providers=()))
        found = importlib.util.spec_from_file_location(_PACKAGE, out / "__init__.py")
        assert found and found.loader
        package = sys.modules[_PACKAGE] = importlib.util.module_from_spec(found)
        try:
            found.loader.exec_module(package)
            yield package
        finally:
            for name in [name for name in sys.modules if name.startswith(_PACKAGE)]:
                del sys.modules[name]
