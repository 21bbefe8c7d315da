"""What a study has found. Pages, exports, reports and training all read it from here."""

from typing import TYPE_CHECKING

import pandas as pd

from voxage.analysis.lazy import on_first_use

from ...storage import Store
from ..studies import Study
from .records import Records, read_records

if TYPE_CHECKING:
    from .findings import Findings
else:  # so that a plain export does not wait for the statistics
    __getattr__, __dir__ = on_first_use(__name__, "findings")

__all__ = ["Findings", "Records", "read_records", "study_judgments", "study_labels"]


def study_judgments(store: Store, study: Study) -> pd.DataFrame:
    """One row for each main trial of a listener who counts."""
    return read_records(store, study).judgments


def study_labels(store: Store, study: Study) -> pd.DataFrame:
    """How old each rated item sounds. Raises `TooLittleData` before the first judgment."""
    from voxage.analysis.human import perceptual_labels

    from .findings import prepared

    return perceptual_labels(prepared(study_judgments(store, study)))
