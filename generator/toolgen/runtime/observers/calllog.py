"""An observer that appends one JSON line per call to a file."""

import os
from contextlib import suppress
from datetime import UTC, datetime

import msgspec

from ..calls.outcome import Flag, Outcome
from ..core.jsontext import UnreadableError, encode
from ..core.wording import bounded, estimated_tokens
from .logformat import VERSION, CallLine, CallLineWithValues, FlagLine, Line

_MAX_VALUE = 100_000


class CallLog:
    """Safe under threads, and with several processes on one local file.

    `source` names this application in the log. With `values`, each line also holds
    the call's arguments and result, and a new file is readable by its owner alone.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        source: str | None = None,
        values: bool = False,
    ) -> None:
        self.path = os.path.abspath(path)
        self._source = source
        self._values = values
        with suppress(OSError):  # each write will report it
            os.makedirs(os.path.dirname(self.path), exist_ok=True)

    def __repr__(self) -> str:
        return f"CallLog({self.path!r})"

    def __call__(self, outcome: Outcome) -> None:
        sent = _as_text(outcome.arguments)
        line = CallLine(
            v=VERSION,
            time=datetime.now(UTC),
            conversation=bounded(outcome.conversation),
            call_id=bounded(outcome.call_id),
            tool=bounded(outcome.tool),
            fingerprint=outcome.fingerprint,
            provider=outcome.provider,
            status=outcome.status,
            code=outcome.code,
            paths=dict(outcome.problem_fields),
            repairs=len(outcome.repairs),
            duration=float(f"{outcome.duration:.3g}"),
            argument_tokens=estimated_tokens(sent),
            result_tokens=estimated_tokens(outcome.text),
            repaired=dict(outcome.repaired_fields) or None,
            notice=outcome.notice,
            source=self._source,
            late=outcome.late,
        )
        if self._values:
            line = CallLineWithValues(
                **msgspec.structs.asdict(line),
                arguments=bounded(sent, _MAX_VALUE),
                result=bounded(outcome.text, _MAX_VALUE),
            )
        self._append(line)

    def flag(self, flag: Flag) -> None:
        self._append(
            FlagLine(
                v=VERSION,
                time=datetime.now(UTC),
                conversation=bounded(flag.conversation),
                call_id=bounded(flag.call_id),
                tool=flag.tool,
                reason=bounded(flag.reason),
            )
        )

    def _append(self, line: Line) -> None:
        """One appending write cannot mix with another. Opening anew follows rotation."""
        data = msgspec.json.encode(line) + b"\n"
        mode = 0o600 if self._values else 0o666
        file = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, mode)
        try:
            if os.write(file, data) < len(data):
                raise OSError(f"{self.path} had room for only part of a line")
        finally:
            os.close(file)


def _as_text(arguments: object) -> str:
    if arguments is None or isinstance(arguments, str):
        return arguments or ""
    try:
        data = (
            arguments if isinstance(arguments, bytes | bytearray) else encode(arguments)
        )
    except UnreadableError:  # the line's code says why
        return ""
    return data.decode(errors="replace")
