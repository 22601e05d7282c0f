from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from toolgen.runtime.calls.stats import Tally


def test_counts_and_rates_are_exact(shop, mixed_calls):
    box = shop.box()
    mixed_calls(box.conversation())
    lookup = box.stats()["lookup"]
    assert lookup.calls == 10
    assert lookup.by_status == {"ok": 5, "rejected": 3, "error": 1, "fault": 1}
    assert lookup.by_code == {
        "not_found": 1,
        "internal_error": 1,
        "not_in_enum": 2,
        "truncated_call": 1,
    }
    assert (lookup.success_rate, lookup.rejection_rate) == (0.5, 0.2)
    assert (lookup.repairs, lookup.flagged) == (2, 1)
    retired = box.stats()["retired"]
    assert (retired.by_code, retired.rejection_rate) == ({"tool_retired": 1}, 0)


def test_a_tool_without_calls_has_zeros(shop):
    idle = shop.box().stats()["lookup"]
    assert (idle.calls, idle.success_rate, idle.latency.p99) == (0, 0, 0)


def test_invented_names_and_keys_add_no_entries(shop):
    box = shop.box()
    chat = box.conversation()
    for number in range(200):
        chat.call(f"tool_{number}", {})
        chat.call("lookup", {f"key_{number}": 1})
    stats = box.stats()
    assert {*stats} == {*box.names, "(unknown)"}
    assert stats["(unknown)"].by_code == {"unknown_tool": 200}
    assert stats["lookup"].by_code == {"unknown_argument": 200}


def test_no_call_is_lost_between_threads(shop):
    box = shop.box()
    chat = box.conversation()
    with ThreadPoolExecutor(8) as pool:
        [*pool.map(lambda n: chat.call("lookup", {"note": n % 2 or "a"}), range(2000))]
    assert box.stats()["lookup"].by_status == {"ok": 1000, "rejected": 1000}


def test_an_approved_call_counts_once(shop):
    seen = []
    box = shop.box(approve=lambda call: True, observers=[seen.append])
    chat = box.conversation()
    chat.call("erase")
    pending = chat.check("erase")
    assert box.stats()["erase"].calls == 1
    chat.approve(pending)
    assert chat.approve(pending).code == "not_run"
    assert box.stats()["erase"].by_status == {"ok": 2}
    assert [outcome.status for outcome in seen] == ["ok", "ok"]


def test_percentiles_are_within_their_stated_error():
    tally = Tally()
    for step in range(1, 1001):
        tally.add(
            SimpleNamespace(duration=step / 1000, code=None, repairs=(), late=False)
        )
    latency = tally.snapshot().latency
    for found, exact in [(latency.p50, 0.5), (latency.p95, 0.95), (latency.p99, 0.99)]:
        assert exact <= found <= exact * 1.19
    assert (latency.mean, latency.max) == (pytest.approx(0.5005), 1)


class Flags(list):
    flag = list.append

    def __call__(self, outcome):
        pass


def test_a_flag_reaches_stats_and_observers_once(shop):
    flags = Flags()
    box = shop.box(observers=[flags, lambda outcome: None])
    chat = box.conversation()
    call_id = chat.call("lookup").call_id
    chat.flag(call_id, "stale")
    chat.flag(call_id, "again")
    assert flags == [shop.package.Flag(chat.id, call_id, "lookup", "stale")]
    assert (box.stats()["lookup"].flagged, box.stats()["lookup"].success_rate) == (1, 1)


def test_only_a_success_can_be_flagged(shop):
    chat = shop.box().conversation()
    for call_id in (chat.call("lookup", {"note": 1}).call_id, "never_made"):
        with pytest.raises(ValueError, match=call_id):
            chat.flag(call_id, "wrong")


def test_a_failing_observer_is_logged_and_stops_nothing(shop, caplog):
    class Broken:
        def __call__(self, event):
            raise RuntimeError("broken")

        flag = __call__

    seen = []
    chat = shop.box(observers=[Broken(), seen.append]).conversation()
    outcome = chat.call("lookup")
    chat.flag(outcome.call_id, "wrong")
    assert (outcome.status, seen) == ("ok", [outcome])
    assert [record.exc_info[1].args for record in caplog.records] == [("broken",)] * 2
