import pytest

MODELS = ["crossed", "speaker", "listener"]


def test_accuracy(case):
    for name in ("mae", "slope", "intercept", "r"):
        assert case.ours[name] == pytest.approx(case.r[name], rel=1e-10)
    for sex, mae in case.r["mae_by_speaker_sex"].items():
        assert case.ours["mae_by_speaker_sex"][sex]["mae"] == pytest.approx(mae)
    for table in ("mae_by_speaker_sex_and_decade", "mae_by_listener_sex_and_decade"):
        for sex, decades in case.r[table].items():
            assert case.ours[table][sex].keys() == decades.keys()
            for decade, cell in decades.items():
                assert {key: case.ours[table][sex][decade][key] for key in cell} == pytest.approx(
                    cell
                )


@pytest.mark.parametrize("model", MODELS)
def test_reml_matches_lmertest(case, model):
    ours, theirs = case.ours["reml"][model], case.r["lmer"][model]
    assert ours["formula"] == theirs["formula"]
    assert ours["singular"] == theirs["singular"]
    assert ours["reml_criterion"] == pytest.approx(theirs["reml_criterion"], abs=1e-6)
    assert ours["variance_components"] == pytest.approx(theirs["variance_components"], rel=1e-5)
    assert list(ours["coefficients"]) == list(theirs["coefficients"])
    for term, row in theirs["coefficients"].items():
        assert {key: ours["coefficients"][term][key] for key in row} == pytest.approx(row, rel=1e-4)
    for factor, row in theirs["type3_f_tests"].items():
        assert ours["f_tests"][factor] == pytest.approx(row, rel=1e-4)


@pytest.mark.parametrize("model", MODELS)
def test_mcmc_matches_mcmcglmm_within_monte_carlo_error(case, model):
    ours, theirs = case.ours["mcmc"][model], case.r["mcmcglmm"][model]
    assert ours["notes"] == []
    for part in ("coefficients", "variance_components"):
        for term, row in theirs[part].items():
            mine = ours[part][term]
            sd, sizes = mine["posterior_sd"], (mine["effective_size"], row["effective_size"])
            error = sd * sum(1 / size for size in sizes) ** 0.5
            assert mine["posterior_mean"] == pytest.approx(row["posterior_mean"], abs=4 * error)
            for end in ("lower95", "upper95"):
                assert mine[end] == pytest.approx(row[end], abs=0.45 * sd)
            assert mine.get("pMCMC", 0) == pytest.approx(row.get("pMCMC", 0), abs=0.1)
    for term, sd in theirs["posterior_sd"].items():
        assert ours["coefficients"][term]["posterior_sd"] == pytest.approx(sd, rel=0.08)


def test_panels_match_within_monte_carlo_error(case):
    assert case.ours["panels"]["by_size"].keys() == case.r["panels"]["by_size"].keys()
    for size, theirs in case.r["panels"]["by_size"].items():
        ours = case.ours["panels"]["by_size"][size]
        error = (ours["monte_carlo_se"] ** 2 + theirs["monte_carlo_se"] ** 2) ** 0.5
        assert ours["mae"] == pytest.approx(theirs["mean_mae"], abs=4 * error)
        assert ours["sd"] == pytest.approx(theirs["sd_over_panels"], rel=0.03)
        assert ours["speakers"] == theirs.get("n_speakers", 52)


@pytest.mark.parametrize("case", ["complete"], indirect=True)
def test_icc_matches_psych(case):
    for name in ("icc_2_1", "icc_2_k"):
        ours = [case.ours["icc"][name][key] for key in ("value", "low", "high")]
        assert ours == pytest.approx(list(case.r["icc"][name]["psych"].values()), rel=1e-9)
