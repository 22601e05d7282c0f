"""What the validator says about a call, and the error text that a model reads."""

from collections.abc import Sequence

from msgspec import Struct, json

from .wording import clip

MAX_PROBLEMS = 10
MAX_TEXT = 2000

MESSAGES = {
    "unknown_tool": "There is no tool of that name.",
    "tool_retired": "This tool has been retired.",
    "truncated_call": "The reply was cut off, so the call did not run.",
    "too_large": "The arguments are too large.",
    "malformed_json": "The arguments are not valid JSON.",
    "not_an_object": "The arguments are not a JSON object.",
    "missing_argument": "A required argument is missing.",
    "unknown_argument": "An argument is not one that the tool takes.",
    "wrong_type": "An argument has the wrong type.",
    "not_in_enum": "An argument is not one of the allowed values.",
    "out_of_range": "A number is out of range.",
    "wrong_length": "An argument is too short or too long.",
    "pattern_mismatch": "A string does not match its pattern.",
    "bad_format": "A string is not in the required format.",
    "no_matching_variant": "An argument fits none of its allowed forms.",
    "constraint_failed": "An argument breaks a constraint.",
}

ASK = "If the user has not given a value, ask for it instead."

#: The codes that a call can get once its arguments are valid.
CALL_CODES = frozenset(
    {"approval_required", "approval_refused", "not_run", "internal_error", "timeout"}
    | {"empty_result", "invalid_result", "postcondition_failed"}
)


class Problem(Struct, frozen=True):
    """One thing to mend. `path` is a JSON Pointer, "" for the whole call."""

    path: str
    code: str
    hint: str


class Repair(Struct, frozen=True):
    """One lossless change that was made to a call."""

    path: str
    kind: str


class Rejection(Struct, frozen=True):
    """Why a call may not run. `code`, `path` and `hint` are the first problem's."""

    code: str
    message: str
    hint: str
    path: str
    problems: tuple[Problem, ...]
    retryable: bool = True

    @property
    def next_step(self) -> str:
        """What the model is to do, beyond what each problem's hint says."""
        if not self.retryable:
            return "Nothing ran. Do not send this call again."
        if self.code == "unknown_tool":
            return "Nothing ran. Call one of the tools that exist, or tell the user."
        step = "Nothing ran. Follow each problem's hint, then call the tool again."
        return f"{step} {ASK}" if lacks_values(self.problems) else step

    @property
    def text(self) -> str:
        """What the model reads: compact JSON of at most 2,000 characters."""
        return error_text(
            self.code, self.message, self.next_step, self.retryable, self.problems
        )


def lacks_values(problems: Sequence[Problem]) -> bool:
    """Whether mending the call takes a value that it does not hold under another key."""
    codes = [problem.code for problem in problems]
    return codes.count("missing_argument") > codes.count("unknown_argument")


def reject(
    problems: Sequence[Problem], message: str | None = None, retryable: bool = True
) -> Rejection:
    first = problems[0]
    return Rejection(
        first.code,
        message or MESSAGES[first.code],
        first.hint,
        first.path,
        tuple(problems[:MAX_PROBLEMS]),
        retryable,
    )


class _Error(Struct):
    code: str
    message: str
    hint: str
    retryable: bool
    problems: Sequence[Problem]


class _Body(Struct, omit_defaults=True):
    error: _Error
    notice: str | None = None


_encode = json.Encoder().encode


def error_text(
    code: str,
    message: str,
    hint: str,
    retryable: bool,
    problems: Sequence[Problem] = (),
    notice: str | None = None,
) -> str:
    """The error as JSON. To fit, strings are clipped first and problems dropped last."""
    error = _Error(code, message, hint, retryable, problems)
    body = _Body(error, notice)
    width = MAX_TEXT
    while len(text := _encode(body).decode()) > MAX_TEXT:
        width = width * 4 // 5
        error.message, error.hint = clip(message, width * 3), clip(hint, width * 3)
        error.problems = [
            Problem(
                clip(problem.path, max(width, 100)),
                problem.code,
                clip(problem.hint, width),
            )
            for problem in error.problems[: -1 if width < 30 else None]
        ]
    return text
