"""A store in PostgreSQL, for processes on any number of machines."""

import math
from importlib import import_module
from typing import Any

from ..runtime.core.libraries import require
from ._sql import TABLES, SqlStore

POSTGRES_NEEDS = {"psycopg": "psycopg[binary]>=3.2"}

#: Any number that other users of advisory locks are unlikely to choose.
_SETUP_LOCK = int.from_bytes(b"toolgen")


class PostgresStore(SqlStore):
    """Connects on first use, and makes its three tables if they are not there."""

    placeholder = "%s"

    def __init__(self, conninfo: str, *, timeout: float = 10.0) -> None:
        """`conninfo` is a URL or a connection string, as libpq reads them."""
        require("PostgresStore", POSTGRES_NEEDS)
        # Only now, so that `SqliteStore` can be imported where psycopg is absent.
        self._psycopg = import_module("psycopg")
        try:
            given = self._psycopg.conninfo.conninfo_to_dict(conninfo)
        except self._psycopg.ProgrammingError:
            # Its message would repeat the text, and so the password.
            raise ValueError(
                "PostgresStore takes a URL such as postgresql://user@host/database."
            ) from None
        super().__init__(timeout)
        limits = {
            "connect_timeout": math.ceil(timeout),
            "tcp_user_timeout": round(timeout * 1000),
        }
        self._parameters = limits | given

    def _connect(self) -> Any:
        connection = self._psycopg.connect(
            autocommit=True, prepare_threshold=None, **self._parameters
        )
        try:
            connection.execute(f"SET statement_timeout = {round(self._timeout * 1000)}")
            # Asked first, so that a role which may not create tables can use existing ones.
            if (
                connection.execute("SELECT to_regclass('toolgen_store')").fetchone()[0]
                is None
            ):
                with connection.transaction():
                    connection.execute(f"SELECT pg_advisory_xact_lock({_SETUP_LOCK})")
                    connection.execute(TABLES)
        except BaseException:
            connection.close()
            raise
        return connection

    def _run(self, sql: str, *values: object) -> list[Any]:
        """Tried again if the server had closed the connection, as it does on a restart.

        That is safe for every statement: a claim that was taken twice reads as running.
        """
        kept = self._connection
        try:
            return super()._run(sql, *values)
        except self._psycopg.OperationalError as error:
            if kept is None or isinstance(error, self._psycopg.errors.QueryCanceled):
                raise
        return super()._run(sql, *values)
