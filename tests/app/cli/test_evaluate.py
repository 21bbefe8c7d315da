"""`voxage evaluate`, and `voxage predict` on what it saves."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from typer.testing import CliRunner

from tests.support.processes import voxage
from voxage.analysis.errors import InputError
from voxage.analysis.machine import MODEL_KINDS, read_predictions
from voxage.analysis.simulation.voices import write_corpus
from voxage.app.cli.main import cli


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"), n_speakers=14, seed=2, duration_s=1.5)


@pytest.fixture
def run(manifest, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        home = {"VOXAGE_HOME": str(manifest.parent / "home")}
        return CliRunner().invoke(cli, list(map(str, arguments)), env=home, catch_exceptions=False)

    return invoke


def part_of(manifest, rows, path, **columns):
    table = pd.read_csv(manifest)[rows]
    table["path"] = [manifest.parent / name for name in table["path"]]
    table.assign(**columns).to_csv(path, index=False)
    return path


def test_help_names_every_kind(run):
    words = run("evaluate", "--help").stdout.replace("-\n", "-")
    assert all(kind in "".join(words.split()) for kind in MODEL_KINDS)


def test_scores_stand_beside_both_constants_and_match_the_file(run, manifest):
    arguments = ["evaluate", manifest, "--model", "gmm-label", "--ages", "15-80"]
    shown = run(*arguments, "--predictions", "out.csv").stdout
    scores = json.loads(run(*arguments, "--json").stdout)["scores"]
    table = pd.read_csv("out.csv")
    mae = (table["estimate"] - table["speaker_age"]).abs().mean()
    assert list(table.columns[:2]) == ["speaker", "estimate"]
    assert scores["model"]["mae"]["value"] == pytest.approx(mae)
    for words in (f"{mae:.2f}", "Null: training mean", "Middle of the range (47.5)", "5-fold"):
        assert words in shown
    assert len(read_predictions("out.csv").table) == 14


def test_a_saved_model_repeats_its_test_predictions(run, manifest, sqlite_settings, tmp_path):
    train = part_of(manifest, slice(2, None), "train.csv")
    test = part_of(manifest, slice(2), "test.csv", age="", sex="")
    outputs = ["--save", "model", "--predictions", "out.csv"]
    shown = run("evaluate", train, "--test", test, "--model", "svr", *outputs).stdout
    assert "None has a true age" in shown
    soundfile.write("silent.wav", np.zeros(16_000), 16_000)
    files = [*pd.read_csv(test)["path"][::-1], "silent.wav"]
    done = voxage(sqlite_settings, "predict", "model", *files, "--json")
    answer = json.loads(done.stdout)
    estimates = [row["estimate"] for row in answer["predictions"]]
    assert estimates == pytest.approx(list(pd.read_csv("out.csv")["estimate"][::-1]))
    assert answer["left_out"] == [{"path": "silent.wav", "reason": "it is silent"}]
    assert "Left out silent.wav: it is silent." in done.stderr
    assert not sqlite_settings.home.exists()
    assert run("predict", "model", manifest.parent / "audio").stdout.count("years") == 14
    with pytest.raises(InputError, match="None of the recordings"):
        run("predict", "model", "silent.wav")


def test_a_broken_clip_does_not_stop_the_others(run, manifest, tmp_path):
    (tmp_path / "broken.wav").write_text("no sound")
    corpus = part_of(manifest, slice(None), tmp_path / "all.csv")
    corpus.write_text(corpus.read_text("utf-8") + "broken.wav,someone,30,male\n")
    result = run("evaluate", corpus, "--model", "null")
    assert "Left out broken.wav: it is not readable audio." in result.stderr
    assert "14 speakers" in result.stdout


def test_perceived_age_from_simulated_judgments_is_marked_everywhere(run, manifest, tmp_path):
    speakers = pd.read_csv(manifest)[["speaker", "age"]].rename(columns={"age": "estimate"})
    answers = (speakers.assign(listener=i, estimate=speakers["estimate"] + i) for i in (0, 4, 8))
    pd.concat(answers).assign(simulated=True).to_csv("judgments.csv", index=False)
    ageless = part_of(manifest, slice(None), "ageless.csv", age="")
    options = ["--judgments", "judgments.csv", "--figures", "figures", "--predictions", "out.csv"]
    shown = run("evaluate", ageless, "--model", "gmm-label", *options).stdout
    for words in ("Simulated listeners", "perceived age", "one speaker at a time", "3 listeners'"):
        assert words in shown
    assert list(pd.read_csv("out.csv")["perceived_age"]) == list(speakers["estimate"] + 4)
    drawn = {path.stem: path.read_text("utf-8") for path in (tmp_path / "figures").glob("*.svg")}
    assert set(drawn) == {
        *("estimate-against-perceived-age", "bias-function", "speaker-distribution"),
        *("training-ages", "r-for-each-listener"),
    }
    assert all("Simulated listeners" in svg for svg in drawn.values())
    assert "Listeners" in drawn["speaker-distribution"]


def test_labels_from_analyze_keep_their_items_and_their_mark(run, manifest, tmp_path):
    names, ages = [f"s{n // 2}" for n in range(14)], [21, 51] * 7
    corpus = part_of(manifest, slice(None), "twice.csv", speaker=names, age=ages, sex="male")
    heard = pd.read_csv(corpus)
    sounds = heard["age"] + np.arange(14)
    # Only the clip is named, and loosely: its speaker and age come from the corpus.
    answers = pd.DataFrame({"clip": [Path(path).stem for path in heard["path"]]})
    answers = pd.concat(answers.assign(listener=i, estimate=sounds + i) for i in (-3, 0, 3))
    answers.assign(simulated="ja").to_csv("judgments.csv", index=False)
    run("analyze", "judgments.csv", "--manifest", corpus, "--model", "none", "--labels", "l.csv")
    arguments = ["evaluate", corpus, "--model", "gmm-peak", "--predictions"]
    outputs = ["--figures", "figures", "--save", "model", "--json"]
    answer = json.loads(run(*arguments, "out.csv", "--labels", "l.csv", *outputs).stdout)
    run(*arguments, "direct.csv", "--judgments", "judgments.csv")

    assert list(pd.read_csv("out.csv")["perceived_age"]) == list(sounds)
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), pd.read_csv("direct.csv"))
    assert answer["simulated"]
    tables = ["out.csv", *(tmp_path / "figures").glob("*.csv")]
    assert [pd.read_csv(path)["simulated"].all() for path in tables] == [True] * 5
    drawn = [path.read_text("utf-8") for path in (tmp_path / "figures").glob("*.svg")]
    said = [answer["banner"], *drawn, run("predict", "model", heard["path"][0]).stdout]
    assert ["Simulated listeners" in text for text in said] == [True] * 6


def test_perceived_age_from_a_labels_file(run, manifest):
    pd.read_csv(manifest)[["speaker"]].assign(mean=33).to_csv("labels.csv", index=False)
    run("evaluate", manifest, "--model", "null", "--labels", "labels.csv", "--predictions", "o.csv")
    assert set(pd.read_csv("o.csv")["estimate"]) == {33}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--test", "b.csv", "--folds", "3"], "--test and --folds cannot be used together"),
        (["--labels", "a.csv", "--predictions", "a.csv"], "would overwrite"),
        (["--save", "nowhere/model"], "no folder nowhere"),
        (["--ages", "80-15"], "the lower one first"),
        (["--model", "svr", "--option", "cost=x"], "cost=x"),
    ],
)
def test_mistakes_are_explained_before_the_work(arguments, message, run, manifest):
    with pytest.raises(InputError, match=message):
        run("evaluate", manifest, *arguments)
