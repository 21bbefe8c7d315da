import base64
import io
import json
import os
import re
import subprocess
import sys
import zipfile
from datetime import timedelta

import audformat
import openpyxl
import pandas as pd
import pytest
from sqlalchemy import update
from typer.testing import CliRunner

from tests.support.comparisons import plain_mae
from tests.support.listening import listener_row, small_study, write_tones
from tests.support.needs import CHECKOUT
from tests.support.results import EVERY_SPEAKER, add_model, answer, give_up, rehearsed, sit
from voxage.analysis import human
from voxage.analysis.comparison import compare
from voxage.analysis.errors import InputError
from voxage.app.cli.main import cli
from voxage.app.schema.runs import run
from voxage.app.services import corpora, listening, studies
from voxage.app.services.listening.exclusions import decide
from voxage.app.services.results import Findings, read_records
from voxage.app.services.results.dashboard import (
    current_snapshot,
    refresh_slow_statistics,
    snapshot,
)
from voxage.app.services.results.exports import FORMATS, export
from voxage.app.services.results.exports.columns import MEANINGS, TABLES
from voxage.app.services.results.exports.label_formats import spk2age
from voxage.app.services.results.exports.publishing import publishable
from voxage.app.settings import Settings
from voxage.app.storage import open_store

FORMULA = "=HYPERLINK(1)<b>"
PID = "5f00prolific"
PROLIFIC_ID = "5f00a1b2c3d4e5f607182930"


@pytest.fixture(scope="module")
def study_and_store(tmp_path_factory):
    """An incomplete design with two clips each, a paid listener and an excluded one."""
    store = open_store(Settings(home=tmp_path_factory.mktemp("exports") / "home"))
    config = EVERY_SPEAKER + 'max_trials = 14\n[prolific]\ncompleted_code = "C0DE123"'
    study = rehearsed(store, listeners=10, config=config, clips=2)
    add_model(store, study, "by-ear", "perceived")
    with store.write() as connection:
        zoe = {"speaker": "zoe", "sex": "female", "age": 61, "clips": 2}
        split = {"target": "true", "training_speakers": [zoe], "rebalancing": [], "choices": []}
        connection.execute(update(run).where(run.c.name == "ours").values(details=split))
    about = {"age": 41, "participant_id": PID, "answers": {"native_language": FORMULA}}
    sit(store, study, [31, 42, 53], **about)
    give_up(store, sit(store, study, [77, 78], age=66, answers={"native_language": "welsh"}))
    cheat = listener_row(store, sit(store, study, [80] * 14)).pseudonym
    decide(
        store, study, cheat, excluded=True, reason=f"{FORMULA} {PROLIFIC_ID}", decided_by="admin"
    )
    yield studies.get_study(store, study.name), store
    store.close()


@pytest.fixture(scope="module")
def archive(study_and_store):
    study, store = study_and_store
    return zipfile.ZipFile(io.BytesIO(export(store, study, "archive").content))


def table(store, study, what):
    return pd.read_csv(io.BytesIO(export(store, study, what).content))


@pytest.fixture
def command(study_and_store):
    study, store = study_and_store

    def invoke(name, *arguments):
        words, home = [name, study.name, *map(str, arguments)], str(store.settings.home)
        return CliRunner().invoke(cli, words, env={"VOXAGE_HOME": home}, catch_exceptions=False)

    return invoke


def test_the_archive_the_dashboard_and_analyze_agree_with_plain_pandas(
    study_and_store, archive, tmp_path, monkeypatch
):
    study, store = study_and_store
    path = archive.extract("judgments.csv", tmp_path)
    reported = json.loads(archive.read("results.json"))
    analysed = CliRunner().invoke(cli, ["analyze", path, "--json"], catch_exceptions=False)
    assert json.loads(analysed.stdout) == reported["listeners"]

    judgments, predictions = pd.read_csv(path), pd.read_csv(archive.open("predictions.csv"))
    assert (
        compare(judgments, predictions).to_dict()["listeners"]
        == reported["comparison"]["listeners"]
    )
    refresh_slow_statistics(store)
    monkeypatch.setattr(snapshot, "QUIET", timedelta(0))
    live = current_snapshot(store, study)
    shown = live.findings.comparison.to_dict()
    assert shown == reported["comparison"]
    assert (
        json.loads(json.dumps(live.mixed.model.to_dict()))
        == reported["listeners"]["reml"]["crossed"]
    )

    ours = predictions[
        predictions["clip"].isin(judgments["clip"]) & predictions["model"].eq("ours")
    ]
    assert len(judgments) == 10 * 14 + 3
    assert shown["listeners"]["mae"]["value"] == pytest.approx(plain_mae(judgments))
    assert shown["models"][0]["score"]["mae"]["value"] == pytest.approx(plain_mae(ours))
    assert f"{plain_mae(judgments):.2f} (" in archive.read("report.html").decode()
    labels = pd.read_csv(archive.open("labels.csv"), index_col="speaker")[["n", "mean", "sd"]]
    plain = judgments.groupby("speaker")["estimate"].agg(n="size", mean="mean", sd="std")
    pd.testing.assert_frame_equal(labels, plain)


def test_the_quick_way_for_busy_studies_differs_only_by_a_little(study_and_store):
    records = read_records(*study_and_store[::-1])
    quick, full = Findings(records, quick=True), Findings(records)
    assert quick.comparison.listeners == full.comparison.listeners
    panels = [each.comparison.panels["mae"].tolist() for each in (quick, full)]
    assert panels[0] == pytest.approx(panels[1], abs=0.1)
    iccs = [each.reliability.icc_2_k.value for each in (quick, full)]
    assert iccs[0] == pytest.approx(iccs[1], abs=0.01)


def test_the_archive_explains_every_column_and_holds_no_platform_id_or_code(archive):
    dictionary = pd.read_csv(archive.open("columns.csv")).groupby("file")["column"].agg(list)
    assert {*dictionary.index} == {
        f"{name}.csv" for name in {*TABLES, "training-speakers"} - {"participants"}
    }
    for name, columns in dictionary.items():
        assert pd.read_csv(archive.open(name)).columns.tolist() == columns
    everything = b"".join(map(archive.read, archive.namelist()))
    assert PID.encode() not in everything
    assert b"C0DE123" not in everything
    provenance = json.loads(archive.read("provenance.json"))
    assert provenance["seeds"] == {"protocol": 0, "analysis": 0}
    assert {"voxage", "numpy"} <= set(provenance["versions"])
    listed = {column for spec in TABLES.values() for column in spec.columns}
    assert set(MEANINGS) == listed | {"conditions", "questions"}


def test_the_archive_publishes_the_split(archive):
    assert archive.read("training-speakers.csv").split()[1].startswith(b"ours,zoe,female,61,2,")


def test_nobody_can_be_found_again_from_the_archive(archive):
    tables = {n: archive.read(n).decode() for n in archive.namelist() if n.endswith(".csv")}
    assert not any(re.search(r"T\d\d:\d\d", text) for text in tables.values())
    assert [name for name, text in tables.items() if FORMULA in text] == [
        "exclusions.csv",
        "listeners.csv",
        "trials.csv",
    ]  # The admin's reason.
    assert not any(PROLIFIC_ID.encode() in archive.read(name) for name in archive.namelist())
    people = pd.read_csv(archive.open("listeners.csv"))
    assert people["listener"].is_monotonic_increasing
    assert people.query("status == 'listening'")["answer_native_language"].tolist() == ["other"]
    left = people[people["status"] == "dropped"]
    assert left[["listener_age", "answer_native_language"]].isna().to_numpy().tolist() == [
        [True] * 2
    ]
    assert left["listener"].item() not in tables["trials.csv"] + tables["judgments.csv"]


def test_the_archive_keeps_every_figure_that_the_manual_names(archive):
    manual = (CHECKOUT / "docs" / "methods.md").read_text("utf-8").split("| Name | Shows |")[1]
    names = re.findall(r"`([a-z][a-z-]+)`", manual)
    assert {"estimates", "labels-against-age", "errors", "panels", "mae-by-speaker"} <= set(names)
    files = {f"figures/figure-{n}.{kind}" for n in names for kind in ("svg", "png", "pdf", "csv")}
    assert files - set(archive.namelist()) == set()


def test_a_plain_export_loads_no_statistics(study_and_store, tmp_path):
    study, store = study_and_store
    script = (
        "import sys; from voxage.app.cli.main import cli; cli(standalone_mode=False); "
        "print([name for name in ('scipy', 'jinja2', 'vl_convert') if name in sys.modules])"
    )
    words = ["export", study.name, "judgments", "--out", tmp_path / "j.csv"]
    home = os.environ | {"VOXAGE_HOME": str(store.settings.home)}
    assert (
        subprocess.check_output([sys.executable, "-c", script, *words], env=home).strip() == b"[]"
    )


def test_the_manual_has_every_table_and_column():
    manual = (CHECKOUT / "docs" / "exports.md").read_text("utf-8")
    for name, spec in TABLES.items():
        columns = ", ".join(f"`{column}`" for column in spec.columns)
        assert f"| `{name}` | {spec.summary[:-1]} | {columns} |" in manual
    assert [
        name for name in MEANINGS if f"| `{name}` | {MEANINGS[name][:-1]} |" not in manual
    ] == []


def test_every_table_figure_and_page_of_a_rehearsal_says_so(archive):
    pages = [name for name in archive.namelist() if name.endswith((".csv", ".svg", ".html", ".md"))]
    assert len(pages) > 30
    for name in set(pages) - {"columns.csv"}:
        assert b"rehearsal" in archive.read(name).lower(), name
    report = archive.read("report.html").decode()
    pictures = re.findall(r'src="data:image/svg\+xml;base64,(.*?)"', report)
    assert len(pictures) == report.count("src=") > 5
    assert all(b"Rehearsal" in base64.b64decode(picture) for picture in pictures)


def test_typed_text_stays_text(study_and_store, archive):
    study, store = study_and_store
    assert "=HYPERLINK(1)&lt;b&gt;" in archive.read("report.html").decode()
    assert f"'{FORMULA}" in table(store, study, "listeners")["answer_native_language"].tolist()
    sheet = openpyxl.load_workbook(io.BytesIO(export(store, study, "exclusions", "xlsx").content))
    assert (sheet.active["C2"].value.split()[0], sheet.active["C2"].data_type) == (FORMULA, "s")


def test_trials_keep_what_judgments_leave_out_and_only_participants_name_people(study_and_store):
    study, store = study_and_store
    trials = table(store, study, "trials")
    assert trials.dropna(subset="excluded")["estimate"].tolist() == [80] * 14
    assert (
        len(trials)
        == len(table(store, study, "judgments")) + 14 + 2
        == trials["counted"].sum() + 16
    )
    assert trials["answered_at"].str.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ").all()
    paid = table(store, study, "participants")[["participant_id", "status", "answers"]]
    assert paid.to_numpy().tolist() == [[PID, "listening", 3]]


def test_trials_hold_checks_and_clips_that_would_not_play(store):
    study = small_study(store, EVERY_SPEAKER + "[checks]\nattention_checks = 1", speakers=6)
    token = sit(store, study, [])
    assigned = listening.find_sitting(store, token).assigned_trials
    listening.report_problem(store, token, assigned.ids[0], "Ann here, it is silent")
    answer(store, token, [30] * 6)
    trials = table(store, study, "trials")
    assert trials["position"].tolist() == list(range(1, 8))
    assert trials["trial_kind"].tolist() == [each.kind for each in assigned.trials]
    assert trials["instructed_answer"].notna().equals(trials["trial_kind"].eq("attention"))
    assert trials["answered_at"].isna().equals(trials["problem"].notna())
    assert publishable("trials", trials, read_records(store, study))["problem"][0] == "reported"


def test_audformat_loads_the_labels(study_and_store, command, tmp_path):
    command("export", "labels", "--format", "audformat", "--out", tmp_path / "db")
    database = audformat.Database.load(str(tmp_path / "db"), load_data=True)
    labels = table(*study_and_store[::-1], "labels").set_index("speaker")
    assert database["speakers"].get()["mean"].to_dict() == pytest.approx(labels["mean"].to_dict())
    assert database["files"].get().loc["talker3-1.wav", "mean"] == pytest.approx(
        labels["mean"]["talker3"]
    )
    assert len(database["ratings"].get()) == labels["n"].sum()
    assert database.description.startswith("Rehearsal")


def test_spk2age_has_whole_years_in_kaldis_order_without_noisy_speakers():
    labels = pd.DataFrame(
        {"item": ["b", "Z z", "a"], "mean": [30.5, 8.4, 50], "noisy": [False, False, True]}
    )
    assert spk2age(labels) == b"Z_z 8\nb 31\n"
    with pytest.raises(InputError, match="'Z_z' and 'Z z' would become one"):
        spk2age(labels.replace({"item": {"b": "Z_z"}}))


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        (["l.csv"], b"speaker,n,mean,sd,"),
        (["l.TSV"], b"speaker\tn\t"),
        (["l.xlsx"], b"PK"),
        (["l.json"], b'[{"speaker": "talker0"'),
        (["spk2age"], b"talker0 "),
        (["l.txt", "--format", "kaldi"], b"talker0 "),
        (["l.zip", "--format", "audformat"], b"PK"),
    ],
)
def test_the_format_follows_the_name_or_the_option(command, tmp_path, arguments, start):
    result = command("export", "labels", "--out", tmp_path / arguments[0], *arguments[1:])
    assert (tmp_path / arguments[0]).read_bytes().startswith(start)
    assert "Rehearsal with simulated listeners" in result.stderr
    assert any(tmp_path.glob("*.WARNING")) == start.startswith(b"talker")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["export", "lables"], "There is no export 'lables'. Choose from: labels, "),
        (["export", "judgments", "--out", "j.parquet"], "not written as 'parquet'"),
        (["export", "archive"], "name a file with --out"),
        (["report", "--out", "r.pdf"], "not written as 'pdf'. Choose from: html"),
        (["report", "--out", "nowhere/r.html"], "there is no folder nowhere"),
    ],
)
def test_a_wrong_request_is_refused_before_any_work(command, arguments, message):
    with pytest.raises(InputError, match=message):
        command(*arguments)


def test_a_study_without_answers_exports_headers(store):
    study = small_study(store, EVERY_SPEAKER)
    for what, formats in FORMATS.items():
        assert all(export(store, study, what, each).warning is None for each in formats)
    judgments = table(store, study, "judgments")
    assert judgments.empty
    assert ",".join(judgments.columns).startswith(
        "listener,listener_age,listener_sex,speaker,speaker_age,speaker_sex,clip,estimate,"
    )
    assert table(store, study, "predictions").columns[:3].tolist() == [
        "speaker",
        "model",
        "estimate",
    ]


def test_synthetic_voices_without_ages_give_labels_and_say_what_they_are(store, tmp_path):
    manifest = write_tones(tmp_path / "tones")
    pd.read_csv(manifest)[["path", "speaker"]].to_csv(manifest, index=False)
    corpora.import_corpus(store, manifest, "tones", synthetic=True)
    studies.create_study(store, "ageless", "tones")
    study = studies.open_study(store, "ageless")
    for estimates in ([20, 30, 40, 50], [25, 30, 45]):
        sit(store, study, estimates)
    made = export(store, study, "judgments")
    assert made.file_name == "ageless-SYNTHETIC_VOICES-judgments.csv"
    assert table(store, study, "labels")["synthetic_voices"].tolist() == [True] * 4
    (tmp_path / "j.csv").write_bytes(made.content)
    assert len(human.read_judgments(tmp_path / "j.csv")) == 7
    figures = current_snapshot(store, study).figures
    assert ("labels" in figures, "standings" in figures) == (True, False)
    assert figures["labels"].mark.startswith("Synthetic voices")
