"""Who is asking, and keeping the desk to that customer's own account."""

from typing import Annotated

from desk import Desk
from fastapi import Depends, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from generated import (
    Context,
    CustomerNotFound,
    GetOrderStatusArgs,
    GetOrderStatusResult,
    OpenSessionArgs,
    OpenSessionResult,
    OrderNotFound,
)

_SAMPLE_TOKENS = {"customer": "customer@example.com", "other": "other@example.com"}


def signed_in(
    bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())],
) -> str:
    """The customer's email address. Put your own sign-in here: anyone can guess these."""
    if bearer.credentials not in _SAMPLE_TOKENS:
        raise HTTPException(401, "Unknown token.", {"WWW-Authenticate": "Bearer"})
    return _SAMPLE_TOKENS[bearer.credentials]


User = Annotated[str, Depends(signed_in)]


class OwnAccountDesk(Desk):
    """A model repeats whatever address it is told, so only `ctx.context` is believed.

    Every other tool that reaches an account needs a session from `open_session`.
    """

    def open_session(
        self, args: OpenSessionArgs, ctx: Context[str]
    ) -> OpenSessionResult:
        if args.email.lower() != ctx.context:
            raise CustomerNotFound(email=args.email)
        return super().open_session(args, ctx)

    def get_order_status(
        self, args: GetOrderStatusArgs, ctx: Context[str]
    ) -> GetOrderStatusResult:
        query = "SELECT 1 FROM orders WHERE order_no = ? AND email = ?"
        with self.database.transaction() as db:
            if not db.execute(query, [args.order_no, ctx.context]).fetchone():
                raise OrderNotFound(order_no=args.order_no)
        return super().get_order_status(args, ctx)
