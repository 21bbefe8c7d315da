"""How far might a figure move with other listeners and other speakers?

Judgments share listeners and speakers, so rows are never independent. A statistic is written as
a sum of each row's influence on it. Its variance is that of the listeners' totals, plus that of
the speakers' totals, less what the two share (Cameron, Gelbach and Miller's two-way clustering).
The t distribution has Satterthwaite's degrees of freedom. One pass over the rows; no resampling.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Mask = NDArray[np.bool_]

UPPER_QUANTILE = 0.975


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval, which is None when one listener or speaker is all there is."""

    value: float
    low: float | None = None
    high: float | None = None
    se: float | None = None
    df: float | None = None

    @property
    def p(self) -> float | None:
        """The two-sided p-value against zero."""
        from scipy import special

        if not self.se or self.df is None:
            return None
        return float(2 * special.stdtr(self.df, -abs(self.value) / self.se))

    def within(self, lowest: float, highest: float = np.inf) -> Self:
        """The same, with an interval that claims nothing impossible."""
        if self.low is None or self.high is None:
            return self
        return replace(self, low=max(self.low, lowest), high=min(self.high, highest))

    def __format__(self, digits: str) -> str:
        """
        >>> f"{Estimate(9.79, 8.6, 11.0):.1f}"
        '9.8 (95% interval 8.6 to 11.0)'
        """
        if self.low is None or self.high is None:
            return f"{self.value:{digits}}"
        return f"{self.value:{digits}} (95% interval {self.low:{digits}} to {self.high:{digits}})"


def t_margin(se: ArrayLike, df: ArrayLike) -> Floats:
    """Half the width of a 95% interval. NaN where there are no degrees of freedom."""
    from scipy import special

    distinct, which = np.unique(df, return_inverse=True)
    return np.asarray(special.stdtrit(distinct, UPPER_QUANTILE)[which] * np.asarray(se))


@dataclass(frozen=True, eq=False)
class Clusters:
    """Who gave each row, and about whom, as numbers from 0.

    A model's errors have no listener. `pair` is None when no listener meets a speaker twice.
    `stratum` is given when speakers were drawn in fixed numbers from groups, such as age bands:
    differences between those groups are then no source of chance.

    For a paired comparison, take the mean of each row's difference:

    >>> clusters = Clusters.of(["a", "a", "a", "b", "b", "b"], ["x", "y", "z"] * 2)
    >>> human, machine = np.array([5, 9, 7, 6, 8, 7]), np.array([4, 8, 3, 4, 8, 3])
    >>> f"{clusters.mean(human - machine):.1f}"
    '2.0 (95% interval -2.5 to 6.5)'
    """

    listener: Codes | None
    speaker: Codes
    pair: Codes | None = None
    stratum: Codes | None = None

    def __repr__(self) -> str:
        return f"<Clusters of {len(self.speaker):,} rows>"

    @classmethod
    def of(cls, listeners: ArrayLike | None, speakers: ArrayLike) -> Self:
        """From each row's ids."""
        speaker = pd.factorize(pd.Series(speakers))[0]
        if listeners is None:
            return cls(None, speaker)
        listener = pd.factorize(pd.Series(listeners))[0]
        pair, pairs = pd.factorize(listener * len(speaker) + speaker)
        return cls(listener, speaker, pair if len(pairs) < len(pair) else None)

    def __getitem__(self, rows: Mask | Codes) -> "Clusters":
        if rows.dtype == bool and rows.all():
            return self

        def some(codes: Codes | None) -> Codes | None:
            return None if codes is None else codes[rows]

        return Clusters(
            some(self.listener), self.speaker[rows], some(self.pair), some(self.stratum)
        )

    def mean(self, values: ArrayLike, *, by_speaker: bool = False) -> Estimate:
        """The mean over rows or, `by_speaker`, over the speakers' own means."""
        rows = self._rows_per_speaker[self.speaker] if by_speaker else np.ones(len(self.speaker))
        return self.weighted_mean(values, 1 / rows)

    def weighted_mean(self, values: ArrayLike, weights: Floats) -> Estimate:
        numbers, total = np.asarray(values, dtype=float), weights.sum()
        mean = float(np.sum(weights * numbers) / total)
        return self.interval(mean, weights / total * (numbers - mean))

    def uniform_mean(
        self, values: ArrayLike, cells: Codes, weights: Floats | None = None
    ) -> Estimate | None:
        """The mean of the cells' means, for cells from `ages.uniform_cells`. None with no cell."""
        inside = cells >= 0
        if not inside.any():
            return None
        numbers, cells = np.asarray(values, dtype=float)[inside], cells[inside]
        kept = replace(self[inside], stratum=cells)
        weights = np.ones(len(cells)) if weights is None else weights[inside]
        totals = np.bincount(cells, weights)
        weights /= totals[cells]
        cell_means = np.bincount(cells, weights * numbers)
        mean = float(cell_means[totals > 0].mean())
        # A cell's only speaker has nobody to be compared with, so is compared with everyone.
        speakers = np.bincount(kept._speaker_strata, minlength=len(totals))
        centres = np.where(speakers > 1, cell_means, mean)[cells]
        return kept.interval(mean, weights * (numbers - centres) / np.count_nonzero(totals))

    def interval(self, value: float, influence: Floats) -> Estimate:
        """The interval of any statistic whose error is about the sum of these influences."""
        parts = [self._speaker_variance(influence)]
        shared = 0.0
        if self.listener is not None:
            parts.append(
                _variance_of_sum(np.bincount(self.listener, influence)[self._listeners_present])
            )
            pairs: NDArray[Any] = influence
            if self.pair is not None:
                pairs = np.bincount(self.pair, influence)[np.bincount(self.pair) > 0]
            shared = _variance_of_sum(pairs)[0]
        variances, dfs = np.array(parts).T
        if dfs.min() < 1:
            return Estimate(value)
        # With few clusters the subtraction can overshoot; either one-way variance is a floor.
        variance = max(variances.sum() - shared, variances.max())
        if variance == 0:
            return Estimate(value, value, value, 0.0, float(dfs.min()))
        df = max(variance**2 / np.sum(variances**2 / dfs), dfs.min())
        margin = float(t_margin(np.sqrt(variance), df))
        return Estimate(value, value - margin, value + margin, float(np.sqrt(variance)), float(df))

    @cached_property
    def _rows_per_speaker(self) -> Codes:
        return np.bincount(self.speaker)

    @cached_property
    def _listeners_present(self) -> Codes:
        return np.flatnonzero(np.bincount(np.asarray(self.listener)))

    @cached_property
    def _speaker_strata(self) -> Codes:
        """Each speaker's stratum: the highest, for one who was recorded at several ages."""
        strata = np.full(len(self._rows_per_speaker), -1)
        np.maximum.at(strata, self.speaker, np.asarray(self.stratum))
        return strata[strata >= 0]

    def _speaker_variance(self, influence: Floats) -> tuple[float, float]:
        totals = np.bincount(self.speaker, influence)[self._rows_per_speaker > 0]
        if self.stratum is None or len(totals) < 2:
            return _variance_of_sum(totals)
        strata = self._speaker_strata
        size = np.bincount(strata)[strata]
        alone = size == 1
        centred = totals - np.where(alone, 0, np.bincount(strata, totals)[strata] / size)
        kept = np.where(alone, 1, 1 - 1 / size)
        return float(np.sum(centred**2 / kept)), round(min(kept.sum(), len(totals) - 1), 6)


def _variance_of_sum(totals: NDArray[Any]) -> tuple[float, float]:
    """The variance of a sum of independent totals, and its degrees of freedom."""
    return (len(totals) * float(totals.var(ddof=1)) if len(totals) > 1 else 0.0), len(totals) - 1
