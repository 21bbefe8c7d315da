"""A backup, restored on either engine, gives the same exports and a study that goes on."""

import sqlite3
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from tests.support.listening import ApiListener, small_study, write_tones
from tests.support.needs import ON_WINDOWS
from tests.support.processes import environment, wait_until
from voxage.analysis.errors import InputError
from voxage.app.services import corpora
from voxage.app.services.listening.rehearsal import count_simulated, simulate_listeners
from voxage.app.services.models.imported import import_predictions
from voxage.app.services.results import study_judgments
from voxage.app.services.results.exports import export
from voxage.app.services.results.exports.columns import TABLES
from voxage.app.services.studies import get_study, list_studies
from voxage.app.settings import Settings
from voxage.app.storage import open_store
from voxage.app.storage.backup import DATABASE, back_up, restore
from voxage.app.web.server import create_app


@pytest.fixture
def empty(tmp_path):
    with closing(open_store(Settings(home=tmp_path / "empty"))) as store:
        yield store


def exports(store, name):
    return {what: export(store, get_study(store, name), what).content for what in TABLES}


@pytest.mark.parametrize("engine", ["to-sqlite", "to-postgresql"])
def test_exports_are_identical_and_a_listener_carries_on(store, engine, request, tmp_path):
    study = small_study(store, preset="minematsu", rehearsal=True, speakers=6)
    simulate_listeners(store, study, 5)
    (tmp_path / "theirs.csv").write_text("speaker,estimate\ntalker0,31.123456789\ntalker1,40\n")
    import_predictions(store, study, tmp_path / "theirs.csv", "theirs")
    with TestClient(create_app(store.settings)) as client:
        halfway = ApiListener.enrol(client, study, age=30)
        halfway.answer()
    back_up(store, tmp_path / "backup.zip")

    url = None if engine == "to-sqlite" else request.getfixturevalue("postgres").new_database()
    with closing(open_store(Settings(home=tmp_path / "server", database_url=url))) as restored:
        restore(restored, tmp_path / "backup.zip")
        assert exports(restored, study.name) == exports(store, study.name)
        with TestClient(create_app(restored.settings)) as halfway.client:
            assert halfway.client.get(halfway.trial["audio_url"]).content.startswith(b"fLaC")
            assert len(halfway.finish()) == 5
            assert len(ApiListener.enrol(halfway.client, study).finish()) == 6


def test_a_backup_of_a_live_study_is_one_consistent_moment(store, empty, tmp_path):
    study = small_study(store, rehearsal=True)
    with ThreadPoolExecutor(1) as background:
        arriving = background.submit(simulate_listeners, store, study, 80)
        wait_until(lambda: count_simulated(store, study), interval_s=0.001)
        back_up(store, tmp_path / "backup.zip")
        arriving.result()
    restore(empty, tmp_path / "backup.zip")
    restored = get_study(empty, study.name)
    assert len(study_judgments(empty, restored)) == 4 * count_simulated(empty, restored) > 0


KILLED_WHILE_COPYING_FILES = """
import os, pathlib, sys
from voxage.app.settings import Settings
from voxage.app.storage import backup, open_store
def progress(step, *_):
    if step == "Copying files":
        os._exit(9)
getattr(backup, sys.argv[1])(open_store(Settings()), pathlib.Path(sys.argv[2]), progress)
"""


def test_what_a_killed_backup_or_restore_leaves_goes_with_the_next_withdrawal(empty, tmp_path):
    def killed(settings, *arguments):
        command = [sys.executable, "-c", KILLED_WHILE_COPYING_FILES, *arguments]
        assert subprocess.run(command, env=environment(settings)).returncode == 9
        (left,) = filter(Path.is_dir, tmp_path.rglob("*.unfinished"))
        assert (left / DATABASE).exists()

    study, target = small_study(empty), tmp_path / "elsewhere" / "backup.zip"
    with TestClient(create_app(empty.settings)) as client:
        person = ApiListener.enrol(client, study, participant_id="somebody", session_id="1")
        killed(empty.settings, "back_up", target)
        assert person.request("DELETE", "/sitting").is_success
    assert list(target.parent.iterdir()) == []

    back_up(empty, target)
    other = Settings(home=tmp_path / "other")
    killed(other, "restore", target)
    open_store(other).close()
    assert list(other.home.rglob(DATABASE)) == [other.home / DATABASE]
    assert list(other.home.rglob("audio/*")) == []


def test_a_corpus_that_is_deleted_during_a_backup_is_whole_in_it(store, tmp_path):
    corpora.import_corpus(store, write_tones(tmp_path / "tones"), "tones")
    with ThreadPoolExecutor(1) as other:

        def delete(step, done, _total):
            if (step, done) == ("Copying files", 1):
                wait([other.submit(corpora.delete_corpus, store, "tones")], timeout=0.3)

        assert back_up(store, tmp_path / "backup.zip", delete) == []
    assert corpora.list_corpora(store) == []


def test_a_backup_in_progress_is_not_taken_for_an_abandoned_one(empty, tmp_path):
    small_study(empty)
    hidden = tmp_path / ".partial-old" / DATABASE
    hidden.parent.mkdir()
    hidden.touch()
    with ThreadPoolExecutor(1) as other:
        back_up(empty, tmp_path / "b.zip", lambda *_: other.submit(empty.forget_deleted).result())
    assert DATABASE in zipfile.ZipFile(tmp_path / "b.zip").namelist()
    assert not hidden.parent.exists()


def test_neither_command_overwrites_what_is_not_its_own(empty, tmp_path):
    small_study(empty)
    (tmp_path / "thesis.docx").write_text("years of work")
    with pytest.raises(InputError, match="not a voxage backup"):
        back_up(empty, tmp_path / "thesis.docx")
    back_up(empty, tmp_path / "backup.zip")
    assert (tmp_path / "backup.zip").stat().st_mode & 0o077 == 0 or ON_WINDOWS
    with pytest.raises(InputError, match="not empty"):
        restore(empty, tmp_path / "backup.zip")


def test_damaged_and_newer_backups_restore_nothing(sqlite_settings, empty, tmp_path):
    backup = tmp_path / "backup.zip"
    with closing(open_store(sqlite_settings)) as store:
        small_study(store)
        back_up(store, backup)
    whole = backup.read_bytes()
    flipped = [whole[:at] + bytes(64) + whole[at + 64 :] for at in (200, len(whole) // 2)]
    for damaged in [whole[:-100], *flipped]:
        backup.write_bytes(damaged)
        with pytest.raises(InputError, match=r"cut short|damaged"):
            restore(empty, backup)
        assert list(empty.files.root.rglob("audio/*")) == []

    with closing(sqlite3.connect(store.files.sqlite_database)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    with zipfile.ZipFile(backup, "w") as archive:
        archive.write(store.files.sqlite_database, DATABASE)
    with pytest.raises(InputError, match="backup was written by a newer voxage"):
        restore(empty, backup)
    assert list_studies(empty) == []
