"""What must a kind of model provide?

A frozen dataclass that subclasses `Estimator`, and a line in `kinds.MODEL_KINDS`. Its fields are
what it has learnt, and may be arrays, numbers, text, None, lists, dicts with text keys, and
dataclasses of those. Saving, loading, caching, conditioning and the guards come from elsewhere.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..ages import AgeRange
from ..progress import Progress
from .features import Extractor, Features
from .workspace import Workspace

Years = NDArray[np.float64]
Sexes = NDArray[np.str_]
UNKNOWN_SEX = "unknown"


@dataclass(frozen=True)
class Training:
    """All that an estimator may learn from. Test speakers are never in it."""

    clips: pd.DataFrame
    """Usable clips, sorted by speaker and audio hash. `age` is the target, true or perceived, and
    is never missing; `age_sd` is the listeners' spread or NaN; `sex` may be UNKNOWN_SEX."""

    features: Features
    age_range: AgeRange
    bandwidth_hz: int
    seed: int
    workspace: Workspace
    progress: Progress

    @property
    def speaker_ages(self) -> "pd.Series[float]":
        return self.clips.groupby("speaker")["age"].mean()


@dataclass(frozen=True)
class Estimates:
    """One age for each clip and, from the kinds that can tell, its 90% interval."""

    estimate: Years
    low: Years | None = None
    high: Years | None = None


@dataclass(frozen=True)
class NoOptions:
    pass


class Estimator(ABC):
    options_type: ClassVar[type[Any]] = NoOptions
    """A frozen dataclass with a default for each field. Users set them as name=value."""

    @classmethod  # noqa: B027 - most kinds need nothing
    def fetch(cls, options: Any, workspace: Workspace, progress: Progress) -> None:
        """Get any weights onto this machine. Called in the main process, before audio is read."""

    @classmethod
    @abstractmethod
    def extractor(cls, options: Any, workspace: Workspace) -> Extractor: ...

    @classmethod
    @abstractmethod
    def fit(cls, training: Training, options: Any) -> Self: ...

    @abstractmethod
    def predict(self, features: Features, sexes: Sexes) -> Estimates:
        """Estimate each clip from that clip alone. There is at least one, and never very many."""

    @classmethod
    def leave_one_out(cls, training: Training, options: Any) -> tuple[Years, list[str]] | None:
        """Each training clip's estimate without its speaker, and notes, if there is a shortcut."""
        return None

    def describe(self) -> tuple[str, ...]:
        """What a user should know of this fit, as sentences."""
        return ()

    def describe_clips(self, features: Features) -> tuple[str, ...]:
        """What a user should know of how these clips are estimated."""
        return ()
