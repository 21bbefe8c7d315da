"""Humans against machines, in two comparisons that are kept apart.

`compare` judges listeners and models against the true ages. `compare_perceived` judges the models
that learnt from the listeners' labels, by how well they agree with those labels.
"""

from .contest import Contest
from .headline import Headline
from .perceived import PerceivedComparison, compare_perceived
from .scores import Score
from .true_age import Comparison, ModelResult, compare

__all__ = [
    "Comparison",
    "Contest",
    "Headline",
    "ModelResult",
    "PerceivedComparison",
    "Score",
    "compare",
    "compare_perceived",
]
