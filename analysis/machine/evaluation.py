"""What does a model say about speakers that it has never heard?

Every route here keeps a scored speaker out of training, and so out of feature selection, scaling,
rebalancing and tuning, which all happen inside an estimator's `fit`.
"""

from dataclasses import replace
from typing import Unpack

import pandas as pd

from ..ages import AgeRange
from ..corpus.splits import speaker_folds
from ..errors import InputError
from ..words import name_some
from .estimator import Estimates
from .features import extract
from .kinds import model_kind
from .model import Model, Predictions, tabulate, unheard_ages
from .training import Trainer, TrainingSettings, span, with_targets

PERCEIVED_FOLDS = 10
PAPERS_SCALE = AgeRange(0, 100)


def holdout(
    kind: str,
    train_clips: pd.DataFrame,
    test_clips: pd.DataFrame,
    *,
    labels: pd.DataFrame | None = None,
    **settings: Unpack[TrainingSettings],
) -> tuple[Model, Predictions]:
    """Train on one set of clips and predict the other. A speaker in both is only tested."""
    shared = train_clips["speaker"].isin(test_clips["speaker"])
    if len(train_clips) and shared.all():
        raise InputError(
            "Every training speaker is also a test speaker, which leaves nobody to train on. "
            "If they are different people, give them different ids."
        )
    trainer = Trainer.prepare(kind, train_clips[~shared], labels, **settings)
    extractor = model_kind(kind).estimator.extractor(trainer.options, trainer.workspace)
    test = extract(extractor, test_clips, trainer.bandwidth_hz, trainer.workspace, trainer.progress)
    sounds = trainer.extraction.clips.merge(test.clips["sound_hash"])["sound_hash"]
    both = pd.concat([trainer.extraction.clips, test.clips], ignore_index=True)
    _refuse_copies(both[both["sound_hash"].isin(sounds)])
    model = trainer.fit(trainer.extraction)
    predictions = model.estimate(test)
    notes = [*trainer.notes, *predictions.notes]
    if shared.any():
        names = name_some(train_clips.loc[shared, "speaker"])
        notes.append(f"Speakers in both sets were left out of training: {names}.")
    if len(ages := with_targets(test.clips, labels)["age"]):
        notes += unheard_ages(model.trained_ages, span(ages), "is tested on")
    return model, replace(predictions, left_out=model.left_out | test.left_out, notes=tuple(notes))


def cross_validate(
    kind: str,
    clips: pd.DataFrame,
    *,
    folds: int | None = 5,
    labels: pd.DataFrame | None = None,
    **settings: Unpack[TrainingSettings],
) -> Predictions:
    """Predict each clip that has an age, with a model trained on the other folds of speakers.

    With `folds=None`, each speaker is a fold.
    """
    trainer = Trainer.prepare(kind, clips, labels, **settings)
    return _out_of_fold(trainer, folds, shortcut=folds is None)


def predict_perceived(
    kind: str,
    clips: pd.DataFrame,
    labels: pd.DataFrame,
    **settings: Unpack[TrainingSettings],
) -> Predictions:
    """Predict how old each labelled speaker sounds, from the other speakers' labels.

    The GMMs leave out one speaker at a time, as in their paper; the other kinds, a tenth.
    """
    trainer = Trainer.prepare(kind, clips, labels, **settings)
    return _out_of_fold(trainer, PERCEIVED_FOLDS, shortcut=True)


def _out_of_fold(trainer: Trainer, folds: int | None, *, shortcut: bool) -> Predictions:
    everyone = trainer.extraction
    _refuse_copies(everyone.clips)
    if shortcut and (predictions := _leave_one_out(trainer)):
        return predictions
    fold_of_clip = _assign_folds(everyone.clips, folds, trainer.seed)
    parts: list[Predictions] = []
    for fold in sorted(set(fold_of_clip)):
        trainer.progress("Cross-validating", len(parts), fold_of_clip.nunique())
        model = trainer.fit(everyone.where(fold_of_clip != fold))
        parts.append(model.estimate(everyone.where(fold_of_clip == fold)))
    trainer.progress("Cross-validating", len(parts), len(parts))
    table = pd.concat([part.table for part in parts]).sort_values("clip", ignore_index=True)
    notes = (
        *_corpus_notes(trainer),
        *(f"In the last fold: {note}" for note in model.estimator.describe()),
        *model.notes_on(everyone),
    )
    means = {clip: mean for part in parts for clip, mean in part.training_means.items()}
    return Predictions(table, everyone.left_out, notes, means)


def _leave_one_out(trainer: Trainer) -> Predictions | None:
    everyone = trainer.extraction
    # A range taken from the labels would carry the scored speaker's own.
    training = replace(trainer.training(everyone), age_range=trainer.age_range or PAPERS_SCALE)
    found = model_kind(trainer.kind).estimator.leave_one_out(training, trainer.options)
    if found is None:
        return None
    estimates, notes = found
    table = tabulate(everyone.clips, Estimates(estimates)).sort_values("clip", ignore_index=True)
    ages = training.speaker_ages
    others = table["speaker"].map((ages.sum() - ages) / (len(ages) - 1))
    means = dict(zip(table["clip"], others, strict=True))
    return Predictions(table, everyone.left_out, (*_corpus_notes(trainer), *notes), means)


def _corpus_notes(trainer: Trainer) -> tuple[str, ...]:
    heard = span(trainer.extraction.clips["age"])
    return trainer.notes + unheard_ages(heard, trainer.age_range or heard, "was asked about")


def _assign_folds(clips: pd.DataFrame, folds: int | None, seed: int) -> "pd.Series[int]":
    """Blind to age, so that a speaker's own age cannot even choose whom their model learns from."""
    n_speakers = clips["speaker"].nunique()
    return speaker_folds(clips.assign(age=0.0), min(folds or n_speakers, n_speakers), seed=seed)


def _refuse_copies(clips: pd.DataFrame) -> None:
    """One recording under two ids would be tested on a model that has learnt it by heart."""
    copies = clips[clips.groupby("sound_hash")["speaker"].transform("nunique") > 1]
    if copies.empty:
        return
    names = copies["clip"] + " (speaker " + copies["speaker"] + ")"
    groups = names.groupby(copies["sound_hash"]).agg(lambda same: " = ".join(sorted(same)))
    raise InputError(
        f"The same audio is listed under different speakers, so a test would be unfair: "
        f"{name_some(groups)}. Remove the duplicates, or give them one speaker id."
    )
