"""How do humans and machines compare, at a glance?

Every estimator has one colour in all of these, and is named next to its marks wherever there is
room, so that colour is never the only cue.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..ages import DECADE_YEARS, band_label, label_width
from ..comparison import Comparison, PerceivedComparison
from ..jsonable import records
from ..stats.guessers import CONSTANT_KINDS, Guesser
from ..stats.intervals import Estimate
from ..stats.panels import sizes_reached
from ..stats.scores import Score
from .accuracy import colours_of, error_distribution, panel_curve, widened
from .agreement import estimates_against_age, part_title
from .figure import Figure
from .marks import (
    MAE_TITLE,
    OWN_COLOUR,
    UNSTACKED,
    category,
    chart,
    coloured,
    in_lines,
    layer,
    most_lines,
    name_layer,
    quantity,
    tooltip,
)
from .theme import INK, colour

SHOWN_PANELS = (2, 5, 10)
ROW_PX = 36
WIDE = 640


def comparison_figures(comparison: Comparison) -> list[Figure]:
    """Every figure that the comparison so far supports, the most important first."""
    scores, panels, ages = _scores(comparison), comparison.panels, comparison.age_range
    hearing = [each for each in scores if not each.who.is_constant]
    humans = [each for each in (comparison.listeners, comparison.all_listeners) if each]
    models = [each.score for each in comparison.models if each.score.who.kind != "middle"]
    figures = [standings(comparison)]
    if drawn := [*humans, *sorted(models, key=lambda each: each.who.is_constant)]:
        figures.append(estimates_against_age(drawn, ends=[ages.low, ages.high - 1]))
    if panels is not None and len(panels) > 1:
        title = "How many listeners equal a model?"
        figures.append(replace(panel_curve(panels, models), name="panels-and-models", title=title))
    if hearing:
        figures.append(replace(error_distribution(hearing), name="error-distributions"))
        figures.append(mae_by_decade_and_sex(comparison.by_decade_and_sex, colours_of(hearing)))
    return [figure.marked(comparison.provenance) for figure in figures]


def estimates_against_perceived_age(comparison: PerceivedComparison) -> Figure:
    figure = estimates_against_age(comparison.models, "Listeners' mean (years)")
    return replace(
        figure,
        name="estimates-against-perceived-age",
        title="Machine against perceived age",
        caption=f"{comparison.what_was_learnt} {figure.caption}",
        table=figure.table.rename(columns={"speaker_age": "label"}),
    )


def standings(comparison: Comparison) -> Figure:
    """The one chart that answers the question."""
    columns = ["estimator", "kind", "colour", "mae", "low", "high", "clips"]
    rows = sorted(_standing_rows(comparison), key=lambda row: row[columns.index("mae")])
    table = pd.DataFrame(rows, columns=columns).astype({"low": float, "high": float})
    ends = table["high"].fillna(table["mae"])
    # Early intervals can be enormous, and must not squeeze the bars into nothing.
    longest = min(ends.max(), 1.6 * table["mae"].max()) or 1
    drawn = table.assign(
        name=in_lines(table["estimator"], 22),
        figure=table["mae"].map("{:.1f}".format),  # Vega would round a tie the other way
        end=ends.clip(upper=longest),
        strength=np.where(table["kind"].isin(CONSTANT_KINDS), 0.4, 1),
    )
    who = category(
        "estimator",
        axis={"labels": False, "ticks": False},
        scale={"paddingInner": 0.34, "paddingOuter": 0.2},
    )
    mae = quantity("mae", domain=(0, longest * 1.12)) | {"title": [MAE_TITLE, "Shorter is better"]}
    tips = [category("estimator", "Who"), *tooltip(mae="MAE", low="From", high="To", clips="Clips")]
    paint = {"color": OWN_COLOUR, "opacity": quantity("strength", scale=None), "tooltip": tips}
    whisker = layer(_WHISKER, drawn.dropna(), y=who, x=quantity("low"), x2={"field": "end"})
    layers = [
        layer({"type": "bar", "cornerRadiusEnd": 4}, drawn, y=who, x=mae | UNSTACKED, **paint),
        whisker | {"mark": _WHISKER | {"color": "white", "strokeWidth": 4, "opacity": 0.75}},
        whisker,
        name_layer(drawn, who, align="right", x=-10, fontSize=14),
        layer(_VALUE, drawn, y=who, x=quantity("end"), text=category("figure")),
    ]
    return Figure(
        "standings",
        "Who comes closest to the true age?",
        _standings_caption(comparison, set(table["kind"])),
        table.drop(columns=["kind", "colour"]),
        chart(
            *layers, width=WIDE, height=max(ROW_PX, 16 * most_lines(drawn["name"]) + 8) * len(table)
        ),
    )


def _standings_caption(comparison: Comparison, kinds: set[str]) -> str:
    middle = f"{comparison.age_range.middle:g}"
    return (
        f"Mean absolute error with 95% intervals, {comparison.scope}."
        + (" A panel averages its listeners' guesses." if "panel" in kinds else "")
        + (
            f" The grey bars never hear the voice: they guess the training mean, or {middle}."
            if "null" in kinds
            else f" The grey bar never hears the voice: it always guesses {middle}."
        )
    )


def _standing_rows(comparison: Comparison) -> list[tuple[Any, ...]]:
    def row(who: Guesser, mae: Estimate, clips: int, remark: str = "") -> tuple[Any, ...]:
        return who.title + remark, who.kind, colour(who.family), mae.value, mae.low, mae.high, clips

    scored = comparison.n_scored_clips
    rows = [
        row(
            each.who, each.mae, each.n_clips, f" ({each.n_clips:,} clips)" * (each.n_clips < scored)
        )
        for each in _scores(comparison)
    ]
    for panel in [] if comparison.panels is None else records(sizes_reached(comparison.panels)):
        if panel["size"] in SHOWN_PANELS:
            who = Guesser("panel", f"Panel of {panel['size']}", "panel")
            rows.append(
                row(who, Estimate(panel["mae"], panel["low"], panel["high"]), panel["clips"])
            )
    return rows


def mae_by_decade_and_sex(table: pd.DataFrame, colours: dict[str, str]) -> Figure:
    drawn = table[table["estimator"].isin(colours)]
    starts = [int(label.split("-")[0]) for label in table["decade"].unique()]
    width = label_width(table["decade"].iloc[0])
    decades = [band_label(start, width) for start in range(min(starts), max(starts) + 1, width)]
    # A decade without speakers keeps its place, and breaks the lines.
    everywhere = drawn[["estimator", "sex"]].drop_duplicates()
    drawn = everywhere.merge(pd.DataFrame({"decade": decades}), "cross").merge(drawn, "left")
    short = max(map(len, colours)) <= 24
    encoding = {
        "x": category("decade", "Speaker's age (years)", sort=decades, scale={"domain": decades}),
        "y": quantity("mae", MAE_TITLE, (0, max(drawn["mae"].max(), 1) * 1.08)),
        "color": coloured("estimator", colours) | {"legend": {"columns": 3 if short else 1}},
        "tooltip": [category("estimator", "Who"), *tooltip(mae="MAE", speakers="Speakers")],
    }
    line = {"type": "line", "strokeWidth": 2, "point": {"size": 45}}
    shape = category("estimator", scale={"domain": list(colours)})
    parts = [
        chart(layer(line, rows, **encoding, shape=shape), width=320, height=230)
        | {"title": part_title(_SEX_TITLES[str(sex)])}
        for sex, rows in drawn.groupby("sex")
    ]
    return Figure(
        "mae-by-decade-and-sex",
        "Whose age is hard to tell?",
        f"Mean absolute error by the speaker's {'decade' if width == DECADE_YEARS else 'age'} and "
        "sex. Each point rests on a few speakers, so read the trend rather than one point.",
        widened(table, ["sex", "decade"], "mae"),
        {"concat": parts, "columns": len(parts), "spacing": 28},
    )


def _scores(comparison: Comparison) -> list[Score]:
    humans = [comparison.listeners] if comparison.listeners else []
    return [*humans, *(model.score for model in comparison.models)]


_WHISKER = {"type": "rule", "color": INK, "strokeWidth": 1.5, "strokeCap": "round"}
_VALUE = {"type": "text", "align": "left", "dx": 7, "fontSize": 14, "fontWeight": 600}
_SEX_TITLES = {"female": "Female speakers", "male": "Male speakers", "not given": "Sex not given"}
