import dataclasses

import numpy as np
import pandas as pd
import pytest
from huggingface_hub import constants

from tests.support.needs import real_speech
from voxage.analysis import machine
from voxage.analysis.ages import AgeRange
from voxage.analysis.corpus import audio, read_manifest
from voxage.analysis.errors import InputError
from voxage.analysis.machine.conditioning import condition
from voxage.analysis.machine.embedding import READY_AGES, regression
from voxage.analysis.machine.embedding.features import EmbeddingFeatures
from voxage.analysis.machine.embedding.fetching import network_file

AGES = AgeRange(15, 80)


@pytest.fixture(scope="module")
def settings(base_encoder, workspace):
    return {"options": {"encoder": "base"}, "age_range": AGES, "workspace": workspace}


@pytest.fixture(scope="module")
def model(clips, settings):
    return machine.train("whisper", clips[:30], **settings)


def error(predictions, clips):
    table = predictions.table.merge(clips[["clip", "age"]])
    return (table["estimate"] - table["age"]).abs().mean()


def features_of(samples, encoder):
    return EmbeddingFeatures(encoder)(condition(samples, 16_000, 8000, 16_000)).astype(float)


@pytest.mark.parametrize("in_bands", [False, True])
def test_it_learns_ages_that_the_ready_model_cannot_hear(voices, settings, in_bands):
    """Synthetic voices age in their own way."""
    clips = read_manifest(voices)
    heard, unheard = clips[:60], clips[60:]
    if in_bands:
        bands = [f"{start}-{start + 9}" for start in heard["age"].astype(int) // 10 * 10]
        heard = heard.assign(age=np.nan, age_band=bands)
    _, predictions = machine.holdout("whisper", heard, unheard, **settings)
    assert error(predictions, unheard) < 0.7 * (unheard["age"] - AGES.middle).abs().mean()
    assert error(predictions, unheard) < 0.8 * error(machine.predict(unheard, **settings), unheard)


def test_the_test_speakers_ages_change_no_prediction(clips, settings):
    _, honest = machine.holdout("whisper", clips[:30], clips[30:], **settings)
    _, altered = machine.holdout("whisper", clips[:30], clips[30:].assign(age=20.0), **settings)
    pd.testing.assert_frame_equal(honest.table, altered.table, check_exact=True)


def test_a_saved_model_gives_a_clip_the_same_age_alone_or_in_company(
    model, clips, workspace, tmp_path
):
    machine.save_model(model, tmp_path / "model")
    together = model.predict(clips[30:], workspace=workspace).table
    uncached = machine.Workspace(tmp_path, processes=1)
    alone = machine.load_model(tmp_path / "model").predict(clips[30:31], workspace=uncached).table
    pd.testing.assert_frame_equal(alone, together[:1], rtol=1e-9)


def test_a_model_refuses_an_encoder_that_it_was_not_trained_on(model, clips, workspace):
    learnt = dataclasses.replace(model.estimator, encoder_name="whisper-other")
    with pytest.raises(InputError, match="trained on the encoder whisper-other"):
        dataclasses.replace(model, estimator=learnt).predict(clips[30:], workspace=workspace)


def test_shards_learn_nearly_as_well_and_keep_their_intervals_honest(
    model, clips, settings, monkeypatch
):
    monkeypatch.setattr(regression, "CLIPS_PER_SHARD", 15)
    _, sharded = machine.holdout("whisper", clips[:30], clips[30:], **settings)
    whole = model.predict(clips[30:], workspace=settings["workspace"])
    assert not sharded.table.equals(whole.table)
    assert error(sharded, clips) < error(whole, clips) + 3
    assert (sharded.table.eval("high - low") > 0.8 * whole.table.eval("high - low")).all()


def test_speakers_of_one_age_give_finite_estimates(clips, settings):
    _, predictions = machine.holdout("whisper", clips[:10].assign(age=30.0), clips[30:], **settings)
    assert predictions.table["estimate"].between(AGES.low, AGES.high).all()


def test_ages_unrelated_to_the_voices_give_wide_intervals(clips, settings):
    shuffled = clips[:30].assign(age=np.random.default_rng(0).permutation(clips["age"][:30]))
    _, predictions = machine.holdout("whisper", shuffled, clips[30:], **settings)
    assert predictions.table.eval("high - low").mean() > 50


def test_audio_past_thirty_seconds_counts_as_much_as_the_start(clips, base_encoder):
    first, second = (audio.load(path, 16_000).samples for path in clips["path"][:2])
    both = features_of(np.r_[np.tile(first, 22), np.tile(second, 22)], base_encoder)[0]
    ends = [features_of(np.tile(voice, 4), base_encoder)[0, 1:] for voice in (first, second)]
    assert both[0] > 60
    to_first, to_second = (np.linalg.norm(both[1:] - end) for end in ends)
    assert 0.5 < to_first / to_second < 2


def test_a_long_pause_is_not_taken_for_speech(clips, base_encoder):
    voice = audio.load(clips["path"][0], 16_000).samples
    brief, long = (
        features_of(np.r_[voice, np.zeros(16_000 * pause_s, np.float32), voice], base_encoder)[0]
        for pause_s in (1, 20)
    )
    assert long[0] == pytest.approx(brief[0], abs=0.1)
    assert np.corrcoef(long[1:], brief[1:])[0, 1] > 0.999


def test_the_number_of_cores_changes_no_feature(clips, base_encoder):
    samples = np.concatenate([audio.load(path, 16_000).samples for path in clips["path"][:8]])
    job = [(condition(samples, 16_000, 8000, 16_000),)]
    one, many = (
        next(machine.Workspace(processes=cores).run(EmbeddingFeatures(base_encoder), job, 1))
        for cores in (1, 4)
    )
    np.testing.assert_array_equal(one, many)


def test_training_hears_only_part_of_a_long_clip(clips, base_encoder):
    voices = np.hstack([audio.load(path, 16_000).samples for path in clips["path"][:15]])
    speech = condition(voices, 16_000, 4000, 16_000)
    whole = EmbeddingFeatures(base_encoder)(speech)
    part = EmbeddingFeatures(base_encoder, only_to_learn=True)(speech)
    assert part[0, 0] < 12 < 24 < whole[0, 0]
    np.testing.assert_array_equal(part[1:], whole[1:])


def test_recordings_unlike_its_own_get_the_ready_models_ages(model, settings, workspace):
    real = read_manifest(real_speech("common-voice") / "speakers.csv")[::200]
    adapted, ready = model.predict(real, workspace=workspace), machine.predict(real, **settings)
    assert (adapted.table["estimate"] - ready.table["estimate"]).abs().max() < 1
    assert any("come from the ready model" in note for note in adapted.notes)


def test_ten_young_speakers_do_not_rule_out_the_old(clips, workspace):
    young = clips[:10].assign(age=np.linspace(18, 35, 10))
    model = machine.train("whisper", young, options={"encoder": "base"}, workspace=workspace)
    assert model.estimator.head.age_range.high > 60
    assert model.estimator.fallback.head.age_range == READY_AGES


@pytest.mark.parametrize("kept_bytes", [0, 1_000_000])
def test_an_encoder_that_is_cut_short_is_named_and_deleted(
    base_encoder, tmp_path, monkeypatch, kept_bytes
):
    whole = network_file(base_encoder, None)
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", tmp_path)
    (damaged := tmp_path / "voxage" / whole.name).parent.mkdir()
    damaged.write_bytes(whole.read_bytes()[:kept_bytes])
    noise = np.random.default_rng(0).normal(0, 0.1, 16_000).astype(np.float32)
    # Its own folder, so that an encoder which other tests have loaded is not used.
    with pytest.raises(InputError, match="was damaged, and is deleted"):
        EmbeddingFeatures(base_encoder, folder=tmp_path)(condition(noise, 16_000, 8000, 16_000))
    assert not damaged.exists()
