"""The changes to a contract outside its schemas. Each function looks at one part."""

import ast
from collections.abc import Iterator, Sequence
from datetime import date

from toolgen.checks.compile import parse_check
from toolgen.contracts.load import Spec
from toolgen.diff import changes
from toolgen.diff.changes import Change
from toolgen.runtime.core.contract import (
    Contract,
    DeclaredError,
    Deprecation,
    Precondition,
)
from toolgen.runtime.core.jsontext import identity
from toolgen.runtime.definitions.writer import DefinitionWriter
from toolgen.runtime.providers.provider import Provider
from toolgen.sources.documents import Origin

_READS_OTHERWISE = "now reads another field, or one of another Python type"


def heading_changes(old: Spec, new: Spec) -> Iterator[Change]:
    tool = new.contract.callable_name
    for key, kind in (
        ("effect", changes.EFFECT_CHANGED),
        ("timeout_seconds", changes.TIMEOUT_CHANGED),
        ("max_definition_chars", changes.WORDING_CHANGED),
        ("max_result_chars", changes.RESULT_LIMIT_CHANGED),
    ):
        was, now = (getattr(spec.contract, key) or "none" for spec in (old, new))
        if was != now:
            message = f"`{key}` of `{tool}` was {was} and is now {now}"
            yield Change(kind, new.at(key), message)
    before, after = old.contract, new.contract
    # Another effect brings another default, and is reported already.
    if before.is_idempotent != after.is_idempotent and before.effect == after.effect:
        gained = after.is_idempotent
        kind = changes.IDEMPOTENCE_GAINED if gained else changes.IDEMPOTENCE_LOST
        message = f"`{tool}` is {'now' if gained else 'no longer'} idempotent"
        yield Change(kind, new.at("idempotent"), message)
    for key in _reworded(before, after, "description", "use_when"):
        message = f"`{key}` of `{tool}` changed"
        yield Change(changes.WORDING_CHANGED, new.at(key), message)


def label_changes(old: Spec, new: Spec) -> Iterator[Change]:
    before, after, tool = old.contract, new.contract, new.contract.callable_name
    for tag in sorted({*before.tags} ^ {*after.tags}):
        verb = "gained" if tag in after.tags else "lost"
        message = f"`{tool}` {verb} the tag `{tag}`"
        yield Change(changes.TAGS_CHANGED, new.at("tags"), message)
    was, now = ({"title": c.title, **c.extensions} for c in (before, after))
    for key in was | now:
        if key not in was or key not in now or identity(was[key]) != identity(now[key]):
            message = f"`{key}` of `{tool}` changed"
            yield Change(changes.LABEL_CHANGED, new.at(key), message)


def approval_changes(old: Spec, new: Spec) -> Iterator[Change]:
    """Two rules are never compared for which asks more: any change needs a review."""
    before, after = old.contract, new.contract
    if before.approval is None and after.approval is None:
        return  # it follows the effect, whose change is reported already
    was, now = _which_calls(before), _which_calls(after)
    subject = f"approval for `{after.callable_name}`"
    message = f"{subject} was needed {was}, and is now needed {now}"
    if before.approval_check and after.approval_check:
        if was != now:
            yield Change(changes.APPROVAL_RULE_CHANGED, new.at("approval"), message)
        elif _reads_otherwise(old, before.approval_check, new, after.approval_check):
            message = f"the rule of {subject} {_READS_OTHERWISE}"
            yield Change(changes.APPROVAL_RULE_CHANGED, new.at("approval"), message)
    elif was != now:
        is_looser = (
            before.approval_policy == "always" or after.approval_policy == "never"
        )
        kind = changes.APPROVAL_LOOSENED if is_looser else changes.APPROVAL_TIGHTENED
        yield Change(kind, new.at("approval"), message)


def approval_in_new_version(old: Spec, new: Spec) -> Iterator[Change]:
    """A new version may ask less often, but not unnoticed."""
    before, after = old.contract, new.contract
    if _which_calls(before) != _which_calls(after):
        message = (
            f"approval for `{after.callable_name}` is needed {_which_calls(after)}, "
            f"and for `{before.callable_name}` {_which_calls(before)}"
        )
        yield Change(changes.APPROVAL_DIFFERS, new.at("approval"), message)


def _which_calls(contract: Contract) -> str:
    if when := contract.approval_check:
        return f"when `{_expression(when)}`"
    return "for every call" if contract.approval_policy == "always" else "for no call"


def precondition_changes(old: Spec, new: Spec) -> Iterator[Change]:
    tool = new.contract.callable_name
    earlier = {rule.code: rule for rule in old.contract.preconditions}
    for index, rule in enumerate(new.contract.preconditions):
        origin = new.at("preconditions", index)
        subject = f"the precondition `{rule.code}` of `{tool}`"
        was = earlier.pop(rule.code, None)
        if was is None:
            yield Change(changes.PRECONDITION_ADDED, origin, f"{subject} is new")
            continue
        if was.after and _alternatives(was) < _alternatives(rule):
            message = f"{subject} can now be met in more ways"
            yield Change(changes.PRECONDITION_RELAXED, origin, message)
        elif _demand(was) != _demand(rule):
            yield Change(changes.PRECONDITION_CHANGED, origin, f"{subject} changed")
        elif _reads_otherwise(old, was.check, new, rule.check):
            message = f"{subject} {_READS_OTHERWISE}"
            yield Change(changes.PRECONDITION_CHANGED, origin, message)
        yield from _advice_changes(was, rule, origin, subject)
    for code in earlier:
        message = f"the precondition `{code}` of `{tool}` was removed"
        yield Change(changes.PRECONDITION_REMOVED, new.at("preconditions"), message)


def postcondition_changes(old: Spec, new: Spec) -> Iterator[Change]:
    tool = new.contract.callable_name
    earlier, later = (
        {_expression(rule.check): rule for rule in spec.contract.postconditions}
        for spec in (old, new)
    )
    for check in earlier.keys() - later.keys():
        message = f"`{tool}` no longer guarantees `{check}`"
        yield Change(changes.POSTCONDITION_REMOVED, new.at("postconditions"), message)
    for index, rule in enumerate(new.contract.postconditions):
        check, origin = _expression(rule.check), new.at("postconditions", index)
        if check not in earlier:
            message = f"`{tool}` now guarantees `{check}`"
            yield Change(changes.POSTCONDITION_ADDED, origin, message)
        elif _reads_otherwise(old, earlier[check].check, new, rule.check):
            message = f"the postcondition `{check}` of `{tool}` {_READS_OTHERWISE}"
            yield Change(changes.POSTCONDITION_REMOVED, origin, message)
        elif _reworded(earlier[check], later[check], "description"):
            message = (
                f"`description` of the postcondition `{check}` of `{tool}` changed"
            )
            yield Change(changes.WORDING_CHANGED, origin.at("description"), message)


def error_changes(old: Spec, new: Spec) -> Iterator[Change]:
    tool = new.contract.callable_name
    earlier = {error.code: error for error in old.contract.errors}
    for index, error in enumerate(new.contract.errors):
        origin = new.at("errors", index)
        subject = f"the error `{error.code}` of `{tool}`"
        if was := earlier.pop(error.code, None):
            yield from _advice_changes(was, error, origin, subject)
        else:
            yield Change(changes.ERROR_ADDED, origin, f"{subject} is new")
    for code in earlier:
        message = f"the error `{code}` of `{tool}` was removed"
        yield Change(changes.ERROR_REMOVED, new.at("errors"), message)


def deprecation_changes(old: Spec, new: Spec, today: date) -> Iterator[Change]:
    if old.contract.deprecated == new.contract.deprecated:
        return
    tool, origin = new.contract.callable_name, new.at("deprecated", "sunset")
    was, now = (
        (spec.contract.deprecated or Deprecation()).sunset for spec in (old, new)
    )
    if was and now and now < was:
        message = f"the sunset of `{tool}` moved from {was} to {now}"
        yield Change(changes.SUNSET_EARLIER, origin, message)
    elif now and not was and now < today.isoformat():
        message = f"`{tool}` had no sunset, and its new one, {now}, has already passed"
        yield Change(changes.SUNSET_EARLIER, origin, message)
    else:
        message = new.contract.notice or f"{tool} is no longer deprecated"
        yield Change(changes.DEPRECATION_CHANGED, origin, message.removesuffix("."))


def strictness_changes(
    old: Spec, new: Spec, providers: Sequence[Provider]
) -> Iterator[Change]:
    before, after = (
        DefinitionWriter(spec.contract, spec.input.schema) for spec in (old, new)
    )
    lost = {
        provider.name: reason
        for provider in providers
        if provider.strict
        and isinstance(reason := after.lowered(provider.strict), str)
        and before.strict_cost(provider) is not None
    }
    if lost:
        message = (
            f"`{new.contract.callable_name}` can no longer be strict for "
            f"{', '.join(lost)}: {'; '.join(dict.fromkeys(lost.values()))}"
        )
        yield Change(changes.STRICTNESS_LOST, new.at("input_schema"), message)


def _advice_changes(
    old: Precondition | DeclaredError,
    new: Precondition | DeclaredError,
    origin: Origin,
    subject: str,
) -> Iterator[Change]:
    """What the model is told when a precondition fails or an error is raised."""
    said = "description" if isinstance(new, Precondition) else "message"
    for key in _reworded(old, new, said, "hint"):
        yield Change(
            changes.WORDING_CHANGED, origin.at(key), f"`{key}` of {subject} changed"
        )
    if old.retryable != new.retryable:
        message = f"{subject} is {'now' if new.retryable else 'no longer'} retryable"
        yield Change(changes.RETRYABLE_CHANGED, origin.at("retryable"), message)


def _reworded(old: object, new: object, *keys: str) -> list[str]:
    """The keys whose words differ. Where the lines break does not matter."""
    return [
        key
        for key in keys
        if (getattr(old, key) or "").split() != (getattr(new, key) or "").split()
    ]


def _demand(rule: Precondition) -> tuple[object, ...]:
    return rule.check and _expression(rule.check), _alternatives(rule), rule.guard


def _alternatives(rule: Precondition) -> set[object]:
    return {(each.tool, frozenset(each.match.items())) for each in rule.prerequisites}


def _expression(check: str) -> str:
    """The same text however the check is spaced, quoted and bracketed."""
    return ast.unparse(parse_check(check))


def _reads_otherwise(old: Spec, was: str | None, new: Spec, now: str | None) -> bool:
    """Whether the same text now means something else, as when a string became a date."""
    return old.check_reads.get(was or "") != new.check_reads.get(now or "")
