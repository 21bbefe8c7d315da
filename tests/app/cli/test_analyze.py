import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from tests.support.processes import voxage
from voxage.analysis import human
from voxage.analysis.errors import InputError
from voxage.analysis.simulation.listeners import simulate_judgments
from voxage.app.cli.main import cli


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = simulate_judgments(12, 26)
    table.to_csv("judgments.csv", index=False)
    return table


def analyze(*arguments):
    return CliRunner().invoke(cli, ["analyze", *arguments], catch_exceptions=False)


def test_json_is_all_of_standard_output_unrounded_and_needs_no_database(table, sqlite_settings):
    done = voxage(sqlite_settings, "analyze", "judgments.csv", "--json", "--draws", 1000)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert found["mae"] == human.accuracy(table).mae.value
    assert list(found["reml"]) == list(found["mcmc"]) == ["crossed", "speaker", "listener"]
    assert found["simulated"]
    assert not sqlite_settings.home.exists()


def test_other_names_a_manifest_and_an_unusable_row(table, tmp_path):
    speakers = table.drop_duplicates("speaker")[["speaker", "speaker_age", "speaker_sex"]]
    speakers.to_csv("speakers.csv", index=False)
    answers = table[["listener", "speaker", "estimate"]].set_axis(
        ["who", "speaker", "years"], axis=1
    )
    (tmp_path / "other.csv").write_bytes(f"{answers.to_csv(index=False)}L01,S01,dunno\n".encode())
    names = ["--column", "estimate=years", "--column", "listener=who"]
    text = analyze("other.csv", *names, "--manifest", "speakers.csv", "--model", "none").stdout
    assert f"{human.accuracy(table).mae:.2f}" in " ".join(text.split())
    assert "1 row could not be used. line 314: estimate 'dunno'" in text


def test_report_and_labels_are_written(table, tmp_path):
    analyze("judgments.csv", "--report", "r.html", "--labels", "labels.csv", "--no-mcmc")
    assert "Crossed model: F tests" in (tmp_path / "r.html").read_text("utf-8")
    labels = pd.read_csv("labels.csv")
    assert labels["mean"].tolist() == pytest.approx(table.groupby("speaker")["estimate"].mean())
    assert labels["warning"].str.startswith("Simulated").all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--labels judgments.csv", "would be lost"),
        ("--report nowhere/r.html", "there is no folder"),
        ("--column estimate", "needs two names"),
        ("--model nested", "There is no model 'nested'"),
        ("--scale old", "not an age range"),
        ("--noisy-share 50", "not between 0 and 1"),
        ("--largest-panel 0", "largest panel"),
        ("--margin -1", "margin of -1"),
        ("--draws 5", "not 5"),
        ("--seed -1", "negative"),
    ],
)
def test_bad_options_are_explained(table, options, words):
    with pytest.raises(InputError, match=words):
        analyze("judgments.csv", *options.split())


def test_a_condition_called_noise_is_tested_and_is_no_rating(table):
    quiet, loud = table.assign(noise="low"), table.assign(noise="high")
    loud["estimate"] += 3 + loud.index % 3
    pd.concat([quiet, loud]).to_csv("noise.csv", index=False)
    options = ["--by", "noise", "--conditions", "noise", "--model", "none", "--labels", "l.csv"]
    assert json.loads(analyze("noise.csv", *options, "--json").stdout)["effects"]
    labels = pd.read_csv("l.csv")
    means = labels.groupby("listed_noise")["mean"].mean()
    assert means["high"] - means["low"] == pytest.approx(4, abs=0.1)
    assert not labels["noisy"].any()
