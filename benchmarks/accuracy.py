"""Every kind of model on the accent archive, by 5-fold cross-validation over speakers.

Errors are in years, over ages 15-80. With several seeds, each figure is their mean.
"""

import argparse
from pathlib import Path

import pandas as pd

from voxage.analysis import machine
from voxage.analysis.ages import AgeRange
from voxage.analysis.corpus import read_manifest
from voxage.analysis.errors import InputError
from voxage.analysis.machine.scoring import score_predictions
from voxage.app.settings import Settings

AGES = AgeRange(15, 80)


def figures(kind, options, clips, seed, workspace):
    predictions = machine.cross_validate(
        kind, clips, age_range=AGES, options=options, seed=seed, workspace=workspace
    )

    def scores(group):
        return score_predictions(kind, predictions, group, age_range=AGES)

    everyone, native = scores(clips), clips["native_language"] == "english"
    return {
        "Uniform MAE": everyone.model.uniform_mae.value,
        "MAE": everyone.model.mae.value,
        "r": everyone.model.r.value,
        "Uniform MAE, native": scores(clips[native]).model.uniform_mae.value,
        "Uniform MAE, others": scores(clips[~native]).model.uniform_mae.value,
        "Middle of the range, uniform MAE": everyone.middle_of_range.uniform_mae.value,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, help="a folder that keeps features between runs")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument(
        "--models", nargs="+", default=list(machine.MODEL_KINDS), help="KIND or KIND:OPTION=VALUE"
    )
    args = parser.parse_args()
    clips = read_manifest(args.data / "accent-archive" / "speakers.csv")
    workspace = machine.Workspace(args.cache, whisper_folder=Settings().whisper_folder)
    rows = {}
    for name in args.models:
        kind, *settings = name.split(":")
        options = dict(setting.split("=") for setting in settings)
        try:
            runs = [figures(kind, options, clips, seed, workspace) for seed in range(args.seeds)]
        except InputError as error:
            print(f"{name} is left out: {error}\n")
        else:
            rows[name] = pd.DataFrame(runs).mean()
    table = pd.DataFrame(rows).T
    middle = table.pop("Middle of the range, uniform MAE").iloc[0]
    if "svr" in rows:
        table["Share of svr's uniform MAE"] = table["Uniform MAE"] / rows["svr"]["Uniform MAE"]
    print(f"| Model | {' | '.join(table)} |\n|---|{'---|' * table.shape[1]}")
    for name, row in table.iterrows():
        print(f"| {name} | {' | '.join(f'{value:.2f}' for value in row)} |")
    print(f"\nAlways guessing {AGES.middle:g}, the middle of the range: uniform MAE {middle:.2f}.")


if __name__ == "__main__":
    main()
