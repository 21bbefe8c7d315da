"""The `whisper` model: its errors and intervals, altered recordings, short speech and children.

Errors are in years. With `--cache`, only the first run has to analyse the audio.
"""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from voxage.analysis import machine
from voxage.analysis.ages import AgeRange
from voxage.analysis.corpus import audio, read_manifest
from voxage.analysis.machine.scoring import score_predictions
from voxage.app.settings import Settings

AGES = AgeRange(15, 80)
SENTENCES_PER_SPEAKER = 4

ALTERATIONS = {
    "20 dB quieter": lambda samples, rate_hz: samples / 10,
    "In stereo": lambda samples, rate_hz: np.column_stack([samples, samples]),
    "After 3 s of silence": lambda samples, rate_hz: np.pad(samples, (3 * rate_hz, 0)),
}


@dataclass(frozen=True)
class Bench:
    data: Path
    scratch: Path
    seeds: int
    settings: dict

    @property
    def archive(self):
        return read_manifest(self.data / "accent-archive" / "speakers.csv")

    def train_without(self, clips):
        others = self.archive.loc[lambda known: ~known["speaker"].isin(clips["speaker"])]
        return machine.train("whisper", others, age_range=AGES, **self.settings)

    def predict(self, model, clips):
        return model.predict(clips, workspace=self.settings["workspace"])

    def rewrite(self, clips, alter):
        """Altered copies, as 16-bit WAV."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        paths = [str(folder / f"{number}.wav") for number in range(len(clips))]
        for source, path in zip(clips["path"], paths, strict=True):
            sound = audio.load(source)
            soundfile.write(path, alter(sound.samples, sound.sample_rate_hz), sound.sample_rate_hz)
        return clips.assign(path=paths)


def set_aside(clips):
    """A quarter of the speakers, even over age and sex. No choice of design has looked at them."""
    luck = np.random.default_rng(2027).random(len(clips))
    return clips.iloc[np.lexsort((luck, clips["age"] // 5, clips["sex"].to_numpy(str)))[::4]]


def figures(predictions, clips, ages=AGES):
    scores = score_predictions("whisper", predictions, clips, age_range=ages)
    return {
        "Speakers": clips["speaker"].nunique(),
        "Uniform MAE": scores.model.uniform_mae.value,
        "MAE": scores.model.mae.value,
        "r": scores.model.r.value,
        "90% intervals cover, %": 100 * scores.coverage,
        "Their mean width": (scores.clips["high"] - scores.clips["low"]).mean(),
    }


def folds(bench):
    """5-fold cross-validation on the accent archive"""
    clips = bench.archive
    runs = [
        machine.cross_validate("whisper", clips, age_range=AGES, seed=seed, **bench.settings)
        for seed in range(bench.seeds)
    ]
    native = clips["native_language"] == "english"
    groups = {
        "Everyone": clips,
        "Set aside while designing": set_aside(clips),
        "Native speakers": clips[native],
        "Other speakers": clips[~native],
        "Women": clips[clips["sex"] == "female"],
        "Men": clips[clips["sex"] == "male"],
    }
    rows = {
        name: pd.DataFrame([figures(run, group) for run in runs]).mean()
        for name, group in groups.items()
    }
    return rows | {f"Everyone, shuffle {n}": figures(run, clips) for n, run in enumerate(runs, 1)}


def altered(bench):
    """The same recording"""
    full_band = read_manifest(bench.data / "accent-archive-mp3" / "speakers.csv")
    originals = bench.archive.loc[lambda clips: clips["speaker"].isin(full_band["speaker"])]
    model = bench.train_without(originals)

    def estimates(clips):
        return bench.predict(model, clips).table.set_index("speaker")["estimate"]

    copies = {name: bench.rewrite(originals, alter) for name, alter in ALTERATIONS.items()}
    rows = {}
    for name, clips in (copies | {"As full-band MP3": full_band}).items():
        moves = (estimates(clips) - estimates(originals)).abs()
        rows[name] = {"Speakers": moves.count(), "Mean move": moves.mean(), "Largest": moves.max()}
    return rows


def short(bench):
    """Speech from anywhere in the passage, by the speakers set aside"""
    clips = set_aside(bench.archive)
    model, rng = bench.train_without(clips), np.random.default_rng(0)
    rows = {}
    for duration_s in (2, 5, 10):

        def excerpt(samples, rate_hz, duration_s=duration_s):
            start = rng.integers(rate_hz, len(samples) - (duration_s + 1) * rate_hz)
            return samples[start : start + duration_s * rate_hz]

        rows[f"{duration_s} s"] = figures(
            bench.predict(model, bench.rewrite(clips, excerpt)), clips
        )
    return rows | {"Whole (about 25 s)": figures(bench.predict(model, clips), clips)}


def speechocean(bench):
    """speechocean, one sentence at a time"""
    clips = read_manifest(bench.data / "speechocean")
    clips = clips.groupby("speaker").sample(SENTENCES_PER_SPEAKER, random_state=0)
    ages = AgeRange(int(clips["age"].min()), int(clips["age"].max()))
    within = machine.cross_validate("whisper", clips, **bench.settings)
    adults = clips[clips["age"] >= AGES.low].groupby("speaker").head(2)
    _, across = machine.holdout("whisper", bench.archive, adults, age_range=AGES, **bench.settings)
    return {
        f"5-fold cross-validation, ages {ages}": figures(within, clips, ages),
        f"Trained on the accent archive for {AGES}; ages {AGES.low} and up": figures(
            across, adults
        ),
    }


def show(title, rows):
    table = pd.DataFrame(rows).T
    print(f"| {title} | {' | '.join(table)} |\n|---|{'---|' * table.shape[1]}")
    for name, (n_speakers, *values) in table.iterrows():
        print(f"| {name} | {n_speakers:.0f} | {' | '.join(f'{value:.2f}' for value in values)} |")
    print(flush=True)


def main():
    parts = {part.__name__: part for part in (folds, altered, short, speechocean)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, help="a folder that keeps features between runs")
    parser.add_argument("--encoder", default="small")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    workspace = machine.Workspace(args.cache, whisper_folder=Settings().whisper_folder)
    settings = {"options": {"encoder": args.encoder}, "workspace": workspace}
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.data, Path(scratch), args.seeds, settings)
        for name in args.parts:
            show(parts[name].__doc__, parts[name](bench))


if __name__ == "__main__":
    main()
