"""Can a newcomer begin just now, and if not, why not?"""

from enum import Enum

from ...storage import Store
from ..studies import Study, study_by_id
from .attendance import newcomers_turn
from .pool import frozen_pool, lost_clips
from .reservations import is_full


class Admission(Enum):
    """Each has a heading and a sentence for the researcher."""

    DRAFT = (
        "Ready when you are",
        "Take the test yourself first. Opening freezes the protocol and starts the models’ "
        "training.",
    )
    OPEN = "Listeners can take part", "Anybody who has the link can begin."
    FULL = (
        "Every place is taken",
        "Enough ratings are stored or under way. New listeners are asked to come back later, and "
        "get in if a sitting lapses.",
    )
    DAMAGED = "Waiting for repair", "New listeners are asked to come back later."
    PAUSED = (
        "Paused",
        "New listeners are asked to come back later. Those who have begun can finish.",
    )
    AT_TARGET = (
        "Closed at its target",
        "Nobody new can begin, unless an exclusion or a withdrawal takes it below the target. "
        "For more listeners, clone it.",
    )
    CLOSED = "Closed", "Nobody new can begin. Those who have begun can finish."

    def __init__(self, heading: str, sentence: str) -> None:
        self.heading, self.sentence = heading, sentence

    @property
    def asks_to_come_back(self) -> bool:
        return self in (Admission.FULL, Admission.DAMAGED, Admission.PAUSED)


def admission_to(store: Store, study: Study) -> Admission:
    """So that nobody consents and answers questions, only to hear that the study is full.

    A study that follows its target is first closed, or opened again, if that is due.
    """
    lacks_room = False
    if study.protocol.design.close_at_target and (study.state == "open" or study.closed_itself):
        pool = frozen_pool(store, study.id)
        with newcomers_turn(store, pool) as connection:
            lacks_room = is_full(connection, pool)
        study = study_by_id(store, study.id)
    if study.closed_itself:
        return Admission.AT_TARGET
    if waits_for_repair(store, study):
        return Admission.DAMAGED
    return Admission.FULL if lacks_room else Admission[study.state.upper()]


def waits_for_repair(store: Store, study: Study) -> bool:
    """A lost clip is always the least rated, so every newcomer would be paid to skip it."""
    return study.state == "open" and bool(lost_clips(store, frozen_pool(store, study.id)))
