import json

import pandas as pd
import pytest

from voxage.analysis import human
from voxage.analysis.errors import InputError
from voxage.analysis.figures import human_figures, save_figures
from voxage.analysis.figures.accuracy import panel_curve
from voxage.analysis.figures.marks import MOST_POINTS
from voxage.analysis.figures.theme import ESTIMATOR_COLOURS, colour
from voxage.analysis.machine.kinds import MODEL_KINDS
from voxage.analysis.simulation.listeners import simulate_judgments


def figures_of(table, **options):
    return human_figures(human.analyze(table, human.AnalysisSettings.live()), **options)


def test_a_large_study_embeds_few_points_and_loses_no_judgment():
    figures = figures_of(simulate_judgments(2000, 2000, 20))
    assert figures["estimates"].table["n"].sum() == 40_000
    for figure in figures.values():
        assert max(len(layer["data"]["values"]) for layer in figure.spec["layer"]) <= MOST_POINTS
        assert len(json.dumps(figure.spec, allow_nan=False)) < 100_000


def test_every_format_is_written_and_says_that_listeners_are_simulated(tmp_path):
    figure = figures_of(simulate_judgments(8, 10), only=["panels"])["panels"]
    save_figures([figure], tmp_path)
    assert (tmp_path / "figure-panels.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "figure-panels.pdf").read_bytes().startswith(b"%PDF")
    assert "Simulated listeners" in (tmp_path / "figure-panels.svg").read_text("utf-8")
    table = pd.read_csv(tmp_path / "figure-panels.csv")
    assert table["size"].tolist() == list(range(1, 9))
    assert table["warning"].str.startswith("Simulated").all()
    with pytest.raises(InputError, match="end its name in"):
        figure.save(tmp_path / "panels.gif")


def test_every_estimator_has_a_colour_of_its_own():
    names = {"listeners", "panel", *MODEL_KINDS}
    assert names <= ESTIMATOR_COLOURS.keys()
    assert len({colour(name) for name in [*names, "imported 0", "imported 1"]}) == len(names) + 2


def test_a_figure_is_clipped_only_where_a_mark_leaves_its_axes():
    figures = figures_of(simulate_judgments(36, 52))
    assert [name for name, figure in figures.items() if "clip-path" in figure.svg()] == []
    unsure = figures["panels"].table.assign(high=1_000)
    assert "clip-path" in panel_curve(unsure).svg()
