"""One file to one checked contract."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from toolgen.contracts.after import placed_prerequisites, view_at
from toolgen.contracts.layout import check_layout
from toolgen.findings import FindingError
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.core.jsontext import UnreadableError, encode
from toolgen.runtime.core.paths import EACH, pointer, steps_of
from toolgen.runtime.core.rejection import CALL_CODES, MESSAGES
from toolgen.runtime.core.wording import suggestion
from toolgen.runtime.schema.view import SchemaView
from toolgen.runtime.validation.normalize import normalize, normalize_arguments
from toolgen.runtime.validation.parsing import parse_for
from toolgen.schema.decimal_bounds import with_formats_repeated
from toolgen.schema.defaults import check_defaults
from toolgen.schema.flatten import Flat, flatten
from toolgen.schema.growth import check_growth
from toolgen.sources.documents import Origin, Reporter
from toolgen.sources.folder import SCHEMA_KEYS

#: The shortest limit among the providers.
MAX_NAME_LENGTH = 64


class Example(NamedTuple):
    arguments: dict[str, Any]
    rejects: str | None = None
    needs_approval: bool | None = None
    prompt: str | None = None


@dataclass(frozen=True)
class Spec:
    """A contract together with what only the generator needs to know of it."""

    file: str
    contract: Contract
    input: Flat
    output: Flat | None
    examples: tuple[Example, ...]
    lint_ignore: dict[str, str]
    #: `CompiledCheck.reads` by the text of each check, once they have been compiled.
    check_reads: dict[str, object] = field(default_factory=dict)

    def at(self, *steps: str | int) -> Origin:
        return Origin(self.file, steps)


def load_spec(report: Reporter) -> Spec | None:
    """Read the reporter's file and report each fault in it.

    A spec comes back whenever its input schema is sound, so that later checks can add
    their findings. It is fit for use only if no error was reported.
    """
    try:
        raw = check_layout(report.folder.document(report.file).value, report)
    except FindingError as error:
        report.include(error.finding)
        return None
    here = Origin(report.file)
    name, version = raw.get("name", "tool"), int(raw.get("version", 1))
    if "name" in raw:
        report.tool = name if version == 1 else f"{name}_v{version}"
        report.findings[:] = [f._replace(tool=report.tool) for f in report.findings]
    if len(report.tool or "") > MAX_NAME_LENGTH:
        message = f"`{report.tool}` is longer than providers allow"
        hint = f"Keep the name, with its version, within {MAX_NAME_LENGTH} characters."
        report.add(here.at("name"), "bad-value", message, hint)
    _check_codes(raw, report)

    closed = raw.get("close_objects", True)
    arguments, result = (
        _load_schema(here.at(key), closed, report) if key in raw else None
        for key in SCHEMA_KEYS
    )
    if arguments and arguments.schema.root.named_types != {"object"}:
        message = "the root of `input_schema` must be an object"
        origin = here.at("input_schema", "type")
        report.add(origin, "root-type", message, "Write `type: object`.")
        return None
    if arguments is None:
        return None
    if result is None and "output_schema" in raw:
        raw.pop("postconditions", None)  # they cannot be judged without the schema

    contract = _contract({**raw, "name": name, "version": version}, arguments, result)
    written = raw.get("examples", ())
    if written and arguments.schema.has_decimals and not report.errors:
        written = report.folder.value_at(here.at("examples"), exact=True)
    examples = [Example(*map(example.get, Example._fields)) for example in written]
    ignored = raw.get("lint_ignore", {})
    spec = Spec(report.file, contract, arguments, result, tuple(examples), ignored)
    if "name" in raw and (result or "output_schema" not in raw):
        report.contract = contract
    _check_examples(spec, report)
    _check_matched_arguments(spec, report)
    return spec


def _load_schema(origin: Origin, closed: bool, report: Reporter) -> Flat | None:
    flat = flatten(origin, report, closed=closed)
    if not (flat and check_growth(flat, origin, report)):
        return None
    flat = with_formats_repeated(flat, report)
    check_defaults(flat, report)
    return flat


def _contract(raw: dict[str, Any], arguments: Flat, result: Flat | None) -> Contract:
    fields = {"description": "", "effect": "read", **raw}
    fields["input_schema"] = arguments.as_written
    fields["output_schema"] = result.as_written if result else None
    fields["preconditions"] = [
        {
            "hint": "",
            "retryable": "guard" not in rule,
            "path": _matched_pointer(rule, arguments.schema.root),
            **rule,
        }
        for rule in raw.get("preconditions", ())
    ]
    fields["extensions"] = {k: v for k, v in raw.items() if k.startswith("x-")}
    if "via" in raw:
        fields["via"] = _spelt_out(raw["via"])
    contract = msgspec.convert(fields, Contract)
    # Of the patterns as written, so that how we respell them never changes it.
    digest = hashlib.sha256(msgspec.json.encode(contract)).hexdigest()
    return msgspec.structs.replace(
        contract,
        fingerprint=digest[:12],
        input_schema=arguments.schema.document,
        output_schema=result.schema.document if result else None,
    )


def _spelt_out(via: dict[str, Any]) -> dict[str, Any]:
    """`page: query` is short for `page: {in: query}`."""
    if "http" not in via:
        return via
    places = {
        argument: {"in": place} if isinstance(place, str) else place
        for argument, place in via["http"].get("arguments", {}).items()
    }
    return via | {"http": via["http"] | {"arguments": places}}


def _matched_pointer(rule: dict[str, Any], root: SchemaView) -> str:
    entries = rule["after"] if isinstance(rule.get("after"), list) else []
    holders = [rule, *(entry for entry in entries if isinstance(entry, dict))]
    matched = {argument for holder in holders for argument in holder.get("match", ())}
    if len(matched) != 1:
        return ""
    steps = steps_of(matched.pop(), root.possible_properties)
    return pointer(steps[: steps.index(EACH)] if EACH in steps else steps)


def _check_codes(raw: dict[str, Any], report: Reporter) -> None:
    seen = set()
    for section in ("preconditions", "errors"):
        for index, entry in enumerate(raw.get(section, ())):
            code, origin = entry["code"], Origin(report.file, (section, index, "code"))
            if code in MESSAGES or code in CALL_CODES:
                hint = "Choose a code that names this tool's own condition."
                report.add(
                    origin, "reserved-code", f"`{code}` is a built-in code", hint
                )
            elif code in seen:
                hint = "Give each precondition and error its own code."
                report.add(origin, "duplicate-code", f"`{code}` is used twice", hint)
            seen.add(code)


def _check_examples(spec: Spec, report: Reporter) -> None:
    root, contract = spec.input.schema.root, spec.contract
    own_codes = [rule.code for rule in contract.preconditions]
    for index, (arguments, rejects, _, prompt) in enumerate(spec.examples):
        origin = spec.at("examples", index)
        if prompt and rejects:
            message = "no request should lead to a call that is rejected"
            report.add(
                origin.at("prompt"),
                "bad-example",
                message,
                "Remove `prompt` or `rejects`.",
            )
        try:
            arguments = parse_for(root, encode(arguments))
        except UnreadableError as error:
            if rejects != error.code:
                report.add(
                    origin, "bad-example", "the example is past the limits", error.hint
                )
            continue
        if rejects in MESSAGES:
            problems = normalize_arguments(root, arguments, contract.repair).problems
            if rejects not in (codes := [problem.code for problem in problems]):
                outcome = f"is rejected with `{codes[0]}`" if codes else "is valid"
                message = f"the example {outcome}, but expects `{rejects}`"
                hint = "Change the arguments or `rejects`."
                report.add(origin.at("rejects"), "bad-example", message, hint)
            continue
        if rejects is not None and rejects not in own_codes and not report.errors:
            message = f"`{rejects}` is neither a built-in code nor a precondition's"
            hint = suggestion(rejects, [*own_codes, *MESSAGES])
            report.add(origin.at("rejects"), "bad-example", message, hint)
        for problem in normalize(root, arguments).problems:
            message = f"the example breaks the schema: {problem.code} at {problem.path or '/'}"
            report.add(origin.at("arguments"), "bad-example", message, problem.hint)


def _check_matched_arguments(spec: Spec, report: Reporter) -> None:
    matched = {
        (*match_at, path): path
        for alternatives in placed_prerequisites(spec.contract)
        for earlier, _, match_at in alternatives
        for path in earlier.match
    }
    for place, path in matched.items():
        reached = view_at(spec.input.schema.root, path)
        if isinstance(reached, str):
            message = f"there is no argument `{path}`"
            report.add(spec.at(*place), "unknown-field", message, reached)
