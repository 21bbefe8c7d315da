"""Add runs to a study, and cancel or retry them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd
from sqlalchemy import Connection, insert
from sqlalchemy.exc import IntegrityError

from voxage.analysis.machine.kinds import FOLDS, MODEL_KINDS, Target, read_options, with_encoder

from ....errors import ConflictError
from ....jobs import queue
from ....jobs.queue import State
from ....names import check_name
from ....schema.base import now
from ....schema.runs import run
from ....storage import Store
from ...corpora import corpus_clips
from ...studies import Study, mark_changed, scored_clips
from .keeping import RunResult, delete_run, store_result
from .reading import IMPORTED, Run, get_run, list_runs

DEFAULT_MODELS = ("null", "ready", "svr", "gmm-label", "whisper")  # The slowest comes last.


def queue_run(
    store: Store,
    study: Study,
    kind: str,
    *,
    name: str | None = None,
    target: Target = "true",
    options: Mapping[str, Any] | None = None,
) -> Run:
    """Queue a model. Asking for the same one again trains it afresh, unless it is pending."""
    settings = _full_options(store, kind, options or {})
    name = name or (kind if target == "true" else f"{kind}-perceived")
    for same in (each for each in list_runs(store, study) if each.name == name):
        if (same.kind, same.target, same.options) == (kind, target, settings):
            if not same.is_pending:
                retry_run(store, study, same.id)
            return get_run(store, study, same.id)
        if same.kind == kind and _is_untrained_default(store, same):
            delete_run(store, study, same.id)
    with store.write() as connection:
        run_id = _add_run(connection, study, name, kind=kind, target=target, options=settings)
        queue.add_background(connection, "train", study.subject, run_id=run_id)
    return get_run(store, study, run_id)


def queue_default_runs(
    store: Store, study: Study, kinds: Sequence[str] = DEFAULT_MODELS
) -> list[str]:
    """Queue the kinds that are missing or failed. The notes say which are left out, and why."""
    clips = corpus_clips(store, study.corpus_id)
    available = _speakers_to_train_on(clips, study, scored_clips(store, study))
    states = {run.name: run.state for run in list_runs(store, study)}
    too_few = [kind for kind in kinds if available < MODEL_KINDS[kind].min_speakers]
    for kind in kinds:
        if kind not in too_few and states.get(kind, "failed") == "failed":
            queue_run(store, study, kind)
    if clips["age"].isna().all():
        return [
            "Only the ready model estimates ages, and no error is scored, since the corpus has no "
            "true ages. Once listeners have rated, a model can learn perceived age from their "
            "labels."
        ]
    needs = ", ".join(f"{kind} (needs {MODEL_KINDS[kind].min_speakers})" for kind in too_few)
    note = (
        f"Too few speakers to train on ({available} with a true age, besides those being tested), "
        f"so left out: {needs}."
    )
    return [note] if too_few else []


def add_imported_run(
    store: Store, study: Study, name: str, target: Target, result: RunResult
) -> Run:
    with store.write() as connection:
        run_id = _add_run(connection, study, name, kind=IMPORTED, target=target, options={})
        ended = {"run_id": run_id, "state": "done", "finished_at": now()}
        queue.add_background(connection, "predictions", study.subject, **ended)
        store_result(connection, run_id, result)
    return get_run(store, study, run_id)


def cancel_run(store: Store, study: Study, run_id: int) -> None:
    """Take the run from its worker, which notices within a second or two and stops."""
    _move(store, study, run_id, ("queued", "running"), "cancelled")


def retry_run(store: Store, study: Study, run_id: int) -> None:
    """Queue a run again. One that is done is worth repeating when its labels have changed."""
    if get_run(store, study, run_id).kind == IMPORTED:
        raise ConflictError("Imported predictions cannot be computed again here.")
    _move(store, study, run_id, ("failed", "cancelled", "done"), "queued")


def _speakers_to_train_on(clips: pd.DataFrame, study: Study, served: pd.DataFrame) -> int:
    aged = set(clips.dropna(subset="age")["speaker"])
    if study.protocol.design.pool == "all":
        return len(aged) * (FOLDS - 1) // FOLDS
    return len(aged - set(served["speaker"]))


def _full_options(store: Store, kind: str, given: Mapping[str, Any]) -> dict[str, Any]:
    return asdict(read_options(kind, with_encoder(kind, given, store.settings.encoder)))


def _is_untrained_default(store: Store, found: Run) -> bool:
    """Opening a study queued it, so it gives way to the same kind with somebody's own options."""
    is_default = found.name == found.kind and found.options == _full_options(store, found.kind, {})
    return is_default and not found.has_result


def _add_run(connection: Connection, study: Study, name: str, **values: object) -> int:
    check_name(name, "model")
    new = insert(run).values(study_id=study.id, name=name, seed=study.protocol.seed, **values)
    mark_changed(connection, study.id)
    try:
        run_id: int = connection.execute(new.returning(run.c.id)).scalar_one()
    except IntegrityError as error:
        raise ConflictError(
            f"The study {study.name!r} already has a model named {name!r}. Choose another name."
        ) from error
    return run_id


def _move(store: Store, study: Study, run_id: int, sources: tuple[State, ...], to: State) -> None:
    found = get_run(store, study, run_id)
    with store.write() as connection:
        mark_changed(connection, study.id)
        moved = queue.move_run(connection, found.id, sources, to)
    if not moved:
        found = get_run(store, study, run_id)  # Somebody else may have been quicker.
        raise ConflictError(f"The model {found.name!r} is {found.state}, so it cannot be {to}.")
