"""What sound does this file hold?

Every format takes one path, through FFmpeg's decoders as PyAV ships them. The format is found
from the content, never from the name. Samples are float32 with full scale at 1.
"""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import av
import numpy as np
import soundfile
import soxr
from av.container import InputContainer
from numpy.typing import NDArray

from ..errors import InputError
from .loudness import at_loudness, below_full_scale

LONGEST_CLIP_S = 600
SHORTEST_CLIP_S = 0.1
LOWEST_RATE_HZ = 8_000
HIGHEST_RATE_HZ = 192_000
MOST_CHANNELS = 8
SILENT_BELOW_DB = -70
PLAYABLE_RATES_HZ = (8_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)

# Playlists and concat scripts are formats too, and would open other files or URLs.
_ONLY_PLAIN_AUDIO = {
    "format_whitelist": "wav,w64,aiff,au,caf,flac,mp3,ogg,mov,aac,matroska,nistsphere",
    "protocol_whitelist": "none",
}
# Tags may be in any encoding. PyAV 19, which Python 3.11 cannot have, needs no telling.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
# For these FFmpeg measures what is in the file. The others give a claim, a guess or nothing.
_MEASURED_FORMATS = {"wav", "ogg"}
_SAVE_AGAIN = "save it again as WAV, FLAC, MP3, Ogg, Opus, M4A, WebM or NIST SPHERE"


class AudioError(InputError):
    """A file cannot serve as a clip."""

    def __init__(self, path: Path | str, problem: str, fix: str = _SAVE_AGAIN) -> None:
        super().__init__(path, problem, fix)  # All three, so that it pickles between processes.
        self.path, self.problem, self.fix = path, problem, fix

    def __str__(self) -> str:
        return f"{self.path} {self.problem}: {self.fix}."


@dataclass(frozen=True)
class Audio:
    samples: NDArray[np.float32]
    sample_rate_hz: int

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.sample_rate_hz

    @property
    def is_silent(self) -> bool:
        return bool(np.ptp(self.samples) / 2 < 10 ** (SILENT_BELOW_DB / 20))

    def resampled(self, sample_rate_hz: int) -> Self:
        if sample_rate_hz == self.sample_rate_hz:
            return self
        samples = soxr.resample(self.samples, self.sample_rate_hz, sample_rate_hz)
        return type(self)(samples, sample_rate_hz)


@dataclass(frozen=True)
class AudioInfo:
    duration_s: float
    sample_rate_hz: int
    channels: int


def probe(path: Path | str) -> AudioInfo:
    """Check that a file is audio within the limits, decoding only its first frame."""
    with _opened(path) as container:
        stream = container.streams.audio[0]
        first = next(_frames(path, container), None)
        if first is None:
            raise AudioError(path, "holds no sound")
        duration_s = _duration_s(path, container, first)
        _check_duration(path, duration_s)
        return AudioInfo(duration_s, _recorded_rate_hz(stream), stream.codec_context.channels)


def load(path: Path | str, sample_rate_hz: int | None = None) -> Audio:
    """Decode to mono, at the rate of the recording unless another is asked for.

    The result never holds frequencies that the recording's own rate could not.
    """
    with _opened(path) as container:
        channels, decoded_rate_hz = _decode(path, container)
        recorded_rate_hz = _recorded_rate_hz(container.streams.audio[0])
    if not np.isfinite(channels).all():
        raise AudioError(path, "holds samples that are not numbers")
    audio = Audio(_voice_channel(channels, decoded_rate_hz), decoded_rate_hz)
    _check_duration(path, audio.duration_s)
    wanted_hz = sample_rate_hz or recorded_rate_hz
    return audio.resampled(min(recorded_rate_hz, wanted_hz)).resampled(wanted_hz)


def encode_flac(samples: NDArray[np.floating], sample_rate_hz: int) -> bytes:
    """16-bit FLAC without tags, from mono samples or an array of (frames, channels)."""
    pcm = np.clip(np.rint(samples * 32768.0), -32768, 32767).astype(np.int16)
    buffer = io.BytesIO()
    soundfile.write(buffer, pcm, sample_rate_hz, format="FLAC", subtype="PCM_16")
    return buffer.getvalue()


def stimulus_flac(audio: Audio, loudness_lufs: float | None) -> bytes:
    """What a listener is sent: mono, never clipped, at the lowest usual rate that loses nothing.

    With `loudness_lufs=None` the clip keeps its own level.
    """
    enough_hz = min(audio.sample_rate_hz, PLAYABLE_RATES_HZ[-1])
    audio = audio.resampled(min(rate for rate in PLAYABLE_RATES_HZ if rate >= enough_hz))
    if loudness_lufs is None:
        samples = below_full_scale(audio.samples)
    else:
        samples = at_loudness(audio.samples, audio.sample_rate_hz, loudness_lufs)
    return encode_flac(samples, audio.sample_rate_hz)


@contextmanager
def _opened(path: Path | str) -> Iterator[InputContainer]:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise AudioError(path, "was not found", "check the path")
    try:
        # Opened by descriptor, so FFmpeg never sees a name to take for a format or a URL.
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        with (
            os.fdopen(descriptor, "rb") as file,
            av.open(file, "r", container_options=_ONLY_PLAIN_AUDIO, **_ANY_TAGS) as c,
        ):
            _check_stream(path, c)
            yield c
    except PermissionError:
        raise AudioError(path, "may not be read", "check its permissions") from None
    except (av.FFmpegError, OSError):
        raise AudioError(path, "is not readable audio") from None


def _check_stream(path: Path | str, container: InputContainer) -> None:
    streams = container.streams.audio
    codec = streams[0].codec_context if streams else None
    if codec is None or not codec.rate:
        raise AudioError(path, "is not readable audio")
    if not LOWEST_RATE_HZ <= codec.rate <= HIGHEST_RATE_HZ:
        fix = f"use a recording of {LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz"
        raise AudioError(path, f"is sampled at {codec.rate} Hz", fix)
    if codec.channels > MOST_CHANNELS:
        raise AudioError(path, f"has {codec.channels} channels", "save the voice's alone")


def _check_length_limit(path: Path | str, duration_s: float) -> None:
    if duration_s > LONGEST_CLIP_S + 0.1:  # Encoders pad a little.
        problem = f"is longer than the limit of {LONGEST_CLIP_S // 60} minutes"
        raise AudioError(path, problem, "cut it into shorter clips")


def _check_duration(path: Path | str, duration_s: float) -> None:
    _check_length_limit(path, duration_s)
    if duration_s < SHORTEST_CLIP_S:
        fix = f"use a clip of at least {SHORTEST_CLIP_S} s"
        raise AudioError(path, f"lasts only {duration_s:.3f} s", fix)


def _duration_s(path: Path | str, container: InputContainer, first: av.AudioFrame) -> float:
    """Add up the packets after the first frame, unless FFmpeg has measured the file."""
    stated_s = (container.duration or 0) / av.time_base
    if stated_s and container.format.name in _MEASURED_FORMATS:
        return stated_s
    stream = container.streams.audio[0]
    tick_s = float(stream.time_base or 0)
    start_s, found_s = first.time or 0.0, first.samples / first.rate
    if stream.codec_context.name == "shorten":  # Compressed SPHERE: its packets have no times.
        return stated_s
    for packet in container.demux(stream):
        if packet.pts is not None:
            found_s = (packet.pts + (packet.duration or 0)) * tick_s - start_s
            if found_s > LONGEST_CLIP_S:
                _check_length_limit(path, found_s)
    if container.format.name == "flac" and found_s < 0.9 * stated_s:
        problem = f"is cut short, at {found_s:.1f} of {stated_s:.1f} s"
        raise AudioError(path, problem, "copy it again from the original")
    return found_s


def _recorded_rate_hz(stream: av.AudioStream) -> int:
    """Opus always decodes at 48 kHz, but its header keeps the rate of what was encoded."""
    header, rate_hz = stream.codec_context.extradata or b"", stream.codec_context.rate
    original_hz = int.from_bytes(header[12:16], "little") if header[:8] == b"OpusHead" else 0
    return original_hz if LOWEST_RATE_HZ <= original_hz < rate_hz else rate_hz


def _frames(path: Path | str, container: InputContainer) -> Iterator[av.AudioFrame]:
    """Decode, passing over the odd bad packet as players do: tags in an MP3 look like one."""
    stream = container.streams.audio[0]
    decode, bad_packets = stream.codec_context.decode, 0
    for packet in container.demux(stream):
        try:
            yield from decode(packet)
        except av.InvalidDataError:
            bad_packets += 1
            if bad_packets > 3:
                raise AudioError(path, "is damaged", "copy it again from the original") from None


def _decode(path: Path | str, container: InputContainer) -> tuple[NDArray[np.float32], int]:
    """All the samples as (channels, frames), and their rate."""
    # Frames gather in C and are converted once, as an array for each would cost more than decoding.
    gathered = av.AudioFifo()
    most_samples = (LONGEST_CLIP_S + 1) * container.streams.audio[0].codec_context.rate
    for frame in _frames(path, container):
        frame.pts = None
        try:
            gathered.write(frame)
        except ValueError:
            raise AudioError(path, "changes its rate or channels part-way") from None
        if gathered.samples > most_samples:
            break
    whole = gathered.read()
    if whole is None:
        raise AudioError(path, "holds no sound")
    (interleaved,) = av.AudioResampler(format="flt").resample(whole)
    samples = interleaved.to_ndarray().astype(np.float32, copy=False)
    return samples.reshape(whole.samples, -1).T, whole.rate


def _voice_channel(channels: NDArray[np.float32], sample_rate_hz: int) -> NDArray[np.float32]:
    """The channel whose level swings most, as speech does and hum does not.

    An average would halve a voice that is on one side, and cancel one in opposite phase.
    """
    step, best = sample_rate_hz // 20, 0
    if len(channels) > 1 and (count := channels.shape[1] // step):
        levels = np.array([c[: count * step].reshape(count, step).std(axis=1) for c in channels])
        best = int(np.argmax(levels.std(axis=1) + 0.01 * levels.mean(axis=1)))
    return np.ascontiguousarray(channels[best])
