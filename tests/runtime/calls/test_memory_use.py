import gc
import tracemalloc

import pytest


@pytest.mark.full
def test_memory_is_flat_over_many_conversations(box):
    def done(args, ctx):
        return "done"

    toolbox = box(start=lambda *_: {"id": "s1", "rows": []}, pick=done, erase=done)

    def in_use_after(conversations):
        for _ in range(conversations):
            chat = toolbox.conversation()
            chat.call("start")
            chat.call("pick", {"id": "s1"})
            assert chat.approve(chat.check("erase", {"n": 1})).status == "ok"
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        early, late = in_use_after(50_000), in_use_after(50_000)
    finally:
        tracemalloc.stop()
    assert late - early < 500_000
    assert late < 20_000_000
