import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxage.analysis import machine
from voxage.analysis.machine.features import extract
from voxage.analysis.machine.svr import rows as svr_rows
from voxage.analysis.machine.svr.regression import (
    Parameters,
    correlated_columns,
    fit_regression,
    standardise,
)
from voxage.analysis.machine.svr.smile import SmileFunctionals

DATA = Path(__file__).parent / "data"
E1071 = json.loads((DATA / "e1071-predictions.json").read_text("utf-8"))
TABLE = pd.read_csv(DATA / "e1071-features.csv")


def predictions(table, parameters):
    features = table.drop(columns=["split", "age"]).to_numpy(np.float32)
    train, columns = (table["split"] == "train").to_numpy(), np.arange(features.shape[1])
    scaler, scaled = standardise(features[train], columns)
    fitted = fit_regression(scaler, scaled, table["age"].to_numpy()[train], parameters)
    return fitted.predict(features[~train])


@pytest.mark.parametrize(
    ("kind", "reference"), [("svr", "paper_raw"), ("svr-balanced", "paper_rebalanced_parameters")]
)
def test_the_defaults_match_e1071(kind, reference):
    options = machine.kinds.read_options(kind, {})
    ours = predictions(TABLE, Parameters(options.cost, options.gamma, options.epsilon))
    np.testing.assert_allclose(ours, E1071[reference]["test_predictions"], atol=0.02)


def test_a_constant_feature_changes_nothing():
    ours = predictions(TABLE.assign(constant=0.1), Parameters(8, 0.25, 0.1))
    np.testing.assert_allclose(ours, E1071["paper_raw"]["test_predictions"], atol=0.02)


def test_features_are_kept_by_their_correlation():
    features = TABLE.drop(columns=["split", "age"])
    expected = np.flatnonzero(features.corrwith(TABLE["age"]).abs() > 0.1)
    kept = correlated_columns(features.to_numpy(np.float32), TABLE["age"].to_numpy(), 0.1)
    assert 0 < len(kept) < features.shape[1]
    np.testing.assert_array_equal(kept, expected)


def speakers(people):
    table = pd.DataFrame(people, columns=["age", "sex"]).astype({"age": float})
    return svr_rows.real_rows(table.assign(speaker=table.index.astype(str)))


def test_rebalancing_evens_the_sexes_and_fills_the_older_decades():
    people = [(25, "male")] * 10 + [(22, "female")] * 4 + [(35, "male")] * 6 + [(35, "female")] * 2
    people += [(61, "male"), (68, "male"), (62, "female"), (65, "female"), (75, "male")]
    rows = svr_rows.rebalance(speakers(people), np.random.default_rng(0))
    sizes = rows.groupby([rows["age"] // 10, "sex"]).size().unstack(fill_value=0)
    assert sizes.to_numpy().tolist() == [[10, 10], [6, 6], [8, 8], [0, 1]]


PERSON = st.tuples(st.integers(5, 95), st.sampled_from(["female", "male", "unknown"]))


@given(st.lists(PERSON, min_size=1, max_size=40))
def test_a_blend_lies_between_two_clips_of_one_sex_and_decade(people):
    real = speakers(people)
    blends = svr_rows.rebalance(real, np.random.default_rng(0))[len(real) :]
    one, other = (real.loc[blends[end]].set_index(blends.index) for end in ("first", "second"))
    assert (blends["first"] != blends["second"]).all()
    assert (one["sex"] == other["sex"]).all()
    assert (one["age"] // 10 == other["age"] // 10).all()
    expected = one["age"] + blends["fraction"] * (other["age"] - one["age"])
    np.testing.assert_allclose(blends["age"], expected)


def test_features_are_blended_by_the_same_fraction(clips, workspace):
    features = extract(SmileFunctionals(), clips[:2], 8000, workspace).features
    blend = pd.DataFrame({"first": [0], "second": [1], "fraction": [0.25]})
    expected = 0.75 * features[0] + 0.25 * features[1]
    ours = svr_rows.read_rows(blend, features)[0]
    assert (np.abs(ours - expected) <= 1e-5 * np.abs(features.matrix()).max(axis=0)).all()


def test_too_many_rows_are_thinned(monkeypatch):
    monkeypatch.setattr(svr_rows, "MOST_ROWS", 5)
    assert len(svr_rows.thin(speakers([(30, "male")] * 9), np.random.default_rng(0))) == 5


def test_a_rare_sex_uses_the_pooled_model_and_says_so(clips, workspace):
    women = clips[clips["sex"] == "female"]
    model = machine.train("svr", clips.drop(women.index[3:]), workspace=workspace)
    assert set(model.estimator.regressions) == {"pooled", "male"}
    assert "female voices use the pooled model" in model.notes[0]
