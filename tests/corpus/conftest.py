import pytest

from tests.corpus.data import called_tools, import_and_build, listed_tools


@pytest.fixture(scope="session")
def listed(tmp_path_factory):
    return import_and_build(tmp_path_factory.mktemp("listed"), listed_tools())


@pytest.fixture(scope="session")
def called(tmp_path_factory):
    _, package, skipped = import_and_build(
        tmp_path_factory.mktemp("called"), called_tools()
    )
    assert skipped == []
    return package
