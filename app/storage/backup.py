"""Everything that is stored, as one file, and back again on either database engine.

A backup is a zip of the recordings, stimuli and saved models, and a SQLite copy of the
database. An old backup therefore opens through the same migrations as an old database.
"""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, Table, func, insert, literal, select, update

from voxage.analysis.errors import InputError
from voxage.analysis.progress import Progress, no_progress
from voxage.analysis.tables import whole_file

from ..errors import ConflictError
from ..schema import metadata
from ..schema.runs import run
from ..settings import Settings
from . import Store, migrating
from .folder import KEPT_FOLDERS, DataFolder
from .inventory import Fault, StoredFile, still_wanted, stored_files

DATABASE = DataFolder(Path()).sqlite_database.name
_DATA_FILE = re.compile(rf"({'|'.join(KEPT_FOLDERS)})/\w[\w.-]*")
_ROWS_AT_ONCE = 10_000


def back_up(store: Store, target: Path, progress: Progress = no_progress) -> list[Fault]:
    """Copy one consistent moment, while listeners go on answering.

    It gives the files that are missing or damaged. The backup that it replaces may have their only
    good copies, so those are carried over.
    """
    if target.exists() and not _is_backup(target):
        raise InputError(f"{target} exists and is not a voxage backup. Choose another name.")
    with _scratch_store(store, target) as copy:
        migrating.upgrade(copy.engine)
        try:
            with store.read() as source, copy.write() as sink:
                _copy_tables(source, sink, progress)
                files = stored_files(source, store.files)
        finally:
            store.empty_log()
        finished = copy.files.root / "backup.zip"
        with whole_file(finished) as scratch:
            scratch.touch(mode=0o600)  # it holds personal data and password hashes
            with zipfile.ZipFile(scratch, "w", strict_timestamps=False) as archive:
                lacking = _add_files(archive, store.files, files, progress)
                faults = still_wanted(store, lacking)
                _carry_over(target, archive, store.files, faults)
                _forget_models(copy, {*lacking} - {*faults})
                copy.close()  # folds SQLite's write-ahead log into the one file
                archive.write(copy.files.sqlite_database, DATABASE, zipfile.ZIP_DEFLATED, 1)
        finished.replace(target.resolve())
    return faults


def restore(store: Store, backup: Path, progress: Progress = no_progress) -> None:
    """Fill an empty store from a backup. The rows appear last, and all at once."""
    if not _is_backup(backup):
        raise InputError(f"{backup} is missing, cut short, or not a voxage backup.")
    with store.connect() as connection:
        _refuse_if_in_use(connection)
    try:
        with (
            zipfile.ZipFile(backup) as archive,
            _scratch_store(store, store.files.root / "restore") as copy,
        ):
            archive.extract(DATABASE, copy.files.root)
            migrating.upgrade(copy.engine, holder="The backup")
            _extract_files(archive, copy.files, progress)
            store.files.adopt(copy.files)
            with copy.read() as source, store.write(bulk=True) as sink:
                _refuse_if_in_use(sink)
                _copy_tables(source, sink, progress)
                _continue_numbering(sink)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{backup} is damaged, so nothing was restored: {error}") from error


def _is_backup(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return DATABASE in archive.namelist()


@contextmanager
def _scratch_store(store: Store, beside: Path) -> Iterator[Store]:
    with (
        store.files.folder_for_copy(beside) as folder,
        closing(Store(Settings(home=folder, database_url=None))) as scratch,
    ):
        yield scratch


def _copy_tables(source: Connection, sink: Connection, progress: Progress) -> None:
    tables = metadata.sorted_tables
    for done, table in enumerate(tables, 1):
        rows = select(table).order_by(*table.primary_key).execution_options(yield_per=_ROWS_AT_ONCE)
        for batch in source.execute(rows).mappings().partitions():
            sink.execute(insert(table), [dict(row) for row in batch])
        progress("Copying tables", done, len(tables))


def _add_files(
    archive: zipfile.ZipFile, files: DataFolder, listed: list[StoredFile], progress: Progress
) -> list[Fault]:
    faults, added = [], set[Path]()
    for done, each in enumerate(listed, 1):
        if not (fault := each.fault()) and each.path not in added:
            try:
                archive.write(each.path, each.path.relative_to(files.root))
                added.add(each.path)
            except FileNotFoundError:  # a model that was deleted this moment
                fault = each.fault()
        faults += [fault] if fault else []
        progress("Copying files", done, len(listed))
    return faults


def _carry_over(
    earlier: Path, archive: zipfile.ZipFile, files: DataFolder, faults: list[Fault]
) -> None:
    names = {each.path.relative_to(files.root).as_posix() for each in faults}
    if not (names and earlier.exists()):
        return
    with zipfile.ZipFile(earlier) as source:
        for name in sorted(names.intersection(source.namelist()).difference(archive.namelist())):
            with suppress(zipfile.BadZipFile):
                archive.writestr(name, source.read(name))


def _forget_models(copy: Store, deleted: set[Fault]) -> None:
    """Only a model's file can go during a backup. Its run then keeps just its estimates."""
    theirs = run.c.model_file.in_([each.path.name for each in deleted])
    with copy.write() as connection:
        connection.execute(update(run).where(theirs).values(model_file=None))


def _refuse_if_in_use(connection: Connection) -> None:
    used = [table.name for table in metadata.sorted_tables if _has_rows(connection, table)]
    if used:
        raise ConflictError(
            f"The database is not empty (it has rows in: {', '.join(used)}), and a restore never "
            "overwrites. Point VOXAGE_HOME at a new folder, and VOXAGE_DATABASE_URL, if you use "
            "it, at a new database."
        )


def _has_rows(connection: Connection, table: Table) -> bool:
    return connection.scalar(select(literal(1)).select_from(table).limit(1)) is not None


def _extract_files(archive: zipfile.ZipFile, files: DataFolder, progress: Progress) -> None:
    names = [name for name in archive.namelist() if _DATA_FILE.fullmatch(name)]
    for done, name in enumerate(names, 1):
        with whole_file(files.root / name) as scratch, scratch.open("wb") as sink:
            shutil.copyfileobj(archive.open(name), sink)
        progress("Copying files", done, len(names))


def _continue_numbering(connection: Connection) -> None:
    """PostgreSQL's id sequences know nothing of rows that were inserted with their ids."""
    if connection.dialect.name != "postgresql":
        return
    for table in metadata.sorted_tables:
        if (column := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(f'"{table.name}"', column.name)
            connection.execute(select(func.setval(sequence, func.max(column))))
