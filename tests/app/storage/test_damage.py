"""Damaged files are named as users know them, stop no backup, and can be repaired."""

import zipfile
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from tests.support.admin import sign_in
from tests.support.listening import small_study, write_tones
from tests.support.processes import voxage
from voxage.analysis.errors import InputError
from voxage.analysis.progress import no_progress
from voxage.analysis.simulation.voices import write_corpus
from voxage.app.jobs import queue
from voxage.app.jobs.one_job import perform
from voxage.app.services import corpora
from voxage.app.services.models import runs
from voxage.app.services.models.training import compute_run
from voxage.app.services.studies.launch import launch_study
from voxage.app.services.studies.stimuli import stimuli_of
from voxage.app.settings import Settings
from voxage.app.storage import open_store
from voxage.app.storage.backup import back_up, restore
from voxage.app.storage.inventory import find_faults
from voxage.app.web.server import create_app


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def named(faults):
    return [each.what for each in faults]


def train(store, study):
    run = runs.queue_run(store, study, "null")
    perform(store, queue.claim_next(store, run.id))
    return store.files.model(runs.get_run(store, study, run.id).model_file)


def test_damage_is_named_backed_up_around_and_repaired(store, tmp_path):
    manifest = write_corpus(tmp_path / "voices", n_speakers=6, seed=1, duration_s=2)
    study = launch_study(store, manifest, "pilot", config='[design]\npool = "all"')
    model, stimuli = train(store, study), stimuli_of(store, study)
    assert find_faults(store) == []

    store.files.audio(stimuli[0].audio_hash).unlink()
    halve(store.files.audio(stimuli[1].audio_hash))
    stimuli[0].path(store).unlink()
    halve(stimuli[2].path(store))
    halve(model)
    assert named(find_faults(store)) == [
        f"Corpus pilot: the recording {stimuli[0].clip} is missing.",
        f"Corpus pilot: the recording {stimuli[1].clip} is damaged.",
        f"Study pilot: the stimulus of {stimuli[0].clip} is missing.",
        f"Study pilot: the stimulus of {stimuli[2].clip} is damaged.",
        "Study pilot: the saved model null is damaged.",
    ]

    model.unlink()
    assert back_up(store, tmp_path / "backup.zip") == find_faults(store)
    assert len(zipfile.ZipFile(tmp_path / "backup.zip").namelist()) == 1 + 4 + 4
    with closing(open_store(Settings(home=tmp_path / "restored"))) as restored:
        restore(restored, tmp_path / "backup.zip")
        as_missing = [each.replace("damaged", "missing") for each in named(find_faults(store))]
        assert named(find_faults(restored)) == as_missing
    with pytest.raises(InputError, match=f"damaged in the data folder: .*{stimuli[1].clip}"):
        compute_run(store, runs.list_runs(store, study)[0], no_progress)

    launch_study(store, manifest, "pilot")
    train(store, study)
    assert find_faults(store) == []


def test_the_command_fails_until_the_corpus_is_imported_again(sqlite_settings, tmp_path):
    manifest = write_tones(tmp_path / "tones")
    with closing(open_store(sqlite_settings)) as store:
        first = stimuli_of(store, launch_study(store, manifest, "pilot"))[0]
    halve(store.files.audio(first.audio_hash))
    halve(first.path(store))
    checked = voxage(sqlite_settings, "check")
    assert checked.returncode == 1
    assert "talker0-0.wav is damaged" in checked.stdout
    assert "voxage corpus import CORPUS --name pilot" in checked.stdout
    voxage(sqlite_settings, "corpus", "import", manifest, "--name", "pilot")
    assert voxage(sqlite_settings, "check").returncode == 0


def test_a_backup_fails_aloud_and_keeps_the_good_copies_that_it_replaces(sqlite_settings, tmp_path):
    with closing(open_store(sqlite_settings)) as store:
        first, second, *_ = stimuli_of(store, small_study(store))
        back_up(store, tmp_path / "nightly.zip")
    halve(store.files.audio(first.audio_hash))
    store.files.audio(second.audio_hash).unlink()
    again = voxage(sqlite_settings, "backup", tmp_path / "nightly.zip")
    assert again.returncode == 1
    assert f"{first.clip} is damaged" in again.stderr
    with closing(open_store(Settings(home=tmp_path / "restored"))) as restored:
        restore(restored, tmp_path / "nightly.zip")
        assert find_faults(restored) == []


def test_what_is_deleted_during_a_check_is_not_missing(store, tmp_path):
    corpora.import_corpus(store, write_tones(tmp_path / "tones"), "tones")

    def delete(_step, done, _total):
        if done == 1:
            corpora.delete_corpus(store, "tones")

    assert find_faults(store, delete) == []


def test_damaged_sounds_and_scripts_in_the_cache_are_made_again(sqlite_settings):
    with TestClient(create_app(sqlite_settings)) as client:
        store = client.app.state.store
        study = small_study(store, "[checks]\nheadphones = true")
        sign_in(client, store)
        urls = [f"/s/{study.name}/{name}.flac" for name in ("volume", "headphone-example")]
        first = {url: client.get(url).content for url in [*urls, "/admin/vega.js"]}
        cached = [path for path in sqlite_settings.cache_folder.rglob("*") if path.is_file()]
        assert len(cached) == 3
        for path in cached:
            halve(path)
        assert {url: client.get(url).content for url in first} == first


@pytest.mark.parametrize("kept_bytes", [0, 20_000, None])
def test_a_database_that_will_not_open_is_named_with_its_repair(sqlite_settings, kept_bytes):
    with closing(open_store(sqlite_settings)) as store:
        small_study(store)
    whole = (path := store.files.sqlite_database).read_bytes()
    path.write_bytes(bytes(len(whole)) if kept_bytes is None else whole[:kept_bytes])
    assert "restore your latest backup" in voxage(sqlite_settings, "check").stderr


def test_a_damaged_database_is_named(sqlite_settings, tmp_path):
    with closing(open_store(sqlite_settings)) as store, store.connect() as connection:
        where = "SELECT rootpage FROM sqlite_master WHERE name = 'judgment'"
        page = connection.exec_driver_sql(where).scalar()
    with store.files.sqlite_database.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    with closing(open_store(sqlite_settings)) as store:
        assert named(find_faults(store))[0].startswith("The database is damaged")
