"""People who only look in keep nobody out, and only those who see it through count."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import event, select

from tests.support.admin import sign_in
from tests.support.listening import ApiListener, listener_row, listeners_of, rows, small_study
from tests.support.processes import voxage
from voxage.analysis.errors import InputError
from voxage.app.schema.listening import listener
from voxage.app.services import listening, studies
from voxage.app.services.listening import attendance
from voxage.app.services.listening.exclusions import decide
from voxage.app.services.results import read_records
from voxage.app.services.studies.launch import open_with_models

TARGET = "[design]\ntarget_ratings = 1\nclose_at_target = true\n"


def state(store, study):
    return studies.get_study(store, study.name).state


def exclude(store, study, pseudonym, excluded=True):
    decide(store, study, pseudonym, excluded=excluded, reason="A reason", decided_by="admin")


@pytest.mark.parametrize("count_unfinished", [False, True])
def test_a_drop_out_stops_counting_until_they_return(client, store, wait_minutes, count_unfinished):
    study = small_study(store, {"listeners": {"count_unfinished": count_unfinished}})

    def counts():
        own = select(listening.listener_counts(study.protocol, attendance.now())).where(
            listener.c.study_id == study.id
        )
        return [bool(each) for (each,) in rows(store, own.order_by(listener.c.id))]

    ApiListener.enrol(client, study).finish()
    leaver = ApiListener.enrol(client, study)
    leaver.answer()
    wait_minutes(30)
    assert counts() == [True, True]
    wait_minutes(31)
    assert counts() == [True, count_unfinished]
    ApiListener.enrol(client, study)
    assert counts() == [True, count_unfinished, True]
    leaver.answer()
    assert counts() == [True] * 3


def test_a_place_is_held_only_briefly_before_the_first_answer(client, store, wait_minutes):
    study = small_study(store, TARGET)
    ApiListener.enrol(client, study)
    assert listening.admission_to(store, study) is listening.Admission.FULL
    wait_minutes(6)
    ApiListener.enrol(client, study).answer()
    wait_minutes(50)
    assert listening.admission_to(store, study) is listening.Admission.FULL


def test_many_lapsed_sittings_are_released_in_several_steps(
    client, store, wait_minutes, monkeypatch
):
    monkeypatch.setattr(attendance, "_TRIALS_RELEASED_AT_ONCE", 4)
    study, commits = small_study(store), []
    for _ in range(7):
        ApiListener.enrol(client, study)
    wait_minutes(6)

    def note(connection):
        commits.append(connection)

    event.listen(store.engine, "commit", note)
    ApiListener.enrol(client, study)
    event.remove(store.engine, "commit", note)
    assert len(commits) == 4
    assert [bool(row.held_until) for row in listeners_of(store, study)] == [False] * 7 + [True]


def test_only_a_study_that_closed_itself_opens_again(client, store):
    study = small_study(store, TARGET)
    first = ApiListener.enrol(client, study)
    first.finish()
    assert state(store, study) == "closed"
    exclude(store, study, listener_row(store, first.token).pseudonym)
    assert state(store, study) == "open"
    second = ApiListener.enrol(client, study)
    second.finish()
    assert state(store, study) == "closed"
    listening.withdraw(store, second.token)
    third = ApiListener.enrol(client, study)
    third.finish()
    studies.stop_enrolment(store, study.name, "closed")
    listening.withdraw(store, third.token)
    assert state(store, study) == "closed"


@pytest.mark.parametrize("who_looks", ["a newcomer", "a researcher"])
def test_a_study_opens_again_when_its_last_hope_lapses(client, store, wait_minutes, who_looks):
    study = small_study(store, TARGET)
    late = ApiListener.enrol(client, study)
    wait_minutes(6)
    finisher = ApiListener.enrol(client, study)
    finisher.finish()
    late.answer()
    exclude(store, study, listener_row(store, finisher.token).pseudonym)
    assert state(store, study) == "closed"
    wait_minutes(61)
    if who_looks == "a newcomer":
        assert '"isOpen": true' in client.get(f"/s/{study.name}").text
    else:
        assert read_records(store, study).study.state == "open"
    assert state(store, study) == "open"


def test_everybody_is_told_why_nobody_can_begin(client, store):
    study = small_study(store, TARGET)
    setup = f"/admin/studies/{study.name}/setup"
    admin = sign_in(TestClient(client.app), store)
    first = ApiListener.enrol(client, study)
    assert "Every place is taken" in admin.get(setup).text
    assert '"isPaused": true' in client.get(f"/s/{study.name}").text

    first.finish()
    assert "Closed at its target" in admin.get(setup).text
    assert "Open again" not in admin.get(setup).text
    assert '"isPaused": false' in client.get(f"/s/{study.name}").text
    studies.stop_enrolment(store, study.name, "closed")
    open_with_models(store, study.name)
    assert studies.get_study(store, study.name).closed_itself
    assert "closed at its target" in voxage(store.settings, "study", "open", study.name).stdout


def test_excluding_and_withdrawing_at_once_do_not_deadlock(client, store):
    study = small_study(store)

    def try_to_exclude(pseudonym):
        with suppress(InputError):  # They were quicker.
            exclude(store, study, pseudonym)

    with ThreadPoolExecutor(2) as threads:
        for _ in range(15):
            token = listening.enrol(store, study, listening.Enrolment(consent=True))
            excluding = threads.submit(try_to_exclude, listener_row(store, token).pseudonym)
            threads.submit(listening.withdraw, store, token).result()
            excluding.result()
    assert not listeners_of(store, study)
