import pytest
from fastapi.testclient import TestClient

from voxage.app.web.server import create_app


@pytest.fixture
def client(settings):
    with TestClient(create_app(settings)) as started:
        yield started


@pytest.fixture
def store(client):
    return client.app.state.store
