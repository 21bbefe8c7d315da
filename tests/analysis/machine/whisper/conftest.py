import pytest

from tests.support.needs import missing
from voxage.analysis.errors import InputError
from voxage.analysis.machine.whisper.encoders import ENCODERS, network_file


def fetched(name):
    try:
        network_file(ENCODERS[name], None)
    except InputError as error:
        missing(f"Whisper's encoder cannot be had ({error})")
    return ENCODERS[name]


@pytest.fixture(scope="session")
def base_encoder():
    return fetched("base")


@pytest.fixture(scope="session")
def small_encoder():
    return fetched("small")
