"""Seconds of audio for each CPU-second: the encoders beside wav2vec2-large with 6 layers.

That is the architecture of the smaller of audEERING's two public age models. It runs untrained, in
single precision, in PyTorch, which voxage does not need: `--torch` names a Python that has `torch`
and `transformers`. Every side has one thread and the same clips, already decoded, in turns.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from voxage.analysis.corpus import audio
from voxage.analysis.machine.conditioning import condition
from voxage.analysis.machine.embedding.encoder import SAMPLE_RATE_HZ
from voxage.analysis.machine.embedding.encoders import ENCODERS
from voxage.analysis.machine.embedding.estimator import Ready
from voxage.analysis.machine.embedding.features import EmbeddingFeatures

CLIP_S = 5
BASELINE = "wav2vec2-large, 6 layers"

TIME_BASELINE = """
import sys, time, numpy, torch, transformers
torch.set_num_threads(1)
model = transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(
    hidden_size=1024, num_hidden_layers=6, num_attention_heads=16, intermediate_size=4096,
    feat_extract_norm="layer", do_stable_layer_norm=True, conv_bias=True,
)).eval()
with torch.inference_mode():
    for line in sys.stdin:
        samples = torch.from_numpy(numpy.load(line.strip()))[None]
        start = time.process_time()
        model(samples)
        print(time.process_time() - start, flush=True)
"""


def cpu_s(encoder, samples):
    start = time.process_time()
    EmbeddingFeatures(encoder)(
        condition(samples, SAMPLE_RATE_HZ, Ready.bandwidth_hz, SAMPLE_RATE_HZ)
    )
    return time.process_time() - start


def in_turns(paths, python, scratch):
    """Each side's CPU-seconds for each clip."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([python, "-c", TIME_BASELINE], **pipes) as peer, threadpool_limits(1):
        for path in paths:
            samples = audio.load(path, SAMPLE_RATE_HZ).samples[2 * SAMPLE_RATE_HZ :]
            samples = samples[: CLIP_S * SAMPLE_RATE_HZ]
            np.save(scratch / "clip.npy", samples)
            print(scratch / "clip.npy", file=peer.stdin, flush=True)
            theirs = {BASELINE: float(peer.stdout.readline())}
            yield theirs | {name: cpu_s(encoder, samples) for name, encoder in ENCODERS.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--torch", default=sys.executable)
    parser.add_argument("--clips", type=int, default=10)
    args = parser.parse_args()
    paths = sorted((args.data / "accent-archive" / "audio").iterdir())[: args.clips + 1]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # The first turn loads the networks.
        speeds = CLIP_S / pd.DataFrame(in_turns(paths, args.torch, scratch))[1:].mean()
    print("| | Audio s per CPU s | Times as fast |\n|---|---|---|")
    for name, speed in speeds.items():
        print(f"| {name} | {speed:.1f} | {speed / speeds[BASELINE]:.1f} |")


if __name__ == "__main__":
    main()
