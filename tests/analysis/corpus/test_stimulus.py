import io

import av
import numpy as np
import pyloudnorm
import pytest
import soundfile

from tests.support.recordings import encode, syllables
from voxage.analysis.corpus.stimulus import (
    PLAYABLE_RATES_HZ,
    encode_stimulus,
    is_whole,
    stimulus_sound,
)

each_format = pytest.mark.parametrize("format", ["flac", "mp3"])


@pytest.fixture
def clip(tmp_path):
    return tmp_path / "clip"


def wav(path, samples, sample_rate_hz=16_000):
    soundfile.write(path, samples, sample_rate_hz, format="WAV", subtype="FLOAT")
    return path


def encoded(path, loudness_lufs=-23, format="flac"):
    return encode_stimulus(stimulus_sound(path, loudness_lufs, format), format)


def served(*arguments):
    return soundfile.read(io.BytesIO(encoded(*arguments)))


@pytest.mark.parametrize("gain", [0.001, 0.1, 5])
@each_format
def test_stimuli_are_equally_loud(clip, gain, format):
    # Longer than the meter's pieces, with a faint part that its gate must leave out.
    voice = np.r_[syllables(8), 0.01 * syllables(5)]
    samples, sample_rate_hz = served(wav(clip, gain * voice + 0.1), -23, format)
    loudness_lufs = pyloudnorm.Meter(sample_rate_hz).integrated_loudness(samples)
    assert loudness_lufs == pytest.approx(-23, abs=0.1)


@pytest.mark.parametrize("rate_hz", [8_000, 22_050, 48_000])
@pytest.mark.parametrize("tone_hz", [7, 50, 1_000, 3_500])
def test_every_frequency_weighs_what_the_standard_says(clip, rate_hz, tone_hz):
    t = np.arange(round(11.03 * rate_hz)) / rate_hz
    sound = np.sin(2 * np.pi * tone_hz * t) + 0.1 * np.sin(2 * np.pi * 300 * t)
    samples = stimulus_sound(wav(clip, sound, rate_hz), -40).samples
    assert pyloudnorm.Meter(rate_hz).integrated_loudness(samples) == pytest.approx(-40, abs=0.02)


@pytest.mark.parametrize("loudness_lufs", [-3, None])
def test_stimuli_are_never_clipped(clip, loudness_lufs):
    samples, _ = served(wav(clip, 4 * syllables()), loudness_lufs)
    assert np.abs(samples).max() < 0.9
    assert np.corrcoef(samples, syllables())[0, 1] > 0.999


def test_a_click_does_not_hold_the_clip_down(clip):
    voice = 0.02 * syllables(3)
    voice[24_000] = 1
    samples, sample_rate_hz = served(wav(clip, voice), -23)
    loudness_lufs = pyloudnorm.Meter(sample_rate_hz).integrated_loudness(samples)
    assert loudness_lufs == pytest.approx(-23, abs=0.1)
    assert np.abs(samples).max() < 0.9
    assert np.corrcoef(samples[:23_500], voice[:23_500])[0, 1] > 0.99999


def test_silent_short_and_unnormalised_stimuli(clip):
    assert not served(wav(clip, np.zeros(16_000)), -23)[0].any()
    short, _ = served(wav(clip, 0.01 * syllables(1 / 3)), -23)
    long, _ = served(wav(clip, syllables(2)), -23)
    assert short.std() == pytest.approx(long.std(), rel=0.1)
    np.testing.assert_allclose(served(clip, None)[0], syllables(2), atol=1e-4)


@pytest.mark.parametrize(("given", "sent"), [(8_000, 8_000), (11_025, 16_000), (96_000, 48_000)])
def test_stimuli_use_a_rate_that_browsers_play(clip, given, sent):
    assert served(wav(clip, syllables(1, given), given), -23)[1] == sent


def test_stimuli_lose_their_tags(clip):
    encode(clip, syllables(), 16_000, "flac", "flac", tags={"artist": "aged 71"})
    assert b"aged 71" in clip.read_bytes()
    with av.open(io.BytesIO(encoded(clip))) as container:
        assert not container.metadata
        assert container.streams.audio[0].codec_context.format.name == "s16"


def test_mp3_keeps_the_length_and_the_band_of_speech(clip):
    hiss = np.random.default_rng(0).normal(0, 0.05, 3 * 44_100)
    sent = encoded(wav(clip, hiss, 44_100), None, "mp3")
    heard, _ = soundfile.read(io.BytesIO(sent))
    assert len(heard) == len(hiss)
    assert len(sent) == pytest.approx(3 * 96_000 / 8, rel=0.05)
    by_khz = [(np.abs(np.fft.rfft(x)[:45_000]) ** 2).reshape(15, -1).sum(1) for x in (heard, hiss)]
    assert np.abs(10 * np.log10(by_khz[0] / by_khz[1])).max() < 1.5  # dB, up to 15 kHz


@each_format
def test_a_stimulus_that_is_cut_anywhere_is_not_whole(clip, format):
    sent = encoded(wav(clip, syllables(2)), -23, format)
    for length in [len(sent), len(sent) - 1, len(sent) // 2, 100, 0]:
        clip.write_bytes(sent[:length])
        assert is_whole(clip) == (length == len(sent))
    middle = len(sent) // 2
    clip.write_bytes(sent[:middle] + bytes(512) + sent[middle + 512 :])
    assert not is_whole(clip)


@pytest.mark.parametrize("rate_hz", PLAYABLE_RATES_HZ["flac"])
@each_format
def test_a_new_stimulus_is_whole_at_every_rate(clip, rate_hz, format):
    clip.write_bytes(encoded(wav(clip, syllables(0.31, rate_hz), rate_hz), -23, format))
    assert is_whole(clip)
