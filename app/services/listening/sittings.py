"""Whose token is this, and where in their sitting are they?"""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from sqlalchemy import Select, bindparam, func, select

from ...errors import NotFoundError, UnknownTokenError
from ...protocol import Protocol
from ...schema.listening import listener, trial
from ...storage import Store
from .dealing import Trial
from .pool import Pool, frozen_pool
from .reservations import IS_ANSWERED

ScreenedOut = Literal["quota", "headphones", "audio"]
Outcome = Literal["finished", "failed_attention", ScreenedOut]
SCREENING_REASONS: dict[ScreenedOut, str] = {
    "quota": "no place in a quota",
    "headphones": "failed the headphone check",
    "audio": "clips would not play",
}
FAILED_ATTENTION = "Protocol rule: failed attention checks"
LOST_BY_THE_SERVER = "the server had lost this clip"
"""A trial's problem that is not held against the listener."""
SITTINGS_CACHED = 4_096
# Past this, reporting clips would be a way to reach the completion code without listening.
_MOST_REPORTS = 3

FIRST_OPEN_POSITION: Select[int] = (
    select(trial.c.position)
    .where(trial.c.listener_id == listener.c.id, trial.c.problem.is_(None), ~IS_ANSWERED)
    .order_by(trial.c.position)
    .limit(1)
)
REPORTS: Select[int] = select(func.count(trial.c.problem)).where(
    trial.c.listener_id == listener.c.id, trial.c.problem != LOST_BY_THE_SERVER
)
_BY_TOKEN = select(
    *listener.c["id", "study_id", "token_hash", "screened_out", "excluded"],
    *listener.c["headphone_sounds", "headphone_attempts"],
    FIRST_OPEN_POSITION.scalar_subquery().label("position"),
    REPORTS.scalar_subquery().label("reports"),
).where(listener.c.token_hash == bindparam("token_hash"))
_TRIALS = (
    select(*trial.c["id", "study_clip_id", "kind", "instructed_answer"])
    .where(trial.c.listener_id == bindparam("listener"))
    .order_by(trial.c.position)
)


@dataclass(frozen=True)
class AssignedTrials:
    """The trials that one listener was dealt. They never change, so any process may cache them."""

    listener_id: int
    pool: Pool
    ids: tuple[int, ...]
    trials: tuple[Trial, ...]

    @property
    def reports_allowed(self) -> int:
        return min(_MOST_REPORTS, len(self.ids) // 2)

    def index_of(self, trial_id: int) -> int:
        if trial_id not in self.ids:
            raise NotFoundError(f"This listener has no trial {trial_id}.")
        return self.ids.index(trial_id)

    def min_listening_ms(self, index: int) -> int:
        """Less than the whole clip, as browsers differ a little on how long it is."""
        wanted_s = self.pool.protocol.trial.min_listening_s
        return int(1000 * min(wanted_s, 0.9 * self.trials[index].clip.duration_s))


@dataclass(frozen=True)
class Sitting:
    assigned_trials: AssignedTrials
    done: int
    """How many trials are behind the listener, which is also the index of the current one."""
    headphone_attempt: int | None = None
    """From 1, while the headphone check is still to be passed."""
    outcome: Outcome | None = None
    reports: int = 0
    """Of clips that would not play. The quick way of storing an answer does not count them."""

    @property
    def protocol(self) -> Protocol:
        return self.assigned_trials.pool.protocol

    @property
    def has_trial(self) -> bool:
        return self.outcome is None and self.headphone_attempt is None

    @property
    def exit_code(self) -> str | None:
        """Prolific's completion code for the outcome."""
        codes = self.protocol.prolific
        match self.outcome:
            case None:
                return None
            case "finished":
                return codes.completed_code or None
            case "failed_attention":
                return codes.failed_attention_code or codes.completed_code or None
            case "audio":
                # Screening out pays only for the first minutes, so it is no code for later on.
                early = codes.screened_out_code if self.done == self.reports else None
                return codes.technical_problem_code or early or None
            case _:
                return codes.screened_out_code or None


def hash_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def unknown_token() -> UnknownTokenError:
    return UnknownTokenError("No listener has this token. Their data may have been deleted.")


def find_sitting(store: Store, token: str) -> Sitting:
    with store.connect() as connection:
        row = connection.execute(_BY_TOKEN, {"token_hash": hash_of(token)}).first()
    if row is None:
        raise unknown_token()
    assigned = _assigned_trials(store, row.study_id, row.id)
    if row.position and not assigned.ids:  # they withdrew between the two queries
        raise unknown_token()
    done = row.position - 1 if row.position else len(assigned.ids)
    if row.screened_out:
        outcome = next(key for key, why in SCREENING_REASONS.items() if why == row.screened_out)
        return Sitting(assigned, done, outcome=outcome, reports=row.reports)
    if row.headphone_sounds:
        return Sitting(assigned, done, headphone_attempt=row.headphone_attempts + 1)
    if row.position:
        return Sitting(assigned, done, reports=row.reports)
    is_failed = row.excluded == FAILED_ATTENTION
    return Sitting(assigned, done, outcome="failed_attention" if is_failed else "finished")


@lru_cache(maxsize=SITTINGS_CACHED)
def _assigned_trials(store: Store, study_id: int, listener_id: int) -> AssignedTrials:
    pool = frozen_pool(store, study_id)
    with store.connect() as connection:
        rows = connection.execute(_TRIALS, {"listener": listener_id}).all()
    trials = (Trial(pool.clips[clip_id], kind, asked) for _, clip_id, kind, asked in rows)
    return AssignedTrials(listener_id, pool, tuple(row[0] for row in rows), tuple(trials))
