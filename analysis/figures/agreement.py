"""Where does each guesser put each voice? One scatter plot each, all on the same axes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..stats.errors import Errors
from ..stats.scores import Score
from .figure import Figure, Spec
from .marks import (
    MOST_POINTS,
    SQUARE,
    age_domain,
    category,
    chart,
    clipped,
    diagonal,
    in_lines,
    layer,
    quantity,
    thinned,
    tooltip,
)
from .theme import INK, MUTED, colour

MOST_CLIPS = 400
SIDE_PX = 210
TITLE_LETTERS = 28
COLUMNS = 3
TRUE_AGE = "True age (years)"


def estimates_against_age(
    scores: Sequence[Score], target: str = TRUE_AGE, ends: Sequence[float] = ()
) -> Figure:
    """`target` is the title of the x axis. The axes reach at least to `ends`."""
    ages = (each for score in scores for each in (score.errors.target, score.errors.estimate))
    domain = age_domain(*ages, ends)
    name = f"{scores[0].who.title}: estimate (years)" if len(scores) == 1 else "Estimate (years)"
    parts = [_part(score, target, name, domain) for score in scores]
    if len(parts) == 1:
        corner = {"type": "text", "align": "left", "x": 10, "y": 14, "text": _summary(scores[0])}
        heading = {"data": {"values": [{}]}, "mark": corner}
        picture = chart(*parts[0], heading, width=SQUARE, height=SQUARE)
    else:
        charts = [
            chart(*layers, width=SIDE_PX, height=SIDE_PX)
            | {"title": part_title(score.who.title, _summary(score))}
            for score, layers in zip(scores, parts, strict=True)
        ]
        picture = {"concat": charts, "columns": 2 if len(parts) == 4 else COLUMNS, "spacing": 28}
    caption = (
        "Perfect estimates would lie on the dashed line. A flatter solid line means that every "
        "voice is pulled towards the middle."
    )
    if any(each.errors.listener is None and len(each.errors) > MOST_CLIPS for each in scores):
        caption += f" Dots show {MOST_CLIPS} voices spread over the ages; figures use all."
    title = "Estimate against true age"
    return Figure("estimates-against-true-age", title, caption, _estimates(scores), picture)


def _estimates(scores: Sequence[Score]) -> pd.DataFrame:
    """A row for each clip and a column for each guesser. Single judgments are too many for it."""
    clips = max((each.errors.clips for each in scores), key=len)
    table = clips.table[["speaker", "clip", "speaker_age"]]
    for each in scores:
        if (errors := each.errors).listener is None:
            estimates = errors.by_clip(errors.estimate)
            table[each.who.title] = (
                estimates[clips.item] if len(estimates) < len(clips) else estimates
            )
    return table


def answer_counts(errors: Errors) -> pd.DataFrame:
    """How often each whole-year `estimate` met each `speaker_age`: a scatter plot of any size."""
    return _answer_dots(errors).drop(columns="speaker")


def _answer_dots(errors: Errors) -> pd.DataFrame:
    """The same, with the first `speaker` behind each dot.

    Somebody aged 20.6 is 20, as in the bands and the items. Many pairs are put in coarser cells.
    """
    ages, estimates = np.floor(errors.target), errors.estimate.round()
    axes = ["speaker_age", "estimate"]
    pairs = pd.DataFrame({"speaker_age": ages, "estimate": estimates, "clip": errors.clip})
    dots = fine = pairs.groupby(axes, as_index=False)["clip"].agg(n="size", clip="first")
    step = 1
    while len(dots) > MOST_POINTS:
        step += 1
        cells = fine.assign(**fine[axes] // step * step + (step - 1) / 2)
        dots = cells.groupby(axes, as_index=False).agg({"n": "sum", "clip": "first"})
    speakers = errors.clips.table["item"].to_numpy()[dots.pop("clip")]
    return pd.DataFrame(dots.assign(speaker=speakers))


def part_title(text: str, subtitle: str | None = None) -> Spec:
    """The heading of one part of a figure."""
    style = {"color": INK, "fontSize": 13, "fontWeight": 600, "frame": "group"}
    under = {"subtitle": subtitle, "subtitleColor": MUTED, "subtitleFontSize": 11.5}
    return {
        "text": in_lines([text], TITLE_LETTERS)[0].split("\n"),
        **style,
        **(under if subtitle else {}),
    }


def _part(score: Score, target: str, name: str, domain: tuple[int, int]) -> list[Spec]:
    errors = score.errors
    axes = {
        "x": quantity("speaker_age", target, domain),
        "y": quantity("estimate", name, domain) | {"title": in_lines([name], 50)[0].split("\n")},
    }
    draw = _voices if errors.listener is None else _answers
    layers = [diagonal(domain), draw(score, axes, tooltip(speaker_age=target, estimate="Estimate"))]
    if score.slope and score.intercept:
        ends = np.array([errors.target.min(), errors.target.max()])
        fitted = pd.DataFrame({"x": ends, "y": score.intercept.value + score.slope.value * ends})
        line = {"type": "line", "color": INK, "strokeWidth": 1.5} | clipped(domain, fitted["y"])
        layers.append(layer(line, fitted, x=quantity("x"), y=quantity("y")))
    return layers


def _voices(score: Score, axes: Spec, tips: list[Spec]) -> Spec:
    errors = score.errors
    names = errors.clips.table["item"].to_numpy()[errors.clip]
    rows = pd.DataFrame(
        {"speaker": names, "speaker_age": errors.target, "estimate": errors.estimate}
    )
    rows = thinned(rows.sort_values("speaker_age", kind="stable"), MOST_CLIPS)
    size = 42 if len(rows) < 120 else 16
    dot = {"type": "circle", "color": colour(score.who.family), "size": size, "cursor": "pointer"}
    tips = [category("speaker", "Speaker"), *tips]
    return layer(dot, rows, **axes, opacity={"value": 0.85}, tooltip=tips)


def _answers(score: Score, axes: Spec, tips: list[Spec]) -> Spec:
    """Every judgment, with answers that coincide drawn as one darker dot."""
    counts = _answer_dots(score.errors)
    darkest = max(float(counts["n"].quantile(0.98)), 2)
    faintest = 0.55 if len(counts) < 200 else 0.12
    shading = {"domain": [0, darkest], "range": [faintest, 0.95], "clamp": True}
    dot = {"type": "circle", "color": colour(score.who.family), "size": 28, "cursor": "pointer"}
    tips = [category("speaker", "Speaker"), *tips, *tooltip(n="Judgments")]
    opacity = quantity("n", scale=shading, legend=None)
    return layer(dot, counts, **axes, opacity=opacity, tooltip=tips)


def _summary(score: Score) -> str:
    figures = {"MAE {:.1f}": score.mae, "slope {:z.2f}": score.slope, "r {:z.2f}": score.r}
    return "  ·  ".join(form.format(each.value) for form, each in figures.items() if each)
