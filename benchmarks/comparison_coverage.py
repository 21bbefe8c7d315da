"""How often do the comparison's 95% intervals hold the truth, in simulated studies?

Each study has new speakers, new listeners and a model whose errors grow with age and overlap with
the listeners'. The truth is the mean of the estimates over all the studies.
"""

import argparse

import numpy as np

from tests.support.comparisons import CLIP, simulated
from voxage.analysis.comparison import compare

DESIGNS = {
    "36 listeners, 52 speakers": {},
    "5 listeners, 52 speakers": {"n_listeners": 5},
    "5 listeners, 10 speakers of any age": {"n_listeners": 5, "n_speakers": 10, "balanced": False},
    "40 listeners, 25 of 104 speakers each": {
        "n_listeners": 40,
        "n_speakers": 104,
        "per_listener": 25,
    },
    "36 listeners, 52 speakers, 3 clips each": {"clips": 3},
}


def one_study(seed, design):
    judgments = simulated(seed=seed, **design)
    clips = judgments.drop_duplicates("clip")
    noise = np.random.default_rng([seed, 1]).normal(0, 6, len(clips))
    heard = 40 + 0.8 * (clips["apparent_age"] - 40) + noise
    result = compare(judgments, clips[CLIP].assign(model="svr", estimate=heard), panel_draws=2_000)
    model, middle = (each.against_listeners for each in result.models)
    return {
        "Model less listener": model.difference,
        "The same, uniform": model.uniform_difference,
        "Constant less listener": middle.difference,
        "Model's MAE": result.models[0].score.mae,
        "Panel of all": result.all_listeners.mae,
        "Panel and model": model.with_panel_mae,
    }


def coverage(design, n_studies):
    studies, shares = [one_study(seed, design) for seed in range(n_studies)], {}
    for name in studies[0]:
        truth = np.mean([study[name].value for study in studies])
        shares[name] = np.mean([study[name].low <= truth <= study[name].high for study in studies])
    return shares


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400)
    n_studies = parser.parse_args().studies
    for row, (name, design) in enumerate(DESIGNS.items()):
        shares = coverage(design, n_studies)
        if not row:
            print(f"| Design | {' | '.join(shares)} |\n|---|{'---|' * len(shares)}")
        print(f"| {name} | {' | '.join(f'{s:.1%}' for s in shares.values())} |", flush=True)


if __name__ == "__main__":
    main()
