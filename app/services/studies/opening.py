"""Let listeners in, once every clip is ready for them."""

from sqlalchemy import delete

from voxage.analysis.errors import InputError
from voxage.analysis.progress import Progress, no_progress
from voxage.analysis.words import name_some

from ...schema.base import now
from ...schema.studies import study, study_clip
from ...storage import Store
from .drafts import settle_draw
from .lifecycle import Study, get_study, moving, study_lock


def open_study(store: Store, name: str, progress: Progress = no_progress) -> Study:
    """A second opening waits for the first, and then finds nothing left to do."""
    from .stimuli import prepare_stimuli, stimuli_of

    with study_lock(store, name, wait=True):
        found = get_study(store, name)
        if found.state == "draft":
            _open_draft(store, found, progress)
        else:
            prepare_stimuli(store, stimuli_of(store, found), progress)
        if found.state in ("paused", "closed"):
            with store.write() as connection:
                connection.execute(moving("open").where(study.c.id == found.id))
        return get_study(store, name)


def _open_draft(store: Store, draft: Study, progress: Progress) -> None:
    from .stimuli import prepare_stimuli, stimuli_of

    if draft.protocol.design.max_speakers:
        draft = settle_draw(store, draft, progress)
    stimuli, notes = stimuli_of(store, draft), draft.notes
    # Listeners would have to guess an age for silence, and it would count.
    if silent := prepare_stimuli(store, stimuli, progress):
        if not any(each.role == "test" for each in {*stimuli} - {*silent}):
            raise InputError("Every clip of the study is silent, so it was not opened.")
        notes = [*notes, f"Left out for being silent: {name_some([s.clip for s in silent], 20)}."]
    left_out = study_clip.c.audio_id.in_([each.audio_id for each in silent])
    opening = moving("open").where(study.c.id == draft.id).values(opened_at=now(), notes=notes)
    with store.write() as connection:
        connection.execute(opening)
        connection.execute(delete(study_clip).where(left_out))
