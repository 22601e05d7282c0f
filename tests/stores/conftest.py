"""Each kind of store, new for every test. PostgreSQL is the server that `.ci/run` starts."""

import os
import sqlite3
from contextlib import closing, contextmanager
from importlib import import_module
from types import SimpleNamespace
from uuid import uuid4

import psycopg
import pytest

SERVER = os.environ.get("TOOLGEN_TEST_POSTGRES")
POSTGRES = pytest.param(
    "postgres",
    marks=[
        pytest.mark.full,
        pytest.mark.skipif(not SERVER, reason="TOOLGEN_TEST_POSTGRES is not set"),
    ],
)
shared_kinds = pytest.mark.parametrize("database", ["sqlite", POSTGRES], indirect=True)


@pytest.fixture
def stores(tools):
    return import_module(f"{tools.__name__}.stores")


@pytest.fixture(params=["memory", "sqlite", POSTGRES])
def database(request, stores, tmp_path):
    """`open()` gives a store, as another process would. It fails within `down()`."""
    if request.param == "memory":
        store = stores.MemoryStore()
        yield SimpleNamespace(open=lambda: store)
        return
    kind, make = {
        "sqlite": (stores.SqliteStore, sqlite_file),
        "postgres": (stores.PostgresStore, postgres_database),
    }[request.param]
    opened = []

    def open_store(**options):
        opened.append(kind(made.address, **options))
        return opened[-1]

    with make(tmp_path) as made:
        yield SimpleNamespace(open=open_store, kind=kind.__name__, **vars(made))
        for store in opened:
            store.close()


@contextmanager
def sqlite_file(folder):
    path = folder / "a ?#% store.db"

    def connect():
        return closing(sqlite3.connect(path, isolation_level=None))

    @contextmanager
    def down():
        with connect() as other:
            other.execute("BEGIN EXCLUSIVE")
            yield

    yield SimpleNamespace(address=str(path), connect=connect, down=down)


@contextmanager
def postgres_database(folder):
    name = f"test_{uuid4().hex}"
    address = psycopg.conninfo.make_conninfo(SERVER, dbname=name)
    with psycopg.connect(SERVER, autocommit=True) as admin:

        @contextmanager
        def down():
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            admin.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s",
                [name],
            )
            yield
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

        admin.execute(f"CREATE DATABASE {name}")
        yield SimpleNamespace(
            address=address,
            connect=lambda: psycopg.connect(address, autocommit=True),
            down=down,
        )
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
