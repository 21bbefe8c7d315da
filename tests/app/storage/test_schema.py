"""The migrations make the schema that the code expects, on both engines."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import insert, inspect, select

from tests.support.listening import rows
from tests.support.needs import ON_WINDOWS
from tests.support.processes import voxage
from voxage.analysis.errors import InputError
from voxage.app.schema import metadata
from voxage.app.schema.corpora import corpus
from voxage.app.settings import Settings
from voxage.app.storage import migrating, open_store


def test_the_migrations_equal_the_tables(store):
    with store.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_every_foreign_key_has_an_index(store):
    """Without one, deleting a single parent row reads the whole table, and answers wait."""
    database, keys, bare = inspect(store.engine), 0, []
    for table in database.get_table_names():
        indexes = [*database.get_indexes(table), *database.get_unique_constraints(table)]
        indexed = [each["column_names"] for each in indexes]
        indexed.append(database.get_pk_constraint(table)["constrained_columns"])
        for key in (each["constrained_columns"] for each in database.get_foreign_keys(table)):
            keys += 1
            if not any(columns[: len(key)] == key for columns in indexed):
                bare.append((table, key))
    assert keys == len([key for table in metadata.tables.values() for key in table.foreign_keys])
    assert bare == []


def test_the_names_of_the_files_are_alembics_revisions():
    scripts = ScriptDirectory.from_config(migrating.alembic_config()).walk_revisions()
    assert migrating.known_revisions() == [script.revision for script in scripts]


def test_a_database_from_a_newer_release_is_refused(store):
    with store.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match=r"newer voxage \(schema 9999"):
        open_store(store.settings)


def test_processes_that_start_together_migrate_once(settings, tmp_path):
    def start(number):
        # On PostgreSQL they may be on different machines, with no folder to lock.
        home = tmp_path / str(number) if settings.database_url else settings.home
        own = settings.model_copy(update={"home": home})
        return voxage(own, "user", "add", f"person{number}")

    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(start, range(3)):
            assert result.returncode == 0, result.stderr


def test_a_write_that_fails_leaves_nothing(store):
    def write_then_fail():
        with store.write() as connection:
            connection.execute(insert(corpus).values(name="a", fingerprint="", synthetic=False))
            raise KeyError

    with pytest.raises(KeyError):
        write_then_fail()
    assert rows(store, select(corpus)) == []


def test_a_read_sees_one_moment(store):
    with store.read() as reading:
        assert reading.execute(select(corpus)).all() == []
        with store.write() as writing:
            writing.execute(insert(corpus).values(name="a", fingerprint="", synthetic=False))
        assert reading.execute(select(corpus)).all() == []
    assert len(rows(store, select(corpus))) == 1


def test_sqlite_commits_to_disk_and_keeps_its_folder_private(sqlite_settings):
    with closing(open_store(sqlite_settings)) as store, store.connect() as connection:
        pragmas = ["journal_mode", "synchronous", "fullfsync", "foreign_keys"]
        values = [connection.exec_driver_sql(f"PRAGMA {each}").scalar() for each in pragmas]
    assert values == ["wal", 2, 1, 1]
    assert sqlite_settings.home.stat().st_mode & 0o077 == 0 or ON_WINDOWS


@pytest.mark.skipif(ON_WINDOWS, reason="there, a share is known by its path")
@pytest.mark.parametrize("kind", ["nfs4", "cifs", "smbfs", "fuse.sshfs"])
def test_sqlite_refuses_a_network_drive(tmp_path, monkeypatch, kind):
    table = {"/": "ext4", tmp_path / "share": kind, tmp_path / "share" / "disk": "apfs"}
    mounts = [SimpleNamespace(mountpoint=str(at), fstype=each) for at, each in table.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    with pytest.raises(InputError, match=rf"network drive \({kind}\)"):
        open_store(Settings(home=tmp_path / "share" / "lab" / "home"))
    assert not (tmp_path / "share").exists()
    for local in ("shared", "share/disk/home"):
        open_store(Settings(home=tmp_path / local)).close()


@pytest.mark.parametrize("url", ["mysql://me:secret@localhost/db", "secret"])
def test_a_wrong_database_url_is_refused_without_showing_it(tmp_path, url):
    with pytest.raises(InputError, match="must look like postgresql://") as refusal:
        open_store(Settings(home=tmp_path, database_url=url))
    assert "secret" not in str(refusal.value)
