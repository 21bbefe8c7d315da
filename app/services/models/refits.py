"""Whose mixed model is out of date? An idle worker asks all day, so this needs no pandas."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, exists, func, select

from ...schema.base import now
from ...schema.listening import judgment, listener
from ...schema.runs import mixed_model
from ...schema.studies import study
from ...storage import Store

# While answers pour in, fitting takes at most a tenth of a core.
SHORTEST_REST_S = 3
REST_FOR_EACH_SECOND = 9
# No commit takes this long. It spares counting the answers of finished studies every second.
SETTLED = timedelta(minutes=5)

_LastFit = Row[*tuple[Any, ...]]
_LAST_FITS = (
    select(
        study.c.id,
        study.c.revision.label("revision_now"),
        *mixed_model.c["revision", "n_answers", "read_at", "duration_s"],
    )
    .outerjoin_from(study, mixed_model)
    .where(study.c.state != "draft")
)


def studies_to_refit(store: Store) -> list[int]:
    with store.connect() as connection:
        return [last.id for last in connection.execute(_LAST_FITS).all() if _due(connection, last)]


def _due(connection: Connection, last: _LastFit) -> bool:
    answers = judgment.c.study_id == last.id
    if last.read_at is None:
        return bool(connection.scalar(select(exists().where(answers))))
    if last.revision != last.revision_now:
        return True
    if _resting(last):
        return False
    # A sitting lapses with time alone, which changes no row until the results are next read.
    overdue = exists().where(listener.c.study_id == last.id, listener.c.held_until < now())
    if connection.scalar(select(overdue)):
        return True
    recent = exists().where(answers, judgment.c.created_at >= _unsettled_since(last.read_at))
    if not connection.scalar(select(recent)):
        return False
    return bool(connection.scalar(select(func.count()).where(answers)) != last.n_answers)


def _unsettled_since(read_at: datetime) -> datetime:
    """Soon after a fit, an older answer may still be committed. Later, only newer ones can be."""
    return read_at - SETTLED if now() < read_at + SETTLED else read_at


def _resting(last: _LastFit) -> bool:
    rest_s = max(SHORTEST_REST_S, REST_FOR_EACH_SECOND * last.duration_s)
    return bool(now() < last.read_at + timedelta(seconds=last.duration_s + rest_s))
