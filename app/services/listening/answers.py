"""Store an answer exactly once, and say what comes next.

Most answers change nothing but one new row, and take the quick way: a single statement, whose own
conditions check the cached trials against the database. Whatever it does not store goes the careful
way, which reads the sitting afresh and locks the study.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from sqlalchemy import Connection, Dialect, Insert, bindparam, exists, func, select, update
from sqlalchemy.exc import DBAPIError, IntegrityError

from voxage.analysis.errors import InputError

from ...errors import ConflictError
from ...protocol.sections import NOISE, TrialQuestion
from ...schema.base import now
from ...schema.listening import judgment, listener, trial
from ...storage import Store
from ..models.runs import discard_stale_models
from ..studies import mark_changed
from . import attendance, reservations
from .forms import Answer
from .pool import lost_clips
from .sittings import (
    FAILED_ATTENTION,
    FIRST_OPEN_POSITION,
    LOST_BY_THE_SERVER,
    REPORTS,
    SCREENING_REASONS,
    SITTINGS_CACHED,
    AssignedTrials,
    Sitting,
    find_sitting,
    unknown_token,
)

_STILL_THERE = select(listener.c.id).where(listener.c.id == bindparam("listener"))
_PROGRESS = select(
    *listener.c["screened_out", "held_until", "finished_at"],
    FIRST_OPEN_POSITION.scalar_subquery().label("position"),
).where(listener.c.id == bindparam("listener"))
_IS_ROUTINE = (
    trial.c.reserved | ((trial.c.kind != "main") & trial.c.problem.is_(None)),
    (trial.c.position == 1) | exists().where(judgment.c.trial_id == bindparam("previous_id")),
)


@cache
def _insert(engine_name: str, *, if_routine: bool) -> Insert:
    """A statement that stores a trial's first answer, and ignores any other."""
    values = [bindparam(column.name, type_=column.type) for column in judgment.c]
    row = select(*values).where(trial.c.id == bindparam("trial_id"))
    row = row.where(*_IS_ROUTINE) if if_routine else row
    inserting = import_module(f"sqlalchemy.dialects.{engine_name}").insert(judgment)
    statement: Insert = inserting.from_select(judgment.c.keys(), row).on_conflict_do_nothing()
    return statement.execution_options(preserve_rowcount=True)


def submit_judgment(store: Store, token: str, trial_id: int, answer: Answer) -> Sitting:
    """Returns only once the answer is committed. The same answer again changes nothing."""
    if sitting := _store_quickly(store, token, trial_id, answer):
        return sitting
    sitting = find_sitting(store, token)
    assigned, index = sitting.assigned_trials, _issued_index(sitting, trial_id)
    row = judgment_row(assigned, index, answer)
    with turn_of(store, assigned) as connection:
        if connection.execute(_insert(connection.dialect.name, if_routine=False), row).rowcount:
            if assigned.trials[index].is_failed_by(answer.estimate):
                count_failed_check(connection, assigned)
            move_on(connection, assigned)
        else:
            _refuse_another_answer(connection, row)
    return find_sitting(store, token)


def report_problem(store: Store, token: str, trial_id: int, problem: str) -> Sitting:
    """Pass over a clip that will not play. Its reservation goes back to the pool."""
    sitting = find_sitting(store, token)
    assigned, index = sitting.assigned_trials, _issued_index(sitting, trial_id)
    if assigned.trials[index].clip in lost_clips(store, assigned.pool):
        problem = LOST_BY_THE_SERVER
    elif problem == LOST_BY_THE_SERVER:
        raise InputError("Those words are the server's own. Say what happened in others.")
    noting = update(trial).where(trial.c.id == trial_id, ~reservations.IS_ANSWERED)
    ending = update(listener).where(
        listener.c.id == assigned.listener_id, REPORTS.scalar_subquery() > assigned.reports_allowed
    )
    with turn_of(store, assigned) as connection:
        connection.execute(noting.values(problem=problem))
        connection.execute(ending.values(screened_out=SCREENING_REASONS["audio"]))
        move_on(connection, assigned)
        mark_changed(connection, assigned.pool.study_id)
    return find_sitting(store, token)


def judgment_row(assigned: AssignedTrials, index: int, answer: Answer) -> dict[str, Any]:
    """The answer as it is stored, if the protocol allows it."""
    rules = assigned.pool.protocol.trial
    if not rules.min_age <= answer.estimate <= rules.max_age:
        raise InputError(f"The estimate must be from {rules.min_age} to {rules.max_age} years.")
    given = _checked_answers(assigned.pool.questions, answer)
    return vars(answer) | {
        "trial_id": assigned.ids[index],
        "study_id": assigned.pool.study_id,
        "noise": given.pop(NOISE, None),
        "answers": given or None,
        "created_at": now(),
    }


def _checked_answers(questions: Sequence[TrialQuestion], answer: Answer) -> dict[str, int | str]:
    """Noise may come among the answers or in its own field. Where not asked, it is ignored."""
    given = {NOISE: answer.noise, **(answer.answers or {})}
    if answer.noise and given[NOISE] != answer.noise:
        raise InputError("The noise level is given twice, with different values.")
    checked = {each.id: _checked_value(each, given.pop(each.id, None)) for each in questions}
    if unknown := given.keys() - {NOISE}:
        known = ", ".join(checked) or "none"
        raise InputError(f"This trial asks no question {min(unknown)!r}. Its questions: {known}.")
    return checked


def _checked_value(question: TrialQuestion, value: int | str | None) -> int | str:
    if question.choices:
        if value is not None and str(value) in question.choices:
            return str(value)
        wanted = f"one of {', '.join(map(repr, question.choices))}"
    else:
        if isinstance(value, int) and question.min <= value <= question.max:
            return value
        wanted = f"a whole number from {question.min} to {question.max}"
    raise InputError(f"This trial asks for {question.id!r}: {wanted}.")


@contextmanager
def turn_of(store: Store, assigned: AssignedTrials) -> Iterator[Connection]:
    """Lock the study for a listener who has not withdrawn meanwhile."""
    with reservations.locked(store, assigned.pool.study_id) as connection:
        if not connection.scalar(_STILL_THERE, {"listener": assigned.listener_id}):
            raise unknown_token()
        yield connection
    discard_stale_models(store)  # Their answers may have stopped counting.


def count_failed_check(connection: Connection, assigned: AssignedTrials) -> None:
    """The rule fires once, so that it never overrules an admin who restores the listener."""
    own = update(listener).where(listener.c.id == assigned.listener_id)
    counting = own.values(failed_checks=listener.c.failed_checks + 1)
    failed = connection.scalar(counting.returning(listener.c.failed_checks))
    if failed == assigned.pool.protocol.checks.exclude_after_failures:
        connection.execute(
            own.values(excluded=func.coalesce(listener.c.excluded, FAILED_ATTENTION))
        )
        attendance.mark_recounted(connection, assigned.pool, assigned.listener_id)
    mark_changed(connection, assigned.pool.study_id)


def move_on(connection: Connection, assigned: AssignedTrials) -> None:
    """End the sitting if nothing is left of it. Otherwise renew its hold, even one that lapsed."""
    pool = assigned.pool
    who = connection.execute(_PROGRESS, {"listener": assigned.listener_id}).one()
    change: dict[str, datetime | None] = {"held_until": None, "finished_at": None}
    if who.position and not who.screened_out:
        change["held_until"] = attendance.hold_from_now(pool.protocol, has_answered=True)
    elif not who.screened_out:
        change["finished_at"] = who.finished_at or now()
    reservations.change_listener(connection, pool, assigned.listener_id, **change)
    if who.screened_out and not pool.protocol.listeners.count_unfinished:
        attendance.mark_recounted(connection, pool, assigned.listener_id)
    elif not who.held_until:  # They have come back, so their earlier answers count again.
        mark_changed(connection, pool.study_id)
    attendance.follow_target(connection, pool)


def _store_quickly(store: Store, token: str, trial_id: int, answer: Answer) -> Sitting | None:
    # A refusal here may rest on a stale cache, so it is left to the careful way to give.
    with suppress(InputError, IntegrityError):
        assigned = _trials_of_admitted(store, token)
        index = assigned.index_of(trial_id)
        if index == len(assigned.ids) - 1 or assigned.trials[index].is_failed_by(answer.estimate):
            return None
        row = judgment_row(assigned, index, answer)
        row["previous_id"] = assigned.ids[index - 1]
        return Sitting(assigned, index + 1) if _insert_quickly(store, row) else None
    return None


def _insert_quickly(store: Store, row: dict[str, Any]) -> int:
    if store.is_sqlite:
        with store.write() as connection:  # only to queue as the single writer
            return connection.execute(_insert("sqlite", if_routine=True), row).rowcount
    # Straight to the driver, as SQLAlchemy would double the cost.
    dialect = store.engine.dialect
    sql, constants = _compiled(dialect)
    values = constants | row | {"answers": row["answers"] and json.dumps(row["answers"])}
    try:
        with closing(store.engine.raw_connection()) as pooled:
            cursor = pooled.cursor()
            cursor.execute(sql, values)
            return cursor.rowcount
    except dialect.loaded_dbapi.Error as error:
        raise DBAPIError.instance(None, None, error, dialect.loaded_dbapi.Error) from error


@lru_cache(maxsize=4)
def _compiled(dialect: Dialect) -> tuple[str, dict[str, Any]]:
    compiled = _insert(dialect.name, if_routine=True).compile(dialect=dialect)
    return str(compiled), dict(compiled.params)


@lru_cache(maxsize=SITTINGS_CACHED)
def _trials_of_admitted(store: Store, token: str) -> AssignedTrials:
    sitting = find_sitting(store, token)
    if not sitting.has_trial:
        raise ConflictError("No trial awaits this listener.")
    return sitting.assigned_trials


def _issued_index(sitting: Sitting, trial_id: int) -> int:
    index = sitting.assigned_trials.index_of(trial_id)
    if index >= sitting.done + sitting.has_trial:
        raise ConflictError(f"Trial {trial_id} has not been reached. Ask for the current trial.")
    return index


def _refuse_another_answer(connection: Connection, row: dict[str, Any]) -> None:
    """Timings may differ between two sendings of one answer; the first ones stay."""
    said = ("estimate", "noise", "answers")
    stored = select(*judgment.c[said]).where(judgment.c.trial_id == row["trial_id"])
    if tuple(connection.execute(stored).one()) != tuple(row[name] for name in said):
        raise ConflictError("This trial already has another answer, which cannot be changed.")
