import hashlib
import os
import pickle
import shutil
import sys
import unicodedata

import pandas as pd
import pytest

from tests.support.needs import link
from tests.support.recordings import write_recordings
from voxage.analysis.corpus import CLIP_COLUMNS, BadRows, read_corpus, read_manifest
from voxage.analysis.errors import InputError


def manifest(folder, *rows, header="path,speaker,age,sex"):
    folder.mkdir(exist_ok=True)
    (folder / "list.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    return folder / "list.csv"


def test_clips_are_sorted_measured_and_keep_other_columns(tmp_path):
    write_recordings(tmp_path, "a.wav", "b.wav")
    header, steps = "path,speaker,age,sex,accent,duration_s", []
    source = manifest(tmp_path, "b.wav,s,31,,Fife,9", "./a.wav,s,30,F,,9", header=header)
    clips = read_corpus(source, progress=lambda *step: steps.append(step))
    assert list(clips) == [*CLIP_COLUMNS, "accent", "listed_duration_s"]
    assert clips["clip"].tolist() == ["a.wav", "b.wav"]
    assert clips["age"].tolist() == [30, 31]
    assert clips["sex"].tolist() == ["female", "female"]
    assert clips.loc[0, ["duration_s", "sample_rate_hz"]].tolist() == [0.25, 8_000]
    assert clips["audio_hash"][0] == hashlib.sha256((tmp_path / "a.wav").read_bytes()).hexdigest()
    assert steps[-1] == ("Checking audio", 2, 2)


def test_a_manifest_from_a_spreadsheet(tmp_path):
    on_disk = [
        unicodedata.normalize("NFD", "Audio/Müller 01.wav"),
        "Audio/佐藤.wav",
        "Audio/na.wav",
    ]
    write_recordings(tmp_path, *on_disk)
    rows = [
        "audio\\Müller 01.WAV;007;34,5;M",
        "audio\\佐藤.wav;7;71;f",
        ";;;",
        "audio\\na.wav;NA;;F ",
    ]
    source = manifest(tmp_path, *rows, header="\ufeffListe;;;\n;;;\nFile;Speaker ID;Age;Gender")
    clips = read_corpus(source).set_index("speaker")
    assert clips["age"].fillna(-1).to_dict() == {"007": 34.5, "7": 71, "NA": -1}
    assert clips["sex"].to_dict() == {"007": "male", "7": "female", "NA": "female"}
    assert clips["clip"]["007"] == "Audio/Müller 01.wav"


def test_every_fault_is_in_one_message(tmp_path):
    write_recordings(tmp_path, *(f"{name}.wav" for name in "abcdef"))
    (tmp_path / "text.wav").write_text("not audio")
    shutil.copy(tmp_path / "a.wav", tmp_path / "copy.wav")
    faults = {
        "gone.wav,s2,30,m": "'gone.wav' was not found",
        "text.wav,s3,30,m": "'text.wav' is not readable audio",
        "b.wav,s4,250,m": "age '250' is outside 0 to 120",
        "c.wav,s5,-3,m": "age '-3' is outside",
        "d.wav,s6,30,2": "sex '2' is not understood",
        "e.wav,s1,30,f": "both female and male",
        "A.WAV,s1,30,m": "already listed on line 2",
        "copy.wav,s7,30,m": "same recording as 'a.wav' of speaker 's1'",
        "f.wav,,30,m": "no speaker",
        ",s8,30,m": "no file",
        f"{'x' * 300}.wav,s9,30,m": "was not found",
    }
    with pytest.raises(BadRows) as caught:
        read_corpus(manifest(tmp_path, "a.wav,s1,30,m", *faults))
    assert [row.where for row in caught.value.rows] == [f"line {n}" for n in range(3, 14)]
    for row, expected in zip(caught.value.rows, faults.values(), strict=True):
        assert expected in row.problem
        assert str(row) in str(pickle.loads(pickle.dumps(caught.value)))


def test_a_long_list_of_faults_is_cut_short(tmp_path):
    with pytest.raises(BadRows, match="and 10 more") as caught:
        read_corpus(manifest(tmp_path, *(f"{n}.wav,s{n},30,m" for n in range(60))))
    assert len(caught.value.rows) == 60


def test_one_file_under_two_spellings_is_listed_twice(tmp_path):
    write_recordings(tmp_path, "a.wav")
    source = manifest(tmp_path / "lists", "../a.wav,s,30,m", f"{tmp_path}/a.wav,s,30,m")
    with pytest.raises(BadRows, match="already listed"):
        read_corpus(source)


@pytest.mark.parametrize("written", ["../out.wav", "..\\out.wav", "link.wav", "{0}/out.wav"])
def test_an_upload_cannot_reach_outside(tmp_path, written):
    write_recordings(tmp_path, "out.wav")
    source = manifest(tmp_path / "upload", f"{written.format(tmp_path)},s,30,m")
    if written == "link.wav":
        link(tmp_path / "upload/link.wav", tmp_path / "out.wav")
    assert len(read_corpus(source)) == 1
    for given in (source, source.parent):
        with pytest.raises(BadRows, match="not a path inside the upload"):
            read_corpus(given, confined=True)


def test_bands_are_never_exact_ages(tmp_path):
    rows = [f"{n}.wav,s{n},{age}," for n, age in enumerate(["20-29", "40s", "65+", "33"])]
    clips = read_manifest(manifest(tmp_path, *rows))
    assert clips["age_band"].fillna("").tolist() == ["20-29", "40-49", "65+", ""]
    assert clips["age"].dropna().tolist() == [33]


def test_ages_and_sexes_are_optional_but_speakers_are_not(tmp_path):
    clips = read_manifest(manifest(tmp_path, "a.wav,s", header="path,speaker"))
    assert clips[["age", "age_band", "sex"]].isna().all(axis=None)
    assert pd.api.types.is_float_dtype(clips["age"])
    with pytest.raises(InputError, match="no column for the speaker"):
        read_manifest(manifest(tmp_path, "a.wav,30", header="path,age"))
    with pytest.raises(InputError, match="lists no clips"):
        read_manifest(manifest(tmp_path))


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere every name is Unicode")
def test_a_name_that_is_not_unicode_is_reported(tmp_path):
    write_recordings(tmp_path, "a.wav")
    (tmp_path / "a.wav").rename(tmp_path / os.fsdecode(b"M\xfcller.wav"))
    with pytest.raises(BadRows, match="rename the file"):
        read_corpus(tmp_path)
