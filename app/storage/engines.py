"""SQLite, set up so that a commit is on disk, and the limits that both engines share."""

import math
import sqlite3
import sys
import threading
import time
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DatabaseError

from voxage.analysis.errors import InputError

POOL_SIZE = 8
WAIT_S = 30
RESTORE_IT = "Keep a copy of the data folder, and restore your latest backup into a new one."

_NETWORK_FILE_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "davfs", "afs"),
    *("ceph", "glusterfs", "lustre", "gpfs", "beegfs", "sshfs", "rclone", "s3fs", "gcsfuse"),
}


def set_patience(connection: Connection, seconds: float | None) -> None:
    """How long this use of a connection waits for PostgreSQL to answer. None is no limit."""
    if connection.dialect.name == "postgresql":
        connection.connection.driver_connection.patience_s = seconds  # type: ignore[union-attr]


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


class SqliteWriter:
    """SQLite has one writer at a time. Waiting here is fair and quick, but between processes it
    polls, so one that writes without a break would keep listeners' answers out for seconds."""

    LONGEST_RUN_S = 0.4
    BREAK_S = 0.12  # SQLite looks again at least every tenth of a second

    def __init__(self, *, gives_way: bool) -> None:
        self._lock = threading.Lock()
        self._gives_way = gives_way
        self._run_began_s = self._last_ended_s = -math.inf

    def __enter__(self) -> None:
        if self._gives_way:
            self._take_a_break_if_due()
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._last_ended_s = time.monotonic()
        self._lock.release()

    def _take_a_break_if_due(self) -> None:
        now_s = time.monotonic()
        if now_s - self._last_ended_s >= self.BREAK_S:
            self._run_began_s = now_s
        elif now_s - self._run_began_s >= self.LONGEST_RUN_S:
            time.sleep(self.BREAK_S)
            self._run_began_s = time.monotonic()


def explain_failure(error: DatabaseError) -> str:
    if getattr(error.orig, "sqlite_errorname", None) in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
        return f"The database is damaged: {error.orig}. {RESTORE_IT}"
    return f"The database failed: {error.orig}"


def refuse_network_folder(folder: Path) -> None:
    """SQLite's locks and log do not hold over a network, and it would not notice."""
    if kind := _network_file_system(folder):
        raise InputError(
            f"The data folder {folder} is on a network drive ({kind}), where SQLite can lose "
            "answers. Set VOXAGE_HOME to a folder on this computer's own disk, and move the data "
            "folder there if you have one; or set VOXAGE_DATABASE_URL to use PostgreSQL."
        )


def _network_file_system(folder: Path) -> str | None:
    if sys.platform == "win32":  # The folder is resolved, so a mapped letter shows its share.
        return folder.drive if folder.drive.startswith("\\\\") else None
    import psutil

    mounts = {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
    kind = next((mounts[each] for each in (folder, *folder.parents) if each in mounts), "")
    return kind if kind.removeprefix("fuse.") in _NETWORK_FILE_SYSTEMS else None


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
    # On macOS a plain sync stops at the drive's cache, which a power cut empties.
    connection.execute("PRAGMA fullfsync = ON")
    connection.execute("PRAGMA foreign_keys = ON")
    # A listener who withdraws must not stay readable in the file's free pages.
    connection.execute("PRAGMA secure_delete = ON")
