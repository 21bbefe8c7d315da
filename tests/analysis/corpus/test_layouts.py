import pytest

from tests.support.needs import link, real_speech
from tests.support.recordings import write_recordings
from voxage.analysis.corpus import BadRows, read_corpus, read_manifest
from voxage.analysis.errors import InputError

MANIFEST = "path,speaker,age,sex\naudio/a.wav,s1,30,f\n"


def write_texts(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def described(source, columns=("clip", "speaker", "age", "sex"), **options):
    clips = read_corpus(source, **options)[list(columns)].astype(object)
    return list(clips.where(clips.notna(), None).itertuples(index=False, name=None))


@pytest.mark.parametrize("name", ["manifest.csv", "Our Speakers.CSV", "list.txt"])
@pytest.mark.parametrize("inside", [".", "study", "study/2026/wave 1"])
def test_an_unzipped_upload(tmp_path, name, inside):
    write_recordings(tmp_path / inside, "audio/a.wav")
    notes = "Each file has one speaker\nand nothing else is here"
    write_texts(tmp_path / inside, {name: MANIFEST, "README.txt": notes, "costs.csv": "a,b\n1,2"})
    write_texts(tmp_path, {"__MACOSX/study/._manifest.csv": "\0", ".DS_Store": "\0"})
    assert described(tmp_path, confined=True) == [("audio/a.wav", "s1", 30, "female")]


def test_a_folder_whose_manifest_is_unclear_is_not_read_as_bare(tmp_path):
    write_recordings(tmp_path, "audio/a.wav")
    write_texts(tmp_path, {"train.csv": "Tonspur,Person\naudio/a.wav,s1"})
    with pytest.raises(InputError, match=r"train\.csv has no column for the path.* path=Tonspur"):
        read_corpus(tmp_path)
    write_texts(tmp_path, {"train.csv": MANIFEST, "test.csv": MANIFEST})
    with pytest.raises(InputError, match=r"several manifests \(test\.csv, train\.csv\)"):
        read_corpus(tmp_path)
    write_texts(tmp_path, {"speakers.csv": MANIFEST})
    assert len(read_corpus(tmp_path)) == 1


def test_bare_folders(tmp_path):
    write_recordings(tmp_path / "loose", "007.wav", "no extension", "._007.wav", "voxage-data/0f")
    write_texts(tmp_path / "loose", {"007.txt": "what was said"})
    assert described(tmp_path / "loose") == [
        ("007.wav", "007", None, None),
        ("no extension", "no extension", None, None),
    ]
    write_recordings(tmp_path / "nested", "s1/day1/a.wav", "s1/day2/a.wav", "s2/a.WAV")
    link(tmp_path / "nested/s2/loop", tmp_path / "nested")
    assert described(tmp_path / "nested", ["speaker"]) == [("s1",), ("s1",), ("s2",)]


def test_what_is_no_corpus(tmp_path):
    with pytest.raises(InputError, match="was not found"):
        read_corpus(tmp_path / "typo")
    with pytest.raises(InputError, match="no recordings"):
        read_corpus(tmp_path)
    write_recordings(tmp_path, "a.wav")
    with pytest.raises(InputError, match="is one recording"):
        read_corpus(tmp_path / "a.wav")


def test_common_voice(tmp_path):
    write_recordings(tmp_path / "en/clips", "1.mp3", "2.mp3", "3.mp3")
    rows = [
        "client_id\tpath\tsentence\tage\tgender",
        'a\t1.mp3\t"Wait, he said.\tfourties\tfemale_feminine',
        'b\t2.mp3\tNo more."\t\tdo_not_wish_to_say',
        "c\t3.mp3\tYes.\tteens\tmale",
    ]
    write_texts(tmp_path / "en", {"validated.tsv": "\n".join(rows), "train.tsv": rows[0]})
    assert described(tmp_path, ["speaker", "age", "age_band", "sex", "sentence"]) == [
        ("a", None, "40-49", "female", '"Wait, he said.'),
        ("b", None, None, None, 'No more."'),
        ("c", None, "10-19", "male", "Yes."),
    ]


def test_vctk(tmp_path):
    names = ["p301/p301_1_mic1.flac", "p301/p301_1_mic2.flac", "p303/p303_1.wav", "s5/s5_1.wav"]
    write_recordings(tmp_path / "wav48", *names, "p280/p280_1.wav")
    info = "ID  AGE  GENDER  ACCENTS  REGION\n301  24  F  English  North  York\np303 38 M Irish\n"
    write_texts(tmp_path, {"speaker-info.txt": info + "s5 22 F British\n999 50 M Welsh\n"})
    for source in (tmp_path, tmp_path / "speaker-info.txt"):
        assert described(source, ["speaker", "age", "sex", "region"]) == [
            ("p280", None, None, ""),
            ("p301", 24, "female", "North York"),
            ("p303", 38, "male", ""),
            ("s5", 22, "female", ""),
        ]


def test_vctk_with_one_speaker_described_in_two_ways(tmp_path):
    write_recordings(tmp_path, "p301/1.wav")
    write_texts(tmp_path, {"speaker-info.txt": "ID AGE GENDER\n301 24 F\n301 42 F\n"})
    with pytest.raises(BadRows, match=r"line 3: .*301"):
        read_corpus(tmp_path)


@pytest.fixture
def kaldi(tmp_path):
    write_recordings(tmp_path, "audio/a b.wav", "audio/c.wav")
    files = {
        "wav.scp": "u1 audio/a b.wav\nu2\taudio/c.wav\n",
        "utt2spk": "u2 002\nu1 001\n",
        "spk2age": "001\t37\n",
        "spk2gender": "001 m\n002 f\n",
    }
    write_texts(tmp_path / "data/train", files)
    return tmp_path / "data/train"


def test_kaldi(kaldi, tmp_path):
    expected = [("001", 37, "male", "u1"), ("002", None, "female", "u2")]
    for source, confined in ((kaldi, False), (kaldi / "wav.scp", False), (tmp_path, True)):
        assert (
            described(source, ["speaker", "age", "sex", "utterance"], confined=confined) == expected
        )


def test_a_kaldi_command_is_reported_and_never_run(kaldi, tmp_path):
    write_texts(kaldi, {"wav.scp": f"u1 touch {tmp_path}/ran |\nu3 audio/c.wav\n"})
    with pytest.raises(
        BadRows, match=r"(?s)wav\.scp line 1: it is a command.*line 2: .* no speaker"
    ):
        read_corpus(kaldi)
    assert not (tmp_path / "ran").exists()


def test_a_real_kaldi_folder():
    clips = read_manifest(real_speech("speechocean"))
    assert clips.groupby("speaker").size().tolist() == [20] * 125
    assert clips.loc[0, ["speaker", "age", "sex"]].tolist() == ["0001", 6, "male"]


def test_two_corpora_in_one_folder_are_refused(kaldi, tmp_path):
    write_texts(tmp_path, {"data/test/wav.scp": ""})
    with pytest.raises(InputError, match=r"data/test/wav\.scp, data/train/wav\.scp"):
        read_corpus(tmp_path)
