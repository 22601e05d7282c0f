"""A toolbox made from contracts alone, in which a stand-in answers for every handler."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from msgspec import structs

from toolgen.backends.http.drafts import Drafter
from toolgen.cases.trial import Trial
from toolgen.contracts.load import Spec
from toolgen.evaluating.cases import Case
from toolgen.evaluating.stand_in import made_up_result
from toolgen.runtime.calls.backend import Backend, Endpoint
from toolgen.runtime.calls.context import Context
from toolgen.runtime.calls.toolbox import BaseToolbox
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.definitions.writer import DefinitionWriter
from toolgen.runtime.providers.provider import Provider
from toolgen.runtime.validation.catalog import Catalog, Entry
from toolgen.runtime.validation.tool import Tool


class Stage:
    """The model reads the real definitions and rejections. Nothing of the application runs.

    So `after`, guards and approval hold no call back.
    """

    def __init__(self, specs: Mapping[str, Spec], **toolbox_options: Any) -> None:
        self._specs = specs
        requests = {
            name: via
            for name, spec in specs.items()
            if (via := spec.contract.via) and via.http
        }
        entries = {
            name: Entry(
                name,
                spec.contract.name,
                after={
                    p.tool: []
                    for rule in spec.contract.preconditions
                    for p in rule.prerequisites
                },
                tags=spec.contract.tags,
                deprecated=spec.contract.deprecated,
                via=requests.get(name),
            )
            for name, spec in specs.items()
        }

        class Toolbox(BaseToolbox):
            catalog = Catalog(
                "toolgen",
                entries,
                lambda entry: _bare_tool(specs[entry.module]),
                lambda entry: specs[entry.module].contract,
            )

        others = specs.keys() - requests.keys()
        handlers = SimpleNamespace(**dict.fromkeys(others, self._stand_in))
        backends = {via.service: _NoHttp(self._stand_in) for via in requests.values()}
        self.toolbox = Toolbox(handlers, backends=backends, **toolbox_options)
        self.offered = self.toolbox.offered()

    def definitions(self, provider: Provider, *, strict: bool) -> list[Any]:
        families = {self._specs[name].contract.name for name in self.toolbox.names}
        writers = [
            DefinitionWriter(spec.contract, spec.input.schema, families)
            for spec in map(self._specs.__getitem__, self.offered)
        ]
        return provider.definitions(writers, strict=strict)

    def leading_to(self, tool: str | None) -> set[str]:
        """The tools that a model may rightly call first: what `after` names, at any remove."""
        return {*self.toolbox.with_prerequisites([tool])[1:]} if tool else set()

    def _stand_in(self, args: object, ctx: Context[Case]) -> Any:
        case = ctx.context
        goal = self._specs[case.tool].contract if case.tool else None
        arguments = {key: values[0] for key, values in case.right_values.items()}
        return made_up_result(self._specs[ctx.tool], goal, arguments)


class _NoHttp(Backend):
    """Rejects the calls that `Http` would, such as `..` in a path, and sends nothing."""

    kind = "http"

    def __init__(self, stand_in: Callable[[Any, Context[Any]], Any]) -> None:
        self._stand_in = stand_in

    def endpoint(self, contract: Contract) -> Endpoint:
        assert contract.via and contract.via.http
        drafter = Drafter(contract, contract.via.http)
        return Endpoint(self._stand_in, problems=drafter.problems)


def _bare_tool(spec: Spec) -> Tool[Any]:
    checks = tuple(rule for rule in spec.contract.preconditions if rule.check)
    contract = structs.replace(
        spec.contract,
        preconditions=checks,
        approval="never",
        output_schema=None,
        timeout_seconds=None,
    )
    return Trial(replace(spec, contract=contract)).tool
