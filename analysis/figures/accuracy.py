"""What do the errors look like? Huckvale and Webb's figures 4 and 5, and their tables."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..human import Accuracy, MixedModel
from ..stats.scores import Score, error_bin_years, error_shares
from .figure import Figure
from .marks import (
    DOT,
    LISTENERS,
    MAE_TITLE,
    OWN_COLOUR,
    SQUARE,
    by_sex,
    category,
    chart,
    clipped,
    in_lines,
    layer,
    most_lines,
    name_layer,
    quantity,
    rank_axis,
    rule,
    thinned,
    tooltip,
    whole_ticks,
)
from .theme import MUTED, colour

LINE_LABEL_GAP = 0.055  # As a share of the axis.
NAME_LETTERS = 20
ONE_BY_ONE = 300  # Listeners; more than these would merge into a band.


def colours_of(scores: Sequence[Score]) -> dict[str, str]:
    return {each.who.title: colour(each.who.family) for each in scores}


def widened(table: pd.DataFrame, keys: list[str], values: str) -> pd.DataFrame:
    """One column for each estimator, with rows and columns in the order of their appearance."""
    row = table.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    column, names = pd.factorize(table["estimator"])
    cells = np.full((row.max() + 1, len(names)), np.nan)
    cells[row, column] = table[values]
    firsts = table[keys].iloc[np.unique(row, return_index=True)[1]].reset_index(drop=True)
    return firsts.join(pd.DataFrame(cells, columns=names.astype(str)))


def error_distribution(scores: Sequence[Score]) -> Figure:
    """One histogram above another, all on the same scales."""
    colours, shares = colours_of(scores), error_shares(scores)
    bin_years = error_bin_years(scores[0].errors.clips)
    drawn = shares[shares["share"] > 0]
    rows = pd.DataFrame({"estimator": list(colours), "base": np.arange(len(colours))[::-1]})
    errors, heights = drawn["error"].to_numpy(), drawn["share"].to_numpy()
    place = pd.Index(rows["estimator"]).get_indexer(pd.Index(drawn["estimator"]))
    bases = len(rows) - 1 - place
    drawn = drawn.assign(
        base=bases,
        colour=np.array(list(colours.values()))[place],
        left=errors - 0.46 * bin_years,
        right=errors + 0.46 * bin_years,
        top=bases + 0.88 * heights / heights.max(),
    )
    step = 10 if bin_years > 1 else 2
    reach = step * math.ceil((drawn["error"].abs().max() + bin_years) / step)
    title = ["Estimate less true age (years)", "too young ← → too old"]
    error = quantity("left", domain=(-reach, reach), axis={"grid": False}) | {"title": title}
    base = quantity("base", domain=(0, len(rows)), axis=None)
    tips = [*tooltip(error="Error"), quantity("share", "Share", format=".1%")]
    corners = {"x": error, "x2": {"field": "right"}, "y": base, "y2": {"field": "top"}}
    rows["name"] = in_lines(rows["estimator"], NAME_LETTERS)
    lines = most_lines(rows["name"])
    layers = [
        layer({"type": "rule", "color": MUTED, "opacity": 0.35}, rows, y=base),
        layer("rect", drawn, **corners, color=OWN_COLOUR, tooltip=tips),
        rule("x", 0),
    ]
    if len(rows) > 1:
        layers.append(name_layer(rows, base, rise=7 * lines, align="right", x=-8))
    else:  # Alone, it has room for an axis.
        share = quantity("share", "Share of errors", axis={"format": "~%"})
        corners |= {"y": share, "y2": {"datum": 0}}
        layers = [layer("rect", drawn, **corners, color=OWN_COLOUR, tooltip=tips), rule("x", 0)]
    return Figure(
        "errors",
        "Which way do the errors go?",
        f"The share of errors in each {bin_years}-year bin, with speakers weighed equally. "
        "Good estimates are narrow, and centred on the dashed line.",
        widened(shares, ["error"], "share").fillna(0).sort_values("error", ignore_index=True),
        chart(*layers, height=max(280, max(52, 14 * lines + 10) * len(rows))),
    )


def mae_by_group(cells: pd.DataFrame, side: str) -> Figure:
    """From a `Breakdown`'s cells, for the "speaker" or the "listener"."""
    table = cells[["sex", "decade", "n", "speakers", "listeners"]].assign(
        mae=cells["speaker_mae"], low=cells["speaker_low"], high=cells["speaker_high"]
    )
    # Two or three people give a vast interval, which must not flatten everything else.
    top = max(float(np.ceil(table["mae"].max() * 1.5 / 5) * 5), 5)
    place = {
        "x": category("decade", f"{side.capitalize()}'s age (years)", sort=_decades(table)),
        **by_sex(table["sex"]),
    }
    bounded = table.dropna(subset="low")
    bars = layer(
        {"type": "rule", "strokeWidth": 1.5},
        bounded.assign(high=bounded["high"].clip(upper=top)),
        **place,
        y=quantity("low"),
        y2={"field": "high"},
    )
    cut = bounded[bounded["high"] > top].assign(high=top)
    arrow = {"type": "point", "shape": "triangle-up", "filled": True, "size": 45, "opacity": 1}
    arrows = [layer(arrow, cut, **place, y=quantity("high"))] if len(cut) else []
    dots = layer(
        DOT,
        table,
        **place,
        y=quantity("mae", MAE_TITLE, (0, top)),
        tooltip=tooltip(mae="MAE", low="From", high="To", **{f"{side}s": f"{side.title()}s"}),
    )
    caption = "Lines are 95% intervals."
    if arrows:
        caption += " Those with an arrow run past the top of the chart."
    if len(bounded) < len(table):
        caption += " A group with one speaker or one listener has none."
    title = f"Error by the {side}'s age and sex"
    return Figure(f"mae-by-{side}", title, caption, table, chart(bars, dots, *arrows))


def _decades(table: pd.DataFrame) -> list[str]:
    """Shorter names first, so that 0-9 < 90-99 < 100-109 < "not given"."""
    return sorted(set(table["decade"]), key=lambda name: (len(name), name))


def panel_curve(panels: pd.DataFrame, scores: Sequence[Score] = ()) -> Figure:
    """From `Panels.table`, with a line for each model. With none, there is room for the s.d."""
    models = pd.DataFrame(
        [(each.who.title, colour(each.who.family), each.mae.value) for each in scores],
        columns=["estimator", "colour", "mae"],
    ).astype({"mae": float})
    highest = max(panels["mae"].max(), *models["mae"], 1)
    ends = panels.assign(bottom=panels["mae"] - panels["sd"], top=panels["mae"] + panels["sd"])
    reach = ends[["high"] if scores else ["high", "top"]].fillna(0).to_numpy().max()
    # An early band can be enormous, and must not flatten the curve.
    top = max(highest * 1.12, min(highest * 1.6, reach * 1.03))
    models["name"] = in_lines(models["estimator"], NAME_LETTERS)
    gap = LINE_LABEL_GAP * top * most_lines(models["name"])
    models["label_at"] = _spread(models["mae"].to_numpy(), gap)
    sizes = whole_ticks(len(panels), 15) | {"grid": False}
    size = quantity("size", "Listeners in the panel", (0.7, len(panels) + 0.3), axis=sizes)
    mae, blue = quantity("mae", MAE_TITLE, (0, top)), colour("listeners")
    band = {"type": "area", "color": colour("panel"), "fillOpacity": 0.22}
    band |= clipped((0, top), panels["low"], panels["high"])
    line = {"type": "line", "color": blue, "strokeWidth": 2.5, "point": {"color": blue, "size": 45}}
    tips = tooltip(size="Listeners", mae="MAE", low="From", high="To", speakers="Speakers")
    level = {"type": "rule", "strokeWidth": 2, "strokeDash": [6, 3]}
    layers = [
        layer(band, panels.dropna(subset="low"), x=size, y=quantity("low"), y2={"field": "high"}),
        layer(level, models, y=mae, color=OWN_COLOUR, tooltip=tooltip(mae="MAE")),
        name_layer(models, quantity("label_at"), align="left", x="width", dx=7),
        layer(line, panels, x=size, y=mae, tooltip=tips),
    ]
    caption = "The error of a panel's mean estimate, with its 95% band."
    if scores:
        caption += " Where the curve crosses a model's dashed line, the two are equal."
    else:
        bars = {"type": "rule", "color": blue, "strokeWidth": 1.5}
        bars |= clipped((0, top), ends["bottom"], ends["top"])
        layers.append(layer(bars, ends, x=size, y=quantity("bottom"), y2={"field": "top"}))
        caption += " Bars show one s.d. between panels of these listeners."
    if panels["clips"].nunique() > 1:
        caption += " Larger panels rest on fewer clips."
    if (panels["high"] > top).any():
        caption += " The band runs past the top of the chart."
    return Figure("panels", "Error by the size of the panel", caption, panels, chart(*layers))


def _spread(heights: np.ndarray, gap: float) -> np.ndarray:
    """Move labels apart, keeping their order and their centre.

    >>> _spread(np.array([5.0, 9.0, 5.0]), 1).round(1).tolist()
    [4.7, 8.7, 5.7]
    """
    order, steps = np.argsort(heights, kind="stable"), gap * np.arange(len(heights))
    moved = np.empty(len(heights))
    moved[order] = np.maximum.accumulate(heights[order] - steps) + steps
    return np.asarray(moved - np.sum(moved - heights) / max(len(heights), 1))


def listeners_ranked(accuracy: Accuracy) -> Figure:
    table = accuracy.listeners.sort_values("mae", kind="stable")
    shown = thinned(table.assign(rank=np.arange(1, len(table) + 1)), ONE_BY_ONE)
    rank = rank_axis("Listeners, most accurate first", len(table))
    dots = layer(
        DOT | {"size": 40 if len(shown) <= 60 else 12},
        shown,
        x=rank,
        y=quantity("mae", MAE_TITLE),
        tooltip=[category("listener", "Listener"), *tooltip(mae="MAE", n="Judgments")],
    )
    caption = "Each listener's own error. The dashed line is that of one listener overall."
    picture = chart(rule("y", accuracy.speaker_mae.value), dots)
    return Figure("listeners", "Each listener's error", caption, table, picture)


def model_effects(model: MixedModel) -> Figure:
    table = model.coefficients[1:]
    names = table["term"].str.replace("_sex", ": ").str.replace("_decade", "s aged ")
    names = names.str.replace(r"(\w+): (\w+)", r"\2 \1s", regex=True).str.capitalize()
    shown, term = table.assign(name=names), category("name")
    effect = quantity("estimate", "Difference in absolute error (years)")
    lines = {"type": "rule", "color": LISTENERS, "strokeWidth": 1.5}
    picture = chart(
        rule("x", 0),
        layer(lines, shown, y=term, x=quantity("low"), x2={"field": "high"}),
        layer(DOT, shown, y=term, x=effect, tooltip=tooltip(estimate="Difference")),
        width=SQUARE,
        height=max(22 * len(table), 60),
    )
    references = ", ".join(
        model.contrasts.groupby("factor", sort=False)["against"].first().unique()
    )
    caption = f"Each group against its reference ({references}), with uncorrected 95% intervals."
    return Figure(
        f"{model.name}-model", f"Effects in the {model.name} model", caption, table, picture
    )
