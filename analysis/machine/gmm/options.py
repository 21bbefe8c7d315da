"""What can be set in the three GMM methods? The defaults are the paper's."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from ..options import Positive
from .mfcc import LONGEST_S

Seconds = Annotated[float, Field(ge=0.5, le=LONGEST_S)]


@dataclass(frozen=True)
class GmmOptions:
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
