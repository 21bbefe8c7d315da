"""How the live pages write numbers, tables and charts. Templates call these as `display.…`."""

from collections.abc import Iterable

import pandas as pd
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup, escape

from voxage.analysis.comparison import ModelResult
from voxage.analysis.figures import Figure
from voxage.analysis.figures.theme import colour
from voxage.analysis.human import Estimate
from voxage.analysis.report import Table
from voxage.analysis.report.blocks import MISSING
from voxage.analysis.report.tables import reml

__all__ = ["colour", "reml"]

ROWS_BEHIND_A_CHART = 60
_HEADINGS = {"mae": "MAE", "sd": "S.d.", "low": "95% from", "high": "to", "n": "Listeners"}


def number(value: Estimate | float | None, digits: int = 1, *, signed: bool = False) -> str:
    value = value.value if isinstance(value, Estimate) else value
    if value is None:
        return MISSING
    return f"{value:{'+' * signed}z.{digits}f}".replace("-", "−")


def whole(value: float | None) -> str:
    """An age as it was given: without decimals, unless it has some."""
    return MISSING if value is None else f"{round(value, 1):g}"


def interval(estimate: Estimate | None, digits: int = 1, *, signed: bool = False) -> str:
    if estimate is None or estimate.low is None:
        return ""
    return " to ".join(number(end, digits, signed=signed) for end in (estimate.low, estimate.high))


def best_first(models: Iterable[ModelResult]) -> list[ModelResult]:
    return sorted(models, key=lambda each: (each.score.who.is_constant, each.score.mae.value))


def spec(figure: Figure) -> Markup:
    """For an attribute in single quotes."""
    return htmlsafe_json_dumps(figure.spec, separators=(",", ":"))


def table_behind(figure: Figure) -> Table:
    return table_of(figure.table[:ROWS_BEHIND_A_CHART], figure.title)


def table_of(rows: pd.DataFrame, caption: str) -> Table:
    return Table(caption, rows.rename(columns=_heading), {"p": "p", "Speaker age": "g"})


def _heading(column: str) -> str:
    """Models' titles, which have a capital or a space, are kept as they are."""
    if column in _HEADINGS or len(column) <= 2 or " " in column or not column.islower():
        return _HEADINGS.get(column, column)
    return column.replace("_", " ").capitalize()


def body_rows(table: Table) -> Markup:
    """Many times as quick as a loop in a template, and these cells are most of a page."""
    starts = ['<td class="number">' if numeric else "<td>" for numeric in table.numeric]
    rows = (zip(starts, map(escape, row), strict=True) for row in table.cells)
    return Markup("".join("<tr>" + "".join(map("".join, cells)) for cells in rows))
