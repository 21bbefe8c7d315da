"""The whole of `voxage analyze`, from starting Python to the last byte, on simulated judgments."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.judgment_runs import DESIGNS, print_table, run, write_design

VOXAGE = Path(sys.executable).with_name("voxage")


def measure(design, folder):
    path, size = write_design(design, folder)
    as_json = run(VOXAGE, "analyze", path, "--json")
    report = run(VOXAGE, "analyze", path, "--report", Path(folder) / "report.html")
    peak_mb = max(as_json.peak_mb, report.peak_mb)
    return size, f"{as_json.seconds:.1f}", f"{report.seconds:.1f}", f"{peak_mb:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=DESIGNS, default=["paper", "100k", "1m"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(design, folder) for design in args.sizes]
    print_table(["Judgments (listeners × speakers)", "--json, s", "--report, s", "Peak MB"], rows)


if __name__ == "__main__":
    main()
