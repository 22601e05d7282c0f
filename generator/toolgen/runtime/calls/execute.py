"""The second step of a call: claim it, run the handler, check the result."""

from asyncio import CancelledError
from functools import partial
from inspect import isawaitable
from time import perf_counter
from typing import Any

from msgspec import structs

from ..core.contract import ToolError
from . import endings
from .backend_errors import BackendError
from .call import CheckedCall
from .claims import claim, keep, settle
from .context import Context
from .outcome import Outcome
from .prepare import end_unrun, retirement, unmet_condition
from .promises import checked_result
from .running import DeadlineError, Invoke, is_interruption
from .scope import Scope
from .threads import Job


async def execute(
    scope: Scope,
    invoke: Invoke,
    checked: CheckedCall,
    started: float | None = None,
    approved: bool | str = False,
) -> Outcome:
    """`approved` is the answer that a call which needs approval was given. A text refuses.

    `started` is given only if no wait lies between the checks and now.
    """
    call, binding, args = checked.call, checked.binding, checked.args
    started = started or perf_counter() - checked.seconds
    # Without a store, claiming a call that cannot come again would protect nothing.
    claimed = (binding.is_claimed or checked.needs_approval) and (
        scope.memory.has_store or call.on_repeat is not None
    )
    if checked.needs_approval:
        failure = None if approved is True else endings.refused(approved)
        # The world may have changed while a person was deciding.
        failure = failure or retirement(scope, binding)
        failure = failure or await unmet_condition(scope, invoke, call, binding, args)
        if failure:
            seconds = perf_counter() - started
            return await end_unrun(
                scope, invoke, call, failure, checked.repairs, seconds, claimed
            )
    if claimed and (instead := await claim(scope, invoke, call, args)):
        return instead

    context = scope.context_for(call, binding)
    given = checked.outgoing
    if given is None:
        # The handler could change a list in its arguments before they are read again.
        given = binding.tool.copy(args) if binding.rereads_args else args
    jobs: list[Job] = []
    try:
        returned = await invoke(
            binding.handler, (given, context), context.deadline, jobs
        )
    except BaseException as error:
        outcome = scope.end(call, _raised(scope, checked, error, started, jobs))
        if job := _abandoned(jobs, error):
            # The thread goes on, and keeps the claim until it is done.
            job.add_done_callback(
                partial(_end_late, scope, checked, context, outcome, started, claimed)
            )
            claimed = False
        if is_interruption(error):
            scope.memory.tell(partial(keep, scope, call, outcome, claimed=claimed))
            raise
    else:
        outcome = scope.end(call, _returned(scope, checked, context, returned, started))
    if claimed or binding.remembered is not None:
        await settle(scope, invoke, call, outcome, claimed=claimed)
    return outcome


def _returned(
    scope: Scope,
    checked: CheckedCall,
    context: Context[Any],
    returned: object,
    started: float,
) -> Outcome:
    binding = checked.binding
    dropped: tuple[str, ...] = ()
    if (
        binding.takes_any_text
        and type(returned) is str
        and returned.isascii()
        and returned.strip()
    ):
        value = text = returned
    else:
        try:
            value, text, dropped = checked_result(binding, checked.args, returned)
        except Exception as error:  # noqa: BLE001
            return _raised(scope, checked, error, started, [])
    outcome = scope.success(checked, value, text, perf_counter() - started)
    if context._attached or len(text) > binding.contract.max_result_chars:
        from .limits import within_limits

        outcome = within_limits(binding, outcome, context._attached)
    return structs.replace(outcome, dropped=dropped) if dropped else outcome


def _raised(
    scope: Scope,
    checked: CheckedCall,
    error: BaseException,
    started: float,
    jobs: list[Job],
) -> Outcome:
    call, binding = checked.call, checked.binding
    ran = not any(job.cancel() for job in jobs)  # it may still be waiting for a thread
    if is_interruption(error):
        failure = endings.interrupted(binding, error) if ran else endings.NOT_STARTED
    elif isinstance(error, ToolError) and error.code in binding.errors:
        failure = endings.declared(call, binding, error)
    elif isinstance(error, BackendError):
        failure = endings.of_backend(call, binding, error)
    else:
        if isinstance(error, ToolError):
            error.add_note(
                f"The contract of `{call.tool}` does not declare `{error.code}`, so the "
                "model was not shown it. Add it to that contract's `errors`."
            )
        failure = endings.fault(call, binding, error, ran=ran)
    return scope.failure(call, failure, checked.repairs, perf_counter() - started)


def _abandoned(jobs: list[Job], error: BaseException) -> Job | None:
    """The handler's job, if `error` ended the wait for it and did not come from it."""
    if (
        jobs
        and not jobs[0].cancelled()
        and isinstance(error, DeadlineError | CancelledError)
    ):
        return jobs[0]
    return None


def _end_late(
    scope: Scope,
    checked: CheckedCall,
    context: Context[Any],
    answered: Outcome,
    started: float,
    claimed: bool,
    job: Job,
) -> None:
    """A thread has finished after its call was `answered` as timed out or cancelled."""
    if error := job.exception():
        outcome = _raised(scope, checked, error, started, [])
    elif isawaitable(job.result()):
        outcome = answered  # the thread only made a coroutine, which nothing runs now
    else:
        outcome = _returned(scope, checked, context, job.result(), started)
    if outcome is not answered:
        outcome = scope.end(checked.call, structs.replace(outcome, late=True))
    scope.memory.tell(partial(keep, scope, checked.call, outcome, claimed=claimed))
