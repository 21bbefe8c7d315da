"""How is every clip made equally loud, so that level is no cue to age?

Loudness is ITU-R BS.1770's integrated loudness, in LUFS. Only a plain gain is applied: a limiter
would change the voice that is being judged.
"""

import numpy as np
from numpy.typing import NDArray

PEAK_CEILING = 10 ** (-1 / 20)  # 1 dB of room for the browser's own resampling.
SILENT_PEAK = 10 ** (-70 / 20)
_GATING_BLOCK_S = 0.4


def at_loudness(
    samples: NDArray[np.float32], sample_rate_hz: int, loudness_lufs: float
) -> NDArray[np.float32]:
    """Scale to the loudness, or as near as the peaks allow. Silence is left as it is."""
    import pyloudnorm  # It loads scipy.signal, which reading a corpus does not need.

    centred = samples - samples.mean()
    peak = float(np.abs(centred).max())
    if peak < SILENT_PEAK:
        return centred
    # Measured at full scale, or the meter's absolute gate would drop a faint recording.
    full = centred * np.float32(PEAK_CEILING / peak)
    repeats = int(_GATING_BLOCK_S * sample_rate_hz) // len(full) + 1
    meter = pyloudnorm.Meter(sample_rate_hz, block_size=_GATING_BLOCK_S)
    excess_db = meter.integrated_loudness(np.tile(full, repeats)) - loudness_lufs
    return full * np.float32(10 ** (-max(excess_db, 0) / 20))


def below_full_scale(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """Turn down a clip that would clip: float and lossy formats can exceed full scale."""
    peak = float(np.abs(samples).max())
    return samples * np.float32(PEAK_CEILING / peak) if peak > 1 else samples
