"""Scoring speakers against as many GMMs: voxage against a loop over `GaussianMixture.score`.

Both sides get the same mixtures, the same 5 s of each speaker, and one thread.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from voxage.analysis import machine
from voxage.analysis.corpus import read_manifest
from voxage.analysis.machine.features import extract
from voxage.analysis.machine.gmm.mfcc import FRAMES_PER_S, Mfcc


def as_scikit_learn(weights, means, variances):
    mixture = GaussianMixture(len(weights), covariance_type="diag")
    mixture.weights_, mixture.means_ = weights, means
    mixture.precisions_cholesky_ = variances**-0.5
    return mixture


def timed(score, speech):
    with threadpool_limits(1):
        start = time.process_time()
        return np.array([score(frames) for frames in speech]), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, help="a folder that keeps features between runs")
    parser.add_argument("--speakers", type=int, default=400)
    args = parser.parse_args()
    clips = read_manifest(args.data / "accent-archive" / "speakers.csv")[: args.speakers]
    workspace = machine.Workspace(args.cache)
    model = machine.train("gmm-peak", clips, workspace=workspace)
    features = extract(Mfcc(), clips, model.bandwidth_hz, workspace).features
    speech = [frames[: 5 * FRAMES_PER_S] for frames in features]
    mixtures = model.estimator.mixtures
    peers = list(map(as_scikit_learn, mixtures.weights, mixtures.means, mixtures.variances))
    theirs, their_s = timed(lambda frames: [peer.score(frames) for peer in peers], speech)
    ours, our_s = timed(mixtures.score, speech)
    print(f"| {len(speech)} speakers × {len(peers)} GMMs | CPU seconds | Times as fast |")
    print("|---|---|---|")
    print(f"| A loop over GaussianMixture.score | {their_s:.1f} | 1.0 |")
    print(f"| voxage | {our_s:.1f} | {their_s / our_s:.1f} |")
    print(f"\nScores differ by at most {np.abs(ours / theirs - 1).max():.0e} of their value.")


if __name__ == "__main__":
    main()
