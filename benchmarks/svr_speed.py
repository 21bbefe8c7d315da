"""From audio files to predictions: `voxage evaluate --model svr` against the usual script.

Each side is a fresh process, so imports and the start of workers are counted.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from voxage.analysis.corpus import read_manifest

VOXAGE = [sys.executable, "-c", "from voxage.app.cli.main import main; main()"]


def write_split(data, n_speakers, folder):
    """Manifests of a random four fifths, and the other fifth, of so many speakers."""
    clips = read_manifest(data / "accent-archive" / "speakers.csv")
    clips = clips.sample(n_speakers, random_state=0)[["path", "speaker", "age", "sex"]]
    train, test = folder / "train.csv", folder / "test.csv"
    clips[n_speakers // 5 :].to_csv(train, index=False)
    clips[: n_speakers // 5].to_csv(test, index=False)
    return train, test


def seconds(command, home):
    start = time.perf_counter()
    environment = os.environ | {"VOXAGE_HOME": str(home), "VOXAGE_DASK_SCHEDULER": ""}
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--speakers", type=int, default=360, help="at most 820")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        train, test = write_split(args.data, args.speakers, folder)
        out = folder / "predictions.csv"
        peer = [sys.executable, "-m", "benchmarks.usual_script", train, test, out]
        ours = [*VOXAGE, "evaluate", train, "--test", test, "--model", "svr", "--predictions", out]
        sides = {"The usual script": peer, "voxage, cold": ours, "voxage, cached features": ours}
        rows = []
        for name, command in sides.items():
            took_s = seconds(command, folder)
            table = pd.read_csv(out)[["speaker", "estimate"]].merge(pd.read_csv(test))
            rows.append((name, took_s, (table["estimate"] - table["age"]).abs().mean()))
    print(f"| SVR, {args.speakers} clips, {os.cpu_count()} cores | Seconds | Times as fast | MAE |")
    print("|---|---|---|---|")
    for name, took_s, mae in rows:
        print(f"| {name} | {took_s:.1f} | {rows[0][1] / took_s:.2f} | {mae:.2f} |")


if __name__ == "__main__":
    main()
