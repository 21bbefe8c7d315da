"""Which of a corpus's clips do a study's listeners hear, and what is left out?"""

from dataclasses import dataclass

import pandas as pd

from voxage.analysis.corpus.splits import draw_test_set
from voxage.analysis.errors import InputError

from ..protocol import Protocol


@dataclass(frozen=True)
class Selection:
    clips: pd.DataFrame
    """The chosen clips, each with its `role`: "test" or "practice"."""
    notes: list[str]


def select_clips(clips: pd.DataFrame, protocol: Protocol) -> Selection:
    if protocol.design.pool == "all":
        return Selection(clips.assign(role="test"), [])
    drawn = draw_test_set(
        clips, protocol.age_range, per_cell=protocol.design.speakers_per_cell, seed=protocol.seed
    )
    if not drawn.speakers:
        raise InputError(f"No speaker has a true age within {protocol.age_range}.")
    chosen = clips[clips["speaker"].isin(drawn.speakers)]
    return Selection(chosen.assign(role="test"), [str(cell) for cell in drawn.short_cells])
