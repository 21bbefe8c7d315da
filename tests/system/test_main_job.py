"""From a folder of speech to a link, labels and predictions, as a user's terminal sees it."""

import io
import re
from contextlib import closing

import httpx
import pandas as pd
import psutil
import pytest

from tests.support.crowd import Crowd
from tests.support.listening import write_tones
from tests.support.needs import ON_WINDOWS
from tests.support.processes import Server, free_port, have_ended, voxage, wait_until
from voxage.app.services.models.runs import list_runs
from voxage.app.services.studies import get_study
from voxage.app.storage import open_store


def exported(settings, study, what):
    result = voxage(settings, "export", study, what)
    assert result.returncode == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), keep_default_na=False, na_values=[""])


def run_states(settings, study):
    with closing(open_store(settings)) as store:
        return {run.name: run.state for run in list_runs(store, get_study(store, study))}


def test_start_serves_stops_cleanly_and_carries_on(settings, tmp_path):
    manifest = write_tones(tmp_path / "My Voices", speakers=6)
    with Server(settings, "start", manifest) as server:
        assert f"{server.url}/s/my-voices" in server.output
        assert "Too few speakers to train on" in server.output
        sign_in = re.search(r"Admin: +(\S+)", server.output)[1]
        dashboard = httpx.post(sign_in, follow_redirects=True, timeout=60)
        assert dashboard.url.path == "/admin/studies/my-voices"
        assert httpx.post(sign_in, follow_redirects=True).is_client_error

        first = Crowd(server.url, "my-voices", listeners=2).run()
        started = psutil.Process(server.process.pid).children(recursive=True)
        assert started
        assert server.stop() == 0 or ON_WINDOWS
        wait_until(lambda: have_ended(started), timeout_s=5)
        assert "Traceback" not in server.output

        server.start()
        second = Crowd(server.url, "my-voices", listeners=1).run()

    judgments, labels = (exported(settings, "my-voices", what) for what in ("judgments", "labels"))
    answers = [*first.acknowledged.values(), *second.acknowledged.values()]
    assert sorted(judgments["estimate"]) == sorted(answers)
    expected = judgments.groupby("speaker")["estimate"].agg(["size", "mean", "std"])
    assert labels[["n", "mean", "sd"]].to_numpy() == pytest.approx(expected.to_numpy())


def test_a_folder_without_ages_gives_a_listening_study(sqlite_settings, tmp_path):
    write_tones(tmp_path / "bare").unlink()
    with Server(sqlite_settings, "start", tmp_path / "bare") as server:
        assert "no true ages" in server.output
        assert len(Crowd(server.url, "bare", listeners=1).run().acknowledged) == 4
        clash = voxage(sqlite_settings, "serve", "--port", server.port)
    assert clash.returncode == 1
    assert clash.stderr.startswith("Error: Cannot listen on 127.0.0.1")


def test_the_demo_fills_up_and_an_interrupted_run_resumes(sqlite_settings, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with Server(sqlite_settings, "demo") as server:
        assert "synthetic" in server.output
        assert "simulated" in server.output
        wait_until(lambda: "svr: " in server.output, timeout_s=300)
        started = psutil.Process(server.process.pid).children(recursive=True)
        assert server.stop() == 0 or ON_WINDOWS
        wait_until(lambda: have_ended(started), timeout_s=5)
        assert run_states(sqlite_settings, "demo")["gmm-label"] == "queued"

        server.start()
        Crowd(server.url, "demo", listeners=1).run()
        wait_until(lambda: "Model gmm-label: " in server.output, timeout_s=400)
        wait_until(lambda: len(exported(sqlite_settings, "demo", "listeners")) == 37, interval_s=1)

    assert set(run_states(sqlite_settings, "demo").values()) == {"done"}
    judgments = exported(sqlite_settings, "demo", "judgments")
    assert judgments["simulated"].value_counts().to_dict() == {True: 36 * 52, False: 52}
    predictions = exported(sqlite_settings, "demo", "predictions")
    assert set(predictions["clip"]) == set(judgments["clip"])
    errors = (predictions["estimate"] - predictions["speaker_age"]).abs()
    mae = errors.groupby(predictions["model"]).mean()
    assert mae["svr"] < 0.75 * mae["null"]


def test_the_same_job_step_by_step(sqlite_settings, voices, tmp_path):
    (tmp_path / "protocol.toml").write_text("[design]\nspeakers_per_cell = 1\n", "utf-8-sig")
    for step in [
        ["corpus", "import", voices, "--name", "voices"],
        ["study", "create", "pilot", "--corpus=voices", "--rehearsal", "--config=protocol.toml"],
        ["study", "open", "pilot"],
        ["study", "simulate", "pilot", "--listeners", 3],
        ["model", "train", "pilot", "--model", "null"],
        ["study", "close", "pilot"],
    ]:
        result = voxage(sqlite_settings, *step, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    assert exported(sqlite_settings, "pilot", "labels")["n"].tolist() == [3] * 26
    assert len(exported(sqlite_settings, "pilot", "predictions")) == 26


@pytest.mark.parametrize(
    ("changes", "arguments", "message"),
    [
        ({}, ["study", "open", "pilot"], "There is no voxage data in"),
        ({}, ["start", "nowhere.csv", "--port=0"], "nowhere.csv"),
        ({"public_url": "lab.example"}, ["study", "list"], "VOXAGE_PUBLIC_URL cannot be used"),
        ({"database_url": "postgresql://127.0.0.1:{port}/x"}, ["worker"], "The database failed"),
    ],
)
def test_a_mistake_gets_one_message(sqlite_settings, changes, arguments, message):
    changes = {name: value.format(port=free_port()) for name, value in changes.items()}
    result = voxage(sqlite_settings.model_copy(update=changes), *arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: ")
    assert message in result.stderr
