"""How well does one do without listening? The score that every model must beat."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .estimator import Estimates, Estimator, NoOptions, Sexes, Training
from .features import Features, Screening
from .workspace import Workspace


@dataclass(frozen=True)
class TrainingMean(Estimator):
    mean_age: float

    @classmethod
    def extractor(cls, options: NoOptions, workspace: Workspace) -> Screening:
        return Screening()

    @classmethod
    def fit(cls, training: Training, options: NoOptions) -> Self:
        return cls(float(training.speaker_ages.mean()))

    def predict(self, features: Features, sexes: Sexes) -> Estimates:
        return Estimates(np.full(len(features), self.mean_age))
