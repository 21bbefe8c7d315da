"""Who is still listening, whose answers count, and is the study therefore complete?

A sitting is held until `listener.held_until`. Answers do not touch that row, so a hold that is due
is checked against them, and is then renewed or lapses.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, bindparam, case, exists, func, select, update

from ...protocol import Protocol
from ...schema.base import now
from ...schema.listening import judgment, listener, trial
from ...schema.studies import study
from ...storage import Store
from ..models.runs import discard_stale_models, requeue_perceived
from ..studies import mark_changed
from .pool import Pool, frozen_pool
from .reservations import change_listener, is_full, locked

_TRIALS_RELEASED_AT_ONCE = 1_000
_BETWEEN_RELEASES_S = 0.02

_LAST_ANSWER_AT = (
    select(func.max(judgment.c.created_at))
    .join_from(trial, judgment)
    .where(trial.c.listener_id == listener.c.id)
    .correlate(listener)
    .scalar_subquery()
)
_DUE = (
    select(listener.c.id, _LAST_ANSWER_AT)
    .where(listener.c.study_id == bindparam("study"), listener.c.held_until < bindparam("now"))
    .limit(bindparam("count"))
)


def listener_status(protocol: Protocol, at: datetime) -> ColumnElement[str]:
    """For a query on `listener`: "screened out", "finished", "listening" or "dropped"."""
    return case(
        (listener.c.screened_out.is_not(None), "screened out"),
        (listener.c.finished_at.is_not(None), "finished"),
        (listener.c.held_until.is_(None), "dropped"),
        (listener.c.held_until >= at, "listening"),
        (at - _lapse_time(protocol) <= _LAST_ANSWER_AT, "listening"),
        else_="dropped",
    )


def listener_counts(protocol: Protocol, at: datetime) -> ColumnElement[bool]:
    """For a query on `listener`: whether their answers enter the results."""
    if protocol.listeners.count_unfinished:
        return listener.c.excluded.is_(None)
    is_present = listener_status(protocol, at).in_(["finished", "listening"])
    return listener.c.excluded.is_(None) & is_present


def hold_from_now(protocol: Protocol, *, has_answered: bool) -> datetime:
    brief = timedelta(minutes=protocol.design.begin_within_minutes)
    return now() + (_lapse_time(protocol) if has_answered else min(brief, _lapse_time(protocol)))


@contextmanager
def newcomers_turn(store: Store, pool: Pool) -> Iterator[Connection]:
    """Lock the study once every lapsed sitting is released. Answers get in between the steps."""
    count = _TRIALS_RELEASED_AT_ONCE // pool.most_trials + 1
    while True:
        with locked(store, pool.study_id) as connection:
            if _release_some(connection, pool, count) < count:
                follow_target(connection, pool)
                yield connection
                return
        time.sleep(_BETWEEN_RELEASES_S)


def release_lapsed(store: Store, study_id: int) -> None:
    """Time alone ends a sitting, so whoever reads results first brings about what follows."""
    with store.connect() as connection:
        if not connection.scalar(_DUE, {"study": study_id, "now": now(), "count": 1}):
            return
    with newcomers_turn(store, frozen_pool(store, study_id)):
        pass
    discard_stale_models(store)


def follow_target(connection: Connection, pool: Pool) -> None:
    """Close once the ratings are in and the last sitting has ended, and reopen if some then go."""
    if not pool.protocol.design.close_at_target:
        return
    own = update(study).where(study.c.id == pool.study_id)
    if is_full(connection, pool):
        under_way = exists().where(
            listener.c.study_id == pool.study_id, listener.c.held_until.is_not(None)
        )
        change = own.where(study.c.state == "open", ~under_way)
        change = change.values(state="closed", closed_itself=True)
    else:
        change = own.where(study.c.state == "closed", study.c.closed_itself)
        change = change.values(state="open", closed_itself=False)
    if connection.execute(change).rowcount:
        mark_changed(connection, pool.study_id)


def mark_recounted(connection: Connection, pool: Pool, listener_id: int) -> None:
    """Whether this listener counts has changed, and with it any label that they had a part in."""
    mark_changed(connection, pool.study_id)
    if connection.scalar(select(_LAST_ANSWER_AT).where(listener.c.id == listener_id)):
        requeue_perceived(connection, pool.study_id)


def _release_some(connection: Connection, pool: Pool, count: int) -> int:
    due = connection.execute(_DUE, {"study": pool.study_id, "now": now(), "count": count}).all()
    for listener_id, last_answer_at in due:
        until = last_answer_at and last_answer_at + _lapse_time(pool.protocol)
        has_lapsed = not until or until <= now()
        change_listener(connection, pool, listener_id, held_until=None if has_lapsed else until)
        if has_lapsed and last_answer_at and not pool.protocol.listeners.count_unfinished:
            mark_recounted(connection, pool, listener_id)
    return len(due)


def _lapse_time(protocol: Protocol) -> timedelta:
    return timedelta(minutes=protocol.design.abandon_after_minutes)
