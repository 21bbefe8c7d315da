"""What does an encoder hear in a clip?

The mean and the log s.d., over time, of each unit that it gives out. A clip gives two rows, each
of which starts with its duration in seconds. Its age is estimated from the first, which is all that
was heard. The second is an excerpt of 1.5 s, which teaches a model to disregard the words.
"""

import functools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ..conditioning import Speech
from ..workspace import cores_for_this_job
from .encoder import SAMPLE_RATE_HZ, STEPS_PER_S, Encoder, Floats32
from .fetching import network_file

WHOLE = 0

WINDOWS_IN_A_STRETCH = 2
MOST_WINDOWS_AT_ONCE = 6

SD_FLOOR = 0.01
"""Keeps the logarithm from magnifying units that hardly ever fire."""


class Moments(NamedTuple):
    """Each unit's mean and mean square over some steps."""

    n_steps: int
    means: Floats32
    squares: Floats32

    @classmethod
    def of(cls, units: Floats32) -> "Moments":
        return cls(len(units), units.mean(axis=0), np.square(units).mean(axis=0))


@dataclass(frozen=True)
class EmbeddingFeatures:
    name: ClassVar[str] = "embedding"
    libraries: ClassVar[tuple[str, ...]] = ("onnxruntime",)

    encoder: Encoder
    folder: Path | None = field(default=None, repr=False)
    only_to_learn: bool = False
    """Hear only a stretch of about 10 s, which teaches nearly as much as the whole."""

    window_s: float = 5
    """About as accurate as Whisper's own 30 s, and cheaper, since attention is quadratic."""

    excerpt_s: float = 1.5

    @property
    def memory_mb(self) -> int:
        """What one process needs for the network, at its peak."""
        return 200 + self.encoder.download_mb

    def sample_rate_hz(self, bandwidth_hz: int) -> int:
        return SAMPLE_RATE_HZ

    def __call__(self, speech: Speech) -> NDArray[np.float16]:
        windows = self._windows(self.encoder.frames(speech.samples))
        stretch = pick_stretch(len(windows), seed=sum(map(len, windows)))
        numbers = sorted(stretch) if self.only_to_learn else list(range(len(windows)))
        hear = functools.partial(self._hear, _session(self.encoder, self.folder))
        with ThreadPoolExecutor(min(cores_for_this_job.get(), MOST_WINDOWS_AT_ONCE)) as threads:
            wholes, excerpts = zip(*threads.map(hear, (windows[n] for n in numbers)), strict=True)
        return np.array([pool(wholes), pool([excerpts[numbers.index(stretch[0])]])], np.float16)

    def _windows(self, frames: Floats32) -> list[Floats32]:
        """Equal parts, so that none is a scrap. Two frames make a step."""
        n_steps = len(frames) // 2
        n_windows = max(1, round(n_steps / STEPS_PER_S / self.window_s))
        parts = np.array_split(np.arange(n_steps), n_windows)
        return [frames[2 * steps[0] : 2 * steps[-1] + 2] for steps in parts]

    def _hear(self, session: Any, window: Floats32) -> tuple[Moments, Moments]:
        """All of it, and its middle. Integer arithmetic takes its scale from all that it is given,
        so windows go one at a time."""
        units = np.dstack(session.run(None, {session.get_inputs()[0].name: window[None]}))[0]
        length = min(round(self.excerpt_s * STEPS_PER_S), len(units))
        start = (len(units) - length) // 2
        return Moments.of(units), Moments.of(units[start : start + length])


def pick_stretch(n_windows: int, seed: int) -> list[int]:
    """From anywhere, so that where all speakers read one text, all of it is learnt."""
    order = np.random.default_rng(seed).permutation(n_windows)
    return [int(number) for number in order[:WINDOWS_IN_A_STRETCH]]


def pool(parts: Sequence[Moments]) -> Floats32:
    n_steps = sum(part.n_steps for part in parts)
    means = sum(part.means * (part.n_steps / n_steps) for part in parts)
    squares = sum(part.squares * (part.n_steps / n_steps) for part in parts)
    sds = np.sqrt(np.maximum(squares - means**2, 0))
    return np.hstack([n_steps / STEPS_PER_S, means, np.log(sds + SD_FLOOR)], dtype=np.float32)


@functools.cache
def _session(encoder: Encoder, folder: Path | None) -> Any:
    """One thread, because each core has a process or a window of its own."""
    # Unless told before it is imported, onnxruntime reports its use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    path = network_file(encoder, folder)
    errors = onnxruntime.capi.onnxruntime_pybind11_state
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except (errors.InvalidProtobuf, errors.InvalidArgument):  # cut short, or empty
        path.unlink(missing_ok=True)
        raise InputError(f"The encoder in {path} was damaged, and is deleted. Try again.") from None
