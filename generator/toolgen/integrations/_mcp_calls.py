"""Answering `tools/call` in either revision of MCP, with approval by elicitation."""

import json
from collections.abc import Hashable
from functools import partial
from typing import Any

from mcp import types
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken, principal_components
from mcp.server.session import ServerSession
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from starlette.requests import Request
from typing_extensions import TypeIs  # comes with the SDK

from ..runtime.calls.call import CheckedCall
from ..runtime.calls.conversation import Conversation
from ..runtime.calls.keys import new_key
from ..runtime.calls.outcome import Outcome, ToolCall
from ..runtime.calls.pending import Pending
from ..runtime.calls.toolbox import BaseToolbox
from ..runtime.providers.mcp import call_result
from ..runtime.providers.provider import Answer
from ..runtime.providers.reply import Request as ToolRequest

_APPROVAL = "approval"
#: A form without fields, which the user accepts or declines.
_YES_OR_NO = {"type": "object", "properties": {}}


class Answerer:
    def __init__(self, box: BaseToolbox, *, host_approves: bool) -> None:
        self._box, self._host_approves = box, host_approves
        # Not the call's own conversation, which may last for only one request.
        self._open = box.conversation().memory

    async def answer(
        self,
        chat: Conversation,
        params: types.CallToolRequestParams,
        session: ServerSession | None,
        request_id: types.RequestId | None,
    ) -> dict[str, Any] | types.InputRequiredResult:
        """The call's result, or in 2026-07-28 a question for the client to come back with."""
        # A request's id is no call id: every client counts from one.
        checked = await chat.aprepare(
            chat.new_call(params.name, params.arguments, None, "mcp")
        )
        if _has_ended(checked):
            outcome = checked
        elif self._host_approves:
            outcome = await chat.aexecute(checked, approved=True)
        elif not (chat.must_ask(checked) and session and _can_ask(session)):
            outcome = await chat.aexecute(checked)
        elif session.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            ask = partial(_ask_now, session, request_id)
            outcome = await chat.using(approve=ask).aexecute(checked)
        elif answered := self._answered(checked, params):
            outcome = await chat.aexecute(*answered)
        else:
            return self._question(checked)
        sent = ToolRequest(None, outcome.tool, outcome.arguments)
        structured = partial(self._box.structured, outcome)
        return call_result(Answer(sent, outcome.text, outcome.is_error, structured))

    def _question(self, checked: CheckedCall) -> types.InputRequiredResult:
        checked = checked.with_key(new_key())
        self._open.hold(_subject(checked))
        form = types.ElicitRequestFormParams(
            message=_message(checked.call.tool, checked.arguments),
            requested_schema=_YES_OR_NO,
        )
        return types.InputRequiredResult(
            input_requests={_APPROVAL: types.ElicitRequest(params=form)},
            request_state=checked.call.key,
        )

    def _answered(
        self, checked: CheckedCall, params: types.CallToolRequestParams
    ) -> tuple[CheckedCall, bool] | None:
        """An answer counts once, and only for the call that it was asked about."""
        response = (params.input_responses or {}).get(_APPROVAL)
        asked = checked.with_key(params.request_state or "")
        if isinstance(response, types.ElicitResult) and self._open.holds(
            _subject(asked)
        ):
            self._open.release(asked.call.key)
            return asked, response.action == "accept"
        return None


def _has_ended(prepared: Outcome | CheckedCall) -> TypeIs[Outcome]:
    """Not `isinstance`: a package that toolgen serves has its own copy of each class."""
    return hasattr(prepared, "status")


def _subject(checked: CheckedCall) -> Pending:
    """What was asked about. The answer comes in a new request, and so with another id."""
    pending = checked.as_pending()
    del pending["call_id"]
    return pending


def access_token(request: Request | None) -> AccessToken | None:
    user = request.scope.get("user") if request else None
    return user.access_token if isinstance(user, AuthenticatedUser) else None


def user_key(token: AccessToken | None) -> Hashable:
    if token is None:
        return None
    # Without a subject, all the users of one OAuth client would look alike.
    return principal_components(token) if token.subject else token.token


async def _ask_now(
    session: ServerSession, request_id: types.RequestId | None, asked: ToolCall
) -> bool:
    message = _message(asked.tool, asked.arguments)
    reply = await session.elicit_form(message, _YES_OR_NO, request_id)
    return reply.action == "accept"


def _can_ask(session: ServerSession) -> bool:
    declared = session.client_capabilities
    modes = declared.elicitation if declared else None
    # A client that names no mode takes forms.
    if modes is None or (modes.form is None and modes.url is not None):
        return False
    return (
        session.protocol_version in MODERN_PROTOCOL_VERSIONS or session.can_send_request
    )


def _message(tool: str, arguments: dict[str, Any]) -> str:
    """The model wrote the arguments, so nothing in them may hide or reorder text."""
    text = json.dumps(arguments, indent=2, ensure_ascii=False)
    shown = (c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)
    return f"Allow {tool} to run with these arguments?\n\n{''.join(shown)}"
