import os
import signal

import pytest
from fastapi.testclient import TestClient

from tests.support.admin import bearer
from tests.support.listening import draft_study, listener_row, small_study
from tests.support.results import EVERY_SPEAKER, add_model, answer, rehearsed, sit
from voxage.app.settings import Settings
from voxage.app.web.server import create_app


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """An admin's. It is shared, since each application starts side processes of its own."""
    app = create_app(Settings(home=tmp_path_factory.mktemp("routes") / "home"))
    with TestClient(app, headers=bearer(app.state.store)) as client:
        yield client


@pytest.fixture
def store(client):
    return client.app.state.store


def api(study):
    return f"/api/admin/studies/{study.name}"


def test_every_tab_opens_at_every_stage_of_a_study(client, store):
    def dashboard_of(study):
        pages = ["/speakers", "/listeners", "/export", "/live/speaker?speaker=talker1", ""]
        for path in ["/results", "/speakers", "/listeners", "/speaker?name=talker1"]:
            assert client.get(api(study) + path).json()["study"] == study.name
        answers = [client.get(f"/admin/studies/{study.name}{path}") for path in pages]
        assert [each.status_code for each in answers] == [200] * 5
        assert not any(word in each.text for each in answers for word in (">nan<", "None", "NaN"))
        return answers[-1].text

    assert "still a draft" in dashboard_of(draft_study(store))
    study = small_study(store, EVERY_SPEAKER)
    token = sit(store, study, [])
    assert "nobody has rated yet" in dashboard_of(study)
    add_model(store, study)
    assert "scored on the whole test set" in dashboard_of(study)
    answer(store, token, [44])
    assert "So far 1 listener gave 1 judgment of 1 speaker" in dashboard_of(study)
    full = dashboard_of(rehearsed(store))
    assert "ours (imported) beats a single listener" in full
    assert "waits for a worker" in full
    assert full.count("data-spec=") == full.count("Table and downloads") == 7
    assert full.count("Rehearsal with simulated listeners") == 7


def test_an_unchanged_study_answers_304_and_a_new_judgment_does_not(client, store):
    study = small_study(store, EVERY_SPEAKER)
    token = sit(store, study, [30])
    for path in (f"/admin/studies/{study.name}/live/dashboard", f"{api(study)}/results"):
        held = {"If-None-Match": client.get(path).headers["ETag"]}
        assert client.get(path, headers=held).status_code == 304
    answer(store, token, [31])
    assert (
        client.get(path, headers=held | {"Accept-Encoding": "identity"}).json()["n_judgments"] == 2
    )


def test_an_admin_excludes_and_restores_with_a_reason_and_every_figure_follows(client, store):
    study = small_study(store, EVERY_SPEAKER)
    sit(store, study, [30] * 4)
    name = listener_row(store, sit(store, study, [70] * 4)).pseudonym

    def put(excluded, reason, listener=name):
        wish = {"excluded": excluded, "reason": reason}
        return client.put(f"{api(study)}/listeners/{listener}/exclusion", json=wish).status_code

    def means():
        shown = client.get(f"{api(study)}/speakers").json()["speakers"]
        exported = client.get(f"{api(study)}/exports/labels?format=json").json()
        return {row["mean"] for row in shown + exported}

    assert [put(True, " "), put(True, "a\0b"), put(True, "why", "nobody")] == [422, 422, 404]
    assert means() == {50}
    assert (put(True, "<i>asleep</i>"), means()) == (204, {30})
    assert "&lt;i&gt;asleep" in client.get(f"/admin/studies/{study.name}/listeners").text
    assert (put(False, "woke up"), means()) == (204, {50})
    log = client.get(f"{api(study)}/exports/exclusions?format=json").json()
    assert [row["action"] for row in log] == ["excluded", "restored"]


def test_a_researcher_views_and_exports_but_neither_excludes_nor_sees_platform_ids(client, store):
    study = small_study(store, EVERY_SPEAKER)
    name = listener_row(store, sit(store, study, [30], participant_id="5f00prolific")).pseudonym
    tab, researcher = f"/admin/studies/{study.name}/listeners", bearer(store, "researcher")
    assert 'data-action="Exclude"' in client.get(tab).text
    for path in (tab, f"{api(study)}/listeners", f"{api(study)}/exports/listeners"):
        text = client.get(path, headers=researcher).text
        assert (name in text, "5f00prolific" in text, "data-action" in text) == (True, False, False)
    wish = {"json": {"excluded": True, "reason": "no"}, "headers": researcher}
    assert client.put(f"{api(study)}/listeners/{name}/exclusion", **wish).status_code == 403
    assert client.get(f"{api(study)}/exports/participants", headers=researcher).status_code == 403
    assert "5f00prolific" in client.get(f"{api(study)}/exports/participants").text


def test_figures_download_and_wrong_names_are_explained(client, store):
    study = rehearsed(store, listeners=2, speakers=4)
    picture = client.get(f"{api(study)}/figures/standings")
    assert picture.headers["Content-Type"] == "image/svg+xml"
    assert picture.headers["Content-Disposition"].endswith("-REHEARSAL-standings.svg")
    assert "One listener" in client.get(f"{api(study)}/figures/standings?format=csv").text
    for path, status in {"figures/pie": 404, "speaker?name=x": 404, "exports/x": 422}.items():
        assert client.get(f"{api(study)}/{path}").status_code == status


def test_a_side_process_that_was_killed_is_replaced(client, store):
    results = f"{api(small_study(store))}/results"
    before = client.get(results).json()
    (pid,) = client.app.state.side_processes["live"]._pool._processes
    os.kill(pid, signal.SIGKILL)
    assert client.get(results).json() == before
