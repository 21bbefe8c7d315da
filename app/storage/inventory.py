"""Which files should the data folder hold, by the names that users know, and are they sound?"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from sqlalchemy import Connection, select
from sqlalchemy.exc import DatabaseError

from voxage.analysis.corpus.stimulus import Format, is_whole
from voxage.analysis.progress import Progress, no_progress
from voxage.analysis.tables.files import is_sound_zip

from ..schema.corpora import clip, corpus, speaker
from ..schema.runs import run
from ..schema.studies import study, study_clip
from .engines import RESTORE_IT
from .folder import DataFolder
from .store import Store


@dataclass(frozen=True)
class StoredFile:
    path: Path
    name: str
    repair: str
    is_sound: Callable[[Path], bool]

    def fault(self) -> "Fault | None":
        if self.is_sound(self.path):
            return None
        state = "damaged" if self.path.exists() else "missing"
        return Fault(f"{self.name} is {state}.", self.repair, self.path)


@dataclass(frozen=True)
class Fault:
    what: str
    repair: str
    path: Path


def stored_files(connection: Connection, files: DataFolder) -> list[StoredFile]:
    """A recording that two corpora share is listed for each."""
    return [
        *_recordings(connection, files),
        *_stimuli(connection, files),
        *_models(connection, files),
    ]


def find_faults(store: Store, progress: Progress = no_progress) -> list[Fault]:
    """Read everything, and change nothing."""
    if faults := _database_faults(store):
        return faults
    listed, found = _listed_now(store), []
    for done, each in enumerate(listed, 1):
        if fault := each.fault():
            found.append(fault)
        progress("Checking files", done, len(listed))
    return still_wanted(store, found)


def still_wanted(store: Store, faults: list[Fault]) -> list[Fault]:
    """What somebody has deleted since it was listed is not missing."""
    wanted = {each.path for each in _listed_now(store)} if faults else set()
    return [each for each in faults if each.path in wanted]


def _listed_now(store: Store) -> list[StoredFile]:
    with store.read() as connection:
        return stored_files(connection, store.files)


def _database_faults(store: Store) -> list[Fault]:
    """PostgreSQL looks after its own files."""
    if not store.is_sqlite:
        return []
    try:
        with store.connect() as connection:
            verdict = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()
    except DatabaseError as error:
        verdict = error.orig
    fault = Fault(f"The database is damaged: {verdict}.", RESTORE_IT, store.files.sqlite_database)
    return [] if verdict == "ok" else [fault]


def _recordings(connection: Connection, files: DataFolder) -> list[StoredFile]:
    query = select(corpus.c.name, *clip.c["name", "audio_hash"])
    return [
        StoredFile(
            files.audio(audio_hash),
            f"Corpus {owner}: the recording {name}",
            f"Import the corpus again: voxage corpus import CORPUS --name {owner}",
            lambda path: files.holds_recording(path.name),
        )
        for owner, name, audio_hash in connection.execute(
            query.select_from(clip.join(speaker).join(corpus)).order_by(clip.c.id)
        )
    ]


def _stimuli(connection: Connection, files: DataFolder) -> list[StoredFile]:
    """A draft needs none yet."""
    query = (
        select(study.c.name, clip.c.name, study_clip.c.audio_id)
        .select_from(study_clip.join(clip).join(study))
        .where(study.c.state != "draft")
        .order_by(study_clip.c.id)
    )
    found = []
    for owner, name, audio_id in connection.execute(query):
        paths = [files.stimulus(audio_id, format) for format in get_args(Format)]
        path = next(filter(Path.exists, paths), paths[0])
        repair = "Stimuli are made again when they are needed, or when their corpus is imported."
        found.append(StoredFile(path, f"Study {owner}: the stimulus of {name}", repair, is_whole))
    return found


def _models(connection: Connection, files: DataFolder) -> list[StoredFile]:
    """The file of a result that is forgotten is about to be deleted."""
    query = select(study.c.name, *run.c["name", "model_file"]).join_from(run, study)
    query = query.where(run.c.input_hash.is_not(None))
    return [
        StoredFile(
            files.model(file_name),
            f"Study {owner}: the saved model {name}",
            f"Train {name} again, on the Models tab of {owner}. Its estimates are not affected.",
            is_sound_zip,
        )
        for owner, name, file_name in connection.execute(query.order_by(run.c.id))
        if file_name
    ]
