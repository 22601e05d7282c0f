import gc
import sys

import pytest


@pytest.mark.full
def test_memory_is_flat_over_many_conversations(box):
    def done(args, ctx):
        return "done"

    toolbox = box(start=lambda *_: {"id": "s1", "rows": []}, erase=done)

    def in_use_after(conversations):
        for _ in range(conversations):
            chat = toolbox.conversation()
            chat.call("start")
            assert chat.approve(chat.check("erase", {"n": 1})).status == "ok"
        gc.collect()
        return sys.getallocatedblocks()

    early, late = in_use_after(25_000), in_use_after(75_000)
    assert late - early < 1000
