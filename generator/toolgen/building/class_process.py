"""datamodel-code-generator in a process of its own, where it loads while contracts are read.

Loading it takes longer than all the rest of a small build.
"""

import multiprocessing
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from toolgen.building.processes import become_a_worker, cores
from toolgen.emit.datamodel import ClassSchema, Generate, generate_modules


@contextmanager
def class_process() -> Iterator[Generate]:
    """Gives what stands for `generate_modules` within the block."""
    if "datamodel_code_generator" in sys.modules or cores() < 2:
        yield generate_modules
        return
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=_serve, args=(theirs,))
    process.start()
    theirs.close()

    def generate(modules: Sequence[Sequence[ClassSchema]]) -> list[str]:
        with suppress(EOFError, OSError):
            ours.send(modules)
            texts: list[str] = ours.recv()
            return texts
        return generate_modules(modules)  # it has failed, and here the cause will show

    with ours:
        try:
            yield generate
        finally:
            process.kill()
            process.join()


def _serve(pipe: Connection) -> None:
    become_a_worker()
    with suppress(Exception):
        generate_modules([[ClassSchema("WarmUp", {"a": {}}, {"alias": True})]])
        while True:
            pipe.send(generate_modules(pipe.recv()))
