import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from voxage.analysis import machine
from voxage.analysis.errors import InputError

KINDS = [kind for kind in machine.MODEL_KINDS if kind not in ("whisper", "ready")]

# Saved once from synthetic voices. Never write these again: every release must open them.
FORMAT_1 = Path(__file__).parent / "data" / "format-1"
KEPT = sorted(FORMAT_1.parent.glob("format-*/*.voxage"))


def with_member(source, target, name, content):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for member in old.namelist():
            new.writestr(member, content if member == name else old.read(member))
    return target


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_predicts_the_same(kind, clips, workspace, tmp_path):
    model, before = machine.holdout(kind, clips[4:], clips[:4], workspace=workspace)
    machine.save_model(model, tmp_path / "model")
    loaded = machine.load_model(tmp_path / "model")
    pd.testing.assert_frame_equal(
        loaded.predict(clips[:4], workspace=workspace).table, before.table
    )
    assert (loaded.options, loaded.notes) == (model.options, model.notes)


@pytest.mark.parametrize("path", KEPT, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_kept_models_still_give_their_answers(path, workspace, request):
    if has_encoder := path.stem not in KINDS:
        request.getfixturevalue("small_encoder" if path.parent == FORMAT_1 else "base_encoder")
    clip = pd.DataFrame([{"clip": "a", "speaker": "a", "path": str(FORMAT_1 / "voice.flac")}])
    predicted = machine.load_model(path).predict(clip, workspace=workspace)
    expected = json.loads(path.with_name("estimates.json").read_text("utf-8"))[path.stem]
    # Whisper's integer arithmetic magnifies the rounding in which processors differ.
    tolerance = 2 if has_encoder else 0.2
    assert predicted.table["estimate"][0] == pytest.approx(expected, abs=tolerance)


def test_a_pickled_array_is_not_opened(tmp_path):
    np.save(pickled := io.BytesIO(), np.array([{}], dtype=object))
    path = with_member(FORMAT_1 / "svr.voxage", tmp_path / "model", "0.npy", pickled.getvalue())
    with pytest.raises(InputError, match="not a voxage model"):
        machine.load_model(path)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ('{"format_version": 3}', "Upgrade voxage"),
        ('{"format_version": 1, "kind": "os.system"}', "no model 'os.system'"),
        ('{"format_version": 1, "kind": "null", "estimator": {"mean_age": "x"}}', "damaged"),
        ("[1]", "damaged"),
    ],
)
def test_other_documents_are_explained(document, message, tmp_path):
    path = with_member(FORMAT_1 / "null.voxage", tmp_path / "model", "model.json", document)
    with pytest.raises(InputError, match=message):
        machine.load_model(path)


def test_another_file_is_not_taken_for_a_model():
    with pytest.raises(InputError, match=r"voice\.flac is not a voxage model"):
        machine.load_model(FORMAT_1 / "voice.flac")
