"""From a contract to its test cases, and to the clauses that no case reaches."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TypeAlias

from toolgen.cases.approvals import approval_cases
from toolgen.cases.budget import Budget, BudgetSpentError
from toolgen.cases.clashes import report_clashes
from toolgen.cases.patterns import matching_strings
from toolgen.cases.probes import Probe, Repeated, listed_probes, probes, type_probes
from toolgen.cases.samples import Sampler
from toolgen.contracts.load import Spec
from toolgen.runtime.core.jsontext import MAX_DEPTH, UnreadableError, identity
from toolgen.runtime.core.paths import Path, pointer
from toolgen.runtime.core.rejection import MESSAGES
from toolgen.runtime.schema.keywords import Node, walk
from toolgen.runtime.schema.view import SchemaView
from toolgen.runtime.validation.normalize import normalize_arguments
from toolgen.runtime.validation.walk import Walk
from toolgen.schema.flatten import SHARED_DEPTH
from toolgen.sources.documents import Origin, Reporter

Case: TypeAlias = dict[str, Any]
#: Puts a value in its place within a whole call. There may be several ways to try.
_Embed: TypeAlias = Callable[[Any], Iterator[Any]]

_UNKNOWN_KEY = "not_a_declared_key"
_ADD_EXAMPLES = (
    "The validator enforces all of it. Add `examples` for the calls that matter most."
)
_CONTEXTS = 3


def derive_cases(spec: Spec, report: Reporter) -> list[Case]:
    report_clashes(spec, report)
    deriver = _Deriver(spec)
    try:
        deriver.run()
    except BudgetSpentError:
        report.add(
            spec.at("input_schema"),
            "untested-clause",
            f"the schema is so large that the search for test cases ended after {len(deriver.cases)}",
            _ADD_EXAMPLES,
            "info",
        )
    if deriver.skipped_shared:
        report.add(
            spec.at("input_schema"),
            "untested-clause",
            f"its shared schemas are so large that they are tested only {SHARED_DEPTH} keys deep",
            _ADD_EXAMPLES,
            "info",
        )
    for (origin, title), path in deriver.unreached().items():
        report.add(
            origin,
            "untested-clause",
            f"no test case was found in which {pointer(path) or 'the call'} {title}",
            "Add an entry to `examples` that does so, with `rejects` if it is invalid.",
            "info",
        )
    expected = {example.rejects for example in spec.examples}
    for index, rule in enumerate(spec.contract.preconditions):
        if rule.check and rule.code not in expected:
            report.add(
                spec.at("preconditions", index),
                "untested-clause",
                f"no test case fails the check `{rule.code}`",
                f"Add an entry to `examples` with `rejects: {rule.code}`.",
                "info",
            )
    return deriver.cases + approval_cases(spec, deriver.cases, report)


class _Deriver:
    def __init__(self, spec: Spec) -> None:
        self.cases: list[Case] = []
        self.skipped_shared = False
        self._spec = spec
        self._root = spec.input.schema.root
        self._sampler = Sampler()
        self._budget = Budget(self._root)
        self._explored: set[object] = set()
        self._reached: set[tuple[int, str, str | None]] = set()
        self._missed: dict[tuple[int, str, str | None], tuple[Probe, Path]] = {}
        self._by_example: set[tuple[str, str]] = set()
        self._calls: set[str] = set()
        # Breaking a clause of a test is no fault: it only changes the outcome.
        self._in_tests = {
            id(inner)
            for _, node in walk(spec.input.schema.document)
            if "if" in node
            for _, inner in walk(node["if"])
        }

    def run(self) -> None:
        self._examples()
        root, document = self._root, self._spec.input.schema.document
        smallest = self._sampler.valid(root)
        for probe in (
            Probe(document, "type", "is as small as it can be", None, smallest),
            Probe(document, "type", "is not an object", "not_an_object", [[]]),
        ):
            self._try(probe, _itself, ())
        self._explore(root, _itself, ())

    def unreached(self) -> dict[tuple[Origin, str], Path]:
        found = {}
        for clause, (probe, path) in self._missed.items():
            origin = self._spec.input.origin(probe.part)
            shown = (probe.code, pointer(path)) in self._by_example
            if origin and clause not in self._reached and not shown:
                found[origin.at(probe.keyword), probe.title] = path
        return found

    def _examples(self) -> None:
        checks = {rule.code for rule in self._spec.contract.preconditions if rule.check}
        for number, (arguments, rejects, *_) in enumerate(self._spec.examples, 1):
            case: Case = {"name": f"example {number}", "arguments": arguments}
            judged = self._judge(arguments)
            if rejects in checks or rejects in MESSAGES:
                case["rejects"] = rejects
            if judged and not judged.problems:
                self._sampler.learn(self._root, arguments)
                case |= {"example": True} | _normalized(arguments, judged)
            elif judged:
                case["path"] = next(
                    p.path for p in judged.problems if p.code == rejects
                )
                self._by_example.add((str(rejects), case["path"]))
            self.cases.append(case)

    def _judge(self, call: Any) -> Walk | None:
        try:
            return normalize_arguments(self._root, call, self._spec.contract.repair)
        except UnreadableError:
            return None

    def _judge_derived(self, call: Any) -> Walk | None:
        judged = self._judge(call)
        self._budget.spend(call, judged and judged.value)
        return judged

    def _try(self, probe: Probe, embed: _Embed, path: Path) -> None:
        clause = (id(probe.part), probe.title, probe.key)
        if clause in self._reached:
            return
        where = path if probe.key is None else (*path, probe.key)
        for candidate in probe.candidates:
            stored, times = (
                candidate if isinstance(candidate, Repeated) else (candidate, 1)
            )
            calls = embed(stored * times if times > 1 else stored)
            for index, call in enumerate(calls):
                expected = self._expectation(probe, call, pointer(where))
                if expected is None:
                    continue
                self._reached.add(clause)
                if times > 1:
                    call = next(islice(embed(stored), index, None))
                    expected["repeat"] = {"path": pointer(path), "times": times}
                    expected.pop("normalized", None)
                self._add(
                    f"{pointer(where) or 'the call'} {probe.title}", call, expected
                )
                return
        self._missed.setdefault(clause, (probe, where))

    def _expectation(self, probe: Probe, call: Any, where: str) -> Case | None:
        """What the case asserts, if the call keeps or breaks just what it should."""
        judged = self._judge_derived(call)
        if judged is None or judged.repairs or len(judged.problems) != bool(probe.code):
            return None
        if not probe.code:
            return _normalized(call, judged)
        code, path = judged.problems[0].code, judged.problems[0].path
        blames_union = code == "no_matching_variant" and where.startswith(path)
        if (code, path) == (probe.code, where) or blames_union:
            return {"rejects": code, "path": path}
        return None

    def _add(self, name: str, call: Any, expected: Case) -> None:
        key = identity([call, expected.get("repeat")])
        if key not in self._calls:
            self._calls.add(key)
            self.cases.append({"name": name, "arguments": call, **expected})

    def _explore(
        self, view: SchemaView, embed: _Embed, path: Path, whole: bool = True
    ) -> None:
        """`whole` is false for a branch, whose type is the union's affair."""
        written = filter(self._spec.input.origin, view.parts)
        parts = [part for part in written if id(part) not in self._in_tests]
        key = (frozenset(map(id, parts)), whole, view.is_union and view.settled)
        if (
            not (parts and view.types)
            or key in self._explored
            or len(path) >= MAX_DEPTH
        ):
            return
        self._explored.add(key)
        if whole and path:
            for probe in type_probes(view, parts[0]):
                self._try(probe, embed, path)
            if "null" in view.types and view.types - {"null"} and view.is_valid(None):
                self._try(Probe(parts[0], "type", "is null", None, [None]), embed, path)
        if view.values is not None and view.forks:
            for probe in listed_probes(view, parts[0], "enum"):
                self._try(probe, embed, path)
            return
        if not view.is_union:
            for part in parts:
                for probe in probes(view, part, self._sampler):
                    self._try(probe, embed, path)
            if "object" in view.types and view.values is None:
                self._explore_object(view, parts, embed, path)
            if "array" in view.types and view.values is None:
                self._explore_array(view, embed, path)
        # Each choice is met once, not once for each way the others can go.
        forks = view.forks[:1] if view.is_union else view.forks
        fresh = [fork for fork in forks if fork.id not in self._explored]
        self._explored.update(fork.id for fork in fresh)
        for fork in fresh:
            for option in fork.options:
                self._explore_branch(view.narrowed(fork, option), embed, path)

    def _explore_branch(self, branch: SchemaView, embed: _Embed, path: Path) -> None:
        for value in self._sampler.first(branch):
            for call in embed(value):
                judged = self._judge_derived(call)
                if judged and not judged.problems and not judged.repairs:
                    name = f"{pointer(path) or 'the call'} takes another form"
                    self._add(name, call, _normalized(call, judged))
                    break
        self._explore(branch, embed, path, whole=False)

    def _explore_object(
        self, view: SchemaView, parts: list[Node], embed: _Embed, path: Path
    ) -> None:
        sampler = self._sampler
        valid = (
            value for value in sampler.valid(view, "object") if isinstance(value, dict)
        )
        bases = [*islice(valid, _CONTEXTS)]
        for part in parts:
            for key in part.get("required", ()):
                lacking = ({k: v for k, v in b.items() if k != key} for b in bases)
                code = "missing_argument"
                probe = Probe(part, "required", "is missing", code, lacking, key)
                self._try(probe, embed, path)
        if not view.others.types:
            extended = ({**base, _UNKNOWN_KEY: 1} for base in bases)
            title, code = "is not declared", "unknown_argument"
            probe = Probe(parts[0], "properties", title, code, extended, _UNKNOWN_KEY)
            self._try(probe, embed, path)
        children = dict(view.properties)
        for pattern in view.patterns:
            for key in islice(matching_strings(pattern), 1):
                children.setdefault(key, view.child(key))
        if view.others.parts and view.others.types:
            named = (
                key for base in sampler.objects(view, len(children) + 1) for key in base
            )
            children |= {key: view.others for key in named if not view.knows(key)}
        depth = sum(isinstance(step, str) for step in path)
        if children and self._spec.input.is_beyond_reach(view, depth):
            self.skipped_shared = True
            return
        for key, child in children.items():

            def embed_member(value: Any, key: str = key) -> Iterator[Any]:
                for base in bases:
                    yield from embed(sampler.completed(view, {**base, key: value}, key))

            inner = _limited(embed_member)
            if child.parts and key in view.required and "null" not in child.named_types:
                probe = Probe(child.parts[0], "type", "is null", "wrong_type", [None])
                self._try(probe, inner, (*path, key))
            elif child.parts and child.types and key not in view.required:
                samples = sampler.valid(child)
                probe = Probe(child.parts[0], "type", "is given", None, samples)
                self._try(probe, inner, (*path, key))
            self._explore(child, inner, (*path, key))

    def _explore_array(self, view: SchemaView, embed: _Embed, path: Path) -> None:
        least = int(max(view.all("minItems"), default=0))
        for index in range(len(view.prefix) + 1):
            bases = [*self._sampler.arrays(view, max(least, index + 1))]
            shown = self._sampler.shown(view)
            bases += [v for v in shown if isinstance(v, list) and v[index:]]

            def embed_item(
                value: Any, index: int = index, bases: list[Any] = bases
            ) -> Iterator[Any]:
                for base in bases:
                    yield from embed([*base[:index], value, *base[index + 1 :]])

            self._explore(view.item(index), _limited(embed_item), (*path, index))


def _itself(call: Any) -> Iterator[Any]:
    yield call


def _limited(embed: _Embed) -> _Embed:
    return lambda value: islice(embed(value), _CONTEXTS)


def _normalized(call: Any, judged: Walk) -> Case:
    return {} if judged.value == call else {"normalized": judged.value}
