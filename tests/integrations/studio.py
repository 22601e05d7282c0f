"""The tools that MCP's conformance suite calls. Copied beside their generated package."""

import time
from types import SimpleNamespace

from generated import Broken, Toolbox

from tests.files import DOCUMENT, IMAGE, SOUND, TABLE, attaching


def fail(args, ctx):
    raise Broken


def take_a_while(args, ctx):
    for done in (0, 50, 100):
        ctx.progress(done, 100, f"{done}%")
        time.sleep(0.1)  # TypeScript's client drops a report that comes with the result
    return attaching(IMAGE, DOCUMENT)(args, ctx)


toolbox = Toolbox(
    SimpleNamespace(
        test_simple_text=attaching(),
        test_error_handling=fail,
        test_image_content=attaching(IMAGE),
        test_audio_content=attaching(SOUND),
        test_embedded_resource=attaching(TABLE),
        test_multiple_content_types=attaching(IMAGE, TABLE),
        test_tool_with_progress=take_a_while,
    )
)
