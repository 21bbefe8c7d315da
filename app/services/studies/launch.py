"""From a corpus on disk to an open study, in steps that are all safe to repeat."""

from pathlib import Path

from voxage.analysis.errors import InputError
from voxage.analysis.progress import Progress, no_progress
from voxage.analysis.tables import ReadOptions

from ...errors import ConflictError
from ...protocol import build_protocol
from ...storage import Store
from .. import corpora
from ..listening import admission_to
from ..models.runs import queue_default_runs
from .drafts import create_study, delete_draft
from .lifecycle import Study, find_study, get_study, study_lock
from .opening import open_study
from .selection import select_clips
from .stimuli import repair_stimuli


def launch_study(
    store: Store,
    source: Path,
    name: str,
    *,
    preset: str | None = None,
    config: str = "",
    synthetic: bool = False,
    reading: ReadOptions | None = None,
    progress: Progress = no_progress,
) -> Study:
    """Do what is not done yet. A corpus of synthetic voices gives a rehearsal."""
    build_protocol(preset, config)  # a typing mistake is told before the slow import
    with study_lock(store, name, wait=True):
        if existing := find_study(store, name):
            corpora.import_corpus(
                store, source, existing.corpus, reading=reading, progress=progress
            )
            _refuse_other_protocol(store, existing, preset, config)
            return carry_on(store, existing, progress)

        was_imported = corpora.find_corpus(store, name) is not None
        corpora.import_corpus(
            store, source, name, synthetic=synthetic, reading=reading, progress=progress
        )
        study = None
        try:
            study = create_study(
                store, name, name, preset=preset, config=config, rehearsal=synthetic
            )
            return carry_on(store, study, progress)
        except InputError:
            # Nothing is left behind, so the same command works once the corpus is mended.
            if study:
                delete_draft(store, name)
            if not was_imported:
                corpora.delete_corpus(store, name)
            raise


def open_with_models(store: Store, name: str, progress: Progress = no_progress) -> list[str]:
    """Let listeners in and, the first time, queue the models. The notes name any left out."""
    with study_lock(store, name, wait=True):
        was_draft = get_study(store, name).state == "draft"
        study = open_study(store, name, progress)
        if was_draft:
            return queue_default_runs(store, study)
        admission_to(store, study)  # One that has met its target closes again at once.
        return []


def carry_on(store: Store, study: Study, progress: Progress) -> Study:
    """Open a draft. A study that was paused or closed stays so: that was somebody's decision."""
    if study.state == "draft":
        return open_study(store, study.name, progress)
    repair_stimuli(store, study.corpus_id, progress)
    return study


def _refuse_other_protocol(store: Store, study: Study, preset: str | None, config: str) -> None:
    if config:
        clips = corpora.corpus_clips(store, study.corpus_id)
        wanted = build_protocol(preset, config, like=study.protocol)
        differs = select_clips(clips, wanted).protocol != study.protocol
    else:
        differs = preset not in (None, study.protocol.preset)
    if differs:
        raise ConflictError(
            f"The study {study.name!r} exists with another protocol (preset "
            f"{study.protocol.preset}), which cannot change. Leave out --preset and --config to "
            "carry on with it, or give a new --name to start another."
        )
