"""How does the `whisper` model learn ages, and estimate them?"""

from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...ages import AgeRange
from ...errors import InputError
from ..estimator import Estimates, Estimator, Sexes, Training
from ..features import Features
from ..workspace import Workspace
from .encoders import ENCODERS, network_file
from .features import WhisperFeatures
from .posterior import Likelihood
from .ridge import Floats, Ridge, Rows, fit_ridge

CLIPS_PER_SHARD = 1400
"""A regression's memory grows with the square of its rows. Larger corpora are dealt into shards
of about this size, whose regressions are averaged."""

MOST_CLIPS_PER_SPEAKER = 100
EXCERPT_WEIGHT = 0.3
AGE_SMOOTHING_YEARS = 5


@dataclass(frozen=True)
class WhisperOptions:
    encoder: Literal["small", "base"] = "small"
    """`small` is the more accurate, `base` the faster."""


@dataclass(frozen=True)
class Whisper(Estimator):
    options_type: ClassVar = WhisperOptions

    encoder_name: str
    ridge: Ridge
    likelihood: Likelihood
    age_range: AgeRange

    @classmethod
    def extractor(cls, options: WhisperOptions, workspace: Workspace) -> WhisperFeatures:
        encoder = ENCODERS[options.encoder]
        network_file(encoder, workspace.whisper_folder)
        return WhisperFeatures(encoder, workspace.whisper_folder)

    @classmethod
    def fit(cls, training: Training, options: WhisperOptions) -> Self:
        clips = _weighted(training.clips)
        shards = _deal(clips)
        ridges, scores = zip(
            *(_fit_shard(shard, training.features) for shard in shards), strict=True
        )
        ridge = Ridge.average(ridges)
        unheard = pd.concat(
            _score_unheard(*parts, ridge, len(shards), training.features)
            for parts in zip(shards, ridges, scores, strict=True)
        )
        likelihood = Likelihood.fit(*unheard.to_numpy().T)
        return cls(ENCODERS[options.encoder].name, ridge, likelihood, training.age_range)

    def predict(self, features: Features, sexes: Sexes) -> Estimates:
        """Sex is not used: the features hold it, and knowing it did not help."""
        if self.encoder_name not in {encoder.name for encoder in ENCODERS.values()}:
            raise InputError(
                f"The model was trained on the encoder {self.encoder_name}, which this version of "
                "voxage does not have. Train it again, or use the version that made it."
            )
        whole = np.array([rows[0] for rows in features], np.float32)
        scores, durations_s = self.ridge.score(whole[:, 1:]), whole[:, 0].astype(float)
        return self.likelihood.estimate(scores, durations_s, self.age_range)


def _weighted(clips: pd.DataFrame) -> pd.DataFrame:
    """Add each clip's `row` of the features, its `target`, `weight` and `importance`.

    A speaker's weights add up to 1. Importance also favours rare ages, halfway to evening them out.
    """
    clips = clips[["speaker", "age"]].assign(row=np.arange(len(clips)))
    clips = clips.groupby("speaker").head(MOST_CLIPS_PER_SPEAKER)
    weights = 1 / clips.groupby("speaker")["row"].transform("size").to_numpy()
    importance = weights / np.sqrt(_commonness(clips["age"].to_numpy(), weights))
    roots = np.sqrt(clips["age"].to_numpy())
    return clips.assign(
        target=(roots - roots.mean()) / max(roots.std(), 0.01),
        weight=weights,
        importance=importance * weights.sum() / importance.sum(),
    )


def _commonness(ages: Floats, weights: Floats) -> Floats:
    years = np.round(ages).astype(int)
    counts = np.bincount(years, weights)
    gaps = (years[:, None] - np.arange(len(counts))) / AGE_SMOOTHING_YEARS
    return np.asarray(np.exp(-(gaps**2) / 2) @ counts)


def _deal(clips: pd.DataFrame) -> list[pd.DataFrame]:
    """Whole speakers, in order of age, each to the emptiest shard: so all shards are alike."""
    sizes = np.zeros(-(-len(clips) // CLIPS_PER_SHARD), int)
    speakers = (
        clips.groupby("speaker")["age"].agg(["mean", "size"]).sort_values("mean", kind="stable")
    )
    shard_of = {}
    for speaker, size in speakers["size"].items():
        shard_of[speaker] = sizes.argmin()
        sizes[shard_of[speaker]] += size
    return [shard for _, shard in clips.groupby(clips["speaker"].map(shard_of))]


def _read(clips: pd.DataFrame, features: Features) -> NDArray[np.float32]:
    """Clips by stretches (the whole, then the excerpts) by duration and features."""
    return features.take(clips["row"].to_numpy()).matrix()


def _fit_shard(clips: pd.DataFrame, features: Features) -> tuple[Ridge, Floats]:
    values = _read(clips, features)
    is_whole = np.arange(values.shape[1]) == 0
    rows = Rows(
        speakers=np.repeat(pd.factorize(clips["speaker"])[0], len(is_whole)),
        targets=np.repeat(clips["target"].to_numpy(), len(is_whole)),
        weights=np.outer(clips["weight"], np.where(is_whole, 1, EXCERPT_WEIGHT)).ravel(),
        importance=np.outer(clips["importance"], is_whole).ravel(),
    )
    return fit_ridge(values.reshape(len(rows.targets), -1)[:, 1:], rows)


def _score_unheard(
    clips: pd.DataFrame,
    own: Ridge,
    left_out: Floats,
    average: Ridge,
    n_shards: int,
    features: Features,
) -> pd.DataFrame:
    """What the average would say had a shard's own regression not heard the speaker."""
    values = _read(clips, features)
    n_stretches = values.shape[1]
    values = values.reshape(len(left_out), -1)
    scores = average.score(values[:, 1:]) + (left_out - own.score(values[:, 1:])) / n_shards
    return pd.DataFrame(
        {
            "score": scores,
            "age": np.repeat(clips["age"].to_numpy(), n_stretches),
            "duration_s": values[:, 0],
            "weight": np.repeat(clips["importance"].to_numpy(), n_stretches) / n_stretches,
        }
    )
