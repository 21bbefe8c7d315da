"""How does a voice's description become sound?

By the source-filter model: glottal pulses and breath pass through the vocal tract's resonances,
and the hiss of consonants is added after them.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from .utterances import FRAMES_PER_S, Tracks, plan_utterance

SAMPLE_RATE_HZ = 16_000
_HOP = 2 * SAMPLE_RATE_HZ // FRAMES_PER_S
_FFT_SIZE = 4 * _HOP  # A window of two hops, and two more for the resonances to ring in.
_FREQUENCIES_HZ = fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE_HZ).astype(np.float32)
_FOURTH_FORMANT_HZ = 3450
_BANDWIDTHS_HZ = (75, 95, 140)

Samples = NDArray[np.floating]


@dataclass(frozen=True)
class Voice:
    pitch_hz: float
    formant_scale: float
    """1 for a man's vocal tract; a shorter one has higher resonances."""
    rate: float
    jitter: float
    """The s.d. of the length of a glottal cycle, as a share of it."""
    shimmer: float
    """The same for its amplitude."""
    breathiness: float
    tremor_semitones: float
    tremor_hz: float


def speak(voice: Voice, duration_s: float, rng: np.random.Generator) -> NDArray[np.float32]:
    """A few phrases in this voice, at `SAMPLE_RATE_HZ`, over a quiet room's noise."""
    tracks = plan_utterance(duration_s, voice.rate, rng)
    times_s = np.arange(round(duration_s * SAMPLE_RATE_HZ)) / SAMPLE_RATE_HZ
    voiced = _filtered(_source(voice, tracks, times_s, rng), _vocal_tract(voice, tracks))
    hiss = _filtered(_at(times_s, tracks.hiss) * _noise(len(times_s), rng), _mouth(voice, tracks))
    speech = voiced / (voiced.std() + 1e-9) + 0.5 * hiss
    speech *= np.minimum((duration_s - times_s) / 0.03, 1)
    speech += 0.003 * _noise(len(times_s), rng)
    return np.asarray(speech * (0.6 / np.abs(speech).max()), dtype=np.float32)


def _noise(count: int, rng: np.random.Generator) -> Samples:
    """White, with an s.d. of 1. Uniform is quicker to draw than normal, and sounds the same."""
    return (rng.random(count, dtype=np.float32) - 0.5) * np.float32(12**0.5)


def _at(times_s: Samples, track: Samples) -> Samples:
    return np.interp(times_s, np.arange(len(track)) / FRAMES_PER_S, track)


def _source(voice: Voice, tracks: Tracks, times_s: Samples, rng: np.random.Generator) -> Samples:
    """The derivative of the airflow through the glottis, as the lips radiate it."""
    frame_times_s = np.arange(len(tracks.voicing)) / FRAMES_PER_S
    tremor = voice.tremor_semitones * np.sin(
        2 * np.pi * (voice.tremor_hz * frame_times_s + rng.random())
    )
    pitch_hz = voice.pitch_hz * 2 ** ((tracks.pitch_semitones + tremor) / 12)
    cycle, phase = _cycles(_at(times_s, pitch_hz), voice.jitter, rng)
    opening = np.minimum(phase / min(0.55 + 0.8 * voice.breathiness, 0.9), 1)
    flow = 6.75 * opening**2 * (1 - opening)  # Rosenberg's pulse, with a peak of 1.
    strength = 1 + voice.shimmer * rng.standard_normal(cycle[-1] + 1)
    pulses = np.diff(flow * strength[cycle], prepend=0) * (SAMPLE_RATE_HZ / voice.pitch_hz / 10)
    voicing = _at(times_s, tracks.voicing * (1 + 0.2 * tremor))
    breath = voice.breathiness * voicing * (0.3 + flow) + 0.4 * _at(times_s, tracks.aspiration)
    return np.asarray(voicing * pulses + 0.15 * breath * _noise(len(times_s), rng))


def _cycles(
    pitch_hz: Samples, jitter: float, rng: np.random.Generator
) -> tuple[NDArray[np.intp], Samples]:
    """Each sample's glottal cycle, and how far through it the sample is."""
    steady = np.cumsum(pitch_hz) / SAMPLE_RATE_HZ
    lengths = np.exp(jitter * rng.standard_normal(int(1.2 * steady[-1]) + 3))
    position = np.interp(steady, np.cumsum(lengths) - lengths[0], np.arange(len(lengths)))
    cycle = position.astype(np.intp)
    return cycle, position - cycle


def _vocal_tract(voice: Voice, tracks: Tracks) -> NDArray[np.complex64]:
    """The response of resonators in series, for each hop."""
    widening = tracks.damping[::2] * (1 + voice.breathiness)
    formants: list[tuple[ArrayLike, ArrayLike]] = [
        (centres_hz * voice.formant_scale, bandwidth_hz * widening)
        for centres_hz, bandwidth_hz in zip(tracks.formants_hz[::2].T, _BANDWIDTHS_HZ, strict=True)
    ]
    # Spread evenly up to the highest frequency, or they would bunch there and whistle.
    lowest_hz = _FOURTH_FORMANT_HZ * voice.formant_scale
    count = round((SAMPLE_RATE_HZ / 2 - lowest_hz) / (1000 * voice.formant_scale) + 0.3)
    step_hz = (SAMPLE_RATE_HZ / 2 - lowest_hz) / (count - 0.5)
    formants += [(lowest_hz + i * step_hz, 220 * 1.6**i) for i in range(count)]
    denominator = np.zeros((len(widening), 2 * len(formants) + 1))
    denominator[:, 0] = 1
    for centre_hz, bandwidth_hz in formants:
        radius = np.exp(-np.pi * np.c_[bandwidth_hz] / SAMPLE_RATE_HZ)
        cosine = np.cos(2 * np.pi * np.c_[centre_hz] / SAMPLE_RATE_HZ)
        once, twice = np.roll(denominator, 1, axis=1), np.roll(denominator, 2, axis=1)
        denominator += radius**2 * twice - 2 * radius * cosine * once
    denominator /= denominator.sum(axis=1, keepdims=True)  # A gain of 1 at 0 Hz.
    return np.asarray(1 / fft.rfft(denominator, _FFT_SIZE).astype(np.complex64))


def _mouth(voice: Voice, tracks: Tracks) -> Samples:
    """One broad peak for each hop, where the consonant's hiss is strongest."""
    centres_hz = (tracks.hiss_hz[::2, None] * voice.formant_scale**0.5).astype(np.float32)
    return np.asarray(1 / (1 + np.square(np.square(4 * (_FREQUENCIES_HZ / centres_hz - 1)))))


def _filtered(source: Samples, responses: NDArray[np.inexact]) -> Samples:
    """Apply a filter that changes at every hop, by overlap-add."""
    hops = len(responses)
    padded = np.pad(source.astype(np.float32), (_HOP, 2 * _HOP))
    frames = np.lib.stride_tricks.sliding_window_view(padded, 2 * _HOP)[::_HOP][:hops]
    window = np.hanning(2 * _HOP + 1)[:-1].astype(np.float32)
    pieces = fft.irfft(fft.rfft(frames * window, _FFT_SIZE) * responses).reshape(hops, 4, _HOP)
    total = np.zeros((hops + 3, _HOP), dtype=np.float32)
    for part in range(4):
        total[part : part + hops] += pieces[:, part]
    return total.ravel()[_HOP : _HOP + len(source)]
