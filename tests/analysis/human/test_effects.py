import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

from voxage.analysis import human
from voxage.analysis.errors import InputError
from voxage.analysis.figures.effects import effects_figure
from voxage.analysis.human.effects import effects
from voxage.analysis.human.effects import testable_columns as columns_to_test
from voxage.analysis.report import plain_text, render
from voxage.analysis.report.effects import effects_section
from voxage.analysis.simulation.experiments import DESIGNS, simulate_experiment
from voxage.analysis.simulation.listeners import SimulatedEffect
from voxage.analysis.stats.effects import shifts

REFERENCE = Path(__file__).with_name("reference") / "experiments"
IN_R = json.loads((REFERENCE / "reference.json").read_text("utf-8"))


@pytest.fixture
def rate():
    return pd.read_csv(REFERENCE / "rate.csv")


def near(ours, theirs, tolerance):
    assert list(ours) == pytest.approx(list(theirs), abs=tolerance)


@pytest.mark.parametrize("name", ["rate", "own-age", "longitudinal"])
def test_it_equals_lmertest_and_emmeans(name):
    r = IN_R[name]
    found = effects(human.read_judgments(REFERENCE / f"{name}.csv"), *r["command"].split()[1::2])
    assert found.formula == r["formula"].replace(" age ", " speaker_age ")
    assert found.singular == (name == "own-age")
    for column in ("f", "num_df", "den_df", "p"):
        near(found.tests[column], pd.DataFrame(r["tests"])[column], 1e-3)
    coefficients = pd.DataFrame(r["coefficients"])
    assert list(found.coefficients["term"]) == list(
        coefficients["term"].replace("age", "speaker_age")
    )
    near(found.coefficients["estimate"], coefficients["Estimate"], 1e-4)
    near(found.coefficients["se"], coefficients["Std..Error"], 1e-4)
    near(found.coefficients["df"], coefficients["df"], 1e-3)
    near(
        sorted(found.variance_components.values()), sorted(v["vcov"] for v in r["variances"]), 1e-3
    )
    term = ":".join(found.by)
    means = found.means[found.means["term"] == term].set_index("level")
    for cell in r.get("means", []):
        ours = means.loc[", ".join(cell[column] for column in found.by)]
        theirs = [cell[key] for key in ("emmean", "SE", "lower.CL", "upper.CL")]
        near(ours[["estimate", "se", "low", "high"]], theirs, 1e-4)
    pairs = found.contrasts[found.contrasts["term"] == term].set_index(["level", "against"])
    for pair in r.get("contrasts", []):
        cells = tuple(pair["contrast"].replace(" - ", "/").replace(" ", ", ").split("/"))
        ours, sign = (pairs.loc[cells], 1) if cells in pairs.index else (pairs.loc[cells[::-1]], -1)
        theirs = [sign * pair["estimate"], pair["SE"], pair["p.value"]]
        near(ours[["estimate", "se", "p_holm"]], theirs, 1e-4)
        assert ours["df"] == pytest.approx(pair["df"], abs=1e-3)


def test_the_sentences_give_sizes_in_years(rate):
    assert effects(rate, "rate").sentences == (
        "Perceived age depends on rate (F(2, 55.6) = 41.23, p < 0.001): compared with rate = "
        "natural, voices sound 2.6 years younger with rate = fast (95% interval 1.1 to 4.2) and "
        "4.2 years older with rate = slow (95% interval 2.7 to 5.8).",
    )
    ageing = effects(pd.read_csv(REFERENCE / "longitudinal.csv"), "speaker_age")
    assert "each rise of 10 in speaker_age, voices sound 6.6 years older" in ageing.sentences[0]
    own = pd.read_csv(REFERENCE / "own-age.csv")
    main, _, both = effects(own, "speaker_group,listener_group", "absolute-error").sentences
    assert main.startswith("There is no evidence that absolute error depends on speaker_group")
    assert "errors are 2.8 years larger where listener_group = old" in both
    assert "1.4 years smaller where listener_group = young" in both
    assert both.endswith("a gap of 4.2 years (95% interval 1.7 to 6.7).")


def test_another_response_is_in_its_own_units(rate):
    found = effects(rate.assign(Confidence=rate["estimate"] / 100), "rate", "confidence")
    assert "Confidence is 0.026 lower with rate = fast" in found.sentences[0]
    assert "years" not in plain_text([effects_section(found)])


@pytest.mark.parametrize(
    ("design", "random"),
    [
        ("one-talker", "(1 | listener) + (1 | clip) + (0 + speaker_age | listener)"),
        ("smoking", "(1 | listener) + (1 | speaker) + (1 | listener:smoker)"),
        ("own-age-in-years", "(0 + speaker_age | listener) + (0 + listener_age | speaker)"),
        ("pitch", "(1 | speaker) + (1 | clip) + (0 + f0 | listener) + (0 + f0 | speaker)"),
    ],
)
def test_each_design_gets_its_random_terms(design, random):
    found = effects(simulate_experiment(design), DESIGNS[design].by)
    assert found.formula.endswith(random)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["warning"].startswith("Simul")
    assert found.sentences[-1][:40] in render("", [effects_section(found)], None)


def test_a_choice_is_tested_as_a_share_or_by_its_order(rate):
    step = np.digitize(rate["estimate"], [40, 55])
    rate = rate.assign(noise=np.array(["low", "middle", "high"])[step], n=step + 1.0)
    rate = rate.assign(
        heard=rate["noise"], old=np.where(step == 2, "yes", "no"), x=100 * (step == 2)
    )
    for choices, numbers in (("noise", "n"), ("heard=high", "x"), ("old", "x")):
        found, same = effects(rate, "rate", choices), effects(rate, "rate", numbers)
        near(found.means["estimate"], same.means["estimate"], 1e-6)
    assert "percentage points higher with rate = slow" in found.sentences[0]


def test_one_talkers_three_recordings_are_tested_as_just_those():
    found = effects(simulate_experiment("disguise", n_speakers=1), "disguise")
    assert found.formula == "estimate ~ disguise + (1 | listener)"
    assert "just these recordings" in " ".join(found.notes)


@pytest.mark.parametrize(
    ("design", "planted", "size"),
    [
        ("disguise", "disguise=older:6", 6),
        ("smoking", "smoker=yes:9", 9),
        ("pitch", "f0:-0.2", -0.2),
    ],
)
def test_a_planted_effect_is_recovered(design, planted, size):
    studies = (
        simulate_experiment(design, each) for each in (SimulatedEffect.parse([planted]), None)
    )
    given, without = (shifts(effects(study, DESIGNS[design].by, "error")) for study in studies)
    assert given["estimate"][0] - without["estimate"][0] == pytest.approx(size, rel=0.02)
    assert given["p"][0] < 0.05


def test_null_studies_seldom_show_an_effect():
    """Two intercepts alone would find one in about a third of these."""
    studies = (simulate_experiment("disguise", n_speakers=8, seed=seed) for seed in range(60))
    p = np.array([effects(study, "disguise").tests["p"][0] for study in studies])
    assert np.sum(p < 0.05) <= 7
    assert 0.35 < p.mean() < 0.65


def test_a_column_as_people_type_it_gives_the_same_test(rate):
    speed = rate["rate"].map({"slow": 0.8, "natural": 1.0, "fast": 1.25})
    clean = effects(rate.assign(speed=speed), "speed")
    typed = rate.assign(**{"Speed (×), `x`": speed.astype(str).str.replace(".", ",") + " "})
    found = effects(typed.sample(frac=1, random_state=0), "Speed (×), `x`")
    near(found.slopes["estimate"], clean.slopes["estimate"], 1e-9)
    assert found.formula.startswith(r"estimate ~ `Speed (×), \`x\`` + ")
    two = effects(rate.assign(slow=(rate["rate"] == "slow") * 1), "slow")
    assert list(two.means["level"]) == ["0", "1"]


def test_a_repeat_counts_once_unless_it_is_what_is_tested(rate):
    again = rate.assign(block="second", estimate=rate["estimate"] + rate.index % 5)
    both = pd.concat([rate.assign(block="first"), again])
    near(effects(both, "rate").tests["f"], effects(rate, "rate").tests["f"], 1e-6)
    near(effects(both, "block").contrasts["estimate"], [2], 0.1)


def test_rows_without_a_value_are_left_out_and_counted(rate):
    found = effects(rate.assign(rate=rate["rate"].mask(rate.index < 30, "NA")), "rate")
    near(found.tests["f"], effects(rate[30:], "rate").tests["f"], 1e-9)
    assert "30 rows" in found.notes[0]


@pytest.mark.parametrize(
    ("change", "arguments", "words"),
    [
        (None, ["rat"], "Did you mean 'rate'.*columns are: listener, speaker, speaker_age"),
        (None, [""], "1 to 3 columns"),
        (None, ["estimate"], "cannot also explain itself"),
        (None, ["speaker_sex", "rate"], "holds choices.*'rate=fast'"),
        (None, ["rate", "confidence"], "no column 'confidence'"),
        (None, ["listener_sex"], "every row lacks"),
        (None, ["rate,listener"], "135 cells"),
        (lambda t: t[t["rate"] == "slow"], ["rate"], "only one level, 'slow'"),
        (lambda t: t.assign(id="t" + t.index.astype(str)), ["id"], "1,037 levels"),
        (lambda t: t.assign(slow=t["rate"] == "slow"), ["rate,slow"], "confounded with 'rate'"),
        (lambda t: t.assign(m=t["speaker_age"] * 12), ["speaker_age,m"], "confounded with 'speak"),
        (
            lambda t: t.query("rate != 'slow' or speaker_sex != 'male'"),
            ["rate,speaker_sex"],
            "nothing has rate = slow and speaker_sex = male",
        ),
        (lambda t: t[t["speaker"] < "S02"], ["speaker_sex"], "from who the speaker is"),
        (lambda t: t.assign(rate=t["rate"].mask(t.index < 5, "Slow")), ["rate"], "both '.low'"),
        (lambda t: t.assign(x=[*map(str, t.index[1:]), "1O"]), ["x"], "numbers, but also '1O'"),
        (lambda t: t.assign(estimate=40), ["rate"], "nothing is left for chance"),
        (lambda t: t.drop(columns="speaker_age"), ["rate", "error"], "No speaker has a true age"),
    ],
)
def test_a_refusal_names_its_cause(rate, change, arguments, words):
    with pytest.raises(InputError, match=words):
        effects(change(rate) if change else rate, *arguments)


def test_every_stage_of_a_running_study_gives_a_result_or_a_sentence(rate):
    for rows in (1, 2, 3, 4, 6, 10, 24, 26, 30, 48, 75):
        try:
            found = effects(rate[:rows], "rate")
        except human.TooLittleData:
            assert rows < 48
        else:
            assert np.isfinite(found.contrasts[["estimate", "low", "high", "p"]]).all(axis=None)


def test_the_columns_that_could_be_tested(rate):
    table = rate.assign(site="lab", note="t" + rate.index.astype(str))
    assert columns_to_test(human.prepare(table, "rate")) == ["rate", "speaker_age", "speaker_sex"]


def predictions(table, years, seed=0):
    clips = table.drop_duplicates("clip").set_index("clip")
    noise = np.random.default_rng(seed).normal(size=len(clips))
    return clips["speaker_age"] + noise + years(clips)


def test_a_models_shift_stands_beside_the_listeners(rate):
    rate["group"] = np.where(rate["listener"] < "L20", "a", "b")
    fooled = predictions(rate, lambda clips: 8 * (clips["rate"] == "slow"))
    models = {"fooled": fooled, "steady": predictions(rate, lambda _: 0), "null": 0 * fooled + 40}
    found = effects(rate, "rate,group", predictions=models)
    assert found.models["fooled"].formula == "estimate ~ rate + (1 | speaker)"
    slow = shifts(found).query("level == 'slow'").set_index("estimator")["estimate"]
    assert slow.to_dict() == pytest.approx({"Listeners": 4.2, "fooled": 8, "steady": 0}, abs=0.6)
    assert found.notes[-1].startswith("null: The effect of 'rate' was not tested")
    assert "fooled" in effects_figure(found).svg()
    assert not effects(rate, "group", predictions=models).models


def test_one_prediction_for_each_speaker_is_an_analysis_of_variance():
    table = simulate_experiment("smoking")
    table["sex"] = np.where(table["speaker"] < "S17", "f", "m")
    estimates = predictions(table, lambda clips: 5 * (clips["smoker"] == "yes"))
    ours = effects(table, "smoker,sex", predictions={"svr": estimates}).models["svr"]
    clips = table.drop_duplicates("clip").set_index("clip").assign(y=estimates)
    theirs = anova_lm(smf.ols("y ~ C(smoker, Sum) * C(sex, Sum)", clips).fit(), typ=3)
    near(ours.tests["p"], theirs["PR(>F)"][1:4], 1e-9)


def test_users_text_stays_text_in_a_notebook(rate):
    found = effects(rate.assign(rate="<b>" + rate["rate"]), "rate")
    assert "<b>" not in found._repr_html_()
    assert "Simulated listeners" in found._repr_html_()
