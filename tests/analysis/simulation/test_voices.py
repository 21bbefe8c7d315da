from dataclasses import replace

import numpy as np
import pytest

from voxage.analysis.ages import AgeRange
from voxage.analysis.corpus import read_corpus
from voxage.analysis.corpus.splits import draw_test_set
from voxage.analysis.simulation.synthesis import SAMPLE_RATE_HZ, speak
from voxage.analysis.simulation.voices import draw_voice, write_corpus


def spoken(age, sex, seed, **changes):
    rng = np.random.default_rng(seed)
    return speak(replace(draw_voice(age, sex, rng), **changes), 2.0, rng)


def pitch_and_periodicity(samples):
    """From the autocorrelation of the loudest 40 ms frames."""
    frames = samples.reshape(-1, 640)
    frames = frames[np.argsort(frames.std(axis=1))[-20:]]
    similarity = np.fft.irfft(np.abs(np.fft.rfft(frames, 1280)) ** 2)
    similarity = similarity[:, 45:230] / similarity[:, :1]
    lags = similarity.argmax(axis=1) + 45
    return SAMPLE_RATE_HZ / np.median(lags), np.median(similarity.max(axis=1))


def test_52_speakers_fill_the_test_set(tmp_path):
    clips = read_corpus(write_corpus(tmp_path, n_speakers=52, seed=3, duration_s=0.3))
    drawn = draw_test_set(clips, AgeRange(15, 80), seed=0)
    assert (len(drawn.speakers), drawn.short_cells) == (52, ())
    assert clips["speaker"].str.startswith("synthetic").all()
    assert (clips["duration_s"] == 0.3).all()


def test_the_seed_decides_the_corpus(tmp_path):
    def hashes(seed):
        manifest = write_corpus(tmp_path, n_speakers=2, seed=seed, clips_per_speaker=2)
        return set(read_corpus(manifest)["audio_hash"])

    assert len(hashes(0)) == 4
    assert hashes(0) == hashes(0)
    assert not hashes(0) & hashes(1)


@pytest.mark.parametrize("pitch_hz", [110, 220])
def test_the_sound_has_the_pitch_of_the_voice(pitch_hz):
    measured_hz, _ = pitch_and_periodicity(spoken(30, "male", 0, pitch_hz=pitch_hz))
    assert measured_hz == pytest.approx(pitch_hz, rel=0.15)


@pytest.mark.parametrize("sex", ["female", "male"])
def test_old_voices_are_rougher_at_the_same_pitch(sex):
    def periodicity(age):
        return [pitch_and_periodicity(spoken(age, sex, n, pitch_hz=150))[1] for n in range(8)]

    assert np.mean(periodicity(20)) > np.mean(periodicity(78)) + 0.02


def test_speech_starts_from_silence_and_is_not_clipped():
    samples = spoken(40, "female", 0)
    assert np.abs(samples[:800]).max() < 0.01 < np.abs(samples).max() < 1
