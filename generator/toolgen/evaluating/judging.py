"""Whether a call has the arguments that a case wants, once both are normalized."""

from typing import Any
from unicodedata import normalize

from toolgen.evaluating.cases import Case
from toolgen.runtime.calls.binding import Binding
from toolgen.runtime.core.rejection import Rejection
from toolgen.runtime.core.wording import suggestion
from toolgen.runtime.validation.values import Model, members_of

_ABSENT = object()


class UnfitCaseError(ValueError):
    """No call could be right."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.hint = hint


class Wanted:
    """An argument that the case does not name has to be left out, or be its default."""

    def __init__(self, case: Case, binding: Binding) -> None:
        self._ignored, tool = case.ignore, binding.tool
        root, right_values = tool.input.root, case.right_values
        for key in (*case.optional, *case.ignore):
            if key not in root.possible_properties and not root.others.types:
                hint = suggestion(key, [*root.possible_properties])
                raise UnfitCaseError(f"`{tool.name}` has no argument `{key}`", hint)

        def normalized(call: dict[str, Any]) -> Any:
            args = tool.validate(call)
            if binding.route and not isinstance(args, Rejection):
                sent = binding.route.outgoing(args, lambda: call)
                args = sent if isinstance(sent, Rejection) else args
            if isinstance(args, Rejection):
                message = f"a call that the case wants is rejected: {args.code} at {args.path or '/'}"
                if args.code == "missing_argument" and args.path[1:] in case.ignore:
                    raise UnfitCaseError(
                        message, "Give it a value, even if it is ignored."
                    )
                raise UnfitCaseError(message, args.hint)
            return _comparable(args)

        first = {key: values[0] for key, values in right_values.items()}
        self._allowed = {key: [value] for key, value in normalized(first).items()}
        for key, (_, *others) in right_values.items():
            calls = [first | {key: value} for value in others]
            if key in case.optional:
                calls.append({k: value for k, value in first.items() if k != key})
            allowed = self._allowed.setdefault(key, [_ABSENT])
            allowed += [normalized(call).get(key, _ABSENT) for call in calls]

    def wrong_arguments(self, args: Model) -> list[str]:
        sent = _comparable(args)
        return [
            key
            for key in self._allowed | sent
            if key not in self._ignored
            and sent.get(key, _ABSENT) not in self._allowed.get(key, ())
        ]


def _comparable(value: Any) -> Any:
    """Plain data in which `true` is not 1, and an accent is the same however it was saved."""
    if isinstance(value, str):
        return normalize("NFC", value)
    if isinstance(value, Model):
        value = members_of(value)
    if isinstance(value, dict):
        return {key: _comparable(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_comparable, value)]
    return (bool, value) if isinstance(value, bool) else value
