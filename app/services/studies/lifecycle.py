"""What is a study, and what state is it in? Every command asks, so this loads nothing heavy."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from typing import TYPE_CHECKING, Literal

from sqlalchemy import Connection, Executable, Update, bindparam, select, update

from ...errors import ConflictError, NotFoundError
from ...jobs.queue import Subject, running_job
from ...names import is_name
from ...schema.corpora import corpus
from ...schema.studies import study, study_clip
from ...storage import Store

if TYPE_CHECKING:
    import pandas as pd

    from ...protocol import Protocol

State = Literal["draft", "open", "paused", "closed"]

_ALL = (
    select(*study.c["id", "name", "corpus_id", "state", "closed_itself", "rehearsal", "notes"])
    .add_columns(
        *study.c["revision", "created_at", "opened_at"], study.c.protocol.label("protocol_toml")
    )
    .add_columns(corpus.c.name.label("corpus"), corpus.c.synthetic.label("synthetic_voices"))
    .join_from(study, corpus)
    .order_by(study.c.id.desc())
)
_BY_NAME = _ALL.where(study.c.name == bindparam("name"))


@dataclass(frozen=True)
class Study:
    id: int
    name: str
    corpus_id: int
    corpus: str
    synthetic_voices: bool
    protocol_toml: str
    state: State
    closed_itself: bool | None
    """At its target, so it opens again if it falls below."""
    rehearsal: bool
    notes: list[str]
    revision: int
    created_at: datetime
    opened_at: datetime | None

    @cached_property
    def protocol(self) -> "Protocol":
        return _parsed(self.protocol_toml)

    @property
    def subject(self) -> Subject:
        """How a job names it."""
        return Subject("study", self.name)

    @property
    def edition(self) -> str:
        """Which saving of a draft this is. `revision` would also move as its models train."""
        return self.created_at.isoformat()


def list_studies(store: Store) -> list[Study]:
    return _studies(store, _ALL)


def find_study(store: Store, name: str) -> Study | None:
    return next(iter(_studies(store, _BY_NAME, name=name)), None) if is_name(name) else None


def get_study(store: Store, name: str) -> Study:
    if found := find_study(store, name):
        return found
    # Other studies are not named: this message also reaches people who mistyped a link.
    raise NotFoundError(f"There is no study named {name!r}.")


def study_by_id(store: Store, study_id: int) -> Study:
    for found in _studies(store, _ALL.where(study.c.id == study_id)):
        return found
    raise NotFoundError("The draft has been deleted.")


def study_clips(store: Store, of: Study) -> "pd.DataFrame":
    """The study's rows of `corpus_clips`, with `study_clip_id`, `role`, `audio_id` and `item`."""
    from ...storage.frames import read_frame
    from ..corpora import corpus_clips

    query = select(
        study_clip.c.id.label("study_clip_id"), *study_clip.c["clip_id", "role", "audio_id", "item"]
    ).where(study_clip.c.study_id == of.id)
    with store.connect() as connection:
        chosen = read_frame(connection, query)
    return corpus_clips(store, of.corpus_id).merge(chosen, on="clip_id")


def scored_clips(store: Store, of: Study) -> "pd.DataFrame":
    """The clips on which humans and machines are compared: all but those for practice."""
    return study_clips(store, of).query("role == 'test'")


def stop_enrolment(store: Store, name: str, state: Literal["paused", "closed"]) -> Study:
    """Turn new listeners away. Those who have begun can still finish."""
    found = get_study(store, name)
    allowed = study.c.id == found.id, study.c.state.in_(("open", "paused", state))
    # An opening that is under way would undo this when it ends.
    may_be_opening = found.state != "open"
    if may_be_opening and running_job(store, found.subject, "open"):
        raise ConflictError(being_opened(name))
    turn = study_lock(store, name, wait=False) if may_be_opening else nullcontext()
    with turn, store.write() as connection:
        moved = connection.execute(moving(state).where(*allowed)).rowcount
    found = get_study(store, name)
    if moved:
        return found
    if found.state == "closed":
        raise ConflictError(f"The study {name!r} has been closed, so there is nothing to pause.")
    raise ConflictError(f"The study {name!r} has not been opened yet.")


def moving(state: State) -> Update:
    """The statement by which somebody changes a study's state."""
    return update(study).values(state=state, closed_itself=False, revision=study.c.revision + 1)


def mark_changed(connection: Connection, study_id: int) -> None:
    """Tell every cache that the study's results are no longer what they were."""
    bump = update(study).where(study.c.id == study_id).values(revision=study.c.revision + 1)
    connection.execute(bump)


def study_lock(store: Store, name: str, *, wait: bool) -> AbstractContextManager[None]:
    """Held to open, replace or delete a study. Read the study only once you have it."""
    return store.exclusive(f"study {name!r}", busy=None if wait else being_opened(name))


def being_opened(name: str) -> str:
    return f"The study {name!r} is being opened, so it cannot change."


def _studies(store: Store, query: Executable, **values: object) -> list[Study]:
    with store.connect() as connection:
        return [Study(**row._asdict()) for row in connection.execute(query, values)]


@cache
def _parsed(toml: str) -> "Protocol":
    """Parsing costs far more than the query that fetches a study, and protocols are immutable."""
    from ...protocol import stored_protocol

    return stored_protocol(toml)
