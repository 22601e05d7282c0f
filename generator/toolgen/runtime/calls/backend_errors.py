"""The ways in which a backend ends a call without a result."""

_CHANGE_THE_CALL = "Change the call as the message asks, or tell the user."
_SEND_AGAIN = "Send the call again in a moment, or tell the user."


class BackendError(Exception):
    """The model reads `message` and `hint`, so they must hold no secret."""

    def __init__(
        self, message: str, code: str, hint: str | None, retryable: bool
    ) -> None:
        super().__init__(message)
        self.message, self.code, self.hint = message, code, hint
        self.retryable = retryable


class ServiceError(BackendError):
    """The service refused the call. The status is `error`."""

    def __init__(
        self,
        message: str,
        *,
        code: str = "service_error",
        hint: str | None = None,
        retryable: bool = False,
    ) -> None:
        if hint is None:
            hint = _SEND_AGAIN if retryable else _CHANGE_THE_CALL
        super().__init__(message, code, hint, retryable)


class ServiceFault(BackendError):
    """The service failed, or gave no answer. The status is `fault`, and it is logged.

    `ran` is whether the call may have taken effect. If so, it is retryable only where
    the tool is idempotent. With a `hint`, the model is told that and not to retry.
    `cause` goes only to the log.
    """

    def __init__(
        self,
        message: str,
        *,
        ran: bool,
        code: str = "service_failed",
        hint: str | None = None,
        cause: str = "",
    ) -> None:
        super().__init__(message, code, hint, retryable=hint is None)
        self.ran, self.cause = ran, cause
