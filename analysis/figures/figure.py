"""How does one definition of a chart reach a browser, a notebook, a report and a journal?

Charts are plain Vega-Lite dictionaries, which take no time to build. vl-convert draws them.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ..drawing import svg_of
from ..errors import InputError
from ..provenance import Provenance
from ..tables import whole_file, write_table
from .converting import converting_apart
from .theme import CONFIG

Spec = dict[str, Any]

FORMATS = ("svg", "png", "pdf")
PRINT_PPI = 300
HALF_PAGE_PIXELS = 500
# As JSON spells them. vl-convert ends the process on a character that XML forbids.
_NOT_XML = re.compile(r"(\\\\)|\\(?:[bf]|u00[01][0-9a-f]|ufff[ef])")


@dataclass(frozen=True, eq=False)
class Figure:
    """A chart, the words that go with it, and the table behind it.

    `name` is fit for a file name. `mark` is a warning drawn inside the picture, so that it
    stays there when the picture is pasted somewhere else.
    """

    name: str
    title: str
    caption: str
    table: pd.DataFrame = field(repr=False)
    chart: Spec = field(repr=False)
    mark: str | None = None
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def spec(self) -> Spec:
        """The whole Vega-Lite specification, ready to be sent as JSON."""
        return {
            "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
            "description": self.title,
            "config": CONFIG,
            **self.chart,
            **({"title": self.mark} if self.mark else {}),
        }

    @property
    def wide(self) -> bool:
        """Does it need a page's whole width? Charts side by side state none of their own."""
        width = self.chart.get("width")
        return not isinstance(width, int) or width > HALF_PAGE_PIXELS

    def marked(self, provenance: Provenance) -> Self:
        return replace(self, mark=provenance.warning, provenance=provenance)

    def svg(self) -> str:
        return _drawn(_NOT_XML.sub(lambda found: found[1] or " ", json.dumps(self.spec)))

    def png(self, ppi: int = PRINT_PPI) -> bytes:
        import vl_convert

        return vl_convert.svg_to_png(self.svg(), ppi=ppi)

    def pdf(self) -> bytes:
        import vl_convert

        return vl_convert.svg_to_pdf(self.svg())

    def save(self, path: str | Path) -> None:
        """Write the picture in the format that the file's name ends with."""
        path = Path(path)
        drawers: dict[str, Callable[[], bytes]] = {
            ".svg": lambda: self.svg().encode(),
            ".png": self.png,
            ".pdf": self.pdf,
        }
        if (draw := drawers.get(path.suffix.lower())) is None:
            raise InputError(f"Cannot draw {path.name!r}: end its name in .svg, .png or .pdf.")
        with whole_file(path) as scratch:
            scratch.write_bytes(draw())

    def _repr_svg_(self) -> str:
        return self.svg()


@lru_cache(maxsize=48)
def _drawn(spec: str) -> str:
    """One layout serves a report's page, and the figure's SVG, PNG and PDF."""
    return svg_of(spec)


def save_figures(figures: Iterable[Figure], folder: Path) -> None:
    """Write each of the `figures` into `folder` in every format, with its table as CSV."""
    with saving_figures(folder) as save:
        save(figures)


@contextmanager
def saving_figures(folder: Path) -> Iterator[Callable[[Iterable[Figure]], None]]:
    """The same, while the caller goes on with other work. A name is saved only once."""
    folder.mkdir(parents=True, exist_ok=True)
    saved: dict[str, Future[None]] = {}
    with converting_apart(PRINT_PPI) as convert, ThreadPoolExecutor(1) as drawer:

        def save_one(figure: Figure) -> None:
            path = folder / f"figure-{figure.name}.svg"
            figure.save(path)
            convert(path)
            write_table(figure.provenance.mark(figure.table), path.with_suffix(".csv"))

        def save(figures: Iterable[Figure]) -> None:
            for figure in (each for each in figures if each.name not in saved):
                saved[figure.name] = drawer.submit(save_one, figure)

        yield save
        for each in saved.values():
            each.result()
