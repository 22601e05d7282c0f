"""Keeping a success within what a model can take, and telling it what was left out."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from ..core.attachments import Attachment, left_out
from ..core.jsontext import UnreadableError, compact
from ..core.paths import EACH, steps_of
from ..core.wording import names, words_of
from ..validation.parsing import parse
from .binding import Binding
from .cutting import Cutter, size_of, start_of
from .endings import LOGGER
from .outcome import Outcome
from .promises import text_of

#: Of one call.
MAX_ATTACHMENTS = 100
MAX_ATTACHED_BYTES = 20 * 1024 * 1024

_WRAPPING = len('{"result":,"truncated":""}')
_CURSOR = "A cursor to the next page skips what was left out."
_DONE = "The call has taken effect: do not repeat it."
_NOT_READ = "For tools that need this call first, only a whole result counts."
#: Words in the names of arguments.
_SIZES = {
    *words_of(
        "limit max maximum size count per top first last take head tail n num k depth "
        "length lines rows results"
    )
}
_FILTERS = {
    *words_of(
        "query q search filter where sql pattern fields columns select since until start "
        "end from to range"
    )
}
_PAGING = {*words_of("cursor token page offset skip sort order direction")}

#: Keeps each number as it was written.
_decode = msgspec.json.Decoder(float_hook=msgspec.Raw).decode


def within_limits(
    binding: Binding, outcome: Outcome, attached: Sequence[Attachment]
) -> Outcome:
    kept, excess = _admitted(attached)
    notice, text, truncated = binding.notice, outcome.text, bool(excess)
    if excess:
        why = left_out(
            (each.label for each in excess), "one call cannot attach so much"
        )
        LOGGER.warning("%s: %s", outcome.tool, why)
        notice = f"{why} {notice}" if notice else why
        text = text_of(binding, outcome.value, notice)
    if len(text) > binding.contract.max_result_chars:
        whole = text_of(binding, outcome.value, None) if notice else text
        text, truncated = _shortened(binding, outcome, whole, notice), True
    return msgspec.structs.replace(
        outcome, text=text, truncated=truncated, attachments=tuple(kept)
    )


def _admitted(
    attached: Sequence[Attachment],
) -> tuple[list[Attachment], list[Attachment]]:
    kept: list[Attachment] = []
    excess, spare = [], MAX_ATTACHED_BYTES
    for each in attached:
        if len(each.data) <= spare and len(kept) < MAX_ATTACHMENTS:
            kept.append(each)
            spare -= len(each.data)
        else:
            excess.append(each)
    return kept, excess


def _shortened(
    binding: Binding, outcome: Outcome, whole: str, notice: str | None
) -> str:
    limit = binding.contract.max_result_chars
    note = _Note(len(whole), limit)
    for sentence in _advice(binding, outcome.provider):
        note.advise(sentence)
    if notice:
        note.advise(notice)
    is_json, data = _as_data(whole, may_be_prose=isinstance(outcome.value, str))
    if not is_json:
        head = start_of(whole, limit - note.size - len("\n\n[]"))
        said = note.text([f"the last {len(whole) - len(head):,} characters"])
        return f"{head}\n\n[{said}]"
    cutter = Cutter(limit - note.size - _WRAPPING, {*_matched_keys(binding)})
    part = cutter.cut(data)
    return compact({"result": part, "truncated": note.text(cutter.losses())})


def _as_data(text: str, *, may_be_prose: bool) -> tuple[bool, Any]:
    """A handler may have written its result as JSON itself."""
    try:
        if may_be_prose:
            parse(text.encode(), max_bytes=None)
        return True, _decode(text)
    except (UnreadableError, msgspec.DecodeError):
        # Perhaps JSON that is too deep, or repeats a key. It is then cut as one string.
        inner = text.strip()
        return inner[0] + inner[-1] in ("{}", "[]"), text


class _Note:
    """What the model is told. Under a tight limit, only the sentences that fit."""

    def __init__(self, length: int, limit: int) -> None:
        self._headline = f"The result was shortened from {length:,} characters."
        self._advice = ""
        self._for_losses = min(limit // 4, 400) if limit >= 150 else 0
        self._most = (limit - _WRAPPING) * 4 // 5

    @property
    def size(self) -> int:
        """The most that `text` will take."""
        return len(self._headline) + self._for_losses + _escaped_size(self._advice)

    def advise(self, sentence: str) -> None:
        if self.size + _escaped_size(sentence) < self._most:
            self._advice += f" {sentence}"

    def text(self, losses: list[str]) -> str:
        losses = losses or ["white space"]
        for count in range(min(len(losses), 10), 0, -1):
            more = ", and more" if count < len(losses) else ""
            said = f" Left out: {', '.join(losses[:count])}{more}."
            if _escaped_size(said) <= self._for_losses:
                return self._headline + said + self._advice
        return self._headline + self._advice


def _escaped_size(text: str) -> int:
    return size_of(text) - len('""')


def _advice(binding: Binding, provider: str | None) -> Iterator[str]:
    if not binding.contract.is_idempotent:
        yield _DONE
    if binding.argument_paths:
        yield _NOT_READ
    if arguments := _asking_for_less(binding):
        advice = f"To get less, use {names(arguments[:5])}."
        translator = binding.translator(provider)
        yield translator.text_for_model(advice) if translator else advice
    else:
        yield "No argument asks for less."
    yield _CURSOR


def _asking_for_less(binding: Binding) -> list[str]:
    """Sizes first, then what is named like a filter, then a read's other options."""
    root, ranks = binding.tool.input.root, {}
    for key, view in root.declared_keys.items():
        words = {*words_of(key)}
        is_an_option = binding.contract.effect == "read" and key not in root.required
        if words & _SIZES and view.types & {"integer", "number"}:
            ranks[key] = 0
        elif words & _PAGING:
            continue
        elif words & _FILTERS:
            ranks[key] = 1
        elif is_an_option:
            ranks[key] = 2
    return sorted(ranks, key=ranks.__getitem__)


def _matched_keys(binding: Binding) -> Iterator[str]:
    """What an `after` matches is an id, whatever it is called."""
    for path in binding.result_paths:
        yield path
        yield from [step for step in steps_of(path, ()) if step != EACH][-1:]
