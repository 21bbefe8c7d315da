"""What is the answer, in one sentence that claims only what the intervals support?"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from ..human.intervals import Estimate
from .contest import Contest
from .scores import Score

if TYPE_CHECKING:
    from .true_age import Comparison

Verdict = Literal["too early", "no model", "model", "listeners", "unclear"]

FEWEST_LISTENERS = 5
FEWEST_SPEAKERS = 10
SIGNIFICANCE = 0.05
# Whoever lacks more clips than this allows may have skipped the hard ones, so is not ranked.
SMALLEST_SHARE_OF_CLIPS = 0.9


@dataclass(frozen=True)
class Headline:
    verdict: Verdict
    sentence: str
    detail: str


def headline(comparison: "Comparison") -> Headline:
    listeners = comparison.listeners
    if listeners is None:
        return Headline("too early", "Too early to tell: nobody has rated yet.", _alone(comparison))
    rivals = [
        (model.score, model.against_listeners)
        for model in comparison.models
        if model.against_listeners and not model.score.who.is_constant
    ]
    # The middle of the range is last, and has every clip.
    everyone = comparison.models[-1].against_listeners
    if everyone is None or not _enough(listeners, everyone):
        return _too_early(comparison, listeners)
    judged = [each for each in rivals if _enough(*each)]
    if not judged:
        sentence = f"One listener misses a speaker's age by {listeners.mae.value:.1f} years."
        detail = f"That is the mean absolute error{_interval(listeners.mae)}. No model "
        detail += "has estimated enough of the rated clips yet." if rivals else "has finished yet."
        return Headline("no model", sentence, detail)
    whole = [
        each for each in judged if each[0].n_clips >= SMALLEST_SHARE_OF_CLIPS * listeners.n_clips
    ]
    uneven = comparison.far_from_uniform
    best = min(whole or judged, key=lambda each: _fairest(each[1], uneven).value)
    return _verdict(*best, n_models=len(judged), uneven=uneven)


def _enough(score: Score, contest: Contest) -> bool:
    return score.n_speakers >= FEWEST_SPEAKERS and contest.n_listeners >= FEWEST_LISTENERS


def _fairest(contest: Contest, uneven: bool) -> Estimate:
    return (contest.uniform_difference if uneven else None) or contest.difference


def _alone(comparison: "Comparison") -> str:
    models = [each.score for each in comparison.models if not each.score.who.is_constant]
    if not models:
        return "Listeners and models will appear here as soon as they have estimated an age."
    best = min(models, key=lambda each: (-each.n_clips, each.mae.value))
    return (
        f"Until they do, the models are scored on the whole test set, where {best.who.title} "
        f"misses by {best.mae.value:.1f} years on average."
    )


def _too_early(comparison: "Comparison", listeners: Score) -> Headline:
    return Headline(
        "too early",
        "Too early to tell.",
        f"So far {counted(comparison.n_listeners, 'listener')} gave "
        f"{counted(comparison.n_judgments, 'judgment')} of "
        f"{counted(listeners.n_speakers, 'speaker')}, missing by {listeners.mae.value:.1f} years "
        f"on average. A verdict needs {FEWEST_LISTENERS} listeners who are well under way, and "
        f"{FEWEST_SPEAKERS} speakers.",
    )


def _verdict(model: Score, contest: Contest, *, n_models: int, uneven: bool) -> Headline:
    """A model's win must survive having been picked as the best, and any skew in the ages."""
    name, gap, fairest = model.who.title, contest.difference, _fairest(contest, uneven)
    theirs, ours = f"{model.mae.value:.1f}", f"{contest.listeners_mae.value:.1f}"
    detail = f"The difference is {_signed(gap.value)} years{_interval(gap)}"
    detail += f", and {name} is the best of {n_models} models. " if n_models > 1 else ". "
    detail += _standing(contest)
    if all(_clear(each, SIGNIFICANCE / n_models) < 0 for each in (gap, fairest)):
        sentence = (
            f"{name} beats the average listener: it misses by {theirs} years, they by {ours}."
        )
        return Headline("model", sentence, detail)
    if all(_clear(each, SIGNIFICANCE) > 0 for each in (gap, fairest)):
        sentence = f"The average listener beats {name}: they miss by {ours} years, it by {theirs}."
        return Headline("listeners", sentence, detail)
    if _clear(gap, SIGNIFICANCE) != _clear(fairest, SIGNIFICANCE):
        detail += (
            " The test set's ages are uneven, and weighing all ages the same makes the difference "
            f"{_signed(fairest.value)} years{_interval(fairest)}."
        )
    elif _clear(gap, SIGNIFICANCE):
        detail += f" The best of {n_models} models could be this far ahead by chance."
    sentence = f"No clear winner: {name} misses by {theirs} years, the average listener by {ours}."
    return Headline("unclear", sentence, detail)


def _clear(difference: Estimate, significance: float) -> int:
    """The sign of a difference, or 0 if chance could have made it."""
    certain = difference.se == 0 and difference.value != 0
    if not certain and (difference.p is None or difference.p >= significance):
        return 0
    return 1 if difference.value > 0 else -1


def _standing(contest: Contest) -> str:
    beaten = f"Here it came closer than {contest.listeners_beaten:,} of {contest.n_listeners:,}"
    if contest.equal_panel_size:
        return f"{beaten} listeners, and as close as a panel of {contest.equal_panel_size:.1f}."
    if contest.panels_beaten > 1:
        return f"{beaten} listeners, and closer than a panel of {contest.panels_beaten}."
    return f"{beaten} listeners."


def _interval(estimate: Estimate) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    return f" (95% interval {_signed(estimate.low)} to {_signed(estimate.high)})"


def _signed(years: float) -> str:
    return f"{years:z.1f}".replace("-", "−")


def counted(n: int, noun: str) -> str:
    """
    >>> counted(1, "listener"), counted(1872, "judgment")
    ('1 listener', '1,872 judgments')
    """
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
