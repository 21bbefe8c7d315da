"""Listeners get whole sound whatever has become of the stimuli, and are told how much."""

import shutil
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from tests.support.admin import sign_in
from tests.support.listening import ApiListener, draft_study, small_study
from tests.support.needs import real_speech
from voxage.analysis.errors import InputError
from voxage.app.services import corpora, studies
from voxage.app.services.listening.sittings import LOST_BY_THE_SERVER
from voxage.app.services.studies import stimuli
from voxage.app.services.studies.launch import launch_study
from voxage.app.services.studies.stimuli import describe_stimuli, download_bytes, stimuli_of
from voxage.app.storage import open_store
from voxage.app.storage.folder import DataFolder
from voxage.app.web.server import create_app


@pytest.mark.parametrize(("format", "media_type"), [("flac", "audio/flac"), ("mp3", "audio/mpeg")])
def test_a_missing_or_truncated_stimulus_is_made_again(store, format, media_type, caplog):
    study = small_study(store, f'[audio]\nformat = "{format}"')
    with TestClient(create_app(store.settings)) as client:
        url = ApiListener.enrol(client, study).trial["audio_url"]
        first = client.get(url)
        assert first.headers["content-type"] == media_type
        path = store.files.root / "stimuli" / url.rpartition("/")[2]

        shutil.rmtree(path.parent)
        assert client.get(url).content == first.content
        path.write_bytes(first.content[:-50])
        assert client.get(url, headers={"Range": "bytes=-9"}).content == first.content[-9:]
        assert caplog.text.count("has been made again") == 2

        path.unlink()
        shutil.rmtree(store.files.root / "audio")
        refusal = client.get(url)
        health = client.get("/healthz")
        assert (health.json()["status"], "talker" in health.text) == ("damaged", False)
        set_up = sign_in(client, store).get(f"/admin/studies/{study.name}/setup")
        assert "cannot hear 1 clip:</strong> talker" in set_up.text
        logged = [each.message for each in caplog.records if each.levelname == "ERROR"]

        manifest = store.files.root.parent / study.corpus / "speakers.csv"
        launch_study(store, manifest, study.name)
        assert client.get("/healthz").json() == {"status": "ok"}
    assert refusal.status_code == 503
    assert "talker" not in refusal.text
    assert "talker" in logged[-1]


def test_lost_sound_is_held_against_no_listener_and_keeps_newcomers_out(store):
    study = small_study(store)
    with TestClient(create_app(store.settings)) as client:
        person, other = (ApiListener.enrol(client, study) for _ in range(2))
        claim = {"problem": LOST_BY_THE_SERVER}
        assert other.request("PUT", f"/trials/{other.trial['id']}/problem", claim).is_client_error
        for folder in ("stimuli", "audio"):
            shutil.rmtree(store.files.root / folder)
        while person.trial:
            assert client.get(person.trial["audio_url"]).status_code == 503
            person.report()
        assert person.sitting()["outcome"] == "finished"

        door = f"/api/studies/{study.name}/listeners"
        assert client.post(door, json={"consent": True}).status_code == 409
        assert '"isPaused": true' in client.get(f"/s/{study.name}").text
        export_tab = sign_in(client, store).get(f"/admin/studies/{study.name}/export")
        assert "cannot hear 4 clips" in export_tab.text
        studies.stop_enrolment(store, study.name, "paused")
        with pytest.raises(InputError, match="missing or damaged"):
            studies.open_study(store, study.name)

        launch_study(store, store.files.root.parent / study.corpus / "speakers.csv", study.name)
        studies.open_study(store, study.name)
        assert ApiListener.enrol(client, study).trial


def test_processes_make_the_same_stimuli_and_name_the_same_faults(store, monkeypatch):
    study = small_study(store)
    listed = stimuli_of(store, study)
    by_threads = [each.path(store).read_bytes() for each in listed]
    shutil.rmtree(store.files.root / "stimuli")
    monkeypatch.setattr(stimuli, "FEWEST_CLIPS_FOR_PROCESSES", 1)
    monkeypatch.setattr(DataFolder, "holds_recording", lambda *_: True)
    store.files.audio(listed[0].audio_hash).write_text("no sound")
    with pytest.raises(InputError, match=f"{listed[0].clip} is not readable audio"):
        studies.open_study(store, study.name)
    assert [each.path(store).read_bytes() for each in listed[1:]] == by_threads[1:]


@pytest.fixture
def quick_store(sqlite_settings):
    with closing(open_store(sqlite_settings)) as store:
        yield store


@pytest.mark.parametrize("format", ["flac", "mp3"])
def test_the_stated_download_is_what_a_listener_fetches(quick_store, format):
    config = f'[audio]\nformat = "{format}"\n[design]\npool = "all"\nmax_trials = 4'
    study = small_study(quick_store, config, speakers=8, duration_s=4)
    with TestClient(create_app(quick_store.settings)) as client:
        trials = ApiListener.enrol(client, study).finish()
        fetched = sum(len(client.get(each["audio_url"]).content) for each in trials)
    assert download_bytes(quick_store, study) == pytest.approx(fetched, rel=0.15)


def test_online_listeners_fetch_under_30_mb_of_full_band_speech(quick_store):
    source = corpora.import_corpus(quick_store, real_speech("accent-archive-mp3"), "archive")
    config = '[design]\npool = "all"\npractice_trials = 0\n[checks]\nattention_checks = 0'
    draft = studies.create_study(quick_store, "s", source.name, preset="online", config=config)
    # The paper's 52 clips, and five for the practice and the attention checks.
    share = len(stimuli_of(quick_store, draft)) / 57
    assert download_bytes(quick_store, draft) / share < 30e6


def test_the_methods_say_how_clips_were_served(quick_store):
    online = draft_study(quick_store, preset="online").protocol
    assert "-23 LUFS" in describe_stimuli(online)
    assert "MP3 at a constant 96 kbit/s" in describe_stimuli(online)
