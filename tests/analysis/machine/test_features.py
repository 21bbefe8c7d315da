import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.support.needs import ON_WINDOWS
from voxage.analysis.corpus.audio import load
from voxage.analysis.errors import InputError
from voxage.analysis.machine import Workspace, cache
from voxage.analysis.machine.conditioning import Speech
from voxage.analysis.machine.features import extract, training_bandwidth_hz
from voxage.analysis.machine.gmm.mfcc import Mfcc
from voxage.analysis.machine.svr.smile import SmileFunctionals


def computed(clips, workspace, bandwidth_hz=4000):
    """How many clips were not in the cache."""
    steps = []
    extract(Mfcc(), clips, bandwidth_hz, workspace, lambda *step: steps.append(step))
    return len(steps)


def assert_same_features(one, other):
    assert len(one.features) == len(other.features) > 0
    for ours, theirs in zip(one.features, other.features, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5)


def test_an_interrupted_extraction_resumes(clips, tmp_path):
    def interrupt(step, done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        extract(Mfcc(), clips[:10], 4000, Workspace(tmp_path), interrupt)
    assert computed(clips[:10], Workspace(tmp_path)) == 6


def test_the_cache_goes_by_content_and_settings(clips, tmp_path):
    workspace = Workspace(tmp_path / "cache")
    assert computed(clips[:1], workspace) == 1
    moved = clips[:1].drop(columns="audio_hash").assign(path=str(tmp_path / "moved"))
    shutil.copy(clips["path"][0], tmp_path / "moved")
    assert computed(moved, workspace) == 0
    assert computed(moved, workspace, bandwidth_hz=8000) == 1
    shutil.copy(clips["path"][1], tmp_path / "moved")
    assert computed(moved, workspace) == 1


def test_another_version_of_the_library_computes_afresh(clips, tmp_path, monkeypatch):
    workspace = Workspace(tmp_path)
    assert [computed(clips[:1], workspace) for _ in range(2)] == [1, 0]
    monkeypatch.setattr(cache, "version", lambda library: "99")
    assert computed(clips[:1], workspace) == 1


def test_an_unfinished_or_damaged_cache_file_is_computed_again(clips, tmp_path):
    computed(clips[:2], Workspace(tmp_path))
    file = max(tmp_path.glob("*/*.npz"), key=lambda each: each.stat().st_size)
    whole = file.read_bytes()
    for damaged in (whole[:1000], whole[:1000] + bytes(100) + whole[1100:]):
        file.write_bytes(damaged)
        assert computed(clips[:2], Workspace(tmp_path)) == 1


def test_processes_give_what_one_process_gives(clips, workspace, tmp_path):
    together = extract(Mfcc(), clips, 8000, Workspace(tmp_path, processes=2))
    assert_same_features(together, extract(Mfcc(), clips, 8000, workspace))


def test_dask_workers_extract_without_our_disk(clips, workspace, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **settings) as cluster,
        distributed.Client(cluster) as client,
        distributed.get_task_stream(client) as stream,
    ):
        # The worker has another current folder, so these paths mean nothing to it.
        monkeypatch.chdir(tmp_path)
        ours = clips[:6].assign(path=[shutil.copy(p, f"{i}") for i, p in enumerate(clips.path[:6])])
        remote = Workspace(tmp_path / "cache", dask_scheduler=cluster.scheduler_address)
        extraction = extract(SmileFunctionals(), ours, 8000, remote)
    assert len(stream.data) == 6
    assert_same_features(extraction, extract(SmileFunctionals(), clips[:6], 8000, workspace))


def test_a_bad_dask_address_is_explained(clips, tmp_path):
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="No Dask scheduler answers at 'nonsense://'"):
        extract(Mfcc(), clips[:1], 4000, Workspace(tmp_path, dask_scheduler="nonsense://"))


def test_a_peak_at_full_scale_does_not_wrap_round():
    tone = np.sin(2 * np.pi * 200 * np.arange(8000) / 8000).astype(np.float32)
    speech = Speech(1.5 * tone, 8000, 4000)
    clipped = replace(speech, samples=speech.samples.clip(-1, 32767 / 32768))
    assert SmileFunctionals()(speech).shape == (6373,)
    np.testing.assert_array_equal(SmileFunctionals()(speech), SmileFunctionals()(clipped))


@pytest.mark.skipif(ON_WINDOWS, reason="needs a timer that sends a signal")
def test_ctrl_c_inside_opensmile_is_not_taken_for_a_bad_clip():
    speech = Speech(
        np.random.default_rng(0).normal(0, 0.05, 480_000).astype(np.float32), 8000, 4000
    )
    SmileFunctionals()(replace(speech, samples=speech.samples[:8000]))
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            SmileFunctionals()(speech)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def test_the_training_bandwidth_follows_the_sound(clips, workspace, tmp_path):
    narrow = clips[:4].assign(path=[str(tmp_path / f"{i}.wav") for i in range(4)])
    for source, target in zip(clips["path"], narrow["path"], strict=False):
        soundfile.write(target, load(source, 8000).resampled(44_100).samples, 44_100)
    narrow["audio_hash"] = list("abcd")
    assert training_bandwidth_hz(narrow, Workspace(tmp_path)) == 4000
    assert training_bandwidth_hz(clips, workspace) == 8000


def test_opensmile_works_when_it_is_installed_in_a_folder_that_is_not_ascii(tmp_path):
    import opensmile

    shutil.copytree(Path(opensmile.__file__).parent, tmp_path / "Jürgen 日本" / "opensmile")
    script = """if True:
        import os, sys, numpy as np
        sys.path.insert(0, sys.argv[1])
        import opensmile
        from voxage.analysis.machine.conditioning import Speech
        from voxage.analysis.machine.svr.smile import SmileFunctionals
        assert not opensmile.__file__.isascii()
        np.save("features.npy", SmileFunctionals()(Speech(np.load("samples.npy"), 8000, 4000)))
    """
    samples = np.random.default_rng(0).normal(0, 0.05, 8000).astype(np.float32)
    np.save(tmp_path / "samples.npy", samples)
    subprocess.run(
        [sys.executable, "-c", script, tmp_path / "Jürgen 日本"], cwd=tmp_path, check=True
    )
    here = SmileFunctionals()(Speech(samples, 8000, 4000))
    np.testing.assert_array_equal(np.load(tmp_path / "features.npy"), here)
