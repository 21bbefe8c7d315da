"""What would R's e1071 predict? Its RBF regression standardises both features and target."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..estimator import Years

Matrix = NDArray[np.float32]
Columns = NDArray[np.intp]

BLOCK = 256
"""Rows or columns at a time, where a whole copy in double precision would be too large."""


@dataclass(frozen=True)
class Parameters:
    cost: float
    gamma: float
    """It is divided by the number of features."""

    epsilon: float


@dataclass(frozen=True)
class Scaler:
    """Picks columns and gives them a mean of 0 and an s.d. of 1."""

    columns: Columns
    means: NDArray[np.float64]
    sds: NDArray[np.float64]

    @classmethod
    def fit(cls, features: Matrix, columns: Columns) -> Self:
        """Constant columns are dropped: given one, e1071 would give up scaling altogether."""
        means, sds = np.empty((2, len(columns)))
        for block in _blocks(len(columns)):
            values = features[:, columns[block]].astype(float)
            means[block], sds[block] = values.mean(axis=0), values.std(axis=0, ddof=1)
        return cls(columns[sds > 0], means[sds > 0], sds[sds > 0])

    def __call__(self, features: Matrix) -> Matrix:
        scaled = np.empty((len(features), len(self.columns)), np.float32)
        for block in _blocks(len(features)):
            values = (features[block, self.columns] - self.means) / self.sds
            scaled[block] = values.clip(-1e6, 1e6)  # Squares must not overflow.
        return scaled


@dataclass(frozen=True)
class Regression:
    scaler: Scaler
    support_vectors: Matrix
    weights: Years
    intercept: float
    gamma: float

    def predict(self, features: Matrix) -> Years:
        kernel = rbf_kernel(self.scaler(features), self.support_vectors, self.gamma)
        return kernel @ self.weights + self.intercept


def standardise(features: Matrix, columns: Columns) -> tuple[Scaler, Matrix]:
    scaler = Scaler.fit(features, columns)
    return scaler, scaler(features)


def fit_regression(
    scaler: Scaler, scaled: Matrix, ages: Years, parameters: Parameters
) -> Regression:
    gamma = parameters.gamma
    support, weights, intercept = solve(rbf_kernel(scaled, scaled, gamma), ages, parameters)
    return Regression(scaler, scaled[support], weights, intercept, gamma)


def solve(
    kernel: NDArray[np.float64], ages: Years, parameters: Parameters
) -> tuple[NDArray[np.intp], Years, float]:
    """The support vectors' rows, their weights and the intercept, in years."""
    from sklearn.svm import SVR

    mean, sd = ages.mean(), ages.std(ddof=1) or 1.0
    svr = SVR(kernel="precomputed", C=parameters.cost, epsilon=parameters.epsilon, cache_size=40)
    svr.fit(kernel, (ages - mean) / sd)
    return svr.support_, svr.dual_coef_[0] * sd, float(svr.intercept_[0] * sd + mean)


def rbf_kernel(left: Matrix, right: Matrix, gamma: float) -> NDArray[np.float64]:
    """By matrix products, which are many times as fast as libsvm's one pair at a time."""
    left_norms, right_norms = (np.einsum("ij,ij->i", side, side) for side in (left, right))
    kernel = np.empty((len(left), len(right)))
    for block in _blocks(len(left)):
        distances = left_norms[block, None] + right_norms - 2 * left[block] @ right.T
        kernel[block] = np.exp(-gamma / max(left.shape[1], 1) * distances.clip(min=0))
    return kernel


def correlated_columns(features: Matrix, ages: Years, threshold: float) -> Columns:
    """The features whose correlation with age is stronger than the threshold.

    >>> correlated_columns(np.array([[1, 5, 0], [2, 5, 1], [3, 5, 0]]), np.arange(3.0), 0.1)
    array([0])
    """
    centred_ages = ages - ages.mean()
    keep = np.empty(features.shape[1], bool)
    for block in _blocks(features.shape[1]):
        centred = features[:, block] - features[:, block].mean(axis=0, dtype=float)
        norms = np.linalg.norm(centred, axis=0) * np.linalg.norm(centred_ages)
        keep[block] = np.abs(centred_ages @ centred) > threshold * norms
    return np.flatnonzero(keep)


def _blocks(length: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, length, BLOCK)]
