import itertools
import json
import shutil
import stat
import struct
import zipfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from tests.support.admin import bearer, recording, zip_of
from voxage.analysis.corpus import BadRows, read_corpus
from voxage.analysis.errors import InputError
from voxage.analysis.progress import no_progress
from voxage.app.errors import ConflictError, TooLargeError
from voxage.app.jobs import queue
from voxage.app.schema.base import now
from voxage.app.services import corpora
from voxage.app.services.corpora import uploads
from voxage.app.services.corpora.uploads import limits, receiving, unzipping
from voxage.app.storage import open_store
from voxage.app.web.server import create_app

A, B = recording("a"), recording("b")
MB = limits.MB


@pytest.fixture
def small_server(sqlite_settings):
    store = open_store(sqlite_settings.model_copy(update={"max_upload_mb": 2}))
    yield store
    store.close()


def manifest(*rows):
    return "\n".join(["path,speaker,age", *rows]).encode()


def send(store, files, upload=None, offset=0):
    upload = upload or uploads.begin_upload(store)
    for name, content in files.items():
        current = uploads.get_upload(store, upload.id)
        with closing(uploads.ArrivingFile(store, current, name, offset)) as file:
            file.write(content)
    return uploads.get_upload(store, upload.id)


def voices_by_age(store, upload, chosen=""):
    source = uploads.arrange_corpus(store, upload, chosen, no_progress)
    clips = read_corpus(source, confined=upload.arranged)
    return {age: Path(path).read_bytes() for age, path in clips[["age", "path"]].to_numpy()}


IN_FOLDER = {"m.csv": manifest("wav/a.wav,a,20", "wav/b.wav,b,70")}
LOOSE = {"m.csv": manifest("a.wav,a,20", "b.wav,b,70")}
WHOLE = IN_FOLDER | {"wav/a.wav": A, "wav/b.wav": B}
LAYOUTS = {
    "zip": {"c.zip": zip_of(WHOLE)},
    "zipped folder from a Mac": {
        "C.ZIP": zip_of({f"c/{k}": v for k, v in WHOLE.items()} | {"__MACOSX/c/._m.csv": b"\0"})
    },
    "zip with backslashes": {"c.zip": zip_of({k.replace("/", "\\"): v for k, v in WHOLE.items()})},
    "folder": {f"c/{name}": content for name, content in WHOLE.items()},
    "files that lost their folder": IN_FOLDER | {"a.wav": A, "b.wav": B},
    "manifest beside a zip": LOOSE | {"audio.zip": zip_of({"audio/a.wav": A, "audio/b.wav": B})},
    "two zips": {"1.zip": zip_of(LOOSE | {"a.wav": A}), "2.zip": zip_of({"b.wav": B})},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_way_of_sending_a_corpus_gives_the_same(small_server, layout):
    assert voices_by_age(small_server, send(small_server, LAYOUTS[layout])) == {20: A, 70: B}


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_accents_survive_a_zip_that_does_not_name_its_encoding(small_server, encoding):
    name = "Müller é.wav".encode(encoding)
    stand_in = "x" * len(name)
    archive = zip_of({stand_in: A, "m.csv": manifest("Müller é.wav,a,20")})
    upload = send(small_server, {"c.zip": archive.replace(stand_in.encode(), name)})
    assert voices_by_age(small_server, upload) == {20: A}


@pytest.mark.parametrize(
    "files",
    [
        {"m.csv": manifest("young/1.wav,a,20", "old/1.wav,b,70"), "1.wav": A},
        {"m.csv": manifest("1.wav,a,20"), "young/1.wav": A, "old/1.wav": B},
        {"m.csv": manifest("young/1.wav,a,20"), "old/1.wav": B},
    ],
)
def test_a_recording_is_never_guessed_into_a_row(small_server, files):
    with pytest.raises(BadRows, match="not found"):
        voices_by_age(small_server, send(small_server, files))


def test_corrections_are_sent_alone(small_server):
    first = {"c/m.csv": manifest("wav/a.wav,a,200", "wav/b.wav,b,70"), "c/wav/a.wav": b"damaged"}
    upload = send(small_server, {"c.zip": zip_of(first)})
    corrections = [{"m (1).csv": IN_FOLDER["m.csv"]}, {"a.wav": A}, {"b.wav": B}]
    for problems_left, correction in zip((3, 2, 1), corrections, strict=True):
        with pytest.raises(BadRows) as refusal:
            voices_by_age(small_server, upload)
        assert len(refusal.value.rows) == problems_left
        send(small_server, correction, upload)
    assert voices_by_age(small_server, upload) == {20: A, 70: B}


@pytest.mark.parametrize(
    "bad",
    [zip_of({"a.wav": B, "z.wav": A})[:-40], zip_of({"a.wav": B, "./a.wav": B})],
    ids=["cut short", "bad half-way"],
)
def test_a_bad_zip_costs_only_itself(small_server, bad):
    upload = send(small_server, LOOSE | {"a.wav": A})
    with pytest.raises(BadRows):
        voices_by_age(small_server, upload)
    before = uploads.get_upload(small_server, upload.id)
    with pytest.raises(InputError, match=r"damaged|twice"):
        voices_by_age(small_server, send(small_server, {"more.zip": bad}, upload))
    with pytest.raises(TooLargeError):
        send(small_server, {"b.wav": bytes(3 * MB)}, upload)
    assert uploads.get_upload(small_server, upload.id).size_bytes == before.size_bytes
    assert voices_by_age(small_server, send(small_server, {"b.wav": B}, upload)) == {20: A, 70: B}


@pytest.mark.parametrize("old", ["c/manifest.csv", "c/meta/list.txt"])
@pytest.mark.parametrize("new", ["fixed.txt", "fixed.json", "Desktop/fixed.csv"])
def test_a_corrected_manifest_may_have_any_name(small_server, old, new):
    files = {old: manifest("a.wav,a,200", "b.wav,b,70"), "c/wav/a.wav": A, "c/wav/b.wav": B}
    upload = send(small_server, files | {"c/other/costs.csv": b"a,b\n1,2"})
    with pytest.raises(BadRows, match="200"):
        voices_by_age(small_server, upload, old)
    rows = [
        {"path": "a.wav", "speaker": "a", "age": 20},
        {"path": "b.wav", "speaker": "b", "age": 70},
    ]
    send(small_server, {new: json.dumps(rows).encode()}, upload)
    assert voices_by_age(small_server, upload, old) == {20: A, 70: B}
    assert voices_by_age(small_server, upload) == {20: A, 70: B}


def test_a_preview_keeps_nothing_and_the_import_reads_the_same(small_server):
    files = {"study/audio/ann.wav": A, "study/audio/bob.wav": B}
    upload = send(
        small_server, files | {"study/meta/people.csv": b"who,years,sex\nann,20,f\nbob,70,m"}
    )
    asked = {"upload": upload.id, "columns": {"age": "years"}}
    seen = uploads.import_upload(small_server, "c", asked | {"preview": True}, no_progress)[
        "preview"
    ]
    assert [(clip["speaker"], clip["age"]) for clip in seen["clips"]] == [("ann", 20), ("bob", 70)]
    assert corpora.list_corpora(small_server) == []
    uploads.import_upload(small_server, "c", asked, no_progress)
    clips = corpora.corpus_clips(small_server, corpora.get_corpus(small_server, "c").id)
    assert clips["age"].tolist() == [20, 70]
    assert uploads.open_uploads(small_server) == []


def test_a_correction_that_fits_two_rows_goes_into_neither(small_server):
    files = {"m.csv": manifest("young/1.wav,a,20", "old/1.wav,b,70"), "young/1.wav": A}
    upload = send(small_server, files)
    for correction in ({"1.wav": B}, {"old/1.wav": B}):
        with pytest.raises(BadRows, match=r"old/1\.wav' was not found"):
            voices_by_age(small_server, upload)
        send(small_server, correction, upload)
    assert voices_by_age(small_server, upload) == {20: A, 70: B}


def test_one_of_several_kaldi_folders_can_be_chosen(small_server):
    files = {"WAVE/a.wav": A, "WAVE/b.wav": B}
    for part, name, age in (("train", "a", 20), ("test", "b", 70)):
        files |= {f"{part}/wav.scp": f"{name} WAVE/{name}.wav", f"{part}/spk2age": f"{name} {age}"}
        files[f"{part}/utt2spk"] = f"{name} {name}"
    upload = send(small_server, {"c.zip": zip_of(files)})
    with pytest.raises(InputError, match="train/wav"):
        voices_by_age(small_server, upload)
    assert uploads.manifests_in(upload) == ["test/wav.scp", "train/wav.scp"]
    with pytest.raises(InputError, match="no manifest named"):
        voices_by_age(small_server, upload, "../../m.csv")
    assert voices_by_age(small_server, upload, "test/wav.scp") == {70: B}


def test_a_manifest_cannot_reach_a_recording_outside(small_server):
    secret = small_server.files.root / "secret.wav"
    secret.write_bytes(A)
    rows = manifest(f"{secret},a,20", "../../../secret.wav,b,30")
    with pytest.raises(BadRows) as refusal:
        voices_by_age(small_server, send(small_server, {"m.csv": rows}))
    assert ["inside the upload" in row.problem for row in refusal.value.rows] == [True, True]
    assert secret.exists()


def entry(name, **attributes):
    info = zipfile.ZipInfo(name)
    for attribute, value in attributes.items():
        setattr(info, attribute, value)
    return info


def patched(archive, offset, value):
    """Change a field of the first entry in the zip's directory."""
    start = archive.index(b"PK\x01\x02") + offset
    return archive[:start] + value + archive[start + len(value) :]


HOSTILE_ZIPS = {
    "parent": (zip_of({"../../../escaped.wav": A}), "leads outside"),
    "parent on Windows": (zip_of({"a\\..\\..\\..\\..\\escaped.wav": A}), "leads outside"),
    "drive": (zip_of({"C:/escaped.wav": A}), "leads outside"),
    "link": (zip_of({entry("a.wav", external_attr=stat.S_IFLNK << 16): ".."}), "symbolic link"),
    "bomb": (zip_of({"a.wav": bytes(25 * MB)}), "times its size"),
    "past the limit": (zip_of({"a.wav": bytes(3 * MB)}), "limit is 2 MB"),
    "size understated": (
        patched(zip_of({"a.wav": bytes(3 * MB)}), 24, struct.pack("<I", 10)),
        "damaged",
    ),
    "bzip2": (zip_of({entry("a.wav", compress_type=zipfile.ZIP_BZIP2): A}), "unusual way"),
    "password": (patched(zip_of({"a.wav": A}), 8, b"\x01"), "has a password"),
    "file and folder": (zip_of({"a": A, "a/b.wav": B}), "both a file and a folder"),
    "twice": (zip_of({"a.wav": A, "./a.wav": B}), "twice"),
    "deep": (zip_of({"a/" * 600 + "a.wav": A}), "too long or too deep"),
    "cut short": (zip_of(WHOLE)[:-40], "damaged"),
    "empty": (zip_of({}), "no files"),
}


@pytest.mark.parametrize("kind", HOSTILE_ZIPS)
def test_a_hostile_zip_is_refused_and_leaves_nothing(small_server, tmp_path, kind):
    archive, message = HOSTILE_ZIPS[kind]
    with pytest.raises(InputError, match=message):
        voices_by_age(small_server, send(small_server, {"c.zip": archive}))
    assert list(small_server.files.uploads.iterdir()) == []
    assert list(tmp_path.rglob("escaped*")) == []


@hypothesis_settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=80)
@given(st.data())
def test_a_zip_damaged_anywhere_is_read_or_refused_with_a_message(small_server, data):
    archive = bytearray(zip_of({"a.wav": A[:200], "é/b.wav": b"b"}))
    for _ in range(3):
        archive[data.draw(st.integers(0, len(archive) - 1))] = data.draw(st.integers(0, 255))
    upload = send(small_server, {"c.zip": bytes(archive)})
    try:
        uploads.arrange_corpus(small_server, upload, "", no_progress)
    except InputError:
        assert not upload.folder.exists()
    else:
        kept = {path.read_bytes() for path in receiving.files_below(upload.folder)}
        assert kept <= {A[:200], b"b", b""}


@given(st.lists(st.sampled_from(["..", ".", "/", "\\", "C:", "a", "\0", "é", "\ud800", " "])))
def test_no_name_leads_outside(pieces):
    folder = Path("/uploads/one").resolve()
    try:
        path = limits.confined_path(folder, "".join(pieces))
    except InputError:
        return
    assert folder in path.resolve().parents


def test_pieces_join_up_and_may_be_sent_again(store):
    upload = send(store, {"a.wav": b"123"})
    for _ in range(2):
        upload = send(store, {"a.wav": b"456"}, upload, offset=3)
    with pytest.raises(ConflictError, match="Only 6 bytes"):
        send(store, {"a.wav": b"!"}, upload, offset=10**12)
    assert (upload.incoming / "a.wav").read_bytes() == b"123456"
    assert (upload.size_bytes, upload.files) == (6, 1)


def test_a_file_that_lacks_a_piece_is_not_used(small_server):
    upload = send(small_server, LOOSE | {"a.wav": A})

    def send_piece(start, end):
        with closing(uploads.ArrivingFile(small_server, upload, "b.wav", start, len(B))) as file:
            file.write(B[start:end])

    send_piece(0, 1_000)
    with pytest.raises(BadRows, match=r"b\.wav"):
        voices_by_age(small_server, upload)
    send_piece(1_000, None)
    send_piece(1_000, None)
    assert voices_by_age(small_server, upload) == {20: A, 70: B}


@pytest.mark.parametrize("step", ["_extract", "move"])
@pytest.mark.parametrize("files_done", range(3))
def test_unzipping_that_is_killed_gives_every_file_next_time(
    small_server, monkeypatch, step, files_done
):
    upload, calls = send(small_server, LAYOUTS["zip"]), itertools.count()
    do = getattr(unzipping, step)

    def until_killed(*arguments):
        if next(calls) == files_done:
            if step == "_extract":
                arguments[-1].write_bytes(A[:1_000])
            raise SystemExit  # which, like a kill, nothing tidies up after
        do(*arguments)

    monkeypatch.setattr(unzipping, step, until_killed)
    with pytest.raises(SystemExit):
        voices_by_age(small_server, upload)
    assert voices_by_age(small_server, upload) == {20: A, 70: B}
    assert uploads.get_upload(small_server, upload.id).files == 3


def test_an_upload_that_is_being_read_is_not_discarded(small_server):
    upload = send(small_server, LAYOUTS["zip"])
    queue.add_waiting(small_server, "import", queue.Subject("corpus", "voices"), upload=upload.id)
    with TestClient(create_app(small_server.settings)) as client:
        reply = client.delete(f"/api/admin/uploads/{upload.id}", headers=bearer(small_server))
    assert reply.status_code == 409
    assert voices_by_age(small_server, upload) == {20: A, 70: B}


def test_the_limit_holds_for_all_files_together(small_server):
    with pytest.raises(TooLargeError, match="3 MB, and the limit is 2 MB"):
        uploads.begin_upload(small_server, size_bytes=3 * MB)
    with pytest.raises(TooLargeError):
        send(small_server, {f"{n}.wav": bytes(MB) for n in range(3)})
    assert list(small_server.files.uploads.iterdir()) == uploads.open_uploads(small_server) == []


def test_room_is_left_for_listeners_answers(small_server, monkeypatch):
    nearly_full = SimpleNamespace(free=(limits.RESERVED_MB + 1) * MB)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    archive = send(small_server, {"c.zip": zip_of({"a.wav": bytes(MB + 1)})})
    for too_much in (
        lambda: uploads.begin_upload(small_server, size_bytes=MB),
        lambda: send(small_server, {"a.wav": bytes(MB + 1)}),
        lambda: voices_by_age(small_server, archive),
    ):
        with pytest.raises(TooLargeError, match="disk is too full"):
            too_much()


def test_abandoned_uploads_are_cleared_away(small_server, monkeypatch):
    abandoned = send(small_server, {"a.wav": A})
    (small_server.files.uploads / "left-by-a-crash").mkdir()
    assert uploads.open_uploads(small_server) == [abandoned]
    monkeypatch.setattr(receiving, "now", lambda: now() + timedelta(hours=25))
    uploads.begin_upload(small_server)
    assert list(small_server.files.uploads.iterdir()) == []
