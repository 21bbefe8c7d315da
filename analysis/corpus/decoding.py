"""From a file's bytes to blocks of samples.

Every format takes one path, through FFmpeg's decoders as PyAV ships them. The format is found
from the content, never from the name.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream
    from av.container import InputContainer

LOWEST_RATE_HZ = 8_000
HIGHEST_RATE_HZ = 192_000
MOST_CHANNELS = 8
STEPS_A_SECOND = 20
"""Every block but the last holds a whole number of these steps."""
BLOCK_SAMPLES = 2**21

_OPTIONS = {
    # Playlists and concat scripts are formats too, and would open other files or URLs.
    "format_whitelist": "wav,w64,aiff,au,caf,flac,mp3,ogg,mov,aac,matroska,nistsphere,amr,asf",
    "protocol_whitelist": "none",
    # FFmpeg searches a WAV for hidden surround sound, which took five times as long as reading it.
    "max_probe_packets": "1",
}
# For these FFmpeg measures what is in the file. The others give a claim, a guess or nothing.
_MEASURED_FORMATS = {"wav", "ogg"}
_SAMPLE_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}
_SAVE_AGAIN = "save it again as WAV, FLAC, MP3, Ogg, Opus, M4A, WebM or NIST SPHERE"
_COPY_AGAIN = "copy it again from the original"


class AudioError(InputError):
    """A file cannot serve as a clip."""

    def __init__(self, path: Path | str, problem: str, fix: str = _SAVE_AGAIN) -> None:
        super().__init__(path, problem, fix)  # All three, so that it pickles between processes.
        self.path, self.problem, self.fix = path, problem, fix

    def __str__(self) -> str:
        return f"{self.path} {self.problem}: {self.fix}."


@dataclass(frozen=True)
class AudioInfo:
    duration_s: float
    sample_rate_hz: int
    channels: int


@dataclass(frozen=True)
class Block:
    channels: NDArray[np.float32]
    """As (channels, frames), with full scale at 1."""
    rate_hz: int
    recorded_rate_hz: int
    is_last: bool


def read_info(path: Path | str, until_s: float) -> AudioInfo:
    """Decode only the first frame. A recording that goes on past `until_s` is not measured on."""
    with opened(path) as container:
        stream = container.streams.audio[0]
        first = next(_frames(path, container), None)
        if first is None:
            raise AudioError(path, "holds no sound")
        duration_s = _duration_s(path, container, first, until_s)
        return AudioInfo(duration_s, _recorded_rate_hz(stream), stream.codec_context.channels)


def read_blocks(path: Path | str, until_s: float) -> Iterator[Block]:
    """Decode in order, up to `until_s` or a little more, holding one block at a time."""
    import av

    # Frames gather in C and are converted together, as an array for each costs more than decoding.
    gathered, size, left = av.AudioFifo(), 0, 0.0
    with opened(path) as container:
        stream = container.streams.audio[0]
        for frame in _frames(path, container):
            if not size:
                step = frame.rate // STEPS_A_SECOND
                size = BLOCK_SAMPLES // frame.layout.nb_channels // step * step
                left = until_s * frame.rate
            frame.pts = None
            try:
                gathered.write(frame)
            except ValueError:
                raise AudioError(path, "changes its rate or channels part-way") from None
            while gathered.samples > size:
                yield _block(path, stream, gathered.read(size), is_last=False)
                left -= size
            if gathered.samples > left:
                break
        yield _block(path, stream, gathered.read(), is_last=True)


def _block(
    path: Path | str, stream: "AudioStream", frame: "AudioFrame | None", *, is_last: bool
) -> Block:
    if frame is None:
        raise AudioError(path, "holds no sound")
    stored = _stored_samples(frame)
    channels = stored.astype(np.float32)
    if stored.dtype.kind == "u":
        channels -= 128
    if stored.dtype.kind != "f":
        channels *= np.float32(2.0 ** (1 - 8 * stored.itemsize))
    elif not np.isfinite(channels).all():
        raise AudioError(path, "holds samples that are not numbers")
    return Block(channels, frame.rate, _recorded_rate_hz(stream), is_last)


def _stored_samples(frame: "AudioFrame") -> NDArray[Any]:
    """PyAV's own ways keep the frame in a cycle, or miscount the planes of eight channels."""
    from av.audio.plane import AudioPlane

    kind, count = _SAMPLE_TYPES[frame.format.name.removesuffix("p")], frame.layout.nb_channels

    def plane(index: int, length: int) -> NDArray[Any]:
        held: Any = AudioPlane(frame, index)
        return np.frombuffer(held, kind, length)

    if frame.format.is_planar and count > 1:
        return np.stack([plane(index, frame.samples) for index in range(count)])
    return plane(0, frame.samples * count).reshape(-1, count).T


@contextmanager
def opened(path: Path | str) -> Iterator["InputContainer"]:
    """Whatever FFmpeg cannot read, now or inside the block, is an `AudioError`."""
    import av

    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise AudioError(path, "was not found", "check the path")
    # Tags may be in any encoding. PyAV 19, which Python 3.11 cannot have, needs no telling.
    any_tags: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
    try:
        # Opened by descriptor, so FFmpeg never sees a name to take for a format or a URL.
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        with (
            os.fdopen(descriptor, "rb") as file,
            av.open(file, "r", container_options=_OPTIONS, **any_tags) as container,
        ):
            _check_stream(path, container)
            yield container
    except PermissionError:
        raise AudioError(path, "may not be read", "check its permissions") from None
    except (av.FFmpegError, OSError):
        raise AudioError(path, "is not readable audio") from None


def _check_stream(path: Path | str, container: "InputContainer") -> None:
    streams = container.streams.audio
    codec = streams[0].codec_context if streams else None
    if codec is None or not codec.rate:
        raise AudioError(path, "is not readable audio")
    if not LOWEST_RATE_HZ <= codec.rate <= HIGHEST_RATE_HZ:
        fix = f"use a recording of {LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz"
        raise AudioError(path, f"is sampled at {codec.rate} Hz", fix)
    if codec.channels > MOST_CHANNELS:
        raise AudioError(path, f"has {codec.channels} channels", "save the voice's alone")


def _duration_s(
    path: Path | str, container: "InputContainer", first: "AudioFrame", until_s: float
) -> float:
    """Add up the packets after the first frame, unless FFmpeg has measured the file."""
    stated_s = (container.duration or 0) / 1_000_000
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
            if found_s > until_s:
                return found_s
    if container.format.name == "flac" and found_s < 0.9 * stated_s:
        raise AudioError(path, f"is cut short, at {found_s:.1f} of {stated_s:.1f} s", _COPY_AGAIN)
    return found_s


def _recorded_rate_hz(stream: "AudioStream") -> int:
    """Opus always decodes at 48 kHz, but its header keeps the rate of what was encoded."""
    header, rate_hz = stream.codec_context.extradata or b"", stream.codec_context.rate
    original_hz = int.from_bytes(header[12:16], "little") if header[:8] == b"OpusHead" else 0
    return original_hz if LOWEST_RATE_HZ <= original_hz < rate_hz else rate_hz


def _frames(path: Path | str, container: "InputContainer") -> Iterator["AudioFrame"]:
    """Decode, passing over the odd bad packet as players do: tags in an MP3 look like one."""
    from av import InvalidDataError

    stream = container.streams.audio[0]
    decode, bad_packets = stream.codec_context.decode, 0
    for packet in container.demux(stream):
        try:
            yield from decode(packet)
        except InvalidDataError:
            bad_packets += 1
            if bad_packets > 3:
                raise AudioError(path, "is damaged", _COPY_AGAIN) from None
