"""What does a study's model learn from, and what does it predict?"""

import hashlib
import secrets
from dataclasses import replace
from importlib.metadata import version

import pandas as pd

from voxage.analysis.machine import Model, save_model
from voxage.analysis.machine.experiment import Experiment
from voxage.analysis.machine.kinds import model_kind
from voxage.analysis.machine.outcome import Outcome
from voxage.analysis.progress import Progress
from voxage.analysis.provenance import Provenance
from voxage.analysis.words import counted

from ...protocol.experiments import listed_columns
from ...storage import Store
from ..corpora import corpus_clips, fingerprint_of, require_recordings
from ..results import study_judgments
from ..results.findings import prepared
from ..studies import Study, scored_clips, study_by_id
from .runs import Run, RunResult, left_out_notes

_LIBRARIES = ("voxage", "numpy", "scipy", "scikit-learn", "opensmile", "onnxruntime", "soxr")


def compute_run(store: Store, run: Run, progress: Progress) -> RunResult:
    study = study_by_id(store, run.study_id)
    clips = with_conditions(corpus_clips(store, study.corpus_id), study)
    clips = Provenance(synthetic_voices=study.synthetic_voices).mark(clips)
    served = clips[clips["clip_id"].isin(scored_clips(store, study)["clip_id"])]
    learns = model_kind(run.kind).learns
    require_recordings(store, clips if learns else served)
    experiment = Experiment(
        run.kind,
        clips,
        age_range=study.protocol.age_range,
        options=run.options,
        seed=run.seed,
        workspace=store.settings.workspace,
        progress=progress,
    )
    if not learns:
        experiment = replace(experiment, test_clips=served)
    elif run.target == "perceived":
        judgments = prepared(study_judgments(store, study))
        experiment = replace(experiment, clips=served).judged_by(judgments)
    elif study.protocol.design.pool != "all":
        others = clips[~clips["speaker"].isin(served["speaker"])]
        experiment = replace(experiment, clips=others, test_clips=served)
    outcome = experiment.run()
    result = RunResult.of(
        outcome.predictions, served, _basis(outcome), _hash(outcome, clips, served)
    )
    if run.target == "perceived":
        result = _with_the_unrated(result, outcome, clips)
    versions = {library: version(library) for library in _LIBRARIES}
    result = replace(result, versions=versions, details=outcome.details)
    return replace(result, model_file=_save(store, outcome.model))


def with_conditions(clips: pd.DataFrame, study: Study) -> pd.DataFrame:
    """With a column for each of the study's conditions, under the name that its labels use."""
    listed = listed_columns(clips, study.protocol)
    return clips.assign(**{name: listed[name] for name in study.protocol.condition_columns})


def _with_the_unrated(result: RunResult, outcome: Outcome, clips: pd.DataFrame) -> RunResult:
    """Rate some, label the rest."""
    tried = {*outcome.predictions.table["clip"], *outcome.predictions.left_out}
    rest = clips[~clips["clip"].isin(tried)]
    if rest.empty:
        return result
    further = outcome.predict_further(rest)
    table = further.table.merge(rest[["clip", "clip_id"]], on="clip")
    note = (
        f"It also predicted {counted(len(table), 'clip')} that it did not learn from, each "
        "without that speaker's label."
    )
    notes = [*result.notes, note, *further.notes, *left_out_notes(further)]
    return replace(result, predictions=pd.concat([result.predictions, table]), notes=notes)


def _hash(outcome: Outcome, clips: pd.DataFrame, served: pd.DataFrame) -> str:
    labels = outcome.experiment.labels
    inputs = fingerprint_of(clips) + fingerprint_of(served)
    inputs += "" if labels is None else labels.to_csv(index=False)
    return hashlib.sha256(inputs.encode()).hexdigest()


def _basis(outcome: Outcome) -> str:
    """What the model learnt from, in words."""
    experiment, n_speakers = outcome.experiment, outcome.model.n_speakers
    if not n_speakers:
        return "It came trained, and learnt nothing from this study. It estimates true age."
    if experiment.labels is not None:
        return (
            f"Learnt from the labels of {n_speakers} speakers, as they stood after "
            f"{experiment.labels['n'].sum()} judgments. Each speaker was predicted without their "
            f"own label: {experiment.design}."
        )
    if experiment.test_clips is not None:
        return f"Trained on {n_speakers} speakers outside the test set."
    return (
        "No test set is kept apart, so each speaker was predicted by a model trained on other "
        f"speakers, in {experiment.design}. The saved model learnt from all of them."
    )


def _save(store: Store, model: Model) -> str:
    file_name = f"{model.kind}-{secrets.token_hex(6)}.voxage"
    save_model(model, store.files.model(file_name))
    return file_name
