"""Two sets of simulated judgments, with what lme4, lmerTest, MCMCglmm and psych say of them."""

import json
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from voxage.analysis import human
from voxage.analysis.simulation.listeners import simulate_judgments

REFERENCE = Path(__file__).with_name("reference")


@pytest.fixture(scope="session", params=["complete", "sparse"])
def case(request):
    table = pd.read_csv(REFERENCE / f"{request.param}.csv")
    in_r = json.loads((REFERENCE / f"{request.param}.json").read_text("utf-8"))
    return SimpleNamespace(table=table, r=in_r, ours=human.analyze(table).to_dict())


@pytest.fixture
def paper():
    """Simulated listeners in the paper's design."""
    return simulate_judgments(seed=3)
