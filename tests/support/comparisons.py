"""Made-up predictions, and the comparison's figures worked out the slow, plain way."""

import numpy as np
import pandas as pd

from voxage.analysis.simulation.listeners import simulate_judgments

CLIP = ["clip", "speaker", "speaker_age", "speaker_sex"]


def simulated(n_listeners=36, n_speakers=52, per_listener=None, *, clips=1, seed=0, **options):
    judgments = simulate_judgments(n_listeners, n_speakers, per_listener, seed=seed, **options)
    # Unequal odds, so that some of a speaker's clips get more ratings than others.
    sentence = np.random.default_rng(seed).binomial(clips - 1, 0.35, len(judgments))
    return judgments.assign(clip=judgments["speaker"] + "/" + sentence.astype(str))


def predicted(judgments, model="whisper", *, noise_sd=5.0, slope=1.0, seed=0, **columns):
    clips = judgments[CLIP].drop_duplicates("clip").sort_values("clip", ignore_index=True)
    noise = np.random.default_rng([seed, 1]).normal(0, noise_sd, len(clips))
    estimates = 45 + slope * (clips["speaker_age"] - 45) + noise
    return clips.assign(model=model, estimate=estimates, **columns)


def by_speaker(rows):
    """Clip by clip, and then within the speaker."""
    rows = rows.assign(absolute_error=(rows["estimate"] - rows["speaker_age"]).abs())
    return rows.groupby(["speaker", "clip"])["absolute_error"].mean().groupby("speaker").mean()


def plain_mae(rows):
    return by_speaker(rows).mean()


def plain_uniform_mae(rows):
    speakers = rows.groupby("speaker")[["speaker_age", "speaker_sex"]].first()
    cells = [speakers["speaker_age"] // 5, speakers["speaker_sex"]]
    return by_speaker(rows).groupby(cells).mean().mean()


def together(*predictions):
    return pd.concat(predictions, ignore_index=True)
