"""Figures, each defined once as Vega-Lite, for the dashboard, the report, SVG, PNG and PDF."""

from typing import TYPE_CHECKING

from ..lazy import on_first_use

if TYPE_CHECKING:
    from .figure import FORMATS, Figure, save_figures
    from .human import human_figures
else:  # so that the web process can have the colours without SciPy
    __getattr__, __dir__ = on_first_use(__name__, "figure", "human")

__all__ = ["FORMATS", "Figure", "human_figures", "save_figures"]
