"""How is every clip made equally loud, so that level is no cue to age?

Loudness is ITU-R BS.1770's integrated loudness, in LUFS. Most clips need only a gain. Where a click
or a knock would then clip, the gain dips around it: otherwise that one peak would hold the whole
clip down, by up to 9 dB in the Speech Accent Archive.
"""

import numpy as np
from numpy.typing import NDArray

PEAK_CEILING = 10 ** (-1 / 20)  # 1 dB of room for the browser's own resampling.
SILENT_PEAK = 10 ** (-70 / 20)
_GATING_BLOCK_S = 0.4
_DIP_S = 0.01
_MOST_DIPPED_SHARE = 0.03  # More would be compression, which changes the voice being judged.


def at_loudness(
    samples: NDArray[np.float32], sample_rate_hz: int, loudness_lufs: float
) -> NDArray[np.float32]:
    """Scale to the loudness, or as near as the voice's own peaks allow. Silence stays silent."""
    centred: NDArray[np.float32] = samples - samples.mean()
    peak = float(np.abs(centred).max())
    if peak < SILENT_PEAK:
        return centred
    # Start at full scale, or the meter's absolute gate would drop a faint recording.
    result = full = centred * np.float32(PEAK_CEILING / peak)
    step = round(_DIP_S * sample_rate_hz)
    peaks = np.maximum.reduceat(np.abs(full), np.arange(0, len(full), step))
    most_gain = PEAK_CEILING / max(float(np.quantile(peaks, 1 - _MOST_DIPPED_SHARE)), SILENT_PEAK)
    gain = 1.0
    for _ in range(4):  # Dips take a little loudness away, so measure again after them.
        short_db = loudness_lufs - _loudness_lufs(result, sample_rate_hz)
        if abs(short_db) < 0.05 or not np.isfinite(short_db):
            break
        gain = min(gain * 10 ** (short_db / 20), most_gain)
        if gain <= 1:
            return full * np.float32(gain)
        result = full * _dipping(gain, peaks, step)[: len(full)]
    return result


def _loudness_lufs(samples: NDArray[np.float32], sample_rate_hz: int) -> float:
    import pyloudnorm  # It loads scipy.signal, which reading a corpus does not need.

    # A clip that is shorter than the meter's block is measured as if it were played in a loop.
    repeats = int(_GATING_BLOCK_S * sample_rate_hz) // len(samples) + 1
    meter = pyloudnorm.Meter(sample_rate_hz, block_size=_GATING_BLOCK_S)
    return float(meter.integrated_loudness(np.tile(samples, repeats)))


def _dipping(gain: float, peaks: NDArray[np.float32], step: int) -> NDArray[np.float32]:
    """A gain for each sample, ramping down before any step whose peak would pass the ceiling."""
    allowed = np.pad(PEAK_CEILING / np.maximum(peaks, PEAK_CEILING / gain), 1, mode="edge")
    at_edges = np.minimum(allowed[:-1], allowed[1:])
    positions = np.arange(len(peaks) * step) / step
    return np.interp(positions, np.arange(len(at_edges)), at_edges).astype(np.float32)


def below_full_scale(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """Turn down a clip that would clip: float and lossy formats can exceed full scale."""
    peak = float(np.abs(samples).max())
    return samples * np.float32(PEAK_CEILING / peak) if peak > 1 else samples
