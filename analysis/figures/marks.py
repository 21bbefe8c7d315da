"""Which few pieces of Vega-Lite are all the charts made of?"""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..ages import group_years
from .figure import Spec
from .theme import MUTED, SEX_COLOURS, colour

WIDTH = 440
HEIGHT = 280
SQUARE = 360
MOST_POINTS = 1500
MAE_TITLE = "Mean absolute error (years)"
LISTENERS = colour("listeners")
DOT: Spec = {"type": "circle", "color": LISTENERS, "size": 60, "opacity": 1}
OWN_COLOUR = {"field": "colour", "type": "nominal", "scale": None}
"""The channel for a table that holds each row's colour."""
UNSTACKED = {"stack": None}
"""For the length of a bar with round corners, which Vega-Lite would otherwise draw by clipping."""


def chart(*layers: Spec, width: int = WIDTH, height: int = HEIGHT) -> Spec:
    return {"width": width, "height": height, "layer": list(layers)}


def layer(mark: str | Spec, table: pd.DataFrame, **encoding: Any) -> Spec:
    """One mark for each row of the table. Only the columns that are encoded are embedded."""
    channels = [c for e in encoding.values() for c in (e if isinstance(e, list) else [e])]
    used = {channel.get("field") for channel in channels}
    columns = [name for name in table.columns if name in used]
    return {"data": data(table, columns), "mark": mark, "encoding": encoding}


def data(table: pd.DataFrame, names: Sequence[str]) -> Spec:
    """Rows for a chart, with no more digits than it can show."""
    values = [_cells(table[name].to_numpy()) for name in names]
    return {"values": [dict(zip(names, row, strict=True)) for row in zip(*values, strict=True)]}


def _cells(values: NDArray[Any]) -> list[Any]:
    cells = (values.round(4) if values.dtype.kind == "f" else values).astype(object)
    cells[pd.isna(values)] = None
    return list(cells)


def quantity(
    field: str, title: str | None = None, domain: Sequence[float] | None = None, **more: Any
) -> Spec:
    """A numeric channel. In layers that share an axis, one title is enough."""
    channel: Spec = {"field": field, "type": "quantitative"}
    if title:
        channel["title"] = title
    if domain is not None:
        channel["scale"] = {"domain": list(domain), "nice": False, "zero": False}
    return channel | more


def whole_ticks(largest: float, most: int = 7) -> Spec:
    """For an axis of counts. Vega halves a step when it is asked for more ticks than fit."""
    return {"tickCount": int(min(max(largest, 1), most)), "format": ",d"}


def rank_axis(title: str, count: int) -> Spec:
    """For a `rank` column that counts from 1."""
    axis = whole_ticks(count + 1, 5) | {"grid": False}
    return quantity("rank", title, (0, count + 1), axis=axis)


def category(field: str, title: str | None = None, **more: Any) -> Spec:
    """A channel of names, in the order of the table."""
    return {"field": field, "type": "nominal", "title": title, "sort": None} | more


def coloured(field: str, colours: dict[str, str]) -> Spec:
    """A colour channel with a legend, from each name to its colour."""
    return category(field, scale={"domain": list(colours), "range": list(colours.values())})


def by_sex(sexes: pd.Series) -> Spec:
    """The channels that colour a table's `sex` column and set the sexes side by side."""
    colours = {sex: shade for sex, shade in SEX_COLOURS.items() if sexes.eq(sex).any()}
    return {"color": coloured("sex", colours), "xOffset": category("sex", sort=list(colours))}


def tooltip(**titles: str) -> list[Spec]:
    """Numbers to show under the pointer, as field="title"."""
    return [quantity(field, title, format=".2~f") for field, title in titles.items()]


def in_lines(names: Iterable[str], letters: int) -> list[str]:
    """Long names are broken and never cut, since two may differ only in their ends.

    >>> in_lines(["SVR", "Whisper: all-speakers-v2"], 14)
    ['SVR', 'Whisper: all-\\nspeakers-v2']
    """
    return ["\n".join(textwrap.wrap(name, letters)) for name in names]


def most_lines(names: Iterable[str]) -> int:
    return max((name.count("\n") + 1 for name in names), default=1)


def name_layer(table: pd.DataFrame, y: Spec, *, rise: int = 0, **style: Any) -> Spec:
    """A table's `name` column, from `in_lines`, each centred on its place."""
    half_line = style.get("fontSize", 12) / 2 + 1
    lift = f"{-rise} - {half_line} * (length(split(datum.name, '\\n')) - 1)"
    mark = {"type": "text", "lineBreak": "\n", "dy": {"expr": lift}, **style}
    return layer(mark, table, y=y, text=category("name"))


def diagonal(domain: Sequence[float]) -> Spec:
    """The dashed line on which an estimate equals its target."""
    mark = {"type": "line", "color": MUTED, "strokeDash": [4, 4], "strokeWidth": 1}
    return layer(mark, pd.DataFrame({"age": domain}), x=quantity("age"), y=quantity("age"))


def rule(channel: str, at: float) -> Spec:
    """A dashed line across the chart, at one value of "x" or "y"."""
    mark = {"type": "rule", "color": MUTED, "strokeDash": [4, 4]}
    return layer(mark, pd.DataFrame({"at": [at]}), **{channel: quantity("at")})


def age_domain(*ages: ArrayLike) -> tuple[int, int]:
    """The round ends of an axis that holds all these ages.

    >>> age_domain([17, 64], [80, np.nan])
    (10, 90)
    >>> age_domain([6, 15])
    (4, 16)
    """
    years = np.concatenate([np.asarray(some, dtype=float).ravel() for some in ages])
    step = group_years(years)
    low, high = math.ceil(np.nanmin(years) / step) - 1, math.floor(np.nanmax(years) / step) + 1
    return max(low, 0) * step, high * step


def clipped(domain: Sequence[float], *values: ArrayLike) -> Spec:
    """For a mark that may leave its axis. A needless clip doubles the time that a PNG takes.

    >>> clipped((0, 10), [3, np.nan], [10]), clipped((0, 10), [-1, 3])
    ({'clip': False}, {'clip': True})
    """
    drawn = np.concatenate([np.asarray(some, dtype=float) for some in values])
    return {"clip": bool(np.any((drawn < domain[0]) | (drawn > domain[1])))}


def thinned(table: pd.DataFrame, most: int = MOST_POINTS) -> pd.DataFrame:
    """Evenly spaced rows, first and last included, when there are too many to draw."""
    if len(table) <= most:
        return table
    return table.iloc[np.linspace(0, len(table) - 1, most).round().astype(int)]
