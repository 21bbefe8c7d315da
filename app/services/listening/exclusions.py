"""How do a listener's answers stop counting? By exclusion, reversibly, or by deletion."""

import hmac
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import pandas as pd
from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, update

from voxage.analysis.errors import InputError

from ...errors import NotFoundError
from ...protocol import Protocol
from ...schema.listening import decision, listener, withdrawal
from ...schema.runs import mixed_model
from ...schema.studies import study as study_table
from ...storage import Store
from ...storage.frames import read_frame
from ..models.runs import discard_stale_models
from ..studies import Study
from .answers import turn_of
from .attendance import follow_target, mark_recounted
from .forms import PlatformIds
from .pool import Pool, frozen_pool
from .reservations import change_listener, locked
from .sittings import find_sitting

_KEY = select(study_table.c.withdrawal_key).where(study_table.c.id == bindparam("study"))
LONGEST_REASON = 300


def decide(
    store: Store, study: Study, pseudonym: str, *, excluded: bool, reason: str, decided_by: str
) -> None:
    """Exclude or restore a listener by hand, and keep a record of who did and why."""
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= LONGEST_REASON or not reason.isprintable():
        raise InputError(
            f"Give a reason of 1 to {LONGEST_REASON} printable characters. It is exported with "
            "the data, so that readers can judge the decision."
        )
    facts = {"action": "excluded" if excluded else "restored", "reason": reason}
    with _named(store, study, pseudonym) as (connection, pool, found):
        if (
            bool(connection.scalar(select(listener.c.excluded).where(listener.c.id == found)))
            == excluded
        ):
            return  # Somebody has decided the same meanwhile, and their record stands.
        change_listener(connection, pool, found, excluded=reason if excluded else None)
        connection.execute(
            insert(decision).values(listener_id=found, decided_by=decided_by, **facts)
        )
        mark_recounted(connection, pool, found)
        follow_target(connection, pool)
    discard_stale_models(store)


def read_decisions(store: Store, study: Study) -> pd.DataFrame:
    """Oldest first."""
    query = (
        select(
            listener.c.pseudonym.label("listener"),
            *decision.c["action", "reason", "decided_by"],
            decision.c.created_at.label("decided_at"),
        )
        .join_from(decision, listener)
        .where(listener.c.study_id == study.id)
        .order_by(decision.c.id)
    )
    with store.connect() as connection:
        return read_frame(connection, query)


def withdraw(store: Store, token: str) -> None:
    """Delete the listener, their trials and their answers."""
    assigned = find_sitting(store, token).assigned_trials
    with turn_of(store, assigned) as connection:
        _delete(connection, assigned.pool, assigned.listener_id)
    store.forget_deleted()


def delete_listeners(store: Store, study: Study, pseudonyms: Iterable[str]) -> int:
    """The same, by an admin. Gives how many were still there. One at a time, so nobody waits."""
    deleted = 0
    for pseudonym in pseudonyms:
        with suppress(NotFoundError), _named(store, study, pseudonym) as (connection, pool, found):
            _delete(connection, pool, found)
            deleted += 1
    discard_stale_models(store)
    store.forget_deleted()
    return deleted


def has_withdrawn(
    connection: Connection, study_id: int, protocol: Protocol, ids: PlatformIds
) -> bool:
    if not (key := connection.scalar(_KEY, {"study": study_id})):
        return False
    known = exists().where(
        withdrawal.c.study_id == study_id, withdrawal.c.keyed_hash == _hashed(key, protocol, ids)
    )
    return bool(connection.scalar(select(known)))


@contextmanager
def _named(store: Store, study: Study, pseudonym: str) -> Iterator[tuple[Connection, Pool, int]]:
    """Lock the study before touching the listener, as all do, or two could wait for each other."""
    named = listener.c.study_id == study.id, listener.c.pseudonym == pseudonym
    if study.state != "draft" and pseudonym.isprintable():
        pool = frozen_pool(store, study.id)
        with locked(store, study.id) as connection:
            if found := connection.scalar(select(listener.c.id).where(*named)):
                yield connection, pool, found
                return
    raise NotFoundError(f"The study {study.name!r} has no listener {pseudonym!r}.")


def _delete(connection: Connection, pool: Pool, listener_id: int) -> None:
    change_listener(connection, pool, listener_id, excluded="withdrawn")
    mark_recounted(connection, pool, listener_id)
    deleting = delete(listener).where(listener.c.id == listener_id)
    gone = connection.execute(deleting.returning(*listener.c["participant_id", "session_id"])).one()
    if gone.participant_id:
        _remember(connection, pool, PlatformIds(**gone._asdict()))
    # Stored statistics were computed with their answers. The worker makes them anew.
    connection.execute(delete(mixed_model).where(mixed_model.c.study_id == pool.study_id))
    follow_target(connection, pool)


def _remember(connection: Connection, pool: Pool, ids: PlatformIds) -> None:
    """Otherwise somebody who failed the checks could delete the evidence, and try again."""
    key = func.coalesce(study_table.c.withdrawal_key, secrets.token_hex(32))
    keying = update(study_table).where(study_table.c.id == pool.study_id).values(withdrawal_key=key)
    secret = connection.execute(keying.returning(study_table.c.withdrawal_key)).scalar_one()
    row = {"study_id": pool.study_id, "keyed_hash": _hashed(secret, pool.protocol, ids)}
    connection.execute(insert(withdrawal), row)


def _hashed(key: str, protocol: Protocol, ids: PlatformIds) -> str:
    """Where a person has one submission, typing another session id must not get round it."""
    session_id = ids.session_id if protocol.prolific.several_submissions else None
    return hmac.new(
        key.encode(), f"{ids.participant_id}/{session_id}".encode(), "sha256"
    ).hexdigest()
