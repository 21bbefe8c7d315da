"""A study's clips as listeners are served them: one format, one loudness, and no tags.

A stimulus can always be made again from its recording, and is, whenever it is found to be
missing or damaged.
"""

import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from statistics import fmean

from sqlalchemy import select

from voxage.analysis.corpus.audio import AudioError
from voxage.analysis.corpus.stimulus import (
    is_whole,
    mp3_bits_a_second,
    playable_rate_hz,
    write_stimulus,
)
from voxage.analysis.errors import InputError
from voxage.analysis.progress import Progress, no_progress

from ...errors import DamagedDataError, NotFoundError
from ...jobs.children import process_pool
from ...protocol import Protocol
from ...schema.corpora import clip
from ...schema.studies import study_clip
from ...storage import Store
from .lifecycle import Study, list_studies, study_by_id

log = logging.getLogger("voxage")

MEDIA_TYPES = {"flac": "audio/flac", "mp3": "audio/mpeg"}
MEMORY_BYTES = 220_000_000
"""For all the clips that are being prepared at one moment, unless one alone needs more."""
FEWEST_CLIPS_FOR_PROCESSES = 1_000

_DECODER_BYTES = 30_000_000
_PROCESS_BYTES = 70_000_000
_FLAC_BYTES_A_SAMPLE = 0.8  # in the Speech Accent Archive
_HEADPHONE_CHECK_BYTES = 1_600_000  # the example and six rounds
_REBUILDING = threading.Lock()  # one at a time, however many listeners ask


@dataclass(frozen=True, eq=False)
class Stimulus:
    study: Study
    clip: str
    role: str
    audio_id: str
    audio_hash: str
    duration_s: float
    recorded_rate_hz: int

    @property
    def sample_rate_hz(self) -> int:
        return playable_rate_hz(self.recorded_rate_hz, self.study.protocol.audio.format)

    def path(self, store: Store) -> Path:
        return store.files.stimulus(self.audio_id, self.study.protocol.audio.format)


def stimuli_of(store: Store, study: Study, audio_id: str | None = None) -> list[Stimulus]:
    query = (
        select(clip.c.name, *study_clip.c["role", "audio_id"])
        .add_columns(*clip.c["audio_hash", "duration_s", "sample_rate_hz"])
        .join_from(study_clip, clip)
        .where(study_clip.c.audio_id == audio_id if audio_id else study_clip.c.study_id == study.id)
        .order_by(clip.c.id)
    )
    with store.connect() as connection:
        return [Stimulus(study, *row) for row in connection.execute(query)]


def prepare_stimuli(store: Store, stimuli: list[Stimulus], progress: Progress) -> list[Stimulus]:
    """Write those that are missing, or name every clip that cannot be. Gives the silent ones."""
    missing = [each for each in stimuli if not is_ready(each.path(store))]
    writing, silent, problems = {}, [], []
    pool = _pool_for(missing)
    try:
        for each in missing:
            try:
                writing[each] = pool.submit(_writer(store, each))
            except AudioError as error:
                problems.append(f"  {error}")
        for done, (each, written) in enumerate(writing.items(), 1):
            try:
                silent += [] if written.result() else [each]
            except AudioError as error:
                problems.append(f"  {error}")
            progress("Preparing the study's clips", done, len(writing))
    finally:
        pool.shutdown(cancel_futures=True)  # or Ctrl-C would wait for every clip
    if problems:
        raise InputError(
            "These clips cannot be played, so the study was not opened. Replace or remove them, "
            "and import the corpus again.\n" + "\n".join(problems)
        )
    return silent


def stimulus_file(store: Store, audio_id: str) -> tuple[Path, str]:
    """A file that is whole, and its media type. A draft's is made when it is first asked for."""
    for format, media_type in MEDIA_TYPES.items():
        if is_ready(path := store.files.stimulus(audio_id, format)):
            return path, media_type
    stimulus = _find_stimulus(store, audio_id)
    with _REBUILDING:
        if not is_ready(stimulus.path(store)):
            _rebuild(store, stimulus)
    return stimulus.path(store), MEDIA_TYPES[stimulus.study.protocol.audio.format]


def repair_stimuli(store: Store, corpus_id: int, progress: Progress = no_progress) -> None:
    """Make again what is missing or damaged in every study that has opened on this corpus."""
    for study in list_studies(store):
        if study.corpus_id == corpus_id and study.state != "draft":
            prepare_stimuli(store, stimuli_of(store, study), progress)


def unplayable(store: Store) -> set[str]:
    """The audio ids that a listener asked for in vain, and that still have no stimulus."""
    for mark in store.files.unplayable.glob("*"):
        if is_ready(store.files.stimulus(mark.stem, mark.suffix[1:])):
            mark.unlink(missing_ok=True)
    return {mark.stem for mark in store.files.unplayable.glob("*")}


def unplayable_clips(store: Store, study: Study) -> list[str]:
    lost = unplayable(store)
    return [each.clip for each in stimuli_of(store, study) if each.audio_id in lost] if lost else []


def download_bytes(store: Store, study: Study) -> int:
    """About how much sound one listener fetches. For a draft, FLAC's size is an estimate."""
    return _download_bytes(store, study.id, study.edition, study.state == "draft")


def describe_stimuli(protocol: Protocol) -> str:
    """A sentence for a paper's methods."""
    audio = protocol.audio
    level = f"normalised to {audio.loudness_lufs:g} LUFS (ITU-R BS.1770)"
    coding = {
        "flac": "lossless 16-bit FLAC",
        "mp3": "MP3 at a constant 96 kbit/s (64 kbit/s for recordings of up to 24 kHz)",
    }
    return (
        f"Listeners heard each clip in mono, {level if audio.normalise else 'at its own level'}, "
        f"as {coding[audio.format]}."
    )


def _writer(store: Store, stimulus: Stimulus) -> Callable[[], bool]:
    """A call that another process can make without loading the database's libraries."""
    audio = stimulus.study.protocol.audio
    # Half a recording may well decode, and one that is all zeros is not silence.
    if not store.files.holds_recording(stimulus.audio_hash):
        problem = "is missing or damaged in the data folder"
        raise AudioError(stimulus.clip, problem, "import the corpus again")
    recording, target = store.files.audio(stimulus.audio_hash), stimulus.path(store)
    loudness_lufs = audio.loudness_lufs if audio.normalise else None
    return partial(write_stimulus, recording, stimulus.clip, target, loudness_lufs, audio.format)


def _rebuild(store: Store, stimulus: Stimulus) -> None:
    study = stimulus.study
    try:
        if not _writer(store, stimulus)():
            raise NotFoundError("This clip is silent, and will be left out when the study opens.")
    except AudioError as error:
        log.error("Study %s cannot serve a clip. %s Run `voxage check`.", study.name, error)
        if study.state != "draft":
            _mark_unplayable(store, stimulus)
        # Listeners must not learn the clip's name.
        raise DamagedDataError("The server cannot send this clip at the moment.") from None
    if study.state != "draft":
        message = "Study %s: the stimulus of %s was missing or damaged, and has been made again."
        log.warning(message, study.name, stimulus.clip)


def _mark_unplayable(store: Store, stimulus: Stimulus) -> None:
    """In a file, so that every web process knows."""
    with suppress(OSError):
        store.files.unplayable.mkdir(exist_ok=True)
        (store.files.unplayable / stimulus.path(store).name).touch()


def _find_stimulus(store: Store, audio_id: str) -> Stimulus:
    owner = select(study_clip.c.study_id).where(study_clip.c.audio_id == audio_id)
    with store.connect() as connection:
        study_id = connection.scalar(owner)
    if study_id and (found := stimuli_of(store, study_by_id(store, study_id), audio_id)):
        return found[0]
    raise NotFoundError("There is no such clip.")


def is_ready(path: Path) -> bool:
    """Whether a sound that we made for listeners is there, and whole."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return False
    return _is_whole(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=20_000)
def _is_whole(path: Path, _size: int, _changed_ns: int) -> bool:
    """Each process decodes a file once, and again only when it has changed."""
    return is_whole(path)


def _pool_for(stimuli: list[Stimulus]) -> Executor:
    """Threads start at no cost, but on short clips they mostly wait for Python's lock."""
    is_many = len(stimuli) >= FEWEST_CLIPS_FOR_PROCESSES
    most_samples = max((each.duration_s * each.sample_rate_hz for each in stimuli), default=0)
    # A sample takes four bytes decoded, and up to two more encoded.
    each_bytes = 6 * most_samples + (_PROCESS_BYTES if is_many else _DECODER_BYTES)
    count = max(1, min(os.cpu_count() or 1, int(MEMORY_BYTES // each_bytes)))
    return process_pool(count) if is_many and count > 1 else ThreadPoolExecutor(count)


@lru_cache(maxsize=64)
def _download_bytes(store: Store, study_id: int, _edition: str, _is_draft: bool) -> int:
    from ..listening.pool import read_pool

    study = study_by_id(store, study_id)
    design, checks = study.protocol.design, study.protocol.checks
    # Repeated trials come from the browser's cache.
    clips = (
        read_pool(store, study).expected_trials + design.practice_trials + checks.attention_checks
    )
    mean_bytes = fmean(_size_bytes(store, each) for each in stimuli_of(store, study))
    return round(clips * mean_bytes) + (_HEADPHONE_CHECK_BYTES if checks.headphones else 0)


def _size_bytes(store: Store, stimulus: Stimulus) -> float:
    if stimulus.study.protocol.audio.format == "mp3":
        return stimulus.duration_s * mp3_bits_a_second(stimulus.sample_rate_hz) / 8
    with suppress(FileNotFoundError):
        return stimulus.path(store).stat().st_size
    return stimulus.duration_s * stimulus.sample_rate_hz * _FLAC_BYTES_A_SAMPLE
