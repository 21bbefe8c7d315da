"""The sounds that are made, not recorded: one to set the volume by, and Huggins pitch.

Huggins pitch (Milne et al. 2021) is white noise that is the same in both ears, except that one
ear's phase is turned by 180 degrees in a narrow band. Either ear alone hears only noise. The tone
arises where the brain compares the two, so it is lost once loudspeakers mix them in the air.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from voxage.analysis.corpus.audio import encode_flac
from voxage.analysis.tables import whole_file

from ...protocol import Protocol
from ...storage import Store
from ..studies.stimuli import is_ready

RATE_HZ = 44_100
TONE_HZ = 600
BAND_SHARE = 0.06
INTERVALS = 3
GAP_S = 1
# Made once and shared, since making six for every listener would cost more than their whole test.
HUGGINS_SOUNDS = 8 * INTERVALS
# Not among those, since its answer is told: the second interval.
EXAMPLE_SOUND = HUGGINS_SOUNDS + 1
_WEIGHTING_DB = 3.1  # How much louder BS.1770 finds white noise than its power.
_LOUDEST_NOISE_DB = -15  # Any louder, and its peaks would clip.
_VOLUME_NOISE_S = 4
_RAMP_S = 0.02


def tone_interval(sound: int) -> int:
    """Which interval of a numbered sound hides the tone, from 1."""
    return sound % INTERVALS + 1


def huggins_sound(sound: int, loudness_lufs: float) -> NDArray[np.float64]:
    """Three seconds of noise with gaps between, as (frames, ears)."""
    rng = np.random.default_rng(sound)
    gap = np.zeros((int(GAP_S * RATE_HZ), 2))
    parts = []
    for interval in range(1, INTERVALS + 1):
        noise = noise_interval(rng, loudness_lufs, with_tone=interval == tone_interval(sound))
        parts += [noise * _ramps(len(noise))[:, None], gap]
    return np.concatenate(parts[:-1])


def noise_interval(
    rng: np.random.Generator, loudness_lufs: float, *, with_tone: bool
) -> NDArray[np.float64]:
    """One second, so that each bin of its spectrum is one hertz."""
    left = _noise(rng, RATE_HZ, loudness_lufs)
    spectrum = np.fft.rfft(left)
    if with_tone:
        spectrum[np.abs(np.arange(len(spectrum)) - TONE_HZ) <= TONE_HZ * BAND_SHARE] *= -1
    return np.column_stack([left, np.fft.irfft(spectrum, RATE_HZ)])


def chimes(loudness_lufs: float, rate_hz: int) -> NDArray[np.float64]:
    """Soft chimes in the range of speech. A voice would give listeners an age to anchor on."""
    time_s = np.arange(int(0.6 * rate_hz)) / rate_hz
    shape = np.exp(-3 * time_s) * _ramps(len(time_s), rate_hz)
    notes = [
        shape * sum(np.sin(2 * np.pi * pitch_hz * n * time_s) / n**2 for n in (1, 2, 3))
        for pitch_hz in (392, 494, 587, 494) * 2
    ]
    tune = np.concatenate(notes)
    # BS.1770 weights these frequencies evenly, so their loudness is their power less 0.7 dB.
    return np.asarray(tune / tune.std() * 10 ** ((loudness_lufs + 0.7) / 20))


def huggins_file(store: Store, sound: int, loudness_lufs: float) -> Path:
    name = f"huggins-{sound}-at{loudness_lufs:g}"
    return _kept(store, name, lambda: encode_flac(huggins_sound(sound, loudness_lufs), RATE_HZ))


def volume_file(store: Store, protocol: Protocol) -> Path:
    """Before a headphone check, the volume is set on the check's own noise, as its authors do."""
    loudness_lufs, rate_hz = protocol.audio.loudness_lufs, 16_000
    if protocol.checks.headphones:
        name = f"volume-noise{loudness_lufs:g}"
        return _kept(store, name, lambda: encode_flac(_volume_noise(loudness_lufs), RATE_HZ))
    name = f"volume{loudness_lufs:g}"
    return _kept(store, name, lambda: encode_flac(chimes(loudness_lufs, rate_hz), rate_hz))


def _volume_noise(loudness_lufs: float) -> NDArray[np.float64]:
    frames = _VOLUME_NOISE_S * RATE_HZ
    ear = _noise(np.random.default_rng(0), frames, loudness_lufs) * _ramps(frames)
    return np.column_stack([ear, ear])


def _noise(rng: np.random.Generator, frames: int, loudness_lufs: float) -> NDArray[np.float64]:
    """As loud in each ear as the clips, which are mono."""
    power_db = min(loudness_lufs - _WEIGHTING_DB, _LOUDEST_NOISE_DB)
    return rng.standard_normal(frames) * 10 ** (power_db / 20)


def _ramps(frames: int, rate_hz: int = RATE_HZ) -> NDArray[np.float64]:
    """Fade in and out, against clicks."""
    rise = np.minimum(np.arange(frames) / (_RAMP_S * rate_hz), 1)
    return np.asarray(rise * rise[::-1])


def _kept(store: Store, name: str, make: Callable[[], bytes]) -> Path:
    path = store.settings.cache_folder / "sounds" / f"{name}.flac"
    if not is_ready(path):
        with whole_file(path) as scratch:
            scratch.write_bytes(make())
    return path
