"""Importing and opening can be repeated, and leave nothing behind when they fail."""

import numpy as np
import pytest
import soundfile

from tests.support.listening import draft_study, write_tones
from tests.support.processes import voxage
from voxage.analysis.errors import InputError
from voxage.app.services import corpora, studies
from voxage.app.services.models import runs
from voxage.app.services.studies.launch import launch_study, open_with_models


@pytest.fixture
def manifest(tmp_path):
    return write_tones(tmp_path / "tones")


def is_empty(store):
    files = [*store.files.root.glob("audio/*"), *store.files.root.glob("stimuli/*")]
    return not (files or corpora.list_corpora(store) or studies.list_studies(store))


def test_every_bad_row_is_in_one_message_and_nothing_is_imported(store, manifest):
    (manifest.parent / "talker0-0.wav").unlink()
    (manifest.parent / "talker1-0.wav").write_text("not audio")
    manifest.write_text(manifest.read_text("utf-8").replace("talker2,26", "talker2,260"))
    with pytest.raises(InputError) as refusal:
        launch_study(store, manifest, "study")
    assert all(bad in str(refusal.value) for bad in ["talker0-0.wav", "talker1-0.wav", "260"])
    assert is_empty(store)


def test_a_clip_that_fails_only_when_decoded_leaves_nothing_behind(store, manifest):
    clip = manifest.parent / "talker1-0.wav"
    sound = clip.read_bytes()
    soundfile.write(clip, np.full(8000, np.nan), 8000, subtype="FLOAT")
    with pytest.raises(InputError, match=r"talker1-0\.wav"):
        launch_study(store, manifest, "study")
    assert is_empty(store)

    clip.write_bytes(sound)
    assert launch_study(store, manifest, "study").state == "open"


def test_launching_again_carries_on_and_respects_a_closed_study(store, manifest):
    first = launch_study(store, manifest, "study", preset="minematsu")
    studies.stop_enrolment(store, "study", "closed")
    again = launch_study(store, manifest, "study")
    assert (again.id, again.state, again.protocol) == (first.id, "closed", first.protocol)


def test_another_preset_or_changed_ages_never_pass_for_the_same_study(store, manifest):
    launch_study(store, manifest, "study")
    with pytest.raises(InputError, match="another protocol"):
        launch_study(store, manifest, "study", preset="minematsu")
    manifest.write_text(manifest.read_text("utf-8").replace("talker2,26", "talker2,27"))
    with pytest.raises(InputError, match="already imported"):
        launch_study(store, manifest, "study")


def test_ids_and_other_columns_come_back_as_they_were(store, manifest):
    manifest.write_text(
        "path,speaker,age,town\ntalker0-0.wav,007,34.5,Zürich\ntalker1-0.wav,NA,,\n", "utf-8"
    )
    clips = corpora.corpus_clips(store, corpora.import_corpus(store, manifest, "tones").id)
    assert clips["speaker"].tolist() == ["007", "NA"]
    assert clips["age"].fillna(-1).tolist() == [34.5, -1]
    assert clips["sex"].isna().all()
    assert clips["other_columns"][0] == {"town": "Zürich"}


def test_a_silent_clip_is_named_and_never_rated(store, manifest):
    soundfile.write(manifest.with_name("talker1-0.wav"), np.zeros(4000), 8000)
    study = launch_study(store, manifest, "tones")
    assert set(studies.scored_clips(store, study)["speaker"]) == {"talker0", "talker2", "talker3"}
    assert study.notes[-1] == "Left out for being silent: talker1-0.wav."


def test_a_draft_says_that_its_test_set_leaves_nobody_to_train_on(store, manifest):
    corpora.import_corpus(store, manifest, "tones")
    notes = studies.create_study(store, "tones", "tones").notes
    assert any("leaves 0 speakers with a true age" in note for note in notes)


def test_opening_by_command_queues_the_models_once(store):
    study = draft_study(store, '[design]\npool = "all"')
    opened = voxage(store.settings, "study", "open", study.name)
    assert "Too few speakers to train on" in opened.stdout
    (null,) = [run for run in runs.list_runs(store, study) if run.name == "null"]
    assert null.state == "queued"

    runs.delete_run(store, study, null.id)
    studies.stop_enrolment(store, study.name, "paused")
    assert open_with_models(store, study.name) == []
    assert "null" not in [run.name for run in runs.list_runs(store, study)]
