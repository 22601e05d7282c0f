"""What a later `after` may read of a call that has succeeded."""

from typing import Any

from ..core.paths import pruned
from ..validation.values import to_json
from .binding import Binding
from .outcome import Outcome
from .scope import Scope


def matchable(scope: Scope, binding: Binding, outcome: Outcome) -> dict[str, Any]:
    """JSON data that a framework's history may keep, so it has only the matched fields.

    A model has read what the arguments name only if it got the whole result.
    """
    of_result, of_args = binding.result_paths, binding.argument_paths
    call = {"result": pruned(to_json(outcome.value), of_result) if of_result else None}
    if of_args and _reaches_the_model_whole(scope, outcome):
        call["arguments"] = pruned(to_json(outcome.args), of_args)
    return call


def _reaches_the_model_whole(scope: Scope, outcome: Outcome) -> bool:
    if outcome.truncated or outcome.late:
        return False
    # An empty file is never sent, and the model is told that it has no bytes.
    if not (files := [file for file in outcome.attachments if file.data]):
        return True
    from ..providers import media, provider_named  # a plain call never loads these

    limits: media.Limits | None = None
    if scope.file_limits:
        limits = scope.file_limits()
    elif outcome.provider:
        limits = provider_named(outcome.provider).files
    return limits is None or all(media.sent_as(file, limits) for file in files)
