import io
import pickle

import av
import numpy as np
import pytest
import soundfile

from tests.support.needs import ON_WINDOWS
from tests.support.recordings import encode, syllables
from voxage.analysis.corpus import decoding
from voxage.analysis.corpus.audio import Audio, AudioError, cut, encode_flac, load, probe


@pytest.fixture
def clip(tmp_path):
    """No extension, as in the data folder."""
    return tmp_path / "clip"


def wav(path, samples, sample_rate_hz=16_000, subtype="FLOAT"):
    soundfile.write(path, samples, sample_rate_hz, format="WAV", subtype=subtype)
    return path


def assert_is_the_tone(path, sample_rate_hz):
    info, audio = probe(path), load(path)
    assert info.sample_rate_hz == audio.sample_rate_hz == sample_rate_hz
    assert info.duration_s == pytest.approx(2, abs=0.1)
    assert audio.duration_s == pytest.approx(2, abs=0.1)
    assert audio.samples.dtype == np.float32
    peak_hz = np.abs(np.fft.rfft(audio.samples)).argmax() / audio.duration_s
    assert peak_hz == pytest.approx(220, abs=1)
    assert audio.samples.std() == pytest.approx(syllables().std(), rel=0.08)


@pytest.mark.parametrize(
    ("format", "subtype", "sample_rate_hz"),
    [
        ("WAV", "PCM_U8", 8_000),
        ("WAV", "PCM_16", 11_025),
        ("WAV", "PCM_24", 96_000),
        ("WAV", "PCM_32", 48_000),
        ("WAV", "FLOAT", 44_100),
        ("WAV", "DOUBLE", 16_000),
        ("WAV", "ULAW", 8_000),
        ("WAVEX", "PCM_24", 48_000),
        ("RF64", "PCM_16", 48_000),
        ("AIFF", "PCM_16", 22_050),
        ("AU", "PCM_16", 22_050),
        ("CAF", "PCM_16", 22_050),
        ("W64", "PCM_16", 22_050),
        ("FLAC", "PCM_24", 96_000),
        ("MP3", "MPEG_LAYER_III", 44_100),
        ("OGG", "VORBIS", 32_000),
        ("OGG", "OPUS", 8_000),
        ("NIST", "PCM_16", 16_000),
        ("NIST", "ULAW", 8_000),
    ],
)
def test_formats_written_by_libsndfile(clip, format, subtype, sample_rate_hz):
    soundfile.write(clip, syllables(2, sample_rate_hz), sample_rate_hz, subtype, format=format)
    assert_is_the_tone(clip, sample_rate_hz)


@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [
        ("ipod", "aac", {}),
        ("ipod", "alac", {}),
        ("adts", "aac", {}),
        ("3gp", "aac", {}),
        ("mov", "pcm_s16be", {}),
        ("webm", "libopus", {}),
        pytest.param("webm", "libopus", {"live": "1"}, id="as Chrome records: no duration"),
        pytest.param("mp4", "aac", {"movflags": "frag_keyframe+empty_moov"}, id="as Safari does"),
        pytest.param("mp3", "libmp3lame", {"write_xing": "0"}, id="mp3 without a length"),
    ],
)
def test_formats_written_by_ffmpeg(clip, container, codec, options):
    assert_is_the_tone(
        encode(clip, syllables(2, 48_000), 48_000, container, codec, **options), 48_000
    )


@pytest.mark.parametrize("name", ["a.mp3", "a.m3u8", "concat:a|b", "-a %03d?.png", "佐藤 é.WAV"])
def test_the_name_does_not_matter(tmp_path, name):
    if ON_WINDOWS and set(name) & set(":|?"):
        pytest.skip("Windows allows no such name")
    assert_is_the_tone(wav(tmp_path / name, syllables(2)), 16_000)


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, 1), (1, -1), (0, 0, 1, 0), (0.1, 1)])
def test_the_voice_is_found_on_any_channel(clip, gains):
    np.testing.assert_allclose(load(wav(clip, np.outer(syllables(), gains))).samples, syllables())


def test_a_louder_hum_is_not_taken_for_the_voice(clip):
    hum = 0.8 * np.sin(2 * np.pi * 60 * np.arange(16_000) / 16_000)
    np.testing.assert_allclose(load(wav(clip, np.c_[hum, syllables()])).samples, syllables())


def test_resampling_keeps_the_sound(clip):
    audio = load(wav(clip, syllables(1, 44_100), 44_100), 16_000)
    np.testing.assert_allclose(audio.samples, syllables(1, 16_000), atol=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{other}\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("read", [probe, load])
def test_a_playlist_cannot_reach_another_file(tmp_path, monkeypatch, text, read):
    monkeypatch.chdir(tmp_path)
    other = wav(tmp_path / "other.wav", syllables(), subtype="PCM_16")
    (tmp_path / "list.m3u8").write_text(text.format(other=other))
    with pytest.raises(AudioError, match="not readable audio"):
        read(tmp_path / "list.m3u8")


@pytest.mark.parametrize("content", [b"", b"hello", b"RIFF\0\0\0\0WAVE", bytes(range(256)) * 50])
@pytest.mark.parametrize("read", [probe, load])
def test_what_is_not_audio_is_refused_by_name(tmp_path, content, read):
    (tmp_path / "bad.mp3").write_bytes(content)
    with pytest.raises(AudioError, match=r"bad\.mp3 is not readable audio") as caught:
        read(tmp_path / "bad.mp3")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("read", [probe, load])
def test_limits(clip, read):
    with pytest.raises(AudioError, match="not found"):
        read(clip)
    with pytest.raises(AudioError, match="no sound"):
        read(wav(clip, np.zeros(0)))
    with pytest.raises(AudioError, match=r"only 0\.050 s"):
        read(wav(clip, syllables(0.05)))
    with pytest.raises(AudioError, match="4000 Hz"):
        read(wav(clip, syllables(), 4_000))
    clip.write_bytes(encode_flac(np.zeros(602 * 8_000, dtype=np.float32), 8_000))
    with pytest.raises(AudioError, match="limit of 10 minutes"):
        read(clip)


def test_half_a_flac_is_reported(clip):
    whole = encode_flac(syllables(4), 16_000)
    clip.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(AudioError, match="cut short"):
        probe(clip)


def test_samples_that_are_not_numbers_are_refused(clip):
    with pytest.raises(AudioError, match="not numbers"):
        load(wav(clip, np.r_[syllables(), np.nan]))


def test_damaged_files_give_audio_or_a_message(clip):
    rng, outcomes = np.random.default_rng(0), set()
    for container, codec in [("wav", "pcm_s16le"), ("flac", "flac"), ("mp3", "libmp3lame"),
                             ("ogg", "libopus"), ("ipod", "aac"), ("webm", "libopus")]:  # fmt: skip
        whole = encode(clip, syllables(), 16_000, container, codec).read_bytes()
        for reach in (60, 400, len(whole)) * 6:
            damaged = np.frombuffer(whole, dtype=np.uint8).copy()
            damaged[rng.integers(reach, size=4)] = rng.integers(256, size=4)
            clip.write_bytes(damaged)
            try:
                outcomes.add(probe(clip).duration_s > 0 and load(clip).duration_s > 0)
            except AudioError:
                outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_flac_is_lossless_in_stereo_and_does_not_wrap():
    samples = np.array([[1.0, -1.0], [0.5, 2.0], [0, -0.25]])
    decoded, _ = soundfile.read(io.BytesIO(encode_flac(samples, 44_100)), dtype="int16")
    assert decoded.tolist() == [[32767, -32768], [16384, 32767], [0, -8192]]


def test_tags_need_not_be_utf_8(clip):
    encode(clip, syllables(), 16_000, "flac", "flac", tags={"artist": "Helene"})
    clip.write_bytes(clip.read_bytes().replace(b"Helene", "Hélène".encode("cp1252")))
    assert load(clip).duration_s == pytest.approx(probe(clip).duration_s)


@pytest.mark.parametrize(
    ("container", "codec"), [("wav", "pcm_s16le"), ("ogg", "libopus"), ("mp3", "libmp3lame")]
)
@pytest.mark.parametrize("rate_hz", [None, 8_000, 44_100])
def test_blocks_give_the_samples_of_decoding_at_once(clip, monkeypatch, container, codec, rate_hz):
    encode(clip, syllables(3), 16_000, container, codec)
    with av.open(clip) as whole:
        frames = list(whole.decode())
    decoded = np.hstack([frame.to_ndarray()[0] for frame in frames])
    samples = decoded / np.float32(32768 if decoded.dtype == np.int16 else 1)
    wanted_hz = rate_hz or 16_000
    expected = Audio(samples, frames[0].rate).resampled(min(16_000, wanted_hz)).resampled(wanted_hz)
    monkeypatch.setattr(decoding, "BLOCK_SAMPLES", 5_000)
    np.testing.assert_array_equal(load(clip, rate_hz).samples, expected.samples)


def test_each_stretch_is_cut_exactly_from_the_channel_that_speaks_in_it(clip, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_SAMPLES", 5_000)
    voice, quiet = syllables(2), np.zeros(32_000, np.float32)
    wav(clip, np.c_[np.r_[voice, quiet], np.r_[quiet, voice]])
    found = dict(cut(clip, [(2.5, 4), (0.25, 1), (0.5, 2)]))
    for index, expected in enumerate([voice[8_000:], voice[4_000:16_000], voice[8_000:]]):
        np.testing.assert_array_equal(found[index].samples, expected)


def test_only_the_stretch_counts_against_the_limit(clip):
    clip.write_bytes(encode_flac(np.zeros(700 * 8_000, dtype=np.float32), 8_000))
    assert probe(clip, whole=False).duration_s == pytest.approx(700)
    assert dict(cut(clip, [(690, 695)]))[0].duration_s == 5
    with pytest.raises(AudioError, match="limit of 10 minutes"):
        list(cut(clip, [(1, 695)]))


def test_eight_planes_are_told_apart(clip):
    soundfile.write(clip, np.outer(syllables(2), [0.1] * 7 + [1]), 16_000, format="OGG")
    assert_is_the_tone(clip, 16_000)
