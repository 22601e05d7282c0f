"""What the processes of a build have in common."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading

_OBJECTS_BETWEEN_COLLECTIONS = 300_000


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def collect_rarely() -> None:
    """Most of what a build makes is libraries and results, which last until it exits."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def become_a_worker() -> None:
    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the build to handle
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A build that is killed has no chance to stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
