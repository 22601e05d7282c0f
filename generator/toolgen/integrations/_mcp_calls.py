"""Answering `tools/call` in either revision of MCP, with approval by elicitation."""

import json
import secrets
from collections.abc import Hashable
from dataclasses import replace
from hashlib import sha256
from importlib import import_module
from typing import Any

from mcp import types
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken, principal_components
from mcp.server.session import ServerSession
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from starlette.requests import Request

from ..runtime.calls.outcome import Outcome, ToolCall
from ..runtime.calls.toolbox import BaseToolbox
from ..runtime.providers import provider
from ..runtime.providers.mcp import call_result
from ._calls import Call, Question

_APPROVAL = "approval"
_MAX_OPEN_QUESTIONS = 10_000
#: A form without fields, which the user accepts or declines.
_YES_OR_NO = {"type": "object", "properties": {}}


class Answerer:
    def __init__(self, box: BaseToolbox, *, host_approves: bool) -> None:
        self._host_approves = host_approves
        # The toolbox's own runtime: only that knows the classes of its results.
        replies = import_module("._runtime.calls.replies", box.catalog.package)
        self._as_answer = replies.as_answer
        #: The tool and arguments that each unanswered question was about, by its token.
        self._asked: dict[str, tuple[str, str]] = {}

    async def answer(
        self,
        call: Call,
        session: ServerSession | None,
        request_id: types.RequestId | None,
        state: str | None,
        responses: types.InputResponses | None,
    ) -> dict[str, Any] | types.InputRequiredResult:
        """The call's result, or in 2026-07-28 a question for the client to come back with."""
        if self._host_approves:
            outcome = await call.arun(approved=True)
        elif not (call.needs_asking and session and _can_ask(session)):
            outcome = await call.arun()
        elif session.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            outcome = await _ask_and_run(call, session, request_id)
        elif (approved := self._verdict(call, state, responses or {})) is not None:
            outcome = await call.arun(approved=approved)
        elif isinstance(checked := await call.acheck(), dict):
            return self._question(call, checked)
        else:
            outcome = checked
        sent = provider.Request(call.call_id, call.tool, call.arguments)
        return call_result(self._as_answer(call.chat, sent, outcome))

    def _question(self, call: Call, arguments: Question) -> types.InputRequiredResult:
        token = secrets.token_urlsafe()
        self._asked[token] = _subject(call)
        if len(self._asked) > _MAX_OPEN_QUESTIONS:
            del self._asked[next(iter(self._asked))]
        form = types.ElicitRequestFormParams(
            message=_message(call.tool, arguments), requested_schema=_YES_OR_NO
        )
        return types.InputRequiredResult(
            input_requests={_APPROVAL: types.ElicitRequest(params=form)},
            request_state=token,
        )

    def _verdict(
        self, call: Call, token: str | None, responses: types.InputResponses
    ) -> bool | None:
        """An answer counts once, and only for the call that it was asked about."""
        response = responses.get(_APPROVAL)
        fits = self._asked.pop(token or "", None) == _subject(call)
        if fits and isinstance(response, types.ElicitResult):
            return response.action == "accept"
        return None


def access_token(request: Request | None) -> AccessToken | None:
    user = request.scope.get("user") if request else None
    return user.access_token if isinstance(user, AuthenticatedUser) else None


def user_key(token: AccessToken | None) -> Hashable:
    if token is None:
        return None
    # Without a subject, all the users of one OAuth client would look alike.
    return principal_components(token) if token.subject else token.token


async def _ask_and_run(
    call: Call, session: ServerSession, request_id: types.RequestId | None
) -> Outcome:
    async def ask(asked: ToolCall) -> bool:
        message = _message(asked.tool, asked.arguments)
        reply = await session.elicit_form(message, _YES_OR_NO, request_id)
        return reply.action == "accept"

    return await replace(call, chat=call.chat.using(approve=ask)).arun()


def _can_ask(session: ServerSession) -> bool:
    declared = session.client_capabilities
    modes = declared.elicitation if declared else None
    # A client that names no mode takes forms.
    if modes is None or (modes.form is None and modes.url is not None):
        return False
    return (
        session.protocol_version in MODERN_PROTOCOL_VERSIONS or session.can_send_request
    )


def _subject(call: Call) -> tuple[str, str]:
    arguments = json.dumps(call.arguments, sort_keys=True).encode()
    return call.tool, sha256(arguments).hexdigest()


def _message(tool: str, arguments: Question) -> str:
    """The model wrote the arguments, so nothing in them may hide or reorder text."""
    text = json.dumps(arguments, indent=2, ensure_ascii=False)
    shown = (c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)
    return f"Allow {tool} to run with these arguments?\n\n{''.join(shown)}"
