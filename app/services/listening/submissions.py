"""What does Prolific's own export say about a study's listeners?

Only its ids and statuses are looked at, and nothing of it is stored.
"""

from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import func, select

from voxage.analysis.errors import InputError
from voxage.analysis.tables import header_key

from ...schema.base import now
from ...schema.listening import judgment, listener, trial
from ...storage import Store
from ..studies import Study
from .attendance import listener_status

# The second names are those of Prolific's older exports.
_COLUMNS = {"submission id": ("session id",), "participant id": ("prolific pid",), "status": ()}
_PAID = ("approved", "partiallyapproved")
_ANSWERS = (
    select(func.count())
    .join_from(trial, judgment)
    .where(trial.c.listener_id == listener.c.id)
    .scalar_subquery()
)


@dataclass(frozen=True)
class Submission:
    participant_id: str
    session_id: str | None
    prolific_status: str | None
    """As Prolific writes it. None if the export lacks this sitting."""
    listener: str | None = None
    status: str | None = None
    answers: int = 0
    excluded: str | None = None

    def is_on_prolific(self, *statuses: str) -> bool:
        return header_key(self.prolific_status or "") in statuses


@dataclass(frozen=True)
class Comparison:
    returned: list[Submission]
    """Returning is how a participant withdraws, so these are to be deleted."""
    unpaid: list[Submission]
    """Finished here, and not approved there."""
    without_sitting: list[Submission]
    """Approved or awaiting review there, and unknown here."""


def compare_with_export(store: Store, study: Study, path: Path, name: str) -> Comparison:
    listed = _read_export(path, name)
    sittings = _sittings(store, study, listed)
    if sittings and not any(each.prolific_status for each in sittings):
        raise InputError(
            f"None of this study's submissions is in {name}. Is it the export of another study?"
        )
    known = {(each.participant_id, each.session_id) for each in sittings}
    return Comparison(
        returned=[each for each in sittings if each.is_on_prolific("returned")],
        unpaid=[e for e in sittings if e.status == "finished" and not e.is_on_prolific(*_PAID)],
        without_sitting=[
            each
            for each in listed
            if each.is_on_prolific(*_PAID, "awaitingreview")
            and known.isdisjoint((each.participant_id, s) for s in (each.session_id, None))
        ],
    )


def _read_export(path: Path, name: str) -> list[Submission]:
    from voxage.analysis.tables import read_table

    table = read_table(path, _COLUMNS, required=list(_COLUMNS), name=name)
    rows = table[["participant id", "submission id", "status"]].to_numpy()
    return [Submission(*row) for row in rows]


def _sittings(store: Store, study: Study, listed: list[Submission]) -> list[Submission]:
    """Each is matched by both ids. The same person may be in the export of another study too.

    Only one who typed their id, and so has no session id, is matched by that alone.
    """
    statuses: dict[str, dict[str | None, str | None]] = {}
    for each in listed:
        statuses.setdefault(each.participant_id, {})[each.session_id] = each.prolific_status
    query = select(
        *listener.c["participant_id", "session_id", "pseudonym"],
        listener_status(study.protocol, now()),
        _ANSWERS,
        listener.c.excluded,
    ).where(listener.c.study_id == study.id, listener.c.participant_id.is_not(None))
    with store.connect() as connection:
        rows = connection.execute(query.order_by(listener.c.id)).all()
    sittings = []
    for participant_id, session_id, *ours in rows:
        theirs = statuses.get(participant_id, {})
        is_only = len(theirs) == 1 and not session_id
        status = next(iter(theirs.values())) if is_only else theirs.get(session_id)
        sittings.append(Submission(participant_id, session_id, status, *ours))
    return sittings
