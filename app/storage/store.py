"""One handle on everything that is stored: the data folder, and three ways to the database."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import OperationalError

from voxage.analysis.errors import InputError

from ..settings import Settings
from . import migrating
from .engines import (
    RESTORE_IT,
    WAIT_S,
    SqliteWriter,
    refuse_network_folder,
    set_patience,
    sqlite_engine,
)
from .folder import DataFolder, remove_hidden_copies

FROZEN_AFTER_S = 10
"""PostgreSQL ends a write that is silent this long, so a frozen process cannot keep its locks."""
LOCK_WAIT_S = 20


class Store:
    def __init__(self, settings: Settings, *, serving: bool = False) -> None:
        """A store that is not `serving` listeners lets those that are have their turn."""
        self.settings = settings
        self.files = DataFolder(settings.home)
        self.is_sqlite = settings.database_url is None
        self.engine = _engine(settings, self.files)
        self._writer: AbstractContextManager[Any] = (
            SqliteWriter(gives_way=not serving) if self.is_sqlite else nullcontext()
        )

    def connect(self) -> AbstractContextManager[Connection]:
        """A connection on which each statement stands alone and commits by itself."""
        return self.engine.connect()

    def read(self) -> AbstractContextManager[Connection]:
        """A transaction whose queries all see the same moment."""
        return self._transaction("BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ")

    @contextmanager
    def at_one_moment(self) -> Iterator["Store"]:
        """The same for whole services: a store to read from, in which nothing changes."""
        with self.read() as connection:
            yield _Moment(self, connection)

    @contextmanager
    def write(self, *, bulk: bool = False) -> Iterator[Connection]:
        """A transaction that is committed, whole, when the block ends without an error.

        On SQLite it runs alone. On PostgreSQL, lock what you depend on with `with_for_update`.
        There, only a `bulk` write, which must lock nothing that listeners need, may take its time.
        """
        begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
        if not bulk:
            begin += f"; SET LOCAL idle_in_transaction_session_timeout = '{FROZEN_AFTER_S}s'"
            begin += f"; SET LOCAL lock_timeout = '{LOCK_WAIT_S}s'"
        with self._writer, self._transaction("BEGIN IMMEDIATE", begin) as connection:
            if bulk:
                set_patience(connection, None)
            yield connection

    def exclusive(self, what: str, *, busy: str | None = None) -> AbstractContextManager[None]:
        """Keep other threads and processes off `what`, for work too slow for a transaction.

        It waits its turn or, given `busy`, soon refuses in those words. A thread may enter twice,
        and the lock of a process that is killed is free at once.
        """
        return self.files.lock(what, busy)

    def forget_deleted(self) -> None:
        """After deleting personal data: clear the places where it could still be read."""
        self.files.remove_abandoned_copy()
        self.empty_log()

    def empty_log(self) -> None:
        """Also after a long read, for which SQLite has kept whatever was deleted meanwhile."""
        if not self.is_sqlite:
            return
        with suppress(OperationalError), self.connect() as connection:  # the disk may be full
            # Writers wait while the log is emptied, so it gives up quickly.
            connection.exec_driver_sql("PRAGMA busy_timeout = 200")
            try:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {WAIT_S * 1000}")

    def ping(self, patience_s: float) -> None:
        with self.connect() as connection:
            set_patience(connection, patience_s)
            connection.exec_driver_sql("SELECT version_num FROM alembic_version")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, sqlite_begin: str, postgresql_begin: str) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            connection.exec_driver_sql(sqlite_begin if self.is_sqlite else postgresql_begin)
            yield connection
            connection.commit()


class _Moment(Store):
    def __init__(self, store: Store, reading: Connection) -> None:
        vars(self).update(vars(store))
        self._reading = reading

    def connect(self) -> AbstractContextManager[Connection]:
        return nullcontext(self._reading)

    read = connect


def open_store(settings: Settings, *, create: bool = True, serving: bool = False) -> Store:
    """Open the database, migrating it if it is new or older than this release."""
    store = Store(settings, serving=serving)
    database = store.files.sqlite_database
    is_new_file = store.is_sqlite and not (database.exists() and database.stat().st_size)
    if is_new_file and database.exists() and any(store.files.recordings.glob("*")):
        raise InputError(f"The database is damaged: {database} is empty. {RESTORE_IT}")
    if is_new_file and not create:
        raise InputError(
            f"There is no voxage data in {settings.home}. Run this where you ran `voxage start`, "
            "or set VOXAGE_HOME to the data folder."
        )
    if store.is_sqlite:
        refuse_network_folder(settings.home)
    # Listeners' answers are personal data, so other accounts on the machine are kept out.
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if is_new_file or migrating.stored_revision(store.engine) != migrating.known_revisions()[0]:
        # Two processes that switch a new SQLite file to WAL at once would fail instead of waiting.
        with store.exclusive("schema"):
            migrating.upgrade(store.engine)
        remove_hidden_copies(settings.home)
    store.files.remove_abandoned_copy()
    return store


def _engine(settings: Settings, files: DataFolder) -> Engine:
    if settings.database_url is None:
        return sqlite_engine(files.sqlite_database)
    from .postgresql import postgresql_engine

    return postgresql_engine(settings.database_url)
