"""What do the listeners' errors look like? Huckvale and Webb's figures 3 to 5, and their tables."""

import numpy as np
import pandas as pd

from ..human import Accuracy, MixedModel, Panels
from ..human.accuracy import ERROR_BIN_YEARS
from .figure import Figure, Spec
from .marks import (
    MOST_POINTS,
    SQUARE,
    age_domain,
    by_sex,
    category,
    chart,
    diagonal,
    layer,
    quantity,
    rank_axis,
    rule,
    thinned,
    tooltip,
)
from .theme import INK, colour

LISTENERS = colour("listeners")
MAE_TITLE = "Mean absolute error (years)"
DOT: Spec = {"type": "circle", "color": LISTENERS, "size": 60, "opacity": 1}
ONE_BY_ONE = 300  # Listeners; more than these would merge into a band.


def estimates_against_age(accuracy: Accuracy) -> Figure:
    answers, step = accuracy.answers, 1
    while len(answers) > MOST_POINTS:
        step += 1
        places = accuracy.answers[["speaker_age", "estimate"]] // step * step + (step - 1) / 2
        answers = accuracy.answers["n"].groupby([places[c] for c in places]).sum().reset_index()
    domain = age_domain(answers["speaker_age"], answers["estimate"])
    largest_area = min(25 * step**2 + 10 * answers["n"].max(), 70 * step)
    dots = layer(
        DOT | {"opacity": 0.45},
        answers,
        x=quantity("speaker_age", "True age (years)", domain),
        y=quantity("estimate", "Estimated age (years)", domain),
        size=quantity("n", legend=None, scale={"range": [4, float(largest_area)]}),
        tooltip=tooltip(speaker_age="True age", estimate="Estimate", n="Judgments"),
    )
    layers = [dots, diagonal(domain)]
    caption = "Larger dots stand for more judgments. A right answer lies on the dashed line."
    if accuracy.slope and accuracy.intercept:
        slope, intercept = accuracy.slope.value, accuracy.intercept.value
        ages = answers["speaker_age"].agg(["min", "max"])
        ends = pd.DataFrame({"speaker_age": ages, "estimate": intercept + slope * ages})
        line = {"type": "line", "color": INK, "clip": True}
        layers.append(layer(line, ends, x=quantity("speaker_age"), y=quantity("estimate")))
        caption += f" The solid line has slope {slope:.2f} and intercept {intercept:.1f} years."
    picture = chart(*layers, width=SQUARE, height=SQUARE)
    return Figure("estimates", "Estimated against true age", caption, answers, picture)


def error_distribution(accuracy: Accuracy) -> Figure:
    table, half = accuracy.errors.histogram, ERROR_BIN_YEARS / 2
    reach = np.ceil((table["error"].abs().max() + half) / 10) * 10
    bars = layer(
        {"type": "rect", "color": LISTENERS, "stroke": "white", "strokeWidth": 1},
        table.assign(start=table["error"] - half, end=table["error"] + half)[table["n"] > 0],
        x=quantity("start", "Estimate less true age (years)", (-reach, reach)),
        x2={"field": "end"},
        y=quantity("share", "Share of judgments", axis={"format": "~%"}),
        y2={"datum": 0},
        tooltip=tooltip(error="Error", n="Judgments"),
    )
    caption = (
        f"Right of the dashed line, a voice was thought older than it is. The mean is "
        f"{accuracy.bias.value:+.1f} years and the s.d. {accuracy.errors.sd:.1f}."
    )
    return Figure("errors", "Distribution of errors", caption, table, chart(bars, rule("x", 0)))


def mae_by_speaker(accuracy: Accuracy) -> Figure:
    return _mae_by_group(accuracy.by_speaker.sex_and_decade, "speaker")


def mae_by_listener(accuracy: Accuracy) -> Figure:
    return _mae_by_group(accuracy.by_listener.sex_and_decade, "listener")


def _mae_by_group(table: pd.DataFrame, side: str) -> Figure:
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


def panel_curve(panels: Panels) -> Figure:
    table = panels.table
    spread = table.assign(bottom=table["mae"] - table["sd"], top=table["mae"] + table["sd"])
    axis = {"tickCount": min(len(table), 15), "tickMinStep": 1, "format": "d", "grid": False}
    size = quantity("size", "Listeners in the panel", (0.5, len(table) + 0.5), axis=axis)
    mae = quantity("mae", MAE_TITLE, scale={"zero": False})
    bars = {"type": "rule", "color": colour("panel"), "strokeWidth": 3}
    picture = chart(
        layer(bars, spread, x=size, y=quantity("bottom"), y2={"field": "top"}),
        layer({"type": "line", "color": LISTENERS}, table, x=size, y=mae),
        layer(DOT, table, x=size, y=mae, tooltip=tooltip(mae="MAE", speakers="Speakers")),
    )
    caption = f"The mean of {panels.draws:,} random panels of each size. Bars show one s.d."
    most, fewest = table["speakers"].iloc[[0, -1]]
    if fewest < most:
        caption += f" {most:,} speakers stand behind the first size and {fewest:,} behind the last."
    return Figure("panels", "Error by the size of the panel", caption, table, picture)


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
    caption = "Each listener's own error. The dashed line is that of all judgments together."
    picture = chart(rule("y", accuracy.mae.value), dots)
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
