import html
import re

import psutil
import pytest
from fastapi.testclient import TestClient

from tests.support.admin import bearer
from tests.support.listening import draft_study, listener_row, listeners_of, small_study
from tests.support.processes import wait_until
from tests.support.results import EVERY_SPEAKER, add_model, answer, pose_as, rehearsed, sit
from voxage.app.services import studies
from voxage.app.services.listening.exclusions import decide
from voxage.app.services.listening.rehearsal import simulate_listeners
from voxage.app.services.results.dashboard import refresh_slow_statistics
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


def words_of(client, study, tab=""):
    page = client.get(f"/admin/studies/{study.name}{tab}").raise_for_status().text
    return " ".join(
        html.unescape(re.sub(r"<[^>]*>", " ", re.sub(r"data-spec='.*?'", "", page))).split()
    )


def test_the_words_agree_with_the_counts_beside_them(client, store):
    study = small_study(store, EVERY_SPEAKER, rehearsal=True, speakers=12)
    simulate_listeners(store, study, 5)
    add_model(store, study, "null")
    pose_as(store, study, "null", "null")
    add_model(store, study, "by-ear", "perceived")
    words = words_of(client, study)
    assert "No model of true age has finished yet" in words
    assert "Models 0 besides the null model and 1 of perceived age" in words
    for name in ("a", "bb"):
        add_model(store, study, name)
    pose_as(store, study, "a", "svr", unfamiliar=True, low=0, high=99)
    words = words_of(client, study)
    assert ("best of 2 models" in words, "Models 2 besides" in words) == (True, True)
    assert "SVR: a was trained on nothing like 12 of the 12 clips" in words
    dialog = words_of(client, study, "/live/speaker?speaker=talker1")
    assert ("hollow diamond" in dialog, "90% from" in dialog, "95% from" in dialog) == (
        True,
        True,
        False,
    )
    assert "Provisional" in words
    studies.stop_enrolment(store, study.name, "closed")
    assert "Provisional" not in words_of(client, study)
    for row in listeners_of(store, study):
        decide(store, study, row.pseudonym, excluded=True, reason="all", decided_by="admin")
    words = words_of(client, study)
    assert ("nobody has rated" in words, "Not counted : 5 excluded" in words) == (False, True)
    assert "none of the listeners who have rated counts" in words


def test_a_childrens_study_is_shown_in_two_year_bands(client, store):
    config = "trial = {min_age = 6, max_age = 15}\n" + EVERY_SPEAKER + 'hears = "all"'
    study = rehearsed(store, 5, config, speakers=3, clips=5, ages=[6, 9, 10, 13, 15])
    cells = client.get(f"{api(study)}/results").json()["comparison"]["by_decade_and_sex"]
    assert {cell["decade"] for cell in cells} == {"6-7", "8-9", "10-11", "12-13", "14-15"}
    assert "errors in each 1-year bin" in words_of(client, study)


def test_without_true_ages_the_ready_model_stands_beside_the_labels(client, store):
    study = small_study(store, EVERY_SPEAKER, ages=[""])
    sit(store, study, [20, 30, 40, 50])
    add_model(store, study, "ready")
    pose_as(store, study, "ready", "ready")
    (ready,) = client.get(f"{api(study)}/results").json()["perceived"]["models"]
    assert (ready["who"]["title"], ready["n_speakers"]) == ("Ready model", 4)
    assert "The ready model estimates true age" in words_of(client, study)


def test_planned_tests_come_from_the_worker_and_any_other_is_exploratory(client, store):
    config = EVERY_SPEAKER + 'conditions = ["rate"]'
    study = rehearsed(store, config=config, speakers=8, clips=2, rate=["natural", "slow"])
    assert "waits for a worker" in client.get(f"{api(study)}/results").json()["tests"][0]["problem"]
    refresh_slow_statistics(store)
    (planned,) = client.get(f"{api(study)}/results").json()["tests"]
    now = client.get(f"{api(study)}/effects?by=rate").json()
    assert (now["effects"], now["exploratory"]) == (planned["effects"], False)
    assert list(planned["effects"]["models"]) == ["ours (imported)"]
    assert client.get(f"{api(study)}/effects?by=rate,speaker_sex").json()["exploratory"]
    refused = client.get(f"{api(study)}/effects?by=rat")
    assert (refused.status_code, "Did you mean 'rate'" in refused.text) == (422, True)


def test_what_a_page_or_a_format_leaves_out_is_said(client, store):
    study = small_study(store, EVERY_SPEAKER + "[trial]\nasks_noise = true", speakers=2)
    for _ in range(61):
        sit(store, study, [30, 31])
    assert (
        client.get(f"/admin/studies/{study.name}/live/speaker?speaker=talker1").text.count("<tr>")
        == 62
    )
    assert "leaves out" not in words_of(client, study, "/export")

    noisy = small_study(store, EVERY_SPEAKER + "[trial]\nasks_noise = true")
    answer(store, sit(store, noisy, [30] * 3), [40], noise="high")
    assert "spk2age leaves out 1 of the 4 speakers" in words_of(client, noisy, "/export")


def test_the_process_that_made_an_archive_ends_and_so_gives_its_memory_back(client, store):
    exports = f"{api(small_study(store))}/exports"
    client.get(f"{exports}/clips").raise_for_status()
    (pid,) = client.app.state.side_processes["exports"]._pool._processes
    client.get(f"{exports}/archive").raise_for_status()
    wait_until(lambda: not psutil.pid_exists(pid))


def test_a_side_process_that_was_killed_is_replaced(client, store):
    results = f"{api(small_study(store))}/results"
    before = client.get(results).json()
    (pid,) = client.app.state.side_processes["live"]._pool._processes
    psutil.Process(pid).kill()
    assert client.get(results).json() == before
