"""Where does each estimator put each voice? One scatter plot each, all on the same axes."""

import numpy as np
import pandas as pd

from ..comparison import Comparison, PerceivedComparison, Score
from ..comparison.entrants import ALL_LISTENERS, MIDDLE, ONE_LISTENER
from .figure import Figure, Spec
from .marks import SQUARE, age_domain, category, chart, diagonal, layer, quantity, thinned, tooltip
from .theme import INK, MUTED, colour

MOST_CLIPS = 400
MOST_ANSWER_DOTS = 1500
COARSE_YEARS = 3
SIDE_PX = 210
COLUMNS = 3
TRUE_AGE = "True age (years)"
OWN_COLOUR = {"field": "colour", "type": "nominal", "scale": None}
"""The channel for a table that holds each row's colour."""


def estimates_against_true_age(comparison: Comparison) -> Figure | None:
    table = comparison.clip_estimates
    table = table[table["estimator"] != MIDDLE.title]
    table["estimator"] = table["estimator"].cat.rename_categories(
        {ONE_LISTENER.title: ALL_LISTENERS.title}
    )
    scores = [comparison.all_listeners] if comparison.all_listeners else []
    models = [each.score for each in comparison.models if each.score.who.kind != "middle"]
    scores += sorted(models, key=lambda each: each.who.is_constant)
    if not scores and not comparison.listeners:
        return None
    ends = [comparison.age_range.low, comparison.age_range.high - 1]
    domain = age_domain(table["speaker_age"], table["estimate"], ends)
    parts = [_clips(each, table, "speaker_age", TRUE_AGE, domain) for each in scores]
    if comparison.listeners and comparison.answers is not None:
        parts.insert(0, _answers(comparison.listeners, comparison.answers, domain))
    return Figure(
        "estimates-against-true-age",
        "Estimate against true age",
        "Perfect estimates would lie on the dashed line. A flatter solid line means that every "
        f"voice is pulled towards the middle.{_thinning(scores)}",
        widened(table, ["speaker", "clip", "speaker_age"], "estimate"),
        _side_by_side(parts),
    )


def estimates_against_perceived_age(comparison: PerceivedComparison) -> Figure:
    table, title = comparison.clip_estimates, "Listeners' mean (years)"
    domain = age_domain(table["label"], table["estimate"])
    return Figure(
        "estimates-against-perceived-age",
        "Machine against perceived age",
        "These models learnt from the listeners' labels, and are judged by how well they agree "
        "with them. True ages play no part." + _thinning(list(comparison.models)),
        widened(table, ["speaker", "clip", "label"], "estimate"),
        _side_by_side([_clips(each, table, "label", title, domain) for each in comparison.models]),
    )


def widened(table: pd.DataFrame, keys: list[str], values: str) -> pd.DataFrame:
    """One column for each estimator, with rows and columns in the order of their appearance."""
    row = table.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    column, names = pd.factorize(table["estimator"])
    cells = np.full((row.max() + 1, len(names)), np.nan)
    cells[row, column] = table[values]
    firsts = table[keys].iloc[np.unique(row, return_index=True)[1]].reset_index(drop=True)
    return firsts.join(pd.DataFrame(cells, columns=names.astype(str)))


def part_title(text: str, subtitle: str | None = None) -> Spec:
    """The heading of one part of a figure."""
    style = {"color": INK, "fontSize": 13, "fontWeight": 600, "frame": "group", "limit": SIDE_PX}
    under = {"subtitle": subtitle, "subtitleColor": MUTED, "subtitleFontSize": 11.5}
    return {"text": text, **style, **(under if subtitle else {})}


def _clips(score: Score, table: pd.DataFrame, x: str, title: str, domain: tuple[int, int]) -> Spec:
    rows = thinned(table[table["estimator"] == score.who.title].sort_values(x), MOST_CLIPS)
    size = 42 if len(rows) < 120 else 16
    dots = layer(
        {"type": "circle", "color": colour(score.who.family), "size": size, "cursor": "pointer"},
        rows,
        x=quantity(x, title, domain),
        y=quantity("estimate", "Estimate (years)", domain),
        opacity={"value": 0.85},
        tooltip=[category("speaker", "Speaker"), *tooltip(**{x: title, "estimate": "Estimate"})],
    )
    return _part(score, dots, rows[x], domain)


def _answers(score: Score, counts: pd.DataFrame, domain: tuple[int, int]) -> Spec:
    """Every judgment, with answers that coincide drawn as one darker dot."""
    if len(counts) > MOST_ANSWER_DOTS:
        coarse = (counts[["speaker_age", "estimate"]] / COARSE_YEARS).round() * COARSE_YEARS
        counts = coarse.assign(n=counts["n"]).groupby(list(coarse), as_index=False).sum()
    darkest = max(float(counts["n"].quantile(0.98)), 2)
    faintest = 0.55 if len(counts) < 200 else 0.12
    shading = {"domain": [0, darkest], "range": [faintest, 0.95], "clamp": True}
    dots = layer(
        {"type": "circle", "color": colour("listeners"), "size": 28, "clip": True},
        counts,
        x=quantity("speaker_age", TRUE_AGE, domain),
        y=quantity("estimate", "Estimate (years)", domain),
        opacity=quantity("n", scale=shading, legend=None),
        tooltip=tooltip(speaker_age=TRUE_AGE, estimate="Estimate", n="Judgments"),
    )
    return _part(score, dots, counts["speaker_age"], domain)


def _part(score: Score, dots: Spec, targets: pd.Series, domain: tuple[int, int]) -> Spec:
    layers, figures = [diagonal(domain), dots], [f"MAE {score.mae.value:.1f}"]
    if score.slope and score.intercept:
        ends = np.array([targets.min(), targets.max()])
        fitted = pd.DataFrame({"x": ends, "y": score.intercept.value + score.slope.value * ends})
        line = {"type": "line", "color": INK, "strokeWidth": 1.5, "clip": True}
        layers.append(layer(line, fitted, x=quantity("x"), y=quantity("y")))
        figures.append(f"slope {score.slope.value:z.2f}")
    if score.r:
        figures.append(f"r {score.r.value:z.2f}")
    title = part_title(score.who.title, "  ·  ".join(figures))
    return chart(*layers, width=SIDE_PX, height=SIDE_PX) | {"title": title}


def _side_by_side(parts: list[Spec]) -> Spec:
    if len(parts) == 1:
        parts = [parts[0] | {"width": SQUARE, "height": SQUARE}]
    return {"concat": parts, "columns": 2 if len(parts) == 4 else COLUMNS, "spacing": 28}


def _thinning(scores: list[Score]) -> str:
    many = any(each.n_clips > MOST_CLIPS for each in scores)
    return f" Dots show {MOST_CLIPS} clips spread over the ages; figures use all." if many else ""
