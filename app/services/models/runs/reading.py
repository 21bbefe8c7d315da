"""Which runs does a study have, and what did they predict?"""

from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

import pandas as pd
from sqlalchemy import ColumnElement, select

from voxage.analysis.machine.kinds import Target

from ....errors import NotFoundError
from ....jobs.queue import Job, State
from ....schema.corpora import clip, speaker
from ....schema.jobs import job
from ....schema.runs import prediction, run
from ....schema.studies import study as studies
from ....schema.studies import study_clip
from ....storage import Store
from ....storage.frames import read_frame
from ...studies import Study, study_by_id

IMPORTED = "imported"
_IS_SAVED = run.c.model_file.is_not(None) & run.c.input_hash.is_not(None)


@dataclass(frozen=True)
class Run:
    id: int
    study_id: int
    name: str
    kind: str
    """One of MODEL_KINDS, or IMPORTED for predictions that came from a file."""
    target: Target
    options: dict[str, Any]
    seed: int
    state: State
    step: str | None
    step_done: int | None
    step_total: int | None
    error: str | None
    notes: list[str]
    input_hash: str | None
    versions: dict[str, str]
    model_file: str | None
    created_at: datetime
    finished_at: datetime | None
    details: dict[str, Any] = field(repr=False)
    """`Outcome.details`. Empty unless it was trained here."""

    @property
    def is_pending(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def has_result(self) -> bool:
        """A result stands until a new one replaces it, whatever becomes of training again."""
        return self.input_hash is not None


def list_runs(store: Store, study: Study) -> list[Run]:
    return _runs(store, run.c.study_id == study.id)


def saved_runs(store: Store, study: Study) -> list[Run]:
    """Those whose model can be asked about a new recording."""
    return _runs(store, run.c.study_id == study.id, _IS_SAVED)


def studies_with_models(store: Store) -> list[str]:
    """The names of those that have trained a model of their own, newest first."""
    theirs = select(run.c.study_id).where(_IS_SAVED, run.c.kind != "ready")
    query = select(studies.c.name).where(studies.c.id.in_(theirs)).order_by(studies.c.id.desc())
    with store.connect() as connection:
        return list(connection.scalars(query))


def get_run(store: Store, study: Study, run_id: int) -> Run:
    for each in list_runs(store, study):
        if each.id == run_id:
            return each
    study_by_id(store, study.id)  # says so if it is the study that has gone
    raise NotFoundError(f"The study {study.name!r} has no run {run_id}. It may have been deleted.")


def run_of(store: Store, training: Job) -> Run | None:
    return next(iter(_runs(store, job.c.id == training.id)), None)


def study_predictions(store: Store, study: Study, *, unrated: bool = False) -> pd.DataFrame:
    """One row for each clip that listeners are served, of each run that has a result.

    `unrated` adds the rest of the corpus, which perceived-age models predict too.
    """
    query = (
        select(
            speaker.c.name.label("speaker"),
            run.c.name.label("model"),
            *prediction.c["estimate", "low", "high"],
            clip.c.name.label("clip"),
            clip.c.age.label("speaker_age"),
            speaker.c.sex.label("speaker_sex"),
            *run.c["kind", "target"],
            prediction.c.unfamiliar,
        )
        .select_from(prediction.join(run).join(clip).join(speaker))
        .where(run.c.study_id == study.id)
        .order_by(run.c.id, clip.c.id)
    )
    if not unrated:
        served = (study_clip.c.study_id == study.id, study_clip.c.role == "test")
        query = query.where(clip.c.id.in_(select(study_clip.c.clip_id).where(*served)))
    with store.connect() as connection:
        return read_frame(connection, query)


def _runs(store: Store, *conditions: ColumnElement[bool]) -> list[Run]:
    """A run's state and progress are its job's."""
    columns = [(run.c if each.name in run.c else job.c)[each.name] for each in fields(Run)]
    query = select(*columns).join_from(run, job).where(*conditions).order_by(run.c.id)
    with store.connect() as connection:
        return [Run(*row) for row in connection.execute(query)]
