"""Small real audio files, in each format that users bring."""

import zlib
from pathlib import Path

import av
import numpy as np
import soundfile


def syllables(duration_s=1.0, sample_rate_hz=16_000, pitch_hz=220.0):
    """A tone that swells three times a second."""
    times_s = np.arange(round(duration_s * sample_rate_hz)) / sample_rate_hz
    swell = np.sin(3 * np.pi * times_s) ** 2
    return (0.4 * swell * np.sin(2 * np.pi * pitch_hz * times_s)).astype(np.float32)


def write_recordings(folder: Path, *names: str) -> None:
    """A short WAV under each name, no two alike."""
    for name in names:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pitch_hz = 100 + zlib.crc32(name.encode()) % 90_000 / 100
        soundfile.write(path, syllables(0.25, 8_000, pitch_hz), 8_000, format="WAV")


def encode(path, samples, sample_rate_hz, container, codec, *, tags=None, **options):
    with av.open(str(path), "w", format=container, options=options) as output:
        output.metadata.update(tags or {})
        stream = output.add_stream(codec, rate=sample_rate_hz, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = sample_rate_hz, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return path
