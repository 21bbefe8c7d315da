"""What a study's models learn from, and what they never see."""

import pandas as pd
import pytest
from sqlalchemy import update
from typer.testing import CliRunner

from tests.support.listening import draft_study, small_study
from voxage.analysis.errors import InputError
from voxage.analysis.progress import no_progress
from voxage.app.cli.main import cli
from voxage.app.jobs import queue
from voxage.app.jobs.one_job import perform
from voxage.app.schema.corpora import clip
from voxage.app.services import corpora, studies
from voxage.app.services.listening.rehearsal import simulate_listeners
from voxage.app.services.models import runs
from voxage.app.services.models.estimates import estimate_clip
from voxage.app.services.models.imported import import_predictions
from voxage.app.services.models.runs import queue_default_runs
from voxage.app.services.models.training import compute_run
from voxage.app.services.results import study_labels
from voxage.app.storage import open_store


@pytest.fixture
def store(sqlite_settings):
    return open_store(sqlite_settings)


@pytest.fixture
def corpus(store, voices):
    return corpora.import_corpus(store, voices, "voices", synthetic=True)


def train(store, study, kind, **options):
    run = runs.queue_run(store, study, kind, **options)
    perform(store, queue.claim_next(store))
    return runs.get_run(store, study, run.id)


def test_the_null_model_is_the_mean_of_the_speakers_outside_the_test_set(store, corpus, voices):
    study = studies.create_study(store, "study", corpus.name)
    run = train(store, study, "null")
    predicted, manifest = runs.study_predictions(store, study), pd.read_csv(voices)
    others = manifest[~manifest["speaker"].isin(predicted["speaker"])]

    assert (len(predicted), len(others)) == (52, 48)
    assert predicted["estimate"].to_numpy() == pytest.approx(others["age"].mean())
    assert run.input_hash
    assert "numpy" in run.versions
    (estimate,) = estimate_clip(store, study, voices.parent / manifest["path"][0], None)
    assert estimate.estimate == pytest.approx(others["age"].mean())


def test_changing_the_test_speakers_ages_changes_no_prediction(store, corpus):
    study = studies.create_study(store, "study", corpus.name)
    train(store, study, "gmm-label")
    before = runs.study_predictions(store, study)
    tested = studies.scored_clips(store, study)["clip_id"].tolist()
    with store.write() as connection:
        connection.execute(update(clip).where(clip.c.id.in_(tested)).values(age=95 - clip.c.age))
    train(store, study, "gmm-label")
    after = runs.study_predictions(store, study)

    assert not after["speaker_age"].equals(before["speaker_age"])
    assert after["estimate"].tolist() == before["estimate"].tolist()
    assert len(list((store.files.root / "models").iterdir())) == 1


def test_a_study_of_every_speaker_is_cross_validated_and_can_learn_perceived_age(store, corpus):
    studies.create_study(store, "study", corpus.name, preset="minematsu", rehearsal=True)
    study = studies.open_study(store, "study")
    assert train(store, study, "null", target="perceived").state == "failed"

    simulate_listeners(store, study, 5)
    assert "cross-validation" in train(store, study, "null").notes[0]
    assert "after 500 judgments" in train(store, study, "null", target="perceived").notes[0]
    predicted = runs.study_predictions(store, study).groupby("target")["estimate"]
    assert predicted.size()["true"] == 100
    assert predicted.nunique()["true"] == 5


@pytest.mark.parametrize(
    ("kind", "target"), [("null", "true"), ("null", "perceived"), ("gmm-peak", "perceived")]
)
def test_a_study_predicts_what_evaluate_predicts(kind, target, store, voices, tmp_path):
    few, labels, out = (tmp_path / f"{name}.csv" for name in ("few", "labels", "out"))
    manifest = pd.read_csv(voices)[:20]
    manifest.assign(path=[voices.parent / name for name in manifest["path"]]).to_csv(
        few, index=False
    )
    corpora.import_corpus(store, few, "few", synthetic=True)
    studies.create_study(store, "study", "few", preset="minematsu", rehearsal=True)
    study = studies.open_study(store, "study")
    simulate_listeners(store, study, 3)
    study_labels(store, study).to_csv(labels, index=False)
    run = runs.queue_run(store, study, kind, target=target)
    ours = compute_run(store, run, no_progress).predictions.set_index("speaker")["estimate"]

    options = ["--model", kind, "--seed", run.seed, "--ages", study.protocol.age_range]
    options += ["--labels", labels] if target == "perceived" else []
    arguments = map(str, ["evaluate", few, *options, "--predictions", out])
    home = {"VOXAGE_HOME": str(store.settings.home)}
    CliRunner().invoke(cli, list(arguments), env=home, catch_exceptions=False)
    theirs = pd.read_csv(out).set_index("speaker")["estimate"]
    assert ours.nunique() > 3
    assert len(ours) == 20  # Noisy speakers too, who have no label to be scored against.
    assert ours[theirs.index].to_dict() == pytest.approx(theirs.to_dict())


def test_default_models_are_queued_once(store, corpus):
    study = studies.create_study(store, "study", corpus.name)
    assert queue_default_runs(store, study) == queue_default_runs(store, study) == []
    assert sorted(run.name for run in runs.list_runs(store, study)) == [
        "gmm-label",
        "null",
        "ready",
        "svr",
        "whisper",
    ]


def test_a_corpus_too_small_to_train_on_says_what_is_left_out(store):
    study = draft_study(store)
    (note,) = queue_default_runs(store, study)
    assert "Too few speakers" in note
    assert "svr (needs" in note
    assert [run.name for run in runs.list_runs(store, study)] == ["ready"]


def test_imported_predictions_are_stored_whole_or_not_at_all(store, tmp_path):
    study, file = draft_study(store), tmp_path / "theirs.csv"
    file.write_text("speaker,estimate\nstranger,30\n")
    with pytest.raises(InputError):
        import_predictions(store, study, file, "theirs")
    assert runs.list_runs(store, study) == []

    file.write_text("Speaker;Estimate\ntalker0;31,5\ntalker1;40\n")
    run = import_predictions(store, study, file, "theirs")
    assert runs.study_predictions(store, study)["estimate"].tolist() == [31.5, 40]
    assert any("talker2" in note for note in run.notes)


def test_a_model_of_simulated_listeners_is_imported_only_into_a_rehearsal(store, tmp_path):
    (file := tmp_path / "theirs.csv").write_text("speaker,estimate,simulated\ntalker0,30,True\n")
    with pytest.raises(InputError, match="not a rehearsal"):
        import_predictions(store, draft_study(store), file, "theirs")
    run = import_predictions(store, draft_study(store, rehearsal=True), file, "theirs")
    assert "Simulated listeners" in run.notes[0]


def test_simulated_listeners_are_refused_outside_a_rehearsal(store):
    with pytest.raises(InputError, match="not a rehearsal"):
        simulate_listeners(store, small_study(store), 1)


def test_a_manifest_can_say_that_its_voices_are_synthetic(store, voices, tmp_path):
    listed = pd.read_csv(voices)[:2]
    listed = listed.assign(path=[voices.parent / each for each in listed["path"]])
    listed.assign(synthetic_voices="ja").to_csv(manifest := tmp_path / "own.csv", index=False)
    imported = corpora.import_corpus(store, manifest, "own")
    assert imported.synthetic
    with store.write() as connection:  # As the first release stored it.
        connection.execute(update(clip).values(other_columns={"synthetic_voices": "ja"}))
    assert corpora.import_corpus(store, manifest, "own") == imported
