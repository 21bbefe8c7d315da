"""Who is let in, and how does somebody who comes back find their own sitting?"""

import base64
import secrets
from datetime import timedelta
from importlib import import_module
from random import Random
from typing import Any

from sqlalchemy import Connection, bindparam, func, insert, select

from voxage.analysis.ages import OLDEST_AGE
from voxage.analysis.errors import InputError

from ...errors import ConflictError, ForbiddenError, NotFoundError, TooManyAttemptsError
from ...protocol.sections import Question, Quota
from ...schema.base import now
from ...schema.listening import listener
from ...schema.studies import study as study_table
from ...storage import Store
from ..studies import Study
from . import reservations
from .admission import waits_for_repair
from .attendance import hold_from_now, newcomers_turn
from .dealing import Trial, deal
from .exclusions import has_withdrawn
from .forms import Enrolment, PlatformIds
from .headphones import draw_sounds
from .pool import Pool, frozen_pool
from .sittings import SCREENING_REASONS, hash_of

_A_MINUTE = timedelta(minutes=1)
# Built once: a launch's newcomers take turns, so each one's time is everyone's wait.
_HOLDER = select(listener.c.id).where(listener.c.token_hash == bindparam("token_hash"))
_ENROLLED_SINCE = select(func.count()).where(
    listener.c.study_id == bindparam("study"),
    listener.c.created_at > bindparam("since"),
    ~listener.c.simulated,
)
_PARTICIPANT = select(listener.c.id).where(
    listener.c.study_id == bindparam("study"), listener.c.participant_id == bindparam("participant")
)
_STATE = select(study_table.c.state).where(study_table.c.id == bindparam("study"))
_AT_THE_DOOR = select(
    _HOLDER.scalar_subquery(), _ENROLLED_SINCE.scalar_subquery(), _STATE.scalar_subquery()
)
_ADD = insert(listener).returning(listener.c.id)


def prolific_url(link: str) -> str:
    """The study's link as it is pasted into Prolific, which fills in the placeholders."""
    return (
        link
        + "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )


def enrol(store: Store, study: Study, enrolment: Enrolment) -> str:
    """Deal a new listener their trials, and give their token. A repeat gives the same token."""
    token = _token(study, enrolment, enrolment.request_key)
    pool, is_playable = pool_for_enrolment(store, study), not waits_for_repair(store, study)
    # Unseeded: with a public corpus, a known seed would tell who speaks in each trial.
    rng = Random(secrets.randbits(128))
    with newcomers_turn(store, pool) as connection:
        asked = {"study": study.id, "token_hash": hash_of(token), "since": now() - _A_MINUTE}
        is_enrolled, of_late, state = connection.execute(_AT_THE_DOOR, asked).one()
        if is_enrolled:
            return token
        _refuse_second_sitting(connection, study, enrolment)
        _refuse_a_flood(study, of_late)
        if is_playable and has_room(connection, pool, state):
            sounds = draw_sounds() if study.protocol.checks.headphones else None
            about = {"token_hash": hash_of(token), "simulated": False, "headphone_sounds": sounds}
            add_listener(connection, pool, enrolment, rng, about)
            return token
    # Outside the transaction, which may have closed the study and must still be committed.
    raise no_room(study)


def resume(store: Store, study: Study, ids: PlatformIds) -> str:
    """The token of the sitting that began with this participant id and this session id."""
    token = _token(study, ids, None)
    with store.connect() as connection:
        if connection.scalar(_HOLDER, {"token_hash": hash_of(token)}):
            return token
        _refuse_second_sitting(connection, study, ids)
    raise NotFoundError("No sitting began with these ids.")


def pool_for_enrolment(store: Store, study: Study) -> Pool:
    if study.state == "draft":
        raise no_room(study)
    pool = frozen_pool(store, study.id)
    if pool.has_versions:
        import_module("scipy.optimize")  # now, and not while the study is locked
    return pool


def no_room(study: Study) -> ConflictError:
    return ConflictError(f"The study {study.name!r} is not open to new listeners at the moment.")


def has_room(connection: Connection, pool: Pool, state: str | None = None) -> bool:
    state = state or connection.scalar(_STATE, {"study": pool.study_id})
    return state == "open" and not reservations.is_full(connection, pool)


def add_listener(
    connection: Connection, pool: Pool, enrolment: Enrolment, rng: Random, about: dict[str, Any]
) -> tuple[int, list[Trial]]:
    """Their id and trials. Somebody whom the quotas turn away is recorded, and dealt none."""
    row = about | enrolment.model_dump(include={"age", *PlatformIds.model_fields})
    row |= {
        "study_id": pool.study_id,
        "pseudonym": _pseudonym("sim" if about["simulated"] else "L"),
        "sex": None if enrolment.sex == "other" else enrolment.sex,
        "answers": _checked_answers(pool.listener_questions, enrolment.answers),
        "consent_version": pool.protocol.consent_version,
    }
    trials = []
    if _fits_quotas(connection, pool, row["age"], row["sex"]):
        trials = deal(pool, reservations.neediest_clips(connection, pool, rng), rng)
        row["held_until"] = hold_from_now(pool.protocol, has_answered=False)
    else:
        row["screened_out"] = SCREENING_REASONS["quota"]
    listener_id = connection.execute(_ADD, row).scalar_one()
    if trials:
        reservations.write_trials(connection, pool, listener_id, trials)
    return listener_id, trials


def _token(study: Study, ids: PlatformIds, request_key: str | None) -> str:
    """Made from what only this listener knows, so that asking twice cannot enrol twice."""
    if ids.participant_id and ids.session_id:
        secret = f"{ids.participant_id}/{ids.session_id}"
    else:
        secret = request_key or secrets.token_hex(32)
    return hash_of(f"{study.name}/{secret}")[:40]


def _pseudonym(prefix: str) -> str:
    return f"{prefix}-{base64.b32encode(secrets.token_bytes(7)).decode()[:10].lower()}"


def _refuse_second_sitting(connection: Connection, study: Study, ids: PlatformIds) -> None:
    if not ids.participant_id:
        return
    if has_withdrawn(connection, study.id, study.protocol, ids):
        raise ForbiddenError("This participant's data was deleted, so they cannot start again.")
    if study.protocol.prolific.several_submissions and ids.session_id:
        return
    if connection.scalar(_PARTICIPANT, {"study": study.id, "participant": ids.participant_id}):
        raise ForbiddenError(
            "This participant has already begun. To carry on, open the link that they began with."
        )


def _refuse_a_flood(study: Study, of_late: int) -> None:
    """For the study as a whole, since listeners' addresses are never looked at."""
    limit = study.protocol.listeners.enrolments_per_minute
    if of_late >= limit:
        raise TooManyAttemptsError(
            f"This study enrols at most {limit:,} listeners a minute. Try again shortly.", 10
        )


def _checked_answers(questions: dict[str, Question], given: dict[str, str]) -> dict[str, str]:
    if unknown := sorted(given.keys() - questions.keys()):
        known = ", ".join(questions) or "none"
        raise InputError(f"The study asks no question {unknown[0]!r}. Its questions: {known}.")
    for question in questions.values():
        answer = given.get(question.id)
        if question.required and not answer:
            raise InputError(f"The question {question.id!r} must be answered.")
        if answer and question.choices and answer not in map(str.strip, question.choices):
            choices = ", ".join(question.choices)
            raise InputError(f"{answer!r} does not answer {question.id!r}. Choose from: {choices}.")
    return {name: answer for name, answer in given.items() if answer}


def _fits_quotas(connection: Connection, pool: Pool, age: int | None, sex: str | None) -> bool:
    rules = pool.protocol.listeners
    own = [quota for quota in rules.quotas if quota.covers(age, sex)]
    if rules.only_in_quotas and not own:
        return False
    return all(_filled(connection, pool, quota) < quota.limit for quota in own)


def _filled(connection: Connection, pool: Pool, quota: Quota) -> int:
    """By those who have finished or may still do so, and whose answers count."""
    query = select(func.count()).where(
        listener.c.study_id == pool.study_id,
        listener.c.excluded.is_(None),
        listener.c.finished_at.is_not(None) | listener.c.held_until.is_not(None),
        func.coalesce(listener.c.age, 0) >= quota.min_age,
        func.coalesce(listener.c.age, OLDEST_AGE) <= quota.max_age,
        *([] if quota.sex == "any" else [listener.c.sex == quota.sex]),
    )
    return connection.execute(query).scalar_one()
