"""How old is each speaker by the ready model, when only some are to be rated?"""

from typing import TYPE_CHECKING

import pandas as pd

from voxage.analysis import machine
from voxage.analysis.machine.kinds import with_encoder
from voxage.analysis.progress import Progress, no_progress

from ...storage import Store
from ..corpora import corpus_clips, require_recordings
from ..studies.selection import needs_estimates

if TYPE_CHECKING:
    from ..studies import Study

ENOUGH_SPEECH_S = 10


def ready_ages(store: Store, draft: "Study", progress: Progress = no_progress) -> pd.Series | None:
    """Ages by clip name, for `select_clips`. None if the draw needs none, or none is speech.

    This computes a model, so it is for a job or a command, and never for the web process.
    """
    clips = corpus_clips(store, draft.corpus_id)
    if not needs_estimates(clips, draft.protocol):
        return None
    heard = _enough_of_each_speaker(clips)
    require_recordings(store, heard)
    predicted = machine.predict(
        heard,
        age_range=draft.protocol.age_range,
        options=with_encoder("ready", {}, store.settings.encoder),
        workspace=store.settings.workspace,
        progress=progress,
    )
    return None if predicted.table.empty else predicted.table.set_index("clip")["estimate"]


def _enough_of_each_speaker(clips: pd.DataFrame) -> pd.DataFrame:
    """A draw needs only a rough age, and the whole of a large corpus would take hours."""
    clips = clips.sort_values("audio_hash")
    before_s = clips.groupby("speaker")["duration_s"].cumsum() - clips["duration_s"]
    return clips[before_s < ENOUGH_SPEECH_S]
