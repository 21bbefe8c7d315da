"""A model that learnt from a listener's answers forgets them when they stop counting.

An export or a backup that is under way meanwhile still holds one moment.
"""

import io
import json
import secrets
import zipfile
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from tests.support.listening import ApiListener, listener_row, rows
from tests.support.results import give_up
from voxage.analysis.simulation.voices import write_corpus
from voxage.app.jobs import queue
from voxage.app.jobs.one_job import perform
from voxage.app.schema.base import now
from voxage.app.schema.runs import mixed_model, prediction
from voxage.app.services import corpora, studies
from voxage.app.services.listening import find_sitting
from voxage.app.services.listening.answers import count_failed_check, turn_of
from voxage.app.services.listening.exclusions import decide
from voxage.app.services.models import runs
from voxage.app.services.models.refits import studies_to_refit
from voxage.app.services.results import exports
from voxage.app.services.results.dashboard import refresh_slow_statistics
from voxage.app.settings import Settings
from voxage.app.storage import open_store
from voxage.app.storage.backup import back_up, restore
from voxage.app.storage.inventory import find_faults


def mean_after_training(store, run):
    perform(store, queue.claim_next(store, run.id))
    estimates = rows(store, select(prediction.c.estimate).where(prediction.c.run_id == run.id))
    return sum(each.estimate for each in estimates) / len(estimates)


@pytest.fixture
def trained(client, store, tmp_path):
    """Two listeners say 30. A third says 90 to five of the six speakers, and has one to go."""
    name = f"labels-{secrets.token_hex(4)}"
    manifest = write_corpus(tmp_path / name, n_speakers=6, seed=1, duration_s=2)
    corpora.import_corpus(store, manifest, name)
    studies.create_study(store, name, name, preset="minematsu")
    study = studies.open_study(store, name)
    for estimate, trials in ((30, 6), (30, 6), (90, 5)):
        last = ApiListener.enrol(client, study)
        for _ in range(trials):
            last.answer(estimate)
    studies.stop_enrolment(store, name, "closed")  # so that no newcomer sets anything off
    run = runs.queue_run(store, study, "null", target="perceived")
    assert mean_after_training(store, run) > 45
    return study, runs.get_run(store, study, run.id), last


def exclude(store, study, who):
    pseudonym = listener_row(store, who.token).pseudonym
    decide(store, study, pseudonym, excluded=True, reason="Always 90", decided_by="admin")


def archived(store, study):
    with zipfile.ZipFile(io.BytesIO(exports.export(store, study, "archive").content)) as archive:
        tables = {name: archive.read(name) for name in archive.namelist() if name.endswith(".csv")}
        return tables | {"models": json.loads(archive.read("provenance.json"))["models"]}


@pytest.mark.parametrize(
    "how", ["withdraws", "is excluded", "fails a check", "gives up", "gives up unwatched"]
)
def test_a_perceived_age_model_is_trained_again_without_them(store, trained, how):
    study, run, last = trained
    if how == "withdraws":
        assert last.request("DELETE", "/sitting").status_code == 204
    elif how == "is excluded":
        exclude(store, study, last)
    elif how == "fails a check":
        assigned = find_sitting(store, last.token).assigned_trials
        with turn_of(store, assigned) as connection:
            for _ in range(study.protocol.checks.exclude_after_failures):
                count_failed_check(connection, assigned)
    elif how == "gives up":
        give_up(store, last.token)
        assert exports.export(store, study, "predictions", "json").content == b"[]"
    else:
        refresh_slow_statistics(store)
        with store.write() as connection:  # instead of waiting for the worker to have rested
            connection.execute(update(mixed_model).values(read_at=now() - timedelta(minutes=1)))
        assert study.id not in studies_to_refit(store)
        give_up(store, last.token)
        refresh_slow_statistics(store)
    assert runs.study_predictions(store, study).empty
    assert not store.files.model(run.model_file).exists()
    assert mean_after_training(store, run) == pytest.approx(30)


def test_an_export_holds_the_moment_at_which_it_began(store, trained, monkeypatch):
    study, _, last = trained
    before, writing = archived(store, study), exports._export
    assert before["models"]

    def overtaken(*arguments):
        exclude(store, study, last)
        last.request("DELETE", "/sitting")
        return writing(*arguments)

    monkeypatch.setattr(exports, "_export", overtaken)
    assert archived(store, study) == before
    if store.is_sqlite:  # Its log, which the export kept from being emptied, had their answers.
        assert (store.files.root / "voxage.sqlite-wal").stat().st_size == 0


def test_a_model_that_is_forgotten_during_a_backup_is_no_damage(store, trained, tmp_path):
    study, _, last = trained

    def meanwhile(step, done, _total):
        if (step, done) == ("Copying files", 1):
            exclude(store, study, last)

    assert back_up(store, tmp_path / "backup.zip", meanwhile) == []
    with closing(open_store(Settings(home=tmp_path / "restored"))) as restored:
        restore(restored, tmp_path / "backup.zip")
        assert find_faults(restored) == []
        assert len(runs.study_predictions(restored, study)) == 6
