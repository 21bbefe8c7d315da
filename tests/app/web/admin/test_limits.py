import asyncio

import httpx
import pytest
from fastapi.testclient import TestClient
from sqlalchemy.exc import OperationalError

from tests.support.admin import bearer
from voxage.app.services import studies
from voxage.app.web.admin import guard
from voxage.app.web.server import create_app

PIECE = b" " * 100_000


def send_endlessly(app, method, path, headers):
    """The reply to a body that never ends, and how many bytes were taken before it."""
    taken = 0

    async def body():
        nonlocal taken
        while taken < 50_000_000:
            taken += len(PIECE)
            yield PIECE

    async def request():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            return await client.request(
                method, f"http://testserver{path}", content=body(), headers=headers
            )

    return asyncio.run(request()), taken


@pytest.mark.parametrize("stated", [True, False], ids=["length stated", "chunked"])
def test_a_large_request_is_refused_quickly(site, admin, stated):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in admin.cookies.items())}
    length = {"Content-Length": "50000000"} if stated else {}
    for path, headers in {
        "/api/studies/pilot/listeners": {"Content-Type": "application/json"},
        "/sign-in": form,
        "/admin/new-study": form | cookie,
        "/api/admin/studies": bearer(site.state.store),
    }.items():
        reply, taken = send_endlessly(site, "POST", path, headers | length)
        assert reply.status_code == 413, path
        assert "limit of 1 MB" in reply.json()["detail"]
        assert taken <= (0 if stated else 1_100_000)


def test_an_upload_has_its_own_limit_and_leaves_nothing_past_it(sqlite_settings):
    app = create_app(sqlite_settings.model_copy(update={"max_upload_mb": 3}))
    headers = bearer(app.state.store)
    with TestClient(app, headers=headers) as client:
        path = f"/api/admin/uploads/{client.post('/api/admin/uploads').json()['id']}/files?path="
        assert client.put(path + "a.wav", content=PIECE * 20).status_code == 204
        reply, taken = send_endlessly(app, "PUT", path + "b.wav", headers)
    assert (reply.status_code, taken) == (413, 1_100_000)
    assert "limit is 3 MB" in reply.json()["detail"]
    assert list(app.state.store.files.uploads.iterdir()) == []


def test_browsers_get_a_page_and_programs_get_json(stranger):
    page = stranger.get("/s/<b>", headers={"Accept": "text/html"})
    assert page.status_code == 404
    assert "&lt;b&gt;" in page.text
    assert "<b>" in stranger.get("/s/<b>").json()["detail"]


def test_failures_are_answered_without_their_details(site, site_store, monkeypatch):
    def failing_with(error):
        def fail(*_):
            raise error

        return fail

    client = TestClient(site, headers=bearer(site_store), raise_server_exceptions=False)
    monkeypatch.setattr(studies, "list_studies", failing_with(KeyError("private")))
    fault = client.get("/api/admin/studies")
    database_down = OperationalError("private", None, OSError("private"))
    monkeypatch.setattr(guard, "find_credential", failing_with(database_down))
    outage = client.get("/api/admin/studies")
    assert (fault.status_code, outage.status_code) == (500, 503)
    assert "private" not in fault.text + outage.text
