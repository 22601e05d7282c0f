"""The ways in which a backend ends a call without a result."""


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
        hint: str = "Change the call as the message asks, or tell the user.",
        retryable: bool = False,
    ) -> None:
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
