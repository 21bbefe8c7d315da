"""Are the test speakers' ages spread evenly enough for plain MAE to be fair?"""

import numpy as np
import pandas as pd

from ..ages import BAND_YEARS, AgeRange, band_start

# Drawing 52 speakers at random from a uniform population gives about 0.19.
FARTHEST_FROM_UNIFORM = 0.25


def distance_from_uniform(clips: pd.DataFrame, age_range: AgeRange) -> float:
    """The share of speakers who would have to change 5-year band for all bands to be level.

    >>> young = pd.DataFrame({"speaker": ["a", "b"], "speaker_age": [21, 23]})
    >>> distance_from_uniform(young, AgeRange(20, 40))
    0.75
    """
    ages = clips.groupby("speaker")["speaker_age"].mean()
    shares = np.mean(band_start(ages)[:, None] == np.array(age_range.bands), axis=0)
    return float(np.maximum(1 / len(shares) - shares, 0).sum())


def range_of(clips: pd.DataFrame) -> AgeRange:
    """The 5-year bands that hold every true age, for judgments that do not state their slider."""
    low, high = band_start(clips["speaker_age"].agg(["min", "max"]))
    return AgeRange(int(low), int(high) + BAND_YEARS)
