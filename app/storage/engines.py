"""Connections to the two database engines, each set up so that a commit is on disk."""

import sqlite3
from pathlib import Path

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import ArgumentError

from voxage.analysis.errors import InputError

POOL_SIZE = 8
WAIT_S = 30


def postgresql_engine(database_url: str) -> Engine:
    try:
        url = make_url(database_url)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        # The value is not shown, since it may hold a password.
        raise InputError(
            "VOXAGE_DATABASE_URL must look like postgresql://user:password@host/database. "
            "Leave it unset to use SQLite."
        )
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        pool_size=POOL_SIZE,
        max_overflow=POOL_SIZE,
        pool_timeout=WAIT_S,
        # Most statements stand alone; `Store` opens a transaction where several belong together.
        isolation_level="AUTOCOMMIT",
        hide_parameters=True,
        connect_args={"connect_timeout": 5, "client_encoding": "utf8"},
    )
    event.listen(engine, "connect", _configure_postgresql)
    return engine


def _configure_postgresql(connection: DBAPIConnection, _record: object) -> None:
    # Our queries are short, and compiling one of the dashboard's took longer than running it.
    connection.cursor().execute("SET jit = off")
    connection.commit()


def sqlite_engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        pool_size=POOL_SIZE,
        max_overflow=-1,
        hide_parameters=True,
        # No implicit transactions: `Store` says when one begins, and whether it writes.
        connect_args={"isolation_level": None, "timeout": WAIT_S},
    )
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
    # A listener who withdraws must not stay readable in the file's free pages.
    connection.execute("PRAGMA secure_delete = ON")
