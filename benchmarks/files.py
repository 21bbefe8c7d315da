"""Reading corpora, audio and tables, beside the usual library call for each. CPU time."""

import argparse
import hashlib
import tempfile
import time
from pathlib import Path

import pandas as pd
import soundfile
import soxr

from benchmarks.judgment_runs import print_table
from voxage.analysis.corpus import audio, read_corpus, read_manifest
from voxage.analysis.tables import read_table, write_table


def cpu_seconds(work):
    start_s = time.process_time()
    work()
    return time.process_time() - start_s


def compare(task, peer_name, peer, ours):
    peer_s, our_s = (min(cpu_seconds(work) for _ in range(2)) for work in (peer, ours))
    return task, peer_name, f"{peer_s:.2f}", f"{our_s:.2f}", f"{peer_s / our_s:.1f}"


def checking(corpus):
    paths = list(map(Path, read_manifest(corpus)["path"]))
    return compare(
        f"Check and hash {len(paths):,} clips",
        "soundfile.info, hashlib",
        lambda: [(soundfile.info(p), hashlib.sha256(p.read_bytes()).digest()) for p in paths],
        lambda: read_corpus(corpus),
    )


def decoding(corpus, count):
    paths = read_manifest(corpus)["path"][:count]
    return compare(
        f"Decode {len(paths)} clips of {corpus.name} to 16 kHz",
        "soundfile.read, soxr",
        lambda: [soxr.resample(*soundfile.read(p, dtype="float32"), 16_000) for p in paths],
        lambda: [audio.load(p, 16_000) for p in paths],
    )


def tables(count, path):
    numbers = pd.Series(range(count))
    listeners, speakers = "l" + (numbers // 50).astype(str), "s" + (numbers % 997).astype(str)
    frame = pd.DataFrame({"listener": listeners, "speaker": speakers, "clip": speakers + ".wav"})
    frame = frame.assign(speaker_sex="male", speaker_age=numbers % 61 + 18.5, estimate=numbers % 80)
    yield compare(
        f"Write {count:,} rows",
        "DataFrame.to_csv",
        lambda: frame.to_csv(path, index=False),
        lambda: write_table(frame, path),
    )
    yield compare(
        f"Read {count:,} rows",
        "pandas.read_csv",
        lambda: pd.read_csv(path, dtype=str, keep_default_na=False),
        lambda: read_table(path, {"speaker": (), "estimate": ()}),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--rows", type=int, default=1_000_000)
    args = parser.parse_args()
    rows = [checking(args.data / "accent-archive")]
    rows += [decoding(args.data / name, 52) for name in ("accent-archive", "accent-archive-mp3")]
    with tempfile.TemporaryDirectory() as folder:
        rows += tables(args.rows, Path(folder) / "judgments.csv")
    print_table(["Task", "Peer", "Peer, s", "voxage, s", "Times as fast"], rows)


if __name__ == "__main__":
    main()
