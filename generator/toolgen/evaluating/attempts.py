"""One case, put to the model until it has shown what it would do."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from toolgen.evaluating.cases import Case
from toolgen.evaluating.judging import Wanted
from toolgen.evaluating.replies import Replies
from toolgen.evaluating.stage import Stage
from toolgen.runtime.calls.outcome import Outcome
from toolgen.runtime.calls.step import Step
from toolgen.runtime.providers.reply import Reply

#: Replies after a rejection, and replies that only prepare for the call.
_MAX_RETRIES = 2
_MAX_PREPARATIONS = 4


@dataclass
class Attempt:
    """All but `recovered` and the tokens are about the model's first real choice."""

    case: Case
    #: None if it called no tool.
    called: str | None = None
    arguments: Any = None
    right_tool: bool = False
    right_arguments: bool = False
    #: The arguments of a valid call to the right tool that were not what the case wants.
    wrong_arguments: list[str] = field(default_factory=list)
    #: The code, if the call was rejected.
    rejected: str | None = None
    #: After a rejection, it made the right call.
    recovered: bool = False
    #: The reply was cut off, refused or malformed, and so shows no choice.
    unfinished: bool = False
    input_tokens: int = 0
    output_tokens: int = 0


class Dialogue:
    def __init__(
        self,
        case: Case,
        wanted: Wanted | None,
        stage: Stage,
        tools: list[Any],
        replies: Replies,
    ) -> None:
        self._case, self._wanted, self._tools, self._replies = (
            case,
            wanted,
            tools,
            replies,
        )
        self._chat = stage.toolbox.conversation(case)
        self._leading = stage.leading_to(case.tool)
        api = replies.provider.api
        assert api is not None
        self._history = [*replies.client.opening, api.user_message(case.prompt)]
        self._told = [case.prompt]
        self._attempt = Attempt(case)

    def attempt(self) -> Attempt:
        attempt, choice = self._attempt, self._next_choice()
        if choice is None:
            attempt.right_tool = self._case.tool is None and not attempt.unfinished
            attempt.right_arguments = attempt.right_tool
            return attempt
        attempt.called, attempt.arguments = choice.tool, choice.arguments
        attempt.right_tool = choice.tool == self._case.tool
        attempt.right_arguments = self._is_right(choice)
        if choice.is_error:
            attempt.rejected = choice.code
            attempt.recovered = self._case.tool is not None and self._recovers()
        elif attempt.right_tool and self._wanted:
            attempt.wrong_arguments = self._wanted.wrong_arguments(choice.args)
        return attempt

    def _recovers(self) -> bool:
        for _ in range(_MAX_RETRIES):
            choice = self._next_choice()
            if choice is None or not choice.is_error:
                return choice is not None and self._is_right(choice)
        return False

    def _is_right(self, choice: Outcome) -> bool:
        if choice.is_error or choice.tool != self._case.tool or self._wanted is None:
            return False
        return not self._wanted.wrong_arguments(choice.args)

    def _next_choice(self) -> Outcome | None:
        """The next call that does not merely lead to the case's tool. None if it stops."""
        outcomes: list[Outcome] = []
        for _ in range(_MAX_PREPARATIONS + 1):
            reply = self._ask()
            if reply.ending != "finished":
                self._attempt.unfinished = not self._attempt.rejected
                return None
            if not (outcomes := self._answer(reply)):
                return None
            if choice := self._telling(outcomes):
                return choice
        return outcomes[0]

    def _telling(self, outcomes: Iterable[Outcome]) -> Outcome | None:
        """Of several calls in one reply, the one that comes closest."""
        return max(
            (outcome for outcome in outcomes if outcome.tool not in self._leading),
            key=lambda outcome: (
                self._is_right(outcome),
                outcome.tool == self._case.tool,
            ),
            default=None,
        )

    def _ask(self) -> Reply:
        reply = self._replies.ask(self._history, self._tools, self._told)
        self._attempt.input_tokens += reply.usage.input_tokens
        self._attempt.output_tokens += reply.usage.output_tokens
        return reply

    def _answer(self, reply: Reply) -> list[Outcome]:
        provider = self._replies.provider
        step = Step.of_reply(self._chat, provider, reply, self._history).run()
        self._history += step.messages
        self._told += [outcome.text for outcome in step.outcomes]
        return step.outcomes
