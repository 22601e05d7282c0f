"""Runs an MCP server, and sees to it that none of its processes is left behind.

A script for POSIX: `python keeper.py OWNER_PID COMMAND...`. It is a process of its
own because the owner may be killed with no chance to tidy up. The server inherits the
standard streams, so no message passes through here.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

_POLL_SECONDS = 0.1
#: Between asking the processes to end, and killing them.
_GRACE_SECONDS = 1.0


def keep(owner: int, command: list[str]) -> None:
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda received, frame: signals.append(received))
    try:
        server = subprocess.Popen(command, start_new_session=True)
    except OSError as error:
        sys.exit(f"Cannot start the MCP server {command[0]!r}: {error.strerror}")
    # The owner has to see the streams close as soon as the server dies.
    os.close(0)
    os.close(1)
    while server.poll() is None and os.getppid() == owner and not signals:
        time.sleep(_POLL_SECONDS)
    _end_group(server)


def _end_group(server: "subprocess.Popen[bytes]") -> None:
    # macOS refuses to signal a group that has only dead members.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(server.pid, signal.SIGTERM)
        give_up = time.monotonic() + _GRACE_SECONDS
        while time.monotonic() < give_up:
            server.poll()  # until it is reaped, it counts as a member
            os.killpg(server.pid, 0)
            time.sleep(_POLL_SECONDS / 10)
        os.killpg(server.pid, signal.SIGKILL)
    server.wait()


if __name__ == "__main__":
    keep(int(sys.argv[1]), sys.argv[2:])
