import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxage.analysis.ages import AgeRange
from voxage.analysis.corpus.splits import draw_test_set, speaker_folds
from voxage.analysis.errors import InputError

ADULTS = AgeRange(15, 80)


def corpus(rows):
    clips = pd.DataFrame(rows, columns=["speaker", "age", "sex"]).astype({"age": float})
    return clips.assign(clip=[f"c{n}" for n in range(len(clips))])


FULL = corpus([(f"{sex}{age}", age, sex) for age in range(5, 95) for sex in ("female", "male")])


def test_two_of_each_sex_from_each_band():
    drawn = draw_test_set(FULL, ADULTS, seed=1)
    chosen = FULL[FULL["speaker"].isin(drawn.speakers)]
    assert chosen.groupby([chosen["age"] // 5, "sex"]).size().tolist() == [2] * 26
    assert chosen["age"].between(15, 79).all()
    assert not drawn.short_cells
    assert drawn != draw_test_set(FULL, ADULTS, seed=2)


def test_short_cells_give_what_they_have_and_are_named():
    drawn = draw_test_set(
        corpus([("a", 20, "male"), ("b", None, "male")]), AgeRange(20, 25), seed=0
    )
    assert drawn.speakers == ("a",)
    assert list(map(str, drawn.short_cells)) == ["female 20-24: 0 of 2", "male 20-24: 1 of 2"]


def test_a_corpus_without_sexes_is_still_uniform_in_age():
    drawn = draw_test_set(FULL.assign(sex=None), ADULTS, seed=0)
    assert (len(drawn.speakers), drawn.short_cells) == (52, ())


def test_a_speaker_recorded_at_several_ages_fills_one_cell():
    clips = corpus([("a", 21, "male"), ("a", 22, "male"), ("a", 60, "male"), ("a", 90, "male")])
    drawn = draw_test_set(clips, ADULTS, seed=0)
    assert (drawn.speakers, drawn.clips) == (("a",), ("c0", "c1"))
    assert [cell.band for cell in drawn.short_cells if cell.found] == ["20-24"]


def test_each_fold_has_its_share_of_the_old():
    old = speaker_folds(FULL, 5, seed=0)[FULL["age"] >= 70]
    assert old.value_counts().tolist() == [10] * 5


def test_too_few_speakers_for_the_folds():
    with pytest.raises(InputError, match="3 speakers cannot be split into 5"):
        speaker_folds(FULL[:3], 5, seed=0)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(0, 30), st.none() | st.integers(10, 34)), max_size=60),
    st.integers(0, 2**40),
)
def test_splits_are_by_speaker_and_ignore_row_order(rows, seed):
    sexes = ("female", "male", None)
    clips = corpus([(f"s{n}", age, sexes[n % 3]) for n, age in [(0, None), (1, None), *rows]])
    shuffled, ages = clips.sample(frac=1, random_state=0), AgeRange(15, 30)
    drawn = draw_test_set(clips, ages, seed=seed)
    assert drawn == draw_test_set(shuffled, ages, seed=seed)
    assert len(set(drawn.speakers)) == len(drawn.speakers) <= 12
    assert set(clips["speaker"][clips["clip"].isin(drawn.clips)]) == set(drawn.speakers)
    folds = speaker_folds(clips, 2, seed=seed)
    assert folds.equals(speaker_folds(shuffled, 2, seed=seed).sort_index())
    assert (folds.groupby(clips["speaker"]).nunique() == 1).all()
    assert np.ptp(clips["speaker"].groupby(folds).nunique().to_numpy()) <= 1
