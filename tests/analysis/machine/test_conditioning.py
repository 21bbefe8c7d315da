import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from voxage.analysis.machine.conditioning import (
    UnusableClipError,
    condition,
    measure_bandwidth_hz,
)
from voxage.analysis.simulation.synthesis import SAMPLE_RATE_HZ, speak
from voxage.analysis.simulation.voices import draw_voice

RNG = np.random.default_rng(0)
VOICE = speak(draw_voice(40, "male", RNG), 2, RNG).astype(np.float32)


def noise(duration_s, level):
    return RNG.normal(0, level, round(duration_s * SAMPLE_RATE_HZ)).astype(np.float32)


def heard(samples, rate_hz=SAMPLE_RATE_HZ):
    return condition(samples, rate_hz, 4000, 16_000).samples


def assert_same_sound(one, other):
    assert abs(len(one) - len(other)) < 0.02 * 16_000
    assert np.linalg.norm(one) == pytest.approx(np.linalg.norm(other), rel=0.02)


@given(gain_db=st.floats(-40, 6), before_s=st.floats(0, 3), after_s=st.floats(0, 3))
def test_level_and_silence_at_the_ends_change_nothing(gain_db, before_s, after_s):
    padded = np.concatenate([noise(before_s, 0), VOICE, noise(after_s, 0)])
    assert_same_sound(heard(padded * np.float32(10 ** (gain_db / 20))), heard(VOICE))


def test_an_offset_is_not_taken_for_sound():
    assert_same_sound(heard(VOICE + np.float32(0.2)), heard(VOICE))


def test_sound_above_the_band_is_removed():
    whistle = 0.3 * np.sin(2 * np.pi * 6000 * np.arange(len(VOICE)) / SAMPLE_RATE_HZ)
    whistle *= np.hanning(len(VOICE))
    np.testing.assert_allclose(heard(VOICE + whistle.astype(np.float32)), heard(VOICE), atol=1e-3)


def test_bandwidth_is_measured_not_read_from_the_rate():
    wide = noise(1, 0.1)
    telephone = soxr.resample(soxr.resample(wide, SAMPLE_RATE_HZ, 8000), 8000, 44_100)
    assert measure_bandwidth_hz(telephone, 44_100) == pytest.approx(4000, abs=200)
    assert measure_bandwidth_hz(wide, SAMPLE_RATE_HZ) == SAMPLE_RATE_HZ / 2


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (noise(2, 0), "silent"),
        (noise(2, 0) + 0.5, "silent"),
        (noise(2, 1e-3), "silent"),
        (VOICE[:4000], "too short"),
        (np.concatenate([noise(1, 0), noise(0.05, 0.3), noise(1, 0)]), "too short"),
    ],
    ids=["zeros", "offset", "hiss", "brief", "click"],
)
def test_a_clip_without_speech_is_refused(samples, reason):
    with pytest.raises(UnusableClipError, match=reason):
        heard(samples)
