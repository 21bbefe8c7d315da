"""What lies behind the GMMs' estimates? The two further looks that their paper takes."""

from typing import Unpack

import numpy as np
import pandas as pd

from ...errors import InputError
from ..evaluation import PAPERS_SCALE
from ..features import extract
from ..model import Model, known_sexes
from ..training import Trainer, TrainingSettings
from ..workspace import DEFAULT_WORKSPACE, Workspace
from .estimator import FEWEST_TUNING_SPEAKERS, Gmm, GmmByLabel
from .mfcc import Mfcc
from .mixtures import Mixtures
from .readings import bias, corrected, mixed


def age_distributions(
    model: Model, clips: pd.DataFrame, *, workspace: Workspace = DEFAULT_WORKSPACE
) -> pd.DataFrame:
    """For each usable clip and each whole year: `clip,age,mixed,bias,corrected`.

    These are the paper's PA₀(x), BF(x) and PA(x), the last scaled to sum to 1.
    """
    gmm = model.estimator
    if not isinstance(gmm, Gmm):
        raise InputError(f"Only the GMMs estimate a distribution, and this model is {model.kind}.")
    usable = extract(Mfcc(), clips, model.bandwidth_hz, workspace)
    scores = gmm.score(usable.features, known_sexes(usable.clips).to_numpy(str))
    density = corrected(scores, gmm.known)
    curves = {
        "mixed": mixed(scores, gmm.known).ravel(),
        "bias": bias(scores, gmm.known).ravel(),
        "corrected": (density / density.sum(axis=1, keepdims=True)).ravel(),
    }
    rows = [usable.clips["clip"].tolist(), gmm.known.years.tolist()]
    return pd.DataFrame(
        curves, pd.MultiIndex.from_product(rows, names=["clip", "age"])
    ).reset_index()


def by_single_listeners(
    clips: pd.DataFrame,
    judgments: pd.DataFrame,
    labels: pd.DataFrame,
    **settings: Unpack[TrainingSettings],
) -> pd.DataFrame:
    """Run the label method on each listener's own answers: `listener,speakers,r,mae`.

    `labels` tells which speakers are noisy. A listener with under ten speakers is passed over.
    """
    trainer = Trainer.prepare("gmm-label", clips, labels, **settings)
    training, options = trainer.training(trainer.extraction), trainer.options
    mixtures, _ = Mixtures.fit(training, options.train_s)
    scores = mixtures.score_clips(training.features, options.test_s, training.progress)
    column_of_clip = training.clips.groupby("speaker").ngroup()
    rows = []
    for listener, answers in judgments.groupby("listener"):
        ages = training.clips["speaker"].map(answers.groupby("speaker")["estimate"].mean())
        heard = training.clips.assign(age=ages, age_sd=np.nan).dropna(subset="age")
        columns = np.unique(column_of_clip[heard.index])
        if len(columns) >= FEWEST_TUNING_SPEAKERS and heard["age"].nunique() > 1:
            own_scores = scores[np.ix_(heard.index.to_numpy(), columns)]
            heard["estimate"] = GmmByLabel.read_left_out(own_scores, heard, PAPERS_SCALE, options)
            mean = heard.groupby("speaker")[["age", "estimate"]].mean()
            mae = (mean["estimate"] - mean["age"]).abs().mean()
            rows.append((listener, len(mean), mean["estimate"].corr(mean["age"]), mae))
    return pd.DataFrame(rows, columns=["listener", "speakers", "r", "mae"])
