"""What is a listener sent? One channel, never clipped and without tags, as FLAC or MP3."""

import io
from pathlib import Path
from typing import Literal

import numpy as np

from ..tables import whole_file
from .audio import Audio, encode_flac, load
from .decoding import AudioError, opened
from .loudness import keep_below_full_scale, set_loudness

Format = Literal["flac", "mp3"]

# Every browser plays these. MP3 below 16 kHz is outside the standard.
PLAYABLE_RATES_HZ = {
    "flac": (8_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000),
    "mp3": (16_000, 22_050, 24_000, 32_000, 44_100, 48_000),
}
_FRAMES_AT_ONCE = 2**16
_LAME_GAIN = np.float32(0.95)  # It turns everything down by this at our bit rates.


def playable_rate_hz(recorded_hz: int, format: Format) -> int:
    """The lowest rate that loses nothing audible."""
    rates_hz = PLAYABLE_RATES_HZ[format]
    return next((rate for rate in rates_hz if rate >= recorded_hz), rates_hz[-1])


def mp3_bits_a_second(sample_rate_hz: int) -> int:
    """Constant, so that a file's size tells nothing of the voice."""
    return 96_000 if sample_rate_hz > 24_000 else 64_000


def stimulus_sound(path: Path | str, loudness_lufs: float | None, format: Format = "flac") -> Audio:
    """A recording, ready to be encoded. With `loudness_lufs=None` it keeps its own level."""
    audio = load(path, lambda recorded_hz: playable_rate_hz(recorded_hz, format))
    if loudness_lufs is None:
        keep_below_full_scale(audio.samples)
    elif not audio.is_silent:
        set_loudness(audio.samples, audio.sample_rate_hz, loudness_lufs)
    return audio


def encode_stimulus(audio: Audio, format: Format = "flac") -> bytes:
    if format == "flac":
        return encode_flac(audio.samples, audio.sample_rate_hz)
    return _encode_mp3(audio)


def write_stimulus(
    recording: Path, name: str, target: Path, loudness_lufs: float | None, format: Format
) -> bool:
    """False for a silent recording, for which nothing is written. Errors call it by `name`."""
    try:
        sound = stimulus_sound(recording, loudness_lufs, format)
    except AudioError as error:
        raise AudioError(name, error.problem, error.fix) from None
    if sound.is_silent:
        return False
    with whole_file(target, synced=False) as scratch:
        scratch.write_bytes(encode_stimulus(sound, format))
    return True


def is_whole(path: Path) -> bool:
    """Whether a stimulus decodes without a fault, to the length that its header states.

    Not by libsndfile, whose Windows build can end the process on an MP3 that is cut short.
    """
    try:
        with opened(path) as container:
            stream = container.streams.audio[0]
            stream.codec_context.options = {"err_detect": "crccheck+explode"}
            samples = sum(frame.samples for frame in container.decode(stream))
            if container.format.name == "mp3":  # Half a last frame decodes like a whole one.
                return _stated_mp3_bytes(path) == path.stat().st_size
            return samples == stream.duration
    except AudioError:
        return False


def _stated_mp3_bytes(path: Path) -> int:
    """The first frame's "Info" tag has four bytes each of flags, of frames, and then of bytes."""
    with path.open("rb") as file:
        return int.from_bytes(file.read(64).partition(b"Info")[2][8:12])


def _encode_mp3(audio: Audio) -> bytes:
    import av

    buffer, rate_hz = io.BytesIO(), audio.sample_rate_hz
    with av.open(buffer, "w", format="mp3", options={"id3v2_version": "0"}) as output:
        stream = output.add_stream("libmp3lame", rate_hz, layout="mono", format="fltp")
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = mp3_bits_a_second(rate_hz)
        for start in range(0, len(audio.samples), _FRAMES_AT_ONCE):
            piece = audio.samples[None, start : start + _FRAMES_AT_ONCE] / _LAME_GAIN
            frame = av.AudioFrame.from_ndarray(piece, format="fltp", layout="mono")
            frame.sample_rate, frame.pts = rate_hz, start
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return buffer.getvalue()
