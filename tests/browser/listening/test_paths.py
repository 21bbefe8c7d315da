"""Whole sittings: on a phone, by keyboard, in Japanese, and as a preview."""

import re

from playwright.sync_api import expect

from tests.support.admin import follow_link, link_for
from tests.support.listener_page import (
    FROM_PROLIFIC,
    PHONE,
    PROLIFIC_EXIT,
    assert_accessible,
)
from tests.support.listening import (
    draft_study,
    estimates,
    judgments_of,
    listeners_of,
    right_intervals,
    small_study,
)
from voxage.app.services import studies


def test_a_paid_listeners_whole_path_on_a_phone_is_accessible(device, store, link):
    config = {
        "design": {"practice_trials": 1, "repeated_trials": 1, "break_every": 3},
        "trial": {"asks_noise": True},
        "checks": {"attention_checks": 1},
        "listeners": {"questions": [{"id": "q", "text": "Tired?", "choices": ["Very", "No"]}]},
        "prolific": {"completed_code": "DONE"},
    }
    study, me = small_study(store, config, preset="online", speakers=2), device(**PHONE)
    me.page.goto(link(study) + FROM_PROLIFIC)
    assert_accessible(me, "Headphones required")
    me.sees(re.compile(r"About \d+ MB of sound"))
    me.press("I agree, and want to take part")
    me.page.get_by_label("Your native language").fill("Cymraeg")
    me.page.get_by_label("Very").check()
    assert_accessible(me, "About you")
    me.press("Continue")
    assert_accessible(me, "Set your volume")
    me.set_volume()
    assert_accessible(me, "Headphone check")
    me.hear_rounds(right_intervals(store, me.token()))
    assert_accessible(me, "How it works")
    me.press("Begin")
    assert_accessible(me, "Practice 1 of 1")
    me.rate(30, "Low")
    assert_accessible(me, "That was the practice")
    me.press("Continue")
    for number in range(1, 5):
        me.sees(f"Recording {number} of 4")
        asked = re.search(r"slider to (\d+)", me.page.get_by_role("heading").inner_text())
        me.press("Play")
        me.page.get_by_role("slider").tap(position=me.slider_point(int(asked[1]) if asked else 48))
        me.page.get_by_label("High").check()
        if asked:
            assert_accessible(me, "Attention check")
        assert "DONE" not in me.page.content()
        me.press("Next")
        if number == 3:
            assert_accessible(me, "Time for a short break")
            me.press("Continue")
    me.page.wait_for_url(PROLIFIC_EXIT + "DONE")
    me.page.go_back()
    assert_accessible(me, "DONE")
    expect(me.page.get_by_text("taken back to Prolific")).to_be_hidden()

    (row,) = listeners_of(store, study)
    assert (row.failed_checks, row.answers) == (0, {"native_language": "Cymraeg", "q": "Very"})
    assert estimates(store, study).count(48) >= 3  # where the hidden thumb lies
    assert all(each.listened_ms >= 450 for each in judgments_of(store, study))


def test_the_keyboard_alone_is_enough_and_a_reload_resumes(device, store, link):
    study, me = small_study(store, speakers=2), device()
    keys, next_button = me.page.keyboard, me.page.get_by_role("button", name="Next")

    def press(text, *names):
        me.sees(text)
        for name in names:
            keys.press(name)

    me.page.goto(link(study))
    press("I agree", "Tab", "Enter")
    press("About you", "Tab", "3", "4", "Tab", "Space", "Enter")
    press("Set your volume", "Space")
    expect(me.page.get_by_role("button", name="Continue")).to_be_enabled()
    press("Set your volume", "Tab", "Tab", "Enter")
    press("How it works", "Tab", "Enter")
    press("Recording 1 of 2", "Space")
    me.sees("Choose an age.")
    expect(me.page.get_by_role("slider")).to_have_attribute("aria-valuetext", "No age chosen")
    expect(next_button).to_be_disabled()
    press("Recording 1 of 2", "6", "1", "ArrowRight")
    expect(me.page.get_by_role("slider")).to_have_attribute("aria-valuetext", "62 years")
    press("Recording 1 of 2", "Enter")
    me.sees("Recording 2 of 2")
    me.page.reload()
    press("Recording 2 of 2", "ArrowLeft", "End", "Enter", "Space")
    expect(next_button).to_be_enabled()
    press("Recording 2 of 2", "Enter")
    assert_accessible(me, "All your answers are saved")
    assert estimates(store, study) == [62, 80]
    assert [(row.age, row.sex) for row in listeners_of(store, study)] == [(34, "female")]


def test_a_japanese_study_with_blocked_storage_and_autoplay(device, store, link):
    config = 'text.language = "ja"\ntrial.autoplay = true'
    study, me = small_study(store, config, preset="minematsu", speakers=1), device(**PHONE)
    me.page.add_init_script(
        "Object.defineProperty(window, 'localStorage', {get() {throw Error()}})"
    )
    me.page.goto(link(study))
    for name in ("同意して参加する", "続ける", "再生", "続ける"):
        me.press(name)
    me.sees("再開できませんので")
    expect(me.page.get_by_text("続きから再開できます").filter(visible=True)).to_have_count(0)
    me.press("始める")
    me.choose(0)
    assert_accessible(me, "雑音の程度を選んでください")
    me.page.get_by_label("大きい").check()
    me.press("次へ")
    me.sees("すべての回答が保存されました")
    assert [(each.estimate, each.noise) for each in judgments_of(store, study)] == [(0, "high")]


def test_a_draft_can_be_previewed_and_nothing_is_stored(device, store, server):
    study, me = draft_study(store, speakers=2), device()
    preview = f"{server.url}/age/admin/studies/{study.name}/preview"
    assert me.page.goto(preview).status == 401
    follow_link(me.page, f"{server.url}/age{link_for(store, 'researcher', '/admin/account')}")
    writes = []
    me.page.on("request", lambda sent: sent.method != "GET" and writes.append(sent))
    me.begin(preview)
    me.rate(20)
    me.sees("Recording 2 of 2")
    me.rate(30)
    assert_accessible(me, "That was the preview")
    expect(me.page.get_by_text("answers are saved").filter(visible=True)).to_have_count(0)
    assert (writes, me.page.evaluate("localStorage.length")) == ([], 0)
    assert not listeners_of(store, study)


def test_a_full_study_says_so_before_consent(device, store, link):
    config = "design.target_ratings = 1\ndesign.close_at_target = true"
    study, newcomer = small_study(store, config, speakers=2), device()
    device().begin(link(study))
    newcomer.page.goto(link(study))
    newcomer.sees("Please come back later")


def test_a_paused_study_asks_people_to_come_back(device, store, link):
    study, me = small_study(store, speakers=1), device()
    me.page.goto(link(study))
    studies.stop_enrolment(store, study.name, "paused")
    me.enrol()
    assert_accessible(me, "Please come back later")
