"""How old is this voice, going by the known speakers whom it is most like?"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from ...ages import OLDEST_AGE, SEXES, AgeRange
from ..estimator import (
    PAPERS_SCALE,
    UNKNOWN_SEX,
    Choices,
    Estimates,
    Estimator,
    LeftOut,
    Positive,
    Sexes,
    Training,
    Years,
)
from ..features import Features
from ..workspace import Workspace
from .inspection import curves, each_listener
from .mfcc import FRAMES_PER_S, LONGEST_S, Mfcc
from .mixtures import Mixtures
from .readings import KnownAges, Scores, Table, by_distribution, by_label

Rows = NDArray[np.intp]
Seconds = Annotated[float, Field(ge=0.5, le=LONGEST_S)]

FEWEST_SPEAKERS_OF_A_SEX = 4
FEWEST_TUNING_SPEAKERS = 10
MOST_TUNING_SPEAKERS = 300
TUNING_GROUPS = 10


@dataclass(frozen=True)
class GmmOptions:
    """The defaults are the paper's."""

    by_sex: bool = True
    train_s: Seconds = 60
    test_s: Seconds = 5
    stated_sd: Positive = 5
    """In years, for ages that have no spread, as true ages have not."""


@dataclass(frozen=True)
class LabelOptions(GmmOptions):
    n_labels: Annotated[int, Field(ge=1)] | None = None
    """The paper's N. By default it is chosen on the training speakers."""


@dataclass(frozen=True)
class DistributionOptions(GmmOptions):
    alpha: Positive | None = None
    """By default it is chosen on the training speakers."""

    whole_range: bool = False
    """Take the expectation over all ages, as in the paper's figure 6."""


@dataclass(frozen=True)
class Gmm(Estimator):
    """The three methods differ only in how they read the scores, and in one number: N or alpha."""

    mixtures: Mixtures
    sexes: Sexes
    known: KnownAges
    test_s: float
    width: float
    notes: list[str]

    options_type: ClassVar[type[Any]] = GmmOptions
    perceived_leaves_one_out: ClassVar[bool] = True
    gives_distributions: ClassVar[bool] = True
    width_name: ClassVar[str] = "alpha"

    @classmethod
    @abstractmethod
    def widths(cls, options: Any) -> list[float]:
        """The candidates. The first is for when there are too few speakers to choose on."""

    @staticmethod
    def read(scores: Scores, known: KnownAges, widths: list[float]) -> Table:
        return by_distribution(scores, known, widths)

    @classmethod
    def extractor(cls, options: GmmOptions, workspace: Workspace) -> Mfcc:
        return Mfcc()

    @classmethod
    def fit(cls, training: Training, options: GmmOptions) -> Self:
        mixtures, heard_s = Mixtures.fit(training, options.train_s)
        items = _items(training.clips, options)
        known = _known_ages(items, training.age_range, options)
        sexes, notes = items["sex"].to_numpy(str), _short_speakers(heard_s, options.train_s)
        width, speakers = cls.widths(options)[0], pd.factorize(items["speaker"])[0]
        if len(probes := cls._probes(np.arange(len(items)), speakers, options)):
            clips = training.features.take(items["row"].to_numpy()[probes])
            scores = _without(mixtures.score_clips(clips, options.test_s), probes, speakers)
            width = cls._tune(_comparable(scores, sexes[probes], sexes), known, probes, options)
            notes.append(f"{cls.width_name}={width:g} was chosen on the training speakers.")
        return cls(mixtures, sexes, known, options.test_s, width, notes)

    def predict(self, features: Features, sexes: Sexes) -> Estimates:
        return Estimates(self.read(self.score(features, sexes), self.known, [self.width])[:, 0])

    def score(self, features: Features, sexes: Sexes) -> Scores:
        return _comparable(self.mixtures.score_clips(features, self.test_s), sexes, self.sexes)

    def distributions(self, features: Features, sexes: Sexes) -> pd.DataFrame:
        return curves(self.score(features, sexes), self.known)

    def choices(self) -> Choices:
        return self._choices(self.width)

    @classmethod
    def _choices(cls, width: float) -> Choices:
        """The peak and the whole range are no choice of a width."""
        return {} if width in (0, OLDEST_AGE) else {cls.width_name: width}

    def describe(self) -> tuple[str, ...]:
        return tuple(self.notes)

    def describe_clips(self, features: Features) -> tuple[str, ...]:
        return _short_clips(features, self.test_s)

    @classmethod
    def leave_one_out(cls, training: Training, options: GmmOptions) -> LeftOut:
        mixtures, heard_s = Mixtures.fit(training, options.train_s)
        scores = mixtures.score_clips(training.features, options.test_s, training.progress)
        estimates, widths = cls.read_left_out(scores, training.clips, training.age_range, options)
        notes = [
            *_short_speakers(heard_s, options.train_s),
            *_short_clips(training.features, options.test_s),
        ]
        return LeftOut(estimates, notes, [cls._choices(width) for width in widths])

    @classmethod
    def read_left_out(
        cls, scores: Scores, clips: pd.DataFrame, age_range: AgeRange, options: GmmOptions
    ) -> tuple[Years, list[float]]:
        """Estimate each clip from all the speakers but its own, given its score against each.

        N, alpha and f(x) come from the nine tenths of the speakers that its own is not among.
        The widths that those tenths got come second.
        """
        items = _items(clips, options)
        own: Rows = np.asarray(clips.groupby(["speaker", "item"]).ngroup(), np.intp)
        speakers, sexes = pd.factorize(items["speaker"])[0], items["sex"].to_numpy(str)
        estimates, widths = np.empty(len(clips)), []
        for group in np.unique(speakers % TUNING_GROUPS):
            aside = speakers % TUNING_GROUPS == group
            known = _known_ages(items, age_range, options, curve_from=~aside)
            width = cls.widths(options)[0]
            if len(probes := cls._probes(np.flatnonzero(~aside), speakers, options)):
                trial = _without(scores[items["row"].to_numpy()[probes]], probes, speakers)
                trial[:, aside] = -np.inf
                width = cls._tune(_comparable(trial, sexes[probes], sexes), known, probes, options)
            rows = np.flatnonzero(aside[own])
            others = _without(scores[rows], own[rows], speakers)
            others = _comparable(others, sexes[own[rows]], sexes)
            estimates[rows] = cls.read(others, known, [width])[:, 0]
            widths.append(width)
        return estimates, widths

    @classmethod
    def _probes(cls, items: Rows, speakers: Rows, options: GmmOptions) -> Rows:
        """The items to choose a width on: none, if there is no choice or too few speakers."""
        if len(cls.widths(options)) == 1 or len(set(speakers[items])) < FEWEST_TUNING_SPEAKERS:
            return items[:0]
        count = min(len(items), MOST_TUNING_SPEAKERS)
        return items.take(np.linspace(0, len(items) - 1, count).round().astype(np.intp))

    @classmethod
    def _tune(cls, scores: Scores, known: KnownAges, probes: Rows, options: GmmOptions) -> float:
        """The paper's criterion: the highest correlation of estimate with age."""
        widths, ages = cls.widths(options), known.means[probes]
        estimates = cls.read(scores, known, widths)
        centred = estimates - estimates.mean(axis=0)
        strengths = (ages - ages.mean()) @ centred / (np.linalg.norm(centred, axis=0) + 1e-9)
        return widths[int(np.argmax(strengths.round(6)))]


@dataclass(frozen=True)
class GmmByLabel(Gmm):
    options_type: ClassVar[type[Any]] = LabelOptions
    width_name: ClassVar[str] = "n_labels"

    @classmethod
    def widths(cls, options: LabelOptions) -> list[float]:
        return [options.n_labels] if options.n_labels else [11, *range(1, 31)]

    @staticmethod
    def read(scores: Scores, known: KnownAges, widths: list[float]) -> Table:
        return by_label(scores, known, widths)

    @classmethod
    def by_single_listeners(
        cls, training: Training, options: LabelOptions, answers: pd.DataFrame
    ) -> pd.DataFrame:
        mixtures, _ = Mixtures.fit(training, options.train_s)
        scores = mixtures.score_clips(training.features, options.test_s, training.progress)
        read = partial(cls.read_left_out, age_range=PAPERS_SCALE, options=options)
        return each_listener(training.clips, scores, answers, read)


@dataclass(frozen=True)
class GmmByDistribution(Gmm):
    options_type: ClassVar[type[Any]] = DistributionOptions

    @classmethod
    def widths(cls, options: DistributionOptions) -> list[float]:
        if options.whole_range:
            return [OLDEST_AGE]  # So many s.d. reach every age from any peak.
        return [options.alpha] if options.alpha else [2, 0.5, 1, 1.5, 2.5, 3, 4, 5, 6]


@dataclass(frozen=True)
class GmmByPeak(Gmm):
    @classmethod
    def widths(cls, options: GmmOptions) -> list[float]:
        return [0]


def _items(clips: pd.DataFrame, options: GmmOptions) -> pd.DataFrame:
    """A row for each mixture, in their order. `row` is the place of the item's first clip."""
    clips = clips.assign(row=np.arange(len(clips)))
    items = clips.groupby(["speaker", "item"], as_index=False).agg(
        {"age": "mean", "age_sd": "mean", "sex": "first", "row": "first"}
    )
    return items if options.by_sex else items.assign(sex=UNKNOWN_SEX)


def _known_ages(
    items: pd.DataFrame,
    age_range: AgeRange,
    options: GmmOptions,
    curve_from: NDArray[np.bool_] | slice = slice(None),
) -> KnownAges:
    """An item with no s.d. gets the usual one at that age or, if nobody has one, the stated."""
    from ...human.labels import SdCurve, sd_curve

    labels = pd.DataFrame({"mean": items["age"], "sd": items["age_sd"]})
    if labels[curve_from]["sd"].notna().any():
        curve = sd_curve(labels[curve_from])
    else:
        curve = SdCurve((options.stated_sd,), 0, OLDEST_AGE, 0)
    return KnownAges.of(labels["mean"].to_numpy(), labels["sd"].to_numpy(), age_range, curve)


def _without(scores: Scores, own: Rows, speakers: Rows) -> Scores:
    """A voice is never scored against its speaker's mixtures, whichever item they are of.

    `own` is each row's item, and `speakers` each item's speaker.
    """
    return np.where(speakers[own, None] == speakers, -np.inf, scores)


def _comparable(scores: Scores, clip_sexes: Sexes, speaker_sexes: Sexes) -> Scores:
    """Rule out other sexes than a clip's own, if enough speakers of its own remain."""
    same = (clip_sexes[:, None] == speaker_sexes) & np.isfinite(scores)
    apart = np.isin(clip_sexes, SEXES) & (same.sum(axis=1) >= FEWEST_SPEAKERS_OF_A_SEX)
    return np.where(same | ~apart[:, None], scores, -np.inf)


def _short_speakers(heard_s: NDArray[np.float64], train_s: float) -> list[str]:
    short = heard_s[heard_s < train_s - 1 / FRAMES_PER_S]
    if not len(short):
        return []
    return [
        f"{len(short)} of {len(heard_s)} training speakers have less than {train_s:g} s of speech "
        f"(their median is {np.median(short):.1f} s)."
    ]


def _short_clips(features: Features, test_s: float) -> tuple[str, ...]:
    short = sum(len(frames) < round(test_s * FRAMES_PER_S) for frames in features)
    note = f"{short} of {len(features)} scored clips have less than {test_s:g} s of speech."
    return (note,) if short else ()
