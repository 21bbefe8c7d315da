import numpy as np
import pandas as pd
import pytest

from voxage.analysis import human

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("column", "values", "reason"),
    [
        ("failed_checks", 2, "failed attention checks (2)"),
        ("listened_ms", 300, "hardly listened"),
        ("plays", 0, "hardly listened"),
        ("estimate", 45, "nearly constant answers"),
        ("estimate", RNG.integers(44, 47, 52), "nearly constant answers"),
        ("estimate", RNG.integers(15, 81, 52), "does not follow the other listeners"),
        ("estimate", RNG.integers(85, 120, 52), "far from the other listeners"),
    ],
)
def test_only_the_careless_listener_is_flagged_with_the_reason(paper, column, values, reason):
    table = paper.assign(failed_checks=0, listened_ms=6000, plays=1)
    table.loc[table["listener"] == "L09", column] = values
    flagged = human.screen_listeners(table).query("flagged")
    assert flagged["listener"].tolist() == ["L09"]
    assert reason in flagged["reasons"].item()


def test_hearing_all_of_a_very_short_clip_is_enough(paper):
    assert not human.screen_listeners(paper.assign(listened_ms=600, duration_s=0.6))[
        "flagged"
    ].any()


def test_true_ages_play_no_part(paper):
    blind = human.screen_listeners(paper.drop(columns="speaker_age"))
    pd.testing.assert_frame_equal(human.screen_listeners(paper), blind)


def test_a_flagged_listener_stays_in_the_results(paper):
    paper.loc[paper["listener"] == "L09", "estimate"] = 45
    results = human.analyze(paper, human.AnalysisSettings.live())
    assert results.screening["flagged"].sum() == 1
    assert results.accuracy.n_judgments == len(paper)
