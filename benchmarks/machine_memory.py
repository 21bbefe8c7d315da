"""The peak memory of `voxage evaluate` on 10,000 training clips, its workers included.

The clips are 1.5 s excerpts of the accent archive. Features wait on disk, so longer clips take more
time but no more memory.
"""

import argparse
import contextlib
import os
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil
import soundfile

from benchmarks.svr_speed import VOXAGE
from voxage.analysis.corpus import audio, read_manifest

TEST_SPEAKERS = 20


def write_excerpts(clips, n_clips, manifest):
    rows = []
    for clip in clips.itertuples():
        sound = audio.load(clip.path)
        rate_hz = sound.sample_rate_hz
        for second in range(int(sound.duration_s) - 1)[: min(15, n_clips - len(rows))]:
            path = manifest.parent / f"{clip.speaker}-{second}.wav"
            soundfile.write(path, sound.samples[second * rate_hz :][: rate_hz * 3 // 2], rate_hz)
            rows.append((path, clip.speaker, clip.age, clip.sex))
        if len(rows) == n_clips:
            pd.DataFrame(rows, columns=["path", "speaker", "age", "sex"]).to_csv(
                manifest, index=False
            )
            return manifest
    raise SystemExit(f"The corpus gives only {len(rows):,} excerpts.")


def peak_mb(command, home):
    """Sample the resident memory of a command and all its children."""
    environment = os.environ | {"VOXAGE_HOME": str(home)}
    process, peak = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.1)
    if process.returncode:
        raise SystemExit("The command failed.")
    return peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--clips", type=int, default=10_000)
    parser.add_argument("--models", nargs="+", default=["svr", "svr-balanced", "gmm-label"])
    args = parser.parse_args()
    clips = read_manifest(args.data / "accent-archive" / "speakers.csv")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        train = write_excerpts(clips[TEST_SPEAKERS:], args.clips, folder / "train.csv")
        test = write_excerpts(clips[:TEST_SPEAKERS], 100, folder / "test.csv")
        print(f"| {args.clips:,} clips | Peak memory, MB | Seconds |\n|---|---|---|")
        for kind in args.models:
            start = time.perf_counter()
            peak = peak_mb([*VOXAGE, "evaluate", train, "--test", test, "--model", kind], folder)
            print(f"| {kind} | {peak:,.0f} | {time.perf_counter() - start:.0f} |", flush=True)


if __name__ == "__main__":
    main()
