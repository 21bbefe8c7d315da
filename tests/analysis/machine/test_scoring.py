import pandas as pd
import pytest

from voxage.analysis.ages import AgeRange
from voxage.analysis.machine import Predictions
from voxage.analysis.machine.scoring import score_predictions

CLIPS = pd.DataFrame(
    {"clip": list("abcde"), "speaker": list("xxyzw"), "age": [20.0, 20, 22, 60, 90], "sex": "male"}
)
ESTIMATES = pd.Series([22.0, 26, 24, 50, 70])
PREDICTIONS = Predictions(
    CLIPS[["clip", "speaker"]].assign(estimate=ESTIMATES, low=ESTIMATES - 5, high=ESTIMATES + 5)
)


def test_errors_are_averaged_by_clip_then_speaker_then_cell():
    scores = score_predictions("mine", PREDICTIONS, CLIPS, age_range=AgeRange(15, 80))
    assert scores.model.mae.value == pytest.approx((4 + 2 + 10 + 20) / 4)
    assert scores.model.uniform_mae.value == pytest.approx((3 + 10) / 2)
    assert scores.middle_of_range.uniform_mae.value == pytest.approx((26.5 + 12.5) / 2)
    assert scores.coverage == pytest.approx((0.75 + 0) / 2)


def test_without_a_range_the_oldest_speaker_counts_too():
    scores = score_predictions("mine", PREDICTIONS, CLIPS)
    assert scores.model.uniform_mae.value == pytest.approx((3 + 10 + 20) / 3)


def test_no_ages_give_no_score():
    assert score_predictions("mine", PREDICTIONS, CLIPS.assign(age=float("nan"))) is None
