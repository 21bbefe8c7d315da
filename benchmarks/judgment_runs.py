"""What the benchmarks of the human statistics share: simulated designs, and measured programs."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from voxage.analysis.simulation.listeners import simulate_judgments

DESIGNS = {
    "paper": (36, 52, None),
    "3k": (120, 200, 25),
    "100k": (2_000, 1_000, 50),
    "1m": (10_000, 3_000, 100),
}
R_PEER = Path(__file__).with_name("mixed_peer.R")


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    peak_mb: float


def write_design(name, folder):
    """A file of simulated listeners' judgments, and the words for its size."""
    listeners, speakers, each = DESIGNS[name]
    table = simulate_judgments(listeners, speakers, each, balanced=each is None, seed=1)
    path = Path(folder) / f"{name}.csv"
    table.drop(columns="apparent_age").to_csv(path, index=False)
    return path, f"{len(table):,} ({listeners:,} × {speakers:,})"


def run(*command):
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed.")
    return Run(output, time.perf_counter() - start, usage.ru_maxrss / 1024)


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    print()
