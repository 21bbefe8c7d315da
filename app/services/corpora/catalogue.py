"""Import a corpus, whole or not at all, and read it back as the table that analysis uses."""

import hashlib
import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
from sqlalchemy import delete, insert, select

from voxage.analysis.corpus import CLIP_COLUMNS, read_corpus
from voxage.analysis.corpus.clips import audio_hash
from voxage.analysis.corpus.manifest import SYNTHETIC
from voxage.analysis.jsonable import records
from voxage.analysis.progress import Progress, no_progress
from voxage.analysis.provenance import Provenance
from voxage.analysis.tables import ReadOptions, parse_booleans, whole_file
from voxage.analysis.tables.options import tell_nobody
from voxage.analysis.words import counted, name_some

from ...errors import ConflictError, DamagedDataError, NotFoundError
from ...names import check_name, is_name
from ...schema.corpora import clip, corpus, speaker
from ...schema.studies import study
from ...storage import Store
from ...storage.folder import DataFolder
from ...storage.frames import read_frame


@dataclass(frozen=True)
class Corpus:
    id: int
    name: str
    fingerprint: str
    synthetic: bool
    created_at: datetime


def import_corpus(
    store: Store,
    source: Path,
    name: str,
    *,
    confined: bool | Path = False,
    synthetic: bool = False,
    reading: ReadOptions | None = None,
    progress: Progress = no_progress,
) -> Corpus:
    """Check every row, copy the audio in, and only then record the corpus, in one transaction.

    Importing the same corpus under the same name again only restores recordings that are damaged.
    """
    check_name(name, "corpus")
    options = reading or {}
    with store.files.folder_for_copy(store.files.root / "import") as folder:
        clips = read_corpus(
            source, confined=confined, stretch_folder=folder, progress=progress, **options
        )
        synthetic |= Provenance.of(clips).synthetic_voices
        existed = _is_imported(store, name, clips)
        damaged = _damaged(store, clips)
        _copy_audio(damaged, DataFolder(folder), progress)
        store.files.adopt(DataFolder(folder))
        if not existed:
            fingerprint = fingerprint_of(clips)
            _insert(store, clips, name=name, fingerprint=fingerprint, synthetic=synthetic)
        imported = get_corpus(store, name)
    if existed and len(damaged):
        restored = counted(len(damaged), "recording")
        options.get("tell", tell_nobody)(f"Restored {restored}, which had been damaged or lost.")
    return imported


def _is_imported(store: Store, name: str, clips: pd.DataFrame) -> bool:
    existing = find_corpus(store, name)
    if change := existing and _change_from(store, existing, clips):
        raise ConflictError(
            f"A corpus named {name!r} was already imported, with {change}. Its studies rest on "
            "it, so it is not changed. Give this one another name (--name), or delete that first."
        )
    return existing is not None


def fingerprint_of(clips: pd.DataFrame) -> str:
    """A hash of everything about these clips that a result can depend on."""
    facts = clips[["audio_hash", "speaker", "age", "sex"]].sort_values(["speaker", "audio_hash"])
    return hashlib.sha256(facts.to_csv(index=False, lineterminator="\n").encode()).hexdigest()


def list_corpora(store: Store) -> list[Corpus]:
    with store.connect() as connection:
        return [Corpus(*row) for row in connection.execute(select(corpus).order_by(corpus.c.name))]


def find_corpus(store: Store, name: str) -> Corpus | None:
    if not is_name(name):
        return None
    with store.connect() as connection:
        row = connection.execute(select(corpus).where(corpus.c.name == name)).first()
    return Corpus(*row) if row else None


def get_corpus(store: Store, name: str) -> Corpus:
    if found := find_corpus(store, name):
        return found
    known = ", ".join(each.name for each in list_corpora(store)) or "none yet"
    raise NotFoundError(f"There is no corpus named {name!r}. Imported: {known}.")


def corpus_clips(store: Store, corpus_id: int) -> pd.DataFrame:
    """The corpus as `read_corpus` gives it, with each clip's `clip_id` and `other_columns`."""
    query = (
        select(
            clip.c.id.label("clip_id"),
            clip.c.name.label("clip"),
            speaker.c.name.label("speaker"),
            speaker.c.sex,
            *clip.c["age", "age_band", "duration_s", "sample_rate_hz", "audio_hash"],
            clip.c.other_columns,
        )
        .join_from(clip, speaker)
        .where(speaker.c.corpus_id == corpus_id)
        .order_by(clip.c.id)
    )
    with store.connect() as connection:
        clips = read_frame(connection, query)
    return clips.assign(path=[str(store.files.audio(each)) for each in clips["audio_hash"]])


def require_recordings(store: Store, clips: pd.DataFrame) -> None:
    """Before a model hears them: half a recording decodes, and would be cached as the whole."""
    if len(damaged := _damaged(store, clips)):
        raise DamagedDataError(
            "These recordings are missing or damaged in the data folder: "
            f"{name_some(damaged['clip'])}. Import the corpus again, under the same name."
        )


def delete_corpus(store: Store, name: str) -> None:
    """Forget a corpus that no study uses, and the recordings that no other corpus holds."""
    with store.files.copying():
        found = get_corpus(store, name)
        hashes = set(corpus_clips(store, found.id)["audio_hash"])
        with store.write(bulk=True) as connection:
            # A study that is being made on it either is seen here, or finds the corpus gone.
            connection.execute(select(corpus.c.id).where(corpus.c.id == found.id).with_for_update())
            if user := connection.scalar(select(study.c.name).where(study.c.corpus_id == found.id)):
                raise ConflictError(f"The corpus {name!r} is in use by the study {user!r}.")
            connection.execute(delete(corpus).where(corpus.c.id == found.id))
        with store.connect() as connection:
            hashes -= set(connection.scalars(select(clip.c.audio_hash)))
        for unused in hashes:
            store.files.audio(unused).unlink(missing_ok=True)


def _change_from(store: Store, existing: Corpus, clips: pd.DataFrame) -> str | None:
    """How these clips differ from the stored ones, in what the fingerprint holds or leaves out."""
    if existing.fingerprint != fingerprint_of(clips):
        return "other recordings, ages or sexes"
    stored = corpus_clips(store, existing.id)
    if renamed := set(stored["clip"]) - set(clips["clip"]):
        return f"other names for its clips ({name_some(renamed, 3)})"
    before = _cells(stored, _as_read_today(list(stored["other_columns"])))
    changed = before ^ _cells(clips, _other_columns(clips))
    if not changed:
        return None
    columns, names = {cell[1] for cell in changed}, {cell[0] for cell in changed}
    return f"other values of {name_some(columns, quoted=True)} for {name_some(names, 3)}"


def _as_read_today(others: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """An older import holds the mark as it was typed, such as "ja"."""
    if SYNTHETIC not in others[0]:
        return others
    marks = parse_booleans(pd.Series([each[SYNTHETIC] or "" for each in others], dtype="str"), [])
    return [each | {SYNTHETIC: str(mark)} for each, mark in zip(others, marks, strict=True)]


def _cells(clips: pd.DataFrame, others: list[dict[str, Any]]) -> set[tuple[str, str, object]]:
    """Every (clip, column, value) that is kept."""
    ours = records(clips[["speaker", "age", "age_band", "sex", "audio_hash"]])
    rows = zip(clips["clip"], ours, others, strict=True)
    return {(name, *cell) for name, row, more in rows for cell in (row | more).items()}


def _other_columns(clips: pd.DataFrame) -> list[dict[str, Any]]:
    others = clips.drop(columns=list(CLIP_COLUMNS))
    others = others.astype({SYNTHETIC: "str"}) if SYNTHETIC in others else others
    return records(others) if len(others.columns) else [{}] * len(clips)


def _damaged(store: Store, clips: pd.DataFrame) -> pd.DataFrame:
    """A clip for each recording that the data folder does not hold whole."""
    distinct = clips.drop_duplicates("audio_hash")
    return distinct.loc[[not store.files.holds_recording(each) for each in distinct["audio_hash"]]]


def _copy_audio(clips: pd.DataFrame, to: DataFolder, progress: Progress) -> None:
    rows = clips[["audio_hash", "clip", "path"]].itertuples(index=False)
    for done, (wanted, name, path) in enumerate(rows, 1):
        with whole_file(to.audio(wanted)) as scratch:
            shutil.copyfile(path, scratch)
            if audio_hash(scratch) != wanted:
                raise ConflictError(f"{name!r} changed while it was being imported: try again.")
        progress("Copying recordings", done, len(clips))


def _insert(store: Store, clips: pd.DataFrame, **about: object) -> None:
    """The rows are made first: on SQLite, listeners' answers wait for this transaction."""
    speakers = records(clips.groupby("speaker")["sex"].first().rename_axis("name").reset_index())
    facts = clips[["age", "age_band", "duration_s", "sample_rate_hz", "audio_hash"]]
    others = pd.Series(_other_columns(clips), clips.index)
    rows = records(facts.assign(name=clips["clip"], other_columns=others))
    with store.write(bulk=True) as connection:
        corpus_id = connection.scalar(insert(corpus).values(**about).returning(corpus.c.id))
        adding = insert(speaker).values(corpus_id=corpus_id).returning(speaker.c.name, speaker.c.id)
        ids = {row.name: row.id for row in connection.execute(adding, speakers)}
        for row, name in zip(rows, clips["speaker"], strict=True):
            row["speaker_id"] = ids[name]
        connection.execute(insert(clip), rows)
