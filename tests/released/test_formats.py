"""What toolgen 0.1.0 wrote or took opens whole. Never refresh the files in this folder.

Release 0.1.0 built specs/ and made the rest with that package.
"""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support import Project

HERE = Path(__file__).parent


def stored(name):
    return json.loads((HERE / f"{name}.json").read_bytes())


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("released"))
    shutil.copytree(HERE / "specs", project.specs, dirs_exist_ok=True)
    return project.build()


def test_contracts_build_and_keep_their_fingerprints(package):
    catalog = package.CATALOG
    assert stored("fingerprints") == {
        name: catalog.tool(name).contract.fingerprint for name in catalog.entries
    }


def holds(whole, part):
    """Whether `whole` is `part` with, at most, keys added to its objects."""
    if isinstance(part, dict):
        return all(holds(whole[key], member) for key, member in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_a_call_log_gives_the_same_figures(project):
    result = project.run("report", HERE / "calls.jsonl", "--format", "json")
    assert result.stderr == ""
    assert holds(json.loads(result.stdout), stored("report"))


def test_a_state_opens_whole_and_its_approval_runs_once(package):
    refunds = []

    def refund(args, ctx):
        refunds.append(package.to_json(args))
        return {"refunded_cents": args.amount_cents}

    handlers = SimpleNamespace(
        open_session=lambda args, ctx: pytest.fail("the state holds the session"),
        refund_order_v2=refund,
        refund_order_v2_order_exists=lambda args, ctx: True,
    )
    box = package.Toolbox(handlers, only=["open_session", "refund_order_v2"])
    chat = box.conversation(state=stored("state"))
    assert chat.state() == stored("state")

    outcome = chat.approve(stored("pending"))
    assert (outcome.status, outcome.call_id) == ("ok", "toolu_1")
    assert outcome.repairs == (package.Repair("/amount_cents", "parsed_string"),)
    assert chat.state() == stored("state") | {"pending": {}}
    again = box.conversation(state=stored("state")).approve(stored("pending"))
    assert again.code == "not_run"
    assert refunds == [stored("pending")["arguments"]]


def test_an_approval_from_before_decimals_were_exact_runs_with_them(project):
    shutil.copy(HERE / "decimals" / "pay_invoice.yaml", project.specs)
    held = stored("decimals/approval")
    handlers = SimpleNamespace(pay_invoice=lambda args, ctx: repr(args))
    chat = project.build().Toolbox(handlers).conversation(state=held["state"])
    outcome = chat.approve(held["pending"])
    assert outcome.fingerprint == held["pending"]["fingerprint"]
    assert "amount=Decimal('19.9'), rate=Decimal('1.10')" in outcome.text
