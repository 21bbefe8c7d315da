"""Figures, each defined once as Vega-Lite, for the dashboard, the report, SVG, PNG and PDF."""

from .figure import FORMATS, Figure, save_figures
from .human import human_figures

__all__ = ["FORMATS", "Figure", "human_figures", "save_figures"]
