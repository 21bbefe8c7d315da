"""Which clips can a study deal, and how long does a sitting take?"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import fmean

from sqlalchemy import select

from ...protocol import Protocol
from ...protocol.sections import MOST_TRIALS, Question, TrialQuestion
from ...schema.corpora import clip
from ...schema.studies import study_clip
from ...storage import Store
from ..studies import Study, study_by_id

# Allowances, not measurements. They err on the long side, since listeners are paid by them.
_OPENING_S = 120
_HEADPHONE_CHECK_S = 90
_SLIDER_S = 4
_CHOICE_S = 2
_BREAK_S = 30


@dataclass(frozen=True, slots=True)
class Clip:
    study_clip_id: int
    speaker_id: int
    item_number: int
    cell: int
    role: str
    audio_id: str
    duration_s: float


@dataclass(frozen=True)
class Pool:
    study_id: int
    protocol: Protocol
    clips: dict[int, Clip]
    """By `study_clip_id`."""

    @cached_property
    def items(self) -> dict[int, list[Clip]]:
        """The clips of each item that is rated, by its number."""
        by_item: dict[int, list[Clip]] = {}
        for each in self.clips.values():
            if each.role == "test":
                by_item.setdefault(each.item_number, []).append(each)
        return by_item

    @cached_property
    def speakers(self) -> dict[int, list[int]]:
        """The numbers of each rated speaker's items."""
        by_speaker: dict[int, list[int]] = {}
        for number, own in self.items.items():
            by_speaker.setdefault(own[0].speaker_id, []).append(number)
        return by_speaker

    @property
    def has_versions(self) -> bool:
        """Whether any speaker has several items."""
        return len(self.items) > len(self.speakers)

    @cached_property
    def rows(self) -> dict[int, int]:
        """Each rated item's row of the Latin square, from 0."""
        ranked = enumerate(sorted(self.speakers))
        return {item: row for row, speaker_id in ranked for item in self.speakers[speaker_id]}

    @cached_property
    def cells(self) -> dict[int, int]:
        """Each rated item's column of the Latin square, from 0."""
        numbers = sorted({own[0].cell for own in self.items.values()})
        return {item: numbers.index(own[0].cell) for item, own in self.items.items()}

    @cached_property
    def longest_s(self) -> dict[int, float]:
        return {item: max(each.duration_s for each in own) for item, own in self.items.items()}

    @cached_property
    def practice(self) -> list[Clip]:
        return [each for each in self.clips.values() if each.role == "practice"]

    @cached_property
    def mean_duration_s(self) -> float:
        return fmean(fmean(each.duration_s for each in own) for own in self.items.values())

    @property
    def most_trials(self) -> int:
        """Main trials, for one listener."""
        design = self.protocol.design
        available = len(self.items if design.hears == "all" else self.speakers)
        return min(design.max_trials or MOST_TRIALS, available)

    @property
    def expected_trials(self) -> int:
        """The same, where a limit on audio may leave fewer."""
        fitting = int(self.protocol.design.max_audio_minutes * 60 / self.mean_duration_s) or 1
        limited = self.protocol.design.max_audio_minutes
        return min(self.most_trials, fitting) if limited else self.most_trials

    @cached_property
    def questions(self) -> tuple[TrialQuestion, ...]:
        """Kept, since every answer and every reply needs them."""
        return self.protocol.trial_questions

    @cached_property
    def listener_questions(self) -> dict[str, Question]:
        return {each.id: each for each in self.protocol.questions}


def read_pool(store: Store, study: Study) -> Pool:
    query = (
        select(study_clip.c.id, clip.c.speaker_id)
        .add_columns(*study_clip.c["item_number", "cell", "role", "audio_id"], clip.c.duration_s)
        .join_from(study_clip, clip)
        .where(study_clip.c.study_id == study.id)
        .order_by(study_clip.c.id)
    )
    with store.connect() as connection:
        clips = {row.id: Clip(*row) for row in connection.execute(query)}
    return Pool(study.id, study.protocol, clips)


@lru_cache(maxsize=32)
def frozen_pool(store: Store, study_id: int) -> Pool:
    """The pool of a study that has been opened, after which it can neither change nor go."""
    return read_pool(store, study_by_id(store, study_id))


def lost_clips(store: Store, pool: Pool) -> set[Clip]:
    """Those that somebody has asked for, and that the server could not make again."""
    from ..studies.stimuli import unplayable

    lost = unplayable(store)
    return {each for each in pool.clips.values() if each.audio_id in lost} if lost else set()


def expected_minutes(store: Store, study: Study) -> int:
    """For a listener who hears every clip once, to its end."""
    pool = read_pool(store, study) if study.state == "draft" else frozen_pool(store, study.id)
    design, checks = study.protocol.design, study.protocol.checks
    main = pool.expected_trials
    repeats = min(design.repeated_trials, main)
    trials = main + repeats + design.practice_trials + checks.attention_checks
    questions_s = sum(_CHOICE_S if each.choices else _SLIDER_S for each in pool.questions)
    trial_s = pool.mean_duration_s + _SLIDER_S + questions_s
    breaks = (trials - 1) // design.break_every if design.break_every else 0
    other_s = _OPENING_S + _HEADPHONE_CHECK_S * checks.headphones + _BREAK_S * breaks
    return math.ceil((trials * trial_s + other_s) / 60)
