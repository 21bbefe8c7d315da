"""Which age do these likelihoods point to? The paper's equations 1 to 5.

`scores` has a row for each clip and a column for each known speaker. It holds the mean
log-likelihood of a frame, or -inf for a speaker whom that clip may not be compared with.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from ...ages import AgeRange
from ..estimator import Years

if TYPE_CHECKING:
    from ...human.labels import SdCurve

Scores = NDArray[np.floating]
Table = NDArray[np.float64]

BIAS_FLOOR = 0.001
NARROWEST_SD_YEARS = 1.0
"""Listeners who all gave one answer must not make a spike that falls between whole years."""


@dataclass(frozen=True)
class KnownAges:
    """Each known speaker's age as a normal distribution, and the whole years to choose among."""

    means: Years
    sds: Years
    years: Years
    usual_sds: Years
    """The paper's f(x), at each of `years`."""

    @classmethod
    def of(cls, means: Years, sds: Years, age_range: AgeRange, curve: "SdCurve") -> Self:
        years = np.arange(age_range.low, age_range.high + 1.0)
        sds, usual = np.where(np.isnan(sds), curve(means), sds), curve(years)
        return cls(means, sds.clip(NARROWEST_SD_YEARS), years, usual.clip(NARROWEST_SD_YEARS))

    def densities(self) -> Table:
        return normal_density(self.years, self.means[:, None], self.sds[:, None])


def normal_density(years: Years, mean: Years | float, sd: Years | float) -> Table:
    return np.asarray(np.exp(-(((years - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi)))


def by_label(scores: Scores, known: KnownAges, counts: Sequence[float]) -> Table:
    """The weighted mean of the N best whole-year labels, with a column for each N in `counts`.

    A label weighs as much as its most likely speaker, so common ages gain nothing by their number.
    """
    whole_years = np.floor(known.means + 0.5)
    order = np.argsort(whole_years, kind="stable")
    labels, starts = np.unique(whole_years[order], return_index=True)
    best = np.maximum.reduceat(_likelihoods(scores)[:, order], starts, axis=1)
    ranking = np.argsort(-best, axis=1, kind="stable")
    weights = np.take_along_axis(best, ranking, axis=1)
    means = np.cumsum(weights * labels[ranking], axis=1) / np.cumsum(weights, axis=1)
    chosen = means[:, np.minimum(counts, len(labels)).astype(int) - 1]
    return np.asarray(chosen.clip(known.years[0], known.years[-1]))


def by_distribution(scores: Scores, known: KnownAges, alphas: Sequence[float]) -> Table:
    """The expectation within alpha × f(peak) of the peak, with a column for each alpha.

    An alpha of 0 gives the peak itself.
    """
    # A hair above zero, for a clip whose likely speakers are all far outside the range.
    density = corrected(scores, known) + 1e-300
    peaks = density.argmax(axis=1)
    distances = np.abs(known.years - known.years[peaks, None]) / known.usual_sds[peaks, None]
    windows = (density * (distances <= alpha) for alpha in alphas)
    return np.column_stack([inside @ known.years / inside.sum(axis=1) for inside in windows])


def mixed(scores: Scores, known: KnownAges) -> Table:
    """PA₀(x): the known speakers' distributions, weighted by likelihood."""
    weights = _likelihoods(scores)
    return np.asarray(weights @ known.densities() / weights.sum(axis=1, keepdims=True))


def bias(scores: Scores, known: KnownAges) -> Table:
    """BF(x): what PA₀(x) would be for a voice that is equally like everyone."""
    return np.maximum(mixed(np.where(np.isfinite(scores), 0.0, -np.inf), known), BIAS_FLOOR)


def corrected(scores: Scores, known: KnownAges) -> Table:
    """PA(x), not scaled to sum to 1."""
    return mixed(scores, known) / bias(scores, known)


def _likelihoods(scores: Scores) -> Table:
    """Only ratios matter, so the best speaker gets 1 and nothing underflows."""
    return np.asarray(np.exp(scores - scores.max(axis=1, keepdims=True), dtype=float))
