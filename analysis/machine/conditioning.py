"""What does a model hear of a recording?

Level, silence at the ends and bandwidth say how a recording was made, not how old its speaker is.
Every model therefore gets audio with all three evened out, in training and in use.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import NDArray

from ..corpus.audio import SILENT_BELOW_DB
from ..errors import InputError

Samples = NDArray[np.float32]

BANDWIDTHS_HZ = (4000, 5500, 8000)
"""Few steps, so that overlapping training sets agree on one and share cached features."""

SHORTEST_SPEECH_S = 0.5
SPEECH_LEVEL_DB = -26
"""Relative to full scale, like the next."""
HISS_BELOW_DB = -45
PAUSE_BELOW_PEAK_DB = 35
KEPT_SHARE_OF_BAND = 15 / 16
"""Codecs and resamplers each roll off in their own way at the top of the band, so that goes too."""


class UnusableClipError(InputError):
    """A clip must not be given an age. The message says why, without naming the clip."""


@dataclass(frozen=True)
class Speech:
    """Mono audio at a fixed level, with no silence at its ends and nothing above the bandwidth."""

    samples: Samples
    sample_rate_hz: int
    bandwidth_hz: int

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.sample_rate_hz


def condition(samples: Samples, sample_rate_hz: int, bandwidth_hz: int, to_rate_hz: int) -> Speech:
    """Limit the band, trim the ends and set the level, or raise UnusableClipError."""
    _require_length(len(samples) / sample_rate_hz)
    narrow_rate_hz = 2 * bandwidth_hz * KEPT_SHARE_OF_BAND
    narrow = soxr.resample(samples - samples.mean(), sample_rate_hz, narrow_rate_hz)
    active = np.flatnonzero(_is_speech(narrow, narrow_rate_hz))
    _require_length(len(active) / narrow_rate_hz)
    gain = 10 ** (SPEECH_LEVEL_DB / 20) / np.sqrt(np.mean(narrow[active] ** 2))
    trimmed = narrow[active[0] : active[-1] + 1] * gain
    return Speech(soxr.resample(trimmed, narrow_rate_hz, to_rate_hz), to_rate_hz, bandwidth_hz)


def measure_bandwidth_hz(samples: Samples, sample_rate_hz: int) -> float:
    """The highest frequency whose long-term level is within 60 dB of the strongest one.

    A file's sample rate cannot tell: telephone speech is often saved at 44.1 kHz.
    """
    width = sample_rate_hz // 50
    frames = samples[: len(samples) // width * width].reshape(-1, width)
    frames = frames[:: max(1, len(frames) // 250)]
    frames = (frames - frames.mean(axis=1, keepdims=True)) * np.hanning(width)
    power = np.sum(np.abs(np.fft.rfft(frames)) ** 2, axis=0)
    return float(np.flatnonzero(power >= power.max() * 1e-6)[-1] * sample_rate_hz / width)


def shared_bandwidth_hz(measured_hz: Sequence[float]) -> int:
    """The widest step that three quarters of the clips fill.

    >>> shared_bandwidth_hz([3900, 4100, 7900, 20000])
    4000
    >>> shared_bandwidth_hz([7400, 7900, 20000])
    8000
    """
    reached_hz = np.quantile(measured_hz, 0.25, method="lower")
    return max((hz for hz in BANDWIDTHS_HZ if reached_hz >= 0.85 * hz), default=BANDWIDTHS_HZ[0])


def _is_speech(samples: Samples, sample_rate_hz: float) -> NDArray[np.bool_]:
    """Mark each sample, against the loudest syllable: added silence or gain changes nothing."""
    energy = np.cumsum(np.square(samples), dtype=float)
    syllables = _running_power(energy, round(0.2 * sample_rate_hz))
    peak = syllables.max()
    steady_hiss = peak < 10 ** (HISS_BELOW_DB / 10) and peak < 2 * syllables.min()
    if not peak > 10 ** (SILENT_BELOW_DB / 10) or steady_hiss:
        raise UnusableClipError("it is silent")
    half = round(0.01 * sample_rate_hz)
    power = _running_power(energy, 2 * half)
    return np.pad(power > peak * 10 ** (-PAUSE_BELOW_PEAK_DB / 10), half, mode="edge")


def _running_power(cumulative_energy: NDArray[np.float64], width: int) -> NDArray[np.float64]:
    return (cumulative_energy[width:] - cumulative_energy[:-width]) / width


def _require_length(duration_s: float) -> None:
    if duration_s < SHORTEST_SPEECH_S:
        raise UnusableClipError(
            f"it is too short: {duration_s:.2f} s of sound, and {SHORTEST_SPEECH_S} s are needed"
        )
