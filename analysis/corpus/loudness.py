"""How is every clip made equally loud, so that level is no cue to age?

Loudness is ITU-R BS.1770's integrated loudness, in LUFS. Most clips need only a gain. Where a click
or a knock would then clip, the gain dips around it: otherwise that one peak would hold the whole
clip down, by up to 9 dB in the Speech Accent Archive.

Samples are changed in place and measured in pieces, since one clip may be over 100 MB.
"""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

PEAK_CEILING = 10 ** (-1 / 20)  # 1 dB of room for the browser's own resampling.
SILENT_PEAK = 10 ** (-70 / 20)
_HOPS_A_SECOND = 10
_HOPS_A_BLOCK = 4
_HOPS_A_PIECE = 100
_SHELF_HZ, _SHELF_DB, _HIGH_PASS_HZ = 1_500, 4, 38
_OFFSET_DB = -0.691
_ABSOLUTE_GATE = 10 ** ((-70 - _OFFSET_DB) / 10)
_DIP_S = 0.01
_MOST_DIPPED_SHARE = 0.03  # More would be compression, which changes the voice being judged.


def set_loudness(samples: Samples, sample_rate_hz: int, loudness_lufs: float) -> None:
    """Scale to the loudness, or as near as the voice's own peaks allow. Silence stays silent."""
    samples -= samples.mean()
    if (peak := _peak(samples)) < SILENT_PEAK:
        return
    # Start at full scale, or the meter's absolute gate would drop a faint recording.
    samples *= np.float32(PEAK_CEILING / peak)
    gain = 1.0
    for _ in range(4):  # Dips take a little loudness away, so measure again after them.
        pieces = (piece * gains for piece, gains in _with_gains(samples, sample_rate_hz, gain))
        short_db = loudness_lufs - _loudness_lufs(pieces, sample_rate_hz)
        if abs(short_db) < 0.05 or not np.isfinite(short_db):
            break
        gain *= 10 ** (short_db / 20)
        if gain <= 1:
            break
        usual_peak = np.quantile(_peaks(samples, sample_rate_hz), 1 - _MOST_DIPPED_SHARE)
        gain = min(gain, PEAK_CEILING / max(float(usual_peak), SILENT_PEAK))
    for piece, gains in _with_gains(samples, sample_rate_hz, gain):
        piece *= gains


def keep_below_full_scale(samples: Samples) -> None:
    """Turn down a clip that would clip: float and lossy formats can exceed full scale."""
    if (peak := _peak(samples)) > 1:
        samples *= np.float32(PEAK_CEILING / peak)


def _peak(samples: Samples) -> float:
    return float(max(samples.max(), -samples.min()))


def _peaks(samples: Samples, sample_rate_hz: int) -> Samples:
    starts = np.arange(0, len(samples), round(_DIP_S * sample_rate_hz))
    highs, lows = np.maximum.reduceat(samples, starts), np.minimum.reduceat(samples, starts)
    return np.asarray(np.maximum(highs, -lows))


def _with_gains(
    samples: Samples, sample_rate_hz: int, gain: float
) -> Iterator[tuple[Samples, Samples | np.float32]]:
    """Each piece and its gain, which ramps down before any peak that would pass the ceiling."""
    size = sample_rate_hz // _HOPS_A_SECOND * _HOPS_A_PIECE
    starts = range(0, len(samples), size)
    if gain <= 1:
        yield from ((samples[start : start + size], np.float32(gain)) for start in starts)
        return
    peaks = np.maximum(_peaks(samples, sample_rate_hz), PEAK_CEILING / gain)
    allowed = np.pad(PEAK_CEILING / peaks, 1, mode="edge")
    at_edges = np.minimum(allowed[:-1], allowed[1:])
    edges = np.arange(len(at_edges)) * round(_DIP_S * sample_rate_hz)
    for start in starts:
        piece = samples[start : start + size]
        gains = np.interp(np.arange(start, start + len(piece)), edges, at_edges)
        yield piece, gains.astype(np.float32)


def _loudness_lufs(pieces: Iterable[Samples], sample_rate_hz: int) -> float:
    """The mean power of the 400 ms blocks that pass both gates. Silence gives minus infinity."""
    energies, lengths = _weighted_hops(pieces, sample_rate_hz)
    # A clip that is shorter than one block is that block.
    window = np.ones(min(_HOPS_A_BLOCK, len(energies)))
    powers = np.convolve(energies, window, "valid") / np.convolve(lengths, window, "valid")
    audible = powers[powers > _ABSOLUTE_GATE]
    if not len(audible):
        return -np.inf
    return float(_OFFSET_DB + 10 * np.log10(audible[audible > audible.mean() / 10].mean()))


def _weighted_hops(
    pieces: Iterable[Samples], sample_rate_hz: int
) -> tuple[NDArray[np.float64], list[int]]:
    """The K-weighted energy of each tenth of a second, and its length in samples.

    Hops are filtered by FFT, and each rings on only into the next. SciPy's recursive filters take
    longer to import than a usual study's clips take to prepare.
    """
    hop = sample_rate_hz // _HOPS_A_SECOND
    ringing, energies, lengths = np.zeros(hop, np.float32), [], []
    for piece in pieces:
        own = [min(hop, len(piece) - start) for start in range(0, len(piece), hop)]
        padded = np.zeros((len(own), 2 * hop), np.float32)
        padded[:-1, :hop] = piece[: -own[-1]].reshape(-1, hop)
        padded[-1, : own[-1]] = piece[-own[-1] :]
        # With any other `norm`, NumPy works in double precision and takes three times as long.
        spectra = np.fft.rfft(padded, norm="ortho") * _k_weighting(sample_rate_hz)
        weighted, tails = np.hsplit(np.fft.irfft(spectra, norm="ortho"), 2)
        weighted[0] += ringing
        weighted[1:] += tails[:-1]
        weighted[-1, own[-1] :] = 0
        ringing = tails[-1]
        energies.append(np.einsum("ij,ij->i", weighted, weighted))
        lengths += own
    return np.concatenate(energies, dtype=float), lengths


@cache
def _k_weighting(sample_rate_hz: int) -> NDArray[np.complex64]:
    """The response of the standard's two stages, at the frequencies of an FFT of two hops."""
    frequencies_hz = np.linspace(0, sample_rate_hz / 2, sample_rate_hz // _HOPS_A_SECOND + 1)

    def around(corner_hz: float) -> NDArray[np.complex128]:
        """Laplace's s under the bilinear transform, which is i at the corner."""
        warped = np.tan(np.pi * frequencies_hz / sample_rate_hz)
        return np.asarray(1j * warped / np.tan(np.pi * corner_hz / sample_rate_hz))

    s, lift = around(_SHELF_HZ), 10 ** (_SHELF_DB / 40)
    damped = np.sqrt(2 * lift) * s
    shelf = lift * (lift * s**2 + damped + 1) / (s**2 + damped + lift)
    s = around(_HIGH_PASS_HZ)
    return np.asarray(shelf * (s / (s + 1)) ** 2, np.complex64)
