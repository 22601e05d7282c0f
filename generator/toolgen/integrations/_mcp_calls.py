"""Answering `tools/call` in either revision of MCP, with approval by elicitation."""

import json
from collections.abc import Hashable
from contextlib import nullcontext
from functools import partial
from math import inf, isfinite
from typing import Any, NamedTuple

from mcp import types
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken, principal_components
from mcp.server.session import ServerSession
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from starlette.requests import Request
from typing_extensions import TypeIs  # comes with the SDK

from ..runtime.calls.call import Call, CheckedCall
from ..runtime.calls.conversation import Conversation
from ..runtime.calls.endings import STORE_UNAVAILABLE
from ..runtime.calls.keys import new_key
from ..runtime.calls.outcome import Outcome, ToolCall
from ..runtime.calls.pending import Pending
from ..runtime.calls.toolbox import BaseToolbox
from ..runtime.core.wording import bounded
from ..runtime.providers.mcp import call_result
from ..runtime.providers.provider import Answer
from ..runtime.providers.reply import Request as ToolRequest
from ._conversations import Conversations
from ._progress import Relay, Send

_APPROVAL = "approval"
_YES = "approve"
#: It has a required field, since some hosts accept an empty form without asking anyone.
_FORM = {
    "type": "object",
    "properties": {_YES: {"type": "boolean", "title": "Yes, run this call"}},
    "required": [_YES],
}


class Caller(NamedTuple):
    """Who sent a request, and the way back to them."""

    user: Hashable
    session: ServerSession
    request_id: types.RequestId | None


class Answerer:
    def __init__(self, box: BaseToolbox, *, host_approves: bool) -> None:
        self._host_approves = host_approves
        self._questions = Conversations(box, "mcp-questions")

    async def answer(
        self,
        chat: Conversation,
        params: types.CallToolRequestParams,
        caller: Caller | None,
    ) -> dict[str, Any] | types.InputRequiredResult:
        """The call's result, or in 2026-07-28 a question for the client to come back with."""
        relay = (
            Relay(chat, _progress_to(caller.session)) if caller else nullcontext(chat)
        )
        async with relay as own:
            answered = await self._take_answer(own, params, caller)
            outcome = answered or await self._start(own, _call(own, params), caller)
        if isinstance(outcome, types.InputRequiredResult):
            return outcome
        sent = ToolRequest(None, outcome.tool, outcome.arguments)
        structured = partial(chat.toolbox.structured, outcome)
        text, files = outcome.text, outcome.attachments
        return call_result(Answer(sent, text, outcome.is_error, structured, files))

    async def _start(
        self, chat: Conversation, call: Call, caller: Caller | None
    ) -> Outcome | types.InputRequiredResult:
        checked = await chat.aprepare(call)
        if _has_ended(checked):
            return checked
        if self._host_approves:
            return await chat.aexecute(checked, approved=True)
        if not (chat.must_ask(checked) and caller and _can_ask(caller.session)):
            return await chat.aexecute(checked)
        if caller.session.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            return await chat.using(approve=partial(_ask_now, caller)).aexecute(checked)
        question = _question(chat, call, new_key())
        if not await self._asked_of(chat, caller).open_question(question):
            return chat.fail(call, STORE_UNAVAILABLE)
        form = types.ElicitRequestFormParams(
            message=_message(
                call.tool, checked.binding.contract.title, checked.arguments
            ),
            requested_schema=_FORM,
        )
        return types.InputRequiredResult(
            input_requests={_APPROVAL: types.ElicitRequest(params=form)},
            request_state=question.token,
        )

    async def _take_answer(
        self,
        chat: Conversation,
        params: types.CallToolRequestParams,
        caller: Caller | None,
    ) -> Outcome | None:
        """None unless the request answers an open question about this very call."""
        response = (params.input_responses or {}).get(_APPROVAL)
        key = params.request_state
        if not (isinstance(response, types.ElicitResult) and key and caller):
            return None
        call, asked = _call(chat, params, key), self._asked_of(chat, caller)
        question = _question(chat, call, key)
        is_open = await asked.is_open(question)
        if is_open is None:
            return chat.fail(call, STORE_UNAVAILABLE)
        if not is_open:
            return None
        outcome = await chat.aprepare(call)
        if not _has_ended(outcome):
            outcome = await chat.aexecute(outcome, _says_yes(response))
        await asked.close_question(question)
        return outcome

    def _asked_of(self, chat: Conversation, caller: Caller) -> Conversation:
        """Where the user's questions are. The call's conversation may last one request."""
        if caller.user is not None:
            return self._questions["user", caller.user]
        return self._questions["conversation", chat.id if chat.is_named else None]


def _progress_to(session: ServerSession) -> Send:
    """MCP demands that each report of a request is higher than the one before."""
    highest = -inf

    async def report(done: float, total: float | None, message: str | None) -> None:
        nonlocal highest
        if highest < float(done) < inf:
            highest = float(done)
            known = float(total) if total is not None and isfinite(total) else None
            text = message and bounded(message, 1000)
            await session.report_progress(highest, known, text)

    return report


def _call(
    chat: Conversation, params: types.CallToolRequestParams, key: str | None = None
) -> Call:
    # A request's id is no call id: every client counts from one.
    return chat.new_call(params.name, params.arguments, None, "mcp", key)


def _question(chat: Conversation, call: Call, key: str) -> Pending:
    """What an answer is bound to. It comes in a new request, and so with another call id."""
    binding = chat.toolbox.binding(call.tool)
    meaning = binding and binding.meaning
    return Pending(tool=call.tool, arguments=call.arguments, meaning=meaning, token=key)


def _says_yes(response: types.ElicitResult) -> bool:
    return response.action == "accept" and (response.content or {}).get(_YES) is True


def _has_ended(prepared: Outcome | CheckedCall) -> TypeIs[Outcome]:
    """Not `isinstance`: a package that toolgen serves has its own copy of each class."""
    return hasattr(prepared, "status")


def access_token(request: Request | None) -> AccessToken | None:
    user = request.scope.get("user") if request else None
    return user.access_token if isinstance(user, AuthenticatedUser) else None


def user_key(token: AccessToken | None) -> Hashable:
    if token is None:
        return None
    # Without a subject, all the users of one OAuth client would look alike.
    return principal_components(token) if token.subject else token.token


async def _ask_now(caller: Caller, asked: ToolCall) -> bool:
    message = _message(asked.tool, asked.title, asked.arguments)
    return _says_yes(
        await caller.session.elicit_form(message, _FORM, caller.request_id)
    )


def _can_ask(session: ServerSession) -> bool:
    declared = session.client_capabilities
    modes = declared.elicitation if declared else None
    # A client that names no mode takes forms.
    if modes is None or (modes.form is None and modes.url is not None):
        return False
    return (
        session.protocol_version in MODERN_PROTOCOL_VERSIONS or session.can_send_request
    )


def _message(tool: str, title: str | None, arguments: dict[str, Any]) -> str:
    """The model wrote the arguments, so nothing in them may hide or reorder text."""
    text = json.dumps(arguments, indent=2, ensure_ascii=False)
    shown = (c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)
    named = f'"{title}" ({tool})' if title else tool
    return f"Allow {named} to run with these arguments?\n\n{''.join(shown)}"
