"""Do the intervals cover, are corrected labels closer, and do plans and flags hold?

Every study here is simulated, with new listeners and new speakers. The true values come from one
far larger study. Nothing is timed, so the figures are the same on any machine.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.judgment_runs import print_table
from voxage.analysis import human
from voxage.analysis.simulation.listeners import PAPER_SLIDER, SimulatedListener, simulate_judgments

STUDIES = {
    "36 × 52, balanced": {"n_listeners": 36, "n_speakers": 52},
    "36 × 52, random ages": {"n_listeners": 36, "n_speakers": 52, "balanced": False},
    "120 × 200, 25 each": {
        "n_listeners": 120,
        "n_speakers": 200,
        "per_listener": 25,
        "balanced": False,
    },
}
PANEL = 5
MARGIN_YEARS = 4


def intervals(table):
    """Value, low and high of each statistic."""
    judgments = human.prepare(table)
    scores = human.accuracy(judgments)
    named = {
        "MAE": scores.mae,
        "Uniform MAE": scores.uniform_mae,
        "Bias": scores.bias,
        "Slope": scores.slope,
        "Intercept": scores.intercept,
        "r": scores.r,
        "ICC(2,1)": human.reliability(judgments).icc_2_1,
    }
    rows = {
        "MAE, female speakers": scores.by_speaker.sex.iloc[0],
        "MAE, female listeners": scores.by_listener.sex.iloc[0],
        f"MAE, panel of {PANEL}": human.panels(
            judgments, largest=PANEL, speaker_draws=10_000
        ).table.iloc[-1],
    }
    found = {name: (each.value, each.low, each.high) for name, each in named.items()}
    found |= {name: tuple(row[["mae", "low", "high"]]) for name, row in rows.items()}
    return pd.DataFrame(found, index=["value", "low", "high"], dtype=float).T


def true_label_curve():
    """What endless listeners would say, as a function of a voice's apparent age."""
    rng, grid = np.random.default_rng(0), np.arange(-10.0, 111)
    answers = [
        SimulatedListener.draw(rng).judge_all(grid, PAPER_SLIDER, rng) for _ in range(40_000)
    ]
    means = np.mean(answers, axis=0)
    return lambda table: np.interp(table.groupby("speaker")["apparent_age"].first(), grid, means)


def coverage(n_studies, true_labels):
    truth = intervals(simulate_judgments(40_000, 52_000, 26, seed=10**6))["value"]
    columns = {}
    for name, design in STUDIES.items():
        covered = []
        for seed in range(n_studies):
            table = simulate_judgments(**design, seed=seed)
            found, labels = intervals(table), human.perceptual_labels(table, quick=True)
            hits = truth.between(found["low"], found["high"]).astype(float)
            inside = pd.Series(true_labels(table)).between(labels["low"], labels["high"])
            hits["A speaker's label"] = inside[labels["n"] > 1].mean()
            covered.append(hits)
        columns[name] = pd.concat(covered, axis=1).mean(axis=1).map("{:.1%}".format)
    header = [f"95% intervals that cover, of {n_studies:,}", *STUDIES]
    print_table(header, pd.DataFrame(columns).itertuples())


def corrected_labels(n_studies, true_labels):
    rows = []
    for design in [(40, 200, 15), (40, 200, 50), (120, 200, 25), (500, 200, 4)]:
        squares = []
        for seed in range(n_studies):
            table = simulate_judgments(*design, seed=seed)
            labels = human.perceptual_labels(table)[["mean", "corrected"]]
            squares.append((labels.sub(true_labels(table), axis=0) ** 2).mean())
        plain, corrected = np.transpose(squares)
        errors = (f"{np.sqrt(each.mean()):.2f}" for each in (plain, corrected))
        rows.append(
            ("{} × {}, {} each".format(*design), *errors, f"{np.mean(corrected < plain):.0%}")
        )
    header = ["Labels' RMS error, years", "Plain mean", "Corrected", "Studies where it is closer"]
    print_table(header, rows)


def plans_and_flags(n_studies, true_labels):
    inside, flagged, caught = [], [], []
    for seed in range(n_studies):
        pilot = simulate_judgments(20, 26, seed=seed)
        needed = int(human.plan(pilot, MARGIN_YEARS)["listeners"].iloc[0])
        study = simulate_judgments(needed, 52, seed=10**6 + seed)
        misses = human.perceptual_labels(study)["mean"] - true_labels(study)
        inside.append(np.mean(misses.abs() <= MARGIN_YEARS))

        table = simulate_judgments(seed=seed)
        guesses = np.random.default_rng(seed).integers(15, 81, len(table))
        table["estimate"] = table["estimate"].mask(table["listener"] == "L01", guesses)
        flags = human.screen_listeners(table)["flagged"]
        caught.append(flags.iloc[0])
        flagged.append(flags.iloc[1:].mean())
    shares = {
        f"Labels within ±{MARGIN_YEARS} years, as planned from a pilot of 20 × 26": inside,
        "Listeners who answer at random and are flagged": caught,
        "Honest listeners who are flagged": flagged,
    }
    print_table(["", "Share"], [(name, f"{np.mean(each):.1%}") for name, each in shares.items()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=500, help="for each design's coverage")
    args = parser.parse_args()
    true_labels = true_label_curve()
    coverage(args.studies, true_labels)
    corrected_labels(args.studies // 5, true_labels)
    plans_and_flags(args.studies // 2, true_labels)


if __name__ == "__main__":
    main()
