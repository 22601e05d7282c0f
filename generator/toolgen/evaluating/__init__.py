"""`toolgen eval`: how well a real model chooses and calls the tools, from their wording."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple

from toolgen.evaluating.attempts import Attempt, Dialogue
from toolgen.evaluating.cases import Case
from toolgen.evaluating.judging import UnfitCaseError, Wanted
from toolgen.evaluating.replies import Replies
from toolgen.evaluating.stage import Stage
from toolgen.runtime.core.wording import suggestion


class Trials(NamedTuple):
    """The cases that one set of contracts can be tried on, by their places among all."""

    stage: Stage
    cases: dict[int, tuple[Case, Wanted | None]]
    #: Why each of the others cannot be.
    unfit: dict[int, UnfitCaseError]


def trials_of(stage: Stage, cases: Iterable[Case]) -> Trials:
    trials = Trials(stage, {}, {})
    for place, case in enumerate(cases):
        try:
            if case.tool is not None and case.tool not in stage.offered:
                hint = suggestion(case.tool, stage.offered)
                raise UnfitCaseError(f"no tool called `{case.tool}` is on offer", hint)
            wanted = Wanted(case, stage.toolbox[case.tool]) if case.tool else None
            trials.cases[place] = case, wanted
        except UnfitCaseError as error:
            trials.unfit[place] = error
    return trials


def evaluate(
    sides: Sequence[Trials],
    replies: Replies,
    progress: Callable[[int, int], None],
    *,
    strict: bool = False,
    jobs: int = 1,
) -> list[dict[int, Attempt]]:
    """One side after the other, so that equal contracts are paid for once."""
    done, total = 0, sum(len(side.cases) for side in sides)
    results = []
    with ThreadPoolExecutor(jobs) as pool:
        try:
            for stage, cases, _ in sides:
                tools = stage.definitions(replies.provider, strict=strict)
                running = {
                    place: pool.submit(
                        Dialogue(case, wanted, stage, tools, replies).attempt
                    )
                    for place, (case, wanted) in cases.items()
                }
                for finished in as_completed(running.values()):
                    finished.result()
                    progress(done := done + 1, total)
                results.append({place: job.result() for place, job in running.items()})
        finally:
            replies.stopped.set()  # the requests under way are paid for, and so are kept
            pool.shutdown(cancel_futures=True)
    return results
