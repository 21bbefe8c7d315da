"""Any two commands, pages or jobs on one study leave it whole."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from tests.support.listening import draft_study, write_tones
from voxage.analysis.errors import InputError
from voxage.app.errors import ConflictError
from voxage.app.jobs import queue
from voxage.app.services import corpora, studies
from voxage.app.services.models import ready_ages, runs
from voxage.app.services.studies import selection
from voxage.app.services.studies.launch import open_with_models
from voxage.app.storage.inventory import find_faults

EVERYBODY = '[design]\npool = "all"'


def save(store, draft, config):
    return studies.create_study(store, draft.name, draft.corpus, config=config, replacing=draft)


def twice_at_once(action):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda _: action(), range(2)))


def test_a_draft_cannot_be_saved_or_deleted_while_it_opens(store):
    draft, refusals = draft_study(store), []

    def meanwhile(_step, done, _total):
        if done == 1:
            with ThreadPoolExecutor(2) as others:
                saving = others.submit(save, store, draft, "seed = 1")
                deleting = others.submit(studies.delete_draft, store, draft.name)
            refusals.extend(str(each.exception()) for each in (saving, deleting))

    opened = studies.open_study(store, draft.name, meanwhile)
    assert ["is being opened" in each for each in refusals] == [True, True]
    assert (opened.protocol, opened.notes) == (draft.protocol, draft.notes)
    assert len(studies.scored_clips(store, opened)) == 4
    assert find_faults(store) == []
    with pytest.raises(ConflictError, match="has been opened"):
        save(store, draft, "seed = 1")


def test_a_stale_edit_is_refused_though_a_queued_model_makes_none_stale(store):
    first = draft_study(store, EVERYBODY)
    runs.queue_run(store, first, "null")
    save(store, first, '[text]\nconsent = "Approved."')
    with pytest.raises(ConflictError, match="changed since"):
        save(store, first, "seed = 1")
    assert studies.get_study(store, first.name).protocol.text.consent == "Approved."


def test_creating_saving_and_opening_twice_succeed(store):
    corpus = draft_study(store).corpus
    one, other = twice_at_once(lambda: studies.create_study(store, "twice", corpus))
    assert one == other
    with pytest.raises(ConflictError, match="exists"):
        studies.create_study(store, "twice", corpus, config="seed = 1")
    saved, again = twice_at_once(lambda: save(store, one, EVERYBODY))
    assert saved == again != one
    twice_at_once(lambda: open_with_models(store, "twice"))
    assert studies.get_study(store, "twice").state == "open"
    assert [run.name for run in runs.list_runs(store, saved)].count("null") == 1


def test_a_closed_study_cannot_be_paused_and_a_draft_cannot_be_stopped(store):
    name = draft_study(store).name
    with pytest.raises(ConflictError, match="not been opened"):
        studies.stop_enrolment(store, name, "closed")
    studies.open_study(store, name)
    for state in ("paused", "paused", "closed", "closed"):
        assert studies.stop_enrolment(store, name, state).state == state
    with pytest.raises(ConflictError, match="has been closed"):
        studies.stop_enrolment(store, name, "paused")
    assert studies.get_study(store, name).state == "closed"


def test_closing_is_never_undone_by_an_opening_that_began_before(store):
    name, refusals = studies.open_study(store, draft_study(store).name).name, []
    paused = studies.stop_enrolment(store, name, "paused")
    next((store.files.root / "stimuli").iterdir()).unlink()

    def meanwhile(*_):
        with ThreadPoolExecutor(1) as other:
            refusals.append(other.submit(studies.stop_enrolment, store, name, "closed").exception())

    studies.open_study(store, name, meanwhile)
    assert ["is being opened" in str(each) for each in refusals] == [True]
    studies.stop_enrolment(store, name, "paused")
    queue.add_waiting(store, "open", paused.subject)  # whose process has yet to start
    with pytest.raises(ConflictError, match="is being opened"):
        studies.stop_enrolment(store, name, "closed")


def test_a_deleted_models_id_never_names_another(store):
    draft = draft_study(store)
    first = runs.queue_run(store, draft, "null", name="first")
    runs.delete_run(store, draft, first.id)
    runs.queue_run(store, draft, "null", name="second")
    with pytest.raises(InputError, match="may have been deleted"):
        runs.delete_run(store, draft, first.id)
    assert [each.name for each in runs.list_runs(store, draft)] == ["second"]


def test_a_draft_never_gets_the_clips_of_a_corpus_that_took_its_place(store, tmp_path, monkeypatch):
    corpora.import_corpus(store, write_tones(tmp_path / "first"), "first")
    select_clips = selection.select_clips

    def slowly(*arguments):
        corpora.delete_corpus(store, "first")
        corpora.import_corpus(store, write_tones(tmp_path / "second", speakers=5), "second")
        return select_clips(*arguments)

    monkeypatch.setattr(selection, "select_clips", slowly)
    with pytest.raises(ConflictError, match="'first' was deleted"):
        studies.create_study(store, "study", "first")
    assert studies.list_studies(store) == []


def test_a_lost_or_zeroed_recording_is_never_silence(store):
    draft = draft_study(store)
    lost, zeroed = map(store.files.audio, studies.scored_clips(store, draft)["audio_hash"][:2])
    lost.unlink()
    zeroed.write_bytes(zeroed.read_bytes()[:44].ljust(zeroed.stat().st_size, b"\0"))
    with pytest.raises(InputError, match=r"talker0-0\.wav is missing.*\n.*talker1-0\.wav is miss"):
        studies.open_study(store, draft.name)
    assert studies.get_study(store, draft.name) == draft
    assert len(studies.scored_clips(store, draft)) == 4


def test_opening_draws_again_by_the_ready_models_ages(store, monkeypatch):
    draft = draft_study(store, f"{EVERYBODY}\nmax_speakers = 3", speakers=30, ages=[""])
    ages = pd.Series(30.0, [f"talker{number}-0.wav" for number in range(30)])
    ages[["talker7-0.wav", "talker22-0.wav"]] = 10, 80
    monkeypatch.setattr(ready_ages, "ready_ages", lambda *_: ages)
    opened = studies.open_study(store, draft.name)
    assert {"talker7", "talker22"} < set(studies.scored_clips(store, opened)["speaker"])
    assert len(opened.notes) == len(draft.notes)
    assert find_faults(store) == []
