"""What holds for every adapter."""

import pytest
from fastmcp import Context

from tests.integrations import runners
from tests.integrations.conftest import AWKWARD_NAMES
from tests.integrations.scenario import (
    OFFERED,
    OPEN,
    REFUSED,
    Case,
    Script,
    balance,
    refund,
    refunded,
)

AGENTS = [
    runners.pydantic_ai,
    runners.openai_agents,
    runners.langgraph,
    runners.async_langgraph,
]
EVERY = [*AGENTS, runners.fastmcp, runners.fastmcp_2025]
#: These answer a refused call themselves.
REFUSALS = {runners.pydantic_ai: "denied", runners.openai_agents: "not approved"}


@pytest.mark.parametrize("runner", EVERY)
def test_the_scenario(runner, new_desk):
    outcomes, script = [], Script()
    runner(new_desk(observers=[outcomes.append]))(script)

    script.verify(REFUSALS.get(runner, REFUSED))
    assert sorted(script.offered) == OFFERED
    unseen = runner in REFUSALS
    assert [outcome.tool for outcome in outcomes] == [
        case.tool for case in script.cases if not (unseen and case.approve is False)
    ]
    assert len({outcome.conversation for outcome in outcomes}) == 1
    assert "gemini" not in {outcome.provider for outcome in outcomes}


@pytest.mark.parametrize("runner", [*AGENTS, runners.fastmcp_2025])
def test_one_run_cannot_use_the_session_of_another(runner, new_desk):
    play = runner(new_desk())
    first = Script([OPEN, balance({"cents": 1500})])
    play(first)
    second = Script([balance("no_open_session")], first.session)
    play(second)

    first.verify()
    second.verify()


@pytest.mark.parametrize("runner", EVERY)
def test_the_approver_of_the_toolbox_decides_alone(runner, new_desk):
    box = new_desk(approve=lambda call: call.args.amount_cents < 1000)
    script = Script(
        [OPEN, refund(1000, REFUSED), refund(5, {"refunded_cents": 5}), refunded(5)]
    )
    runner(box)(script)
    script.verify()


@pytest.mark.parametrize("runner", EVERY)
def test_the_context_of_the_framework_reaches_the_handler(runner, echo):
    user = object()
    runner(echo.box)(Script([Case("echo", {})]), user)

    (ctx,) = echo.seen
    assert ctx.context is user if runner in AGENTS else isinstance(ctx.context, Context)


@pytest.mark.parametrize("runner", EVERY)
def test_arguments_arrive_whatever_their_names(runner, echo):
    play, first = runner(echo.box), Script([])
    play(first)
    shown = first.offered["echo"]["properties"]
    script = Script(
        [Case("echo", dict.fromkeys(shown, "x"), dict.fromkeys(AWKWARD_NAMES, "x"))]
    )
    play(script)

    script.verify()
    model_is_unknown = runner in AGENTS and runner is not runners.openai_agents
    assert ("user name" not in shown) == model_is_unknown


@pytest.mark.parametrize("runner", [runners.pydantic_ai, runners.openai_agents])
def test_the_contract_judges_the_text_of_the_arguments(runner, echo):
    script = Script(
        [
            Case("echo", '{"self": "a", "self": "b"}', "malformed_json"),
            Case("echo", '{"self": "a', "malformed_json"),
            Case("echo", "[1]", "not_an_object"),
            Case("echo", '{"self": "a"}', {"self": "a"}),
        ]
    )
    runner(echo.box)(script)
    script.verify()
    assert len(echo.seen) == 1
