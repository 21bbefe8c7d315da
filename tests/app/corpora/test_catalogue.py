from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.listening import write_tones
from tests.support.recordings import write_recordings
from voxage.app.errors import ConflictError, NotFoundError
from voxage.app.services import corpora


@pytest.fixture
def import_rows(store, tmp_path):
    """Imports two recordings, called a.wav and b.wav, under the same name each time."""
    write_tones(tmp_path / "tones")
    first, second, *_ = (
        path for path in (tmp_path / "tones").rglob("*.*") if path.suffix != ".csv"
    )
    for name, source in {"a": first, "b": second, "copy": first}.items():
        (tmp_path / f"{name}.wav").write_bytes(source.read_bytes())

    def import_rows(text):
        (tmp_path / "list.csv").write_text(text)
        return corpora.import_corpus(store, tmp_path / "list.csv", "pilot")

    return import_rows


LISTED = "path,speaker,age,rate\na.wav,ann,30,slow\nb.wav,bob,20-29,\n"


def test_importing_again_succeeds_only_if_nothing_changed(import_rows):
    first = import_rows(LISTED)
    assert import_rows("rate;Age;talker;file\n;20s;bob;b.wav\nslow;30,0;ann;a.wav\n") == first
    for old, new, told in [
        ("slow", "fast", "other values of 'rate' for a.wav"),
        ("rate", "pace", "other values of 'pace', 'rate'"),
        ("20-29", "30-39", "other values of 'age_band' for b.wav"),
        ("a.wav", "copy.wav", r"other names for its clips \(a.wav\)"),
        ("30", "31", "other recordings, ages or sexes"),
    ]:
        with pytest.raises(ConflictError, match=told):
            import_rows(LISTED.replace(old, new))
    assert import_rows(LISTED) == first


@pytest.fixture
def folder(tmp_path):
    write_recordings(tmp_path / "voices", *(f"{name}.wav" for name in "abcd"))
    return tmp_path / "voices"


def is_whole(store, corpus):
    hashes = corpora.corpus_clips(store, corpus.id)["audio_hash"]
    return len(hashes) == 4 and all(map(store.files.holds_recording, hashes))


def test_deleting_a_corpus_spares_one_that_is_being_imported(store, folder):
    (folder / "d.wav").rename(folder.parent / "d.wav")
    corpora.import_corpus(store, folder, "old")
    (folder.parent / "d.wav").rename(folder / "d.wav")

    with ThreadPoolExecutor(1) as other:

        def delete_meanwhile(step, done, total):
            if step == "Copying recordings":
                wait([other.submit(corpora.delete_corpus, store, "old")], timeout=0.3)

        imported = corpora.import_corpus(store, folder, "new", progress=delete_meanwhile)
    assert is_whole(store, imported)
    assert [corpus.name for corpus in corpora.list_corpora(store)] == ["new"]


def test_an_import_that_is_interrupted_leaves_no_recording(store, folder):
    def interrupt(step, done, total):
        if (step, done) == ("Copying recordings", 2):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        corpora.import_corpus(store, folder, "pilot", progress=interrupt)
    assert list(store.files.root.rglob("audio/*")) == []


def test_imports_and_deletions_at_once_leave_every_corpus_whole(store, folder):
    def churn(name):
        for _ in range(3):
            corpora.import_corpus(store, folder, name)
            with suppress(NotFoundError):
                corpora.delete_corpus(store, name)
        return corpora.import_corpus(store, folder, f"{name}-kept")

    with ThreadPoolExecutor(3) as pool:
        kept = list(pool.map(churn, ["x", "x", "y"]))
    assert kept[0] == kept[1]
    assert all(is_whole(store, corpus) for corpus in corpora.list_corpora(store))


def test_importing_again_restores_damaged_recordings_and_stretches(store, folder):
    rows = "".join(f"{name}.wav,{name},0.05,0.2\n" for name in "abc")
    (folder / "list.csv").write_text(f"path,speaker,start,end\n{rows}d.wav,d,,")
    corpus, told = corpora.import_corpus(store, folder, "pilot"), []
    first, *_, last = map(Path, corpora.corpus_clips(store, corpus.id)["path"])
    first.write_bytes(b"RIFF")
    last.unlink()
    assert corpora.import_corpus(store, folder, "pilot", reading={"tell": told.append}) == corpus
    assert is_whole(store, corpus)
    assert told[-1].startswith("Restored 2 recordings")


def test_a_recording_that_changes_during_the_import_is_refused(store, folder):
    def change(step, done, total):
        (folder / "a.wav").write_bytes((folder / "b.wav").read_bytes())

    with pytest.raises(ConflictError, match="changed while"):
        corpora.import_corpus(store, folder, "pilot", progress=change)
    assert corpora.list_corpora(store) == []
