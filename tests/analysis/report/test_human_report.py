import base64
import re

import pytest

from voxage.analysis import human
from voxage.analysis.figures import human_figures
from voxage.analysis.report import human_report, human_sections, methods_paragraph, plain_text
from voxage.analysis.simulation.listeners import simulate_judgments

HOSTILE = "<script>alert(1)</script>\x1b[2J"


@pytest.fixture(scope="module")
def results():
    table = simulate_judgments(14, 30).assign(failed_checks=1)
    table[["listener", "speaker"]] += HOSTILE
    return human.analyze(
        table, human.AnalysisSettings(seed=7, models=("crossed",), mcmc_draws=1000)
    )


@pytest.fixture(scope="module")
def page(results):
    return human_report(results, title=HOSTILE)


def test_the_page_needs_nothing_else_and_ids_stay_text(page, results):
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="(.*?)"', page)
    )
    assert "\x1b" not in plain_text(human_sections(results))


def test_every_figure_is_drawn_with_the_warning_inside(page, results):
    pictures = [base64.b64decode(text).decode() for text in re.findall(r'base64,(.*?)"', page)]
    assert len(pictures) == len(human_figures(results)) == 14
    for picture in pictures:
        assert "Simulated listeners" in picture
        assert 'aria-roledescription="axis"' in picture


def test_the_page_shows_the_results(page, results):
    assert f"{results.accuracy.mae:.2f}" in page
    assert f">{results.reliability.icc_2_1.value:.3f}<" in page
    assert "failed attention checks (1)" in page


def test_the_methods_describe_only_what_ran(results):
    full = methods_paragraph(results)
    assert all(words in full for words in ("seed 7", "1,000 draws", "REML", "from 15 to 80"))
    table = simulate_judgments(14, 30, 10).drop(columns="speaker_age")
    bare = methods_paragraph(
        human.analyze(table.assign(noise="low", noisy_share=0.3), results.settings)
    )
    assert "more than 30% of their noise ratings" in bare
    assert not any(words in bare for words in ("Gibbs", "Panels", "MAE"))
