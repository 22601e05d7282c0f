"""Real OpenAPI documents import, build and pass their generated tests.

This takes a sample of each. `python -m benchmarks.openapi_corpus` takes every operation.
"""

import random

import pytest

from tests.corpus.openapi import (
    DOCUMENTS,
    document_path,
    longest_definition,
    tool_names,
)
from tests.support import Project, needs_corpus, run_python

pytestmark = [pytest.mark.full, needs_corpus]

SAMPLE = 4
#: Recursive or outsized, which a sample would seldom meet.
HARD = {"qdrant": ["count_points"], "stripe": ["PostPaymentIntents"]}


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """One project, with a service for each document."""
    project = Project(tmp_path_factory.mktemp("openapi"))
    commands = []
    for name in DOCUMENTS:
        path = document_path(name, project.root)
        chosen = random.Random(0).sample(tool_names(path), SAMPLE) + HARD.get(name, [])
        options = [word for tool in chosen for word in ("--operation", tool)]
        commands.append(["import", path, "--service", name, *options])
        assert project.errors(*commands[-1]) == []
    return project, commands


def test_a_sample_builds_within_the_limit_and_passes_its_tests(imported):
    project, _ = imported
    package = project.build()
    assert len(package.CATALOG.entries) >= SAMPLE * len(DOCUMENTS)
    assert 14_000 < longest_definition(project.out) <= 16_000
    tested = run_python("-m", "pytest", "-q", "generated/tests", cwd=project.root)
    assert tested.returncode == 0, tested.stdout[-3000:]


def test_an_unchanged_document_has_no_drift(imported):
    project, commands = imported
    for command in commands[::3]:
        assert project.errors(*command, "--check") == []
