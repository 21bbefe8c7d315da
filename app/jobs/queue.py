"""The job table: add a job, claim it, say how far it is, and end it.

There are two lanes. A `waiting` job has a page waiting on it, so whoever adds it holds it from the
start: it needs no worker, and never stands behind a model. The routes call it a task. A
`background` job is queued for a worker, and is tried again if its process dies.

Every write names the claim. Whoever lost a job, to a cancellation or by going silent, therefore
cannot overwrite what came after.
"""

import re
import secrets
from dataclasses import dataclass, fields, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from ..errors import ConflictError, NotFoundError
from ..schema.base import now
from ..schema.jobs import job
from ..storage import Store

Kind = Literal["import", "open", "simulate", "predictions", "estimate", "refit", "train"]
State = Literal["queued", "running", "done", "failed", "cancelled"]

MAX_ATTEMPTS = 3
MOST_AT_ONCE = 4
KEPT_FOR = timedelta(days=1)
SILENCE = timedelta(seconds=30)
"""A holder that has not been heard from for this long is taken to be dead."""
INTERRUPTED = "The work was interrupted, perhaps by a restart of the server. Please try again."

_ADDING_LOCK = 0x6A6F6273  # any number that all voxage processes agree on
_WAITING, _BACKGROUND = job.c.lane == "waiting", job.c.lane == "background"


@dataclass(frozen=True)
class Subject:
    """What a job works on. It goes by name, since a corpus has no row until it is imported."""

    kind: Literal["corpus", "study"]
    name: str


@dataclass(frozen=True)
class Job:
    id: str
    kind: Kind
    lane: Literal["waiting", "background"]
    subject_kind: str | None
    subject: str
    run_id: int | None
    arguments: dict[str, Any]
    state: State
    claim: str | None
    heartbeat_at: datetime | None
    step: str | None
    step_done: int | None
    step_total: int | None
    error: str | None
    result: dict[str, Any]

    def is_about(self, subject: Subject | None) -> bool:
        own = self.subject_kind and (self.subject_kind, self.subject)
        return own == (subject and (subject.kind, subject.name))


def add_background(connection: Connection, kind: Kind, subject: Subject, **values: object) -> None:
    """Queue a job for a worker, in the transaction that makes it necessary."""
    row = _new_row(kind, subject) | {"lane": "background", "state": "queued"} | values
    connection.execute(insert(job).values(row))


def add_waiting(store: Store, kind: Kind, subject: Subject | None, **arguments: object) -> Job:
    """Add a job that the caller holds. A double click must not do the work twice."""
    row = _new_row(kind, subject) | _new_claim()
    starting = {"step": "Starting", "step_done": 0, "step_total": 0}
    new = insert(job).values(lane="waiting", arguments=arguments, **row, **starting)
    with store.write() as connection:
        if not store.is_sqlite:  # or two web processes might each find no clash
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADDING_LOCK})")
        _refuse_clash(connection, kind, subject, arguments.get("upload"))
        connection.execute(delete(job).where(_WAITING, job.c.heartbeat_at < now() - KEPT_FOR))
        connection.execute(new)
    return get_task(store, row["id"])


def find_task(store: Store, job_id: str) -> Job | None:
    is_id = re.fullmatch("[0-9a-f]+", job_id)
    return _first(store, _WAITING & (job.c.id == job_id)) if is_id else None


def get_task(store: Store, job_id: str) -> Job:
    if found := find_task(store, job_id):
        return found
    raise NotFoundError("There is no such task. They are forgotten after a day.")


def list_jobs(store: Store, *kinds: Kind) -> list[Job]:
    """Newest first."""
    with store.connect() as connection:
        return _jobs(connection, job.c.kind.in_(kinds))


def running_job(store: Store, subject: Subject | None, *kinds: Kind) -> Job | None:
    with store.connect() as connection:
        running = _running(connection, job.c.kind.in_(kinds))
    return next((each for each in running if each.is_about(subject)), None)


def is_upload_in_use(store: Store, upload_id: str) -> bool:
    with store.connect() as connection:
        running = _running(connection, _WAITING)
    return any(each.arguments.get("upload") == upload_id for each in running)


def claimed_job(store: Store, claim: str) -> Job | None:
    return _first(store, job.c.claim == claim)


def claim_next(store: Store, run_id: int | None = None) -> str | None:
    """Take the oldest queued job, or one run's, after putting back any whose worker died."""
    silent = _BACKGROUND & (job.c.state == "running") & (job.c.heartbeat_at < now() - SILENCE)
    queued = job.c.state == "queued"
    with store.connect() as connection:
        # An idle worker only reads, so it never holds up a listener's write.
        if not connection.scalar(select(job.c.id).where(silent | queued)):
            return None
    oldest = select(job.c.id).where(queued).order_by(job.c.created_at, job.c.run_id).limit(1)
    if run_id is not None:
        oldest = oldest.where(job.c.run_id == run_id)
    with store.write() as connection:
        _retry_or_fail(connection, silent, "its worker stopped answering")
        if job_id := connection.scalar(oldest.with_for_update(skip_locked=True)):
            taken = _new_claim() | {"attempts": job.c.attempts + 1}
            connection.execute(update(job).where(job.c.id == job_id).values(taken))
            return str(taken["claim"])
    return None


def keep_alive(store: Store, claim: str, **progress: str | int) -> bool:
    """Say that the work goes on, and how far it is. False once the job is no longer ours."""
    beat = update(job).where(job.c.claim == claim).values(heartbeat_at=now(), **progress)
    with store.write() as connection:
        return bool(connection.execute(beat).rowcount)


def finish(connection: Connection, claim: str | None, **result: object) -> bool:
    """Mark a job done, in the transaction that stores what it made. False if it is not ours."""
    return claim is not None and _end(connection, job.c.claim == claim, "done", result=result)


def fail(store: Store, claim: str, error: str, **result: object) -> None:
    with store.write() as connection:
        _end(connection, job.c.claim == claim, "failed", error=error, result=result)


def release(store: Store, claim: str) -> None:
    """Let go on an orderly stop, which is not held against the job."""
    with store.write() as connection:
        mine = job.c.claim == claim
        _end(connection, mine & _WAITING, "failed", error=INTERRUPTED)
        _set_state(connection, mine, "queued", attempts=job.c.attempts - 1)


def report_death(store: Store, claim: str, cause: str) -> None:
    """The job's process has ended. If it had ended the job first, this changes nothing."""
    with store.write() as connection:
        mine = job.c.claim == claim
        _end(connection, mine & _WAITING, "failed", error=f"The work stopped: {cause}.")
        _retry_or_fail(connection, mine, cause)


def move_run(connection: Connection, run_id: int, sources: tuple[State, ...], to: State) -> bool:
    """Cancel a run's job or queue it again, whoever holds it. False if it is in no such state."""
    which = (job.c.run_id == run_id) & job.c.state.in_(sources)
    return _set_state(connection, which, to, attempts=0, error=None)


def _new_row(kind: Kind, subject: Subject | None) -> dict[str, Any]:
    about = {"subject_kind": subject.kind, "subject": subject.name} if subject else {}
    return {"id": secrets.token_hex(16), "kind": kind, **about}


def _new_claim() -> dict[str, Any]:
    return {"state": "running", "claim": secrets.token_hex(16), "heartbeat_at": now()}


def _refuse_clash(
    connection: Connection, kind: Kind, subject: Subject | None, upload_id: object
) -> None:
    running = _running(connection, _WAITING)
    for other in running:
        same_upload = upload_id and other.arguments.get("upload") == upload_id
        if same_upload or (other.kind == kind and other.is_about(subject)):
            raise ConflictError("That is already under way. Wait for it to finish.")
    # Nobody asked for a refit, so it must not turn away somebody who did ask.
    if sum(each.kind != "refit" for each in running) >= MOST_AT_ONCE:
        raise ConflictError(f"{MOST_AT_ONCE} slow jobs are under way. Try again when one is done.")


def _retry_or_fail(connection: Connection, which: ColumnElement[bool], cause: str) -> None:
    error = f"Given up after {MAX_ATTEMPTS} attempts; the last time, {cause}."
    _end(connection, which & (job.c.attempts >= MAX_ATTEMPTS), "failed", error=error)
    _set_state(connection, which, "queued")


def _end(
    connection: Connection, which: ColumnElement[bool], state: State, **values: object
) -> bool:
    return _set_state(connection, which, state, finished_at=now(), **values)


def _set_state(
    connection: Connection, which: ColumnElement[bool], state: State, **values: object
) -> bool:
    change = update(job).where(which).values(state=state, claim=None, step=None, **values)
    return bool(connection.execute(change).rowcount)


def _first(store: Store, which: ColumnElement[bool]) -> Job | None:
    with store.connect() as connection:
        return next(iter(_jobs(connection, which)), None)


def _running(connection: Connection, which: ColumnElement[bool]) -> list[Job]:
    found = _jobs(connection, which & (job.c.state == "running"))
    return [each for each in found if each.state == "running"]


def _jobs(connection: Connection, which: ColumnElement[bool]) -> list[Job]:
    columns = [job.c[field.name] for field in fields(Job)]
    rows = connection.execute(select(*columns).where(which).order_by(job.c.created_at.desc()))
    return [_failed_if_silent(Job(*row)) for row in rows]


def _failed_if_silent(found: Job) -> Job:
    """A waiting job that was killed together with its server could not say so."""
    is_silent = found.heartbeat_at is not None and now() - found.heartbeat_at > SILENCE
    if is_silent and (found.lane, found.state) == ("waiting", "running"):
        return replace(found, state="failed", error=INTERRUPTED)
    return found
