import pytest

from voxage.analysis.corpus import read_corpus
from voxage.analysis.machine import Workspace


@pytest.fixture(scope="session")
def clips(voices):
    """40 synthetic speakers, half of each sex, aged 15 to 79."""
    return read_corpus(voices)[:40]


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    """One cache for all these tests, so that each clip is analysed once."""
    return Workspace(tmp_path_factory.mktemp("features"), processes=1)
