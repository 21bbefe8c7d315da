"""The live pages in Chromium, against a real server with its content security policy."""

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.admin import bearer, follow_link, link_for
from tests.support.listening import listener_row, write_tones
from tests.support.processes import Server
from tests.support.results import EVERY_SPEAKER, add_model, answer, sit
from voxage.app.services import corpora, studies
from voxage.app.services.listening.rehearsal import simulate_listeners
from voxage.app.services.results.dashboard import refresh_slow_statistics
from voxage.app.settings import Settings
from voxage.app.storage import open_store

AWKWARD = "<img src=x> O'Neil/\"#?&"
LONG_NAMES = [f"wav2vec2-large-robust-fine-tuned-{end}" for end in ("one", "other")]
PATIENCE_MS = 60_000
EXPERIMENT = f'{EVERY_SPEAKER}[trial]\nasks_noise = true\n[[tests]]\nby = ["speaker_sex"]'
ALL_DRAWN = (
    "() => [...document.querySelectorAll('[data-spec]')].every((c) => c.querySelector('svg'))"
)
UNDER_A_LINE = """(dots) => dots.filter((dot) => {
    dot.scrollIntoView({ block: "center" });
    const { x, y, width, height } = dot.getBoundingClientRect();
    return document.elementFromPoint(x + width / 2, y + height / 2)?.closest(".mark-line");
}).length"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dashboard")
    store = open_store(Settings(home=folder / "home"))
    manifest = write_tones(folder / "tones", speakers=12)
    pd.read_csv(manifest).replace({"talker0": AWKWARD, "talker2": "NA"}).to_csv(
        manifest, index=False
    )
    corpora.import_corpus(store, manifest, "tones")
    studies.create_study(store, "été", "tones", config=EXPERIMENT, rehearsal=True)
    study = studies.open_study(store, "été")
    simulate_listeners(store, study, 6)
    for name in LONG_NAMES:
        add_model(store, study, name)
    add_model(store, study, "by-ear", "perceived")
    refresh_slow_statistics(store)
    with Server(store.settings) as server:
        yield store, study, server
    store.close()


@pytest.fixture(scope="module")
def page(site, chromium):
    store, _, server = site
    page, complaints = chromium.new_page(viewport={"width": 768, "height": 1100}), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", complaints.append)
    page.on("console", lambda said: "ERR_" in said.text or complaints.append(said.text))
    follow_link(page, server.url + link_for(store))
    yield page
    page.close()
    assert complaints == []


def open_tab(page, site, tab=""):
    page.goto(f"{site[2].url}/admin/studies/été{tab}")
    page.wait_for_function(ALL_DRAWN)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert [each["id"] for each in Axe().run(page).response["violations"]] == []


def shows(locator, text):
    expect(locator).to_contain_text(text, timeout=PATIENCE_MS)


def test_a_new_judgment_shows_without_disturbing_the_reader(site, page):
    store, study, _ = site
    open_tab(page, site)
    shows(page.locator("#chart-standings"), "Rehearsal with simulated listeners")
    shows(page.locator("#mixed-basis"), "Fitted on 72 judgments")
    page.click("#table-error-distributions summary")
    place = "document.getElementById('table-error-distributions').getBoundingClientRect().top"
    before = page.evaluate(place)
    page.evaluate("""() => {
        const chart = document.getElementById('chart-error-distributions');
        window.swaps = [];
        new MutationObserver(() => swaps.push(!!chart.querySelector('svg path')))
            .observe(chart, { childList: true });
    }""")

    token = sit(store, study, [80])
    shows(page.locator("#judgments"), "73")
    answer(store, token, [15])
    shows(page.locator("#judgments"), "74")
    page.wait_for_function("() => swaps.length > 0")
    assert all(page.evaluate("swaps")), "the chart was empty for a moment"
    expect(page.locator("#table-error-distributions table")).to_be_visible()
    expect(page.locator("#table-error-distributions summary")).to_be_focused()
    assert page.evaluate(place) == pytest.approx(before, abs=2)

    page.locator("#chart-ratings-per-speaker .mark-rect path").first.click()
    shows(page.locator("#speaker-guesses"), "Every guess")


def test_no_name_is_cut_and_one_listeners_dots_open_their_speaker(site, page):
    open_tab(page, site)
    assert not any("…" in text for text in page.locator(".chart").all_text_contents())
    shows(page.locator("#chart-panels-and-models"), "other")
    shows(page.locator("#provisional"), "Provisional")
    dots = page.locator("#chart-estimates-against-true-age .mark-symbol path")
    assert dots.evaluate_all(UNDER_A_LINE) == 0
    dots.first.click(force=True)
    shows(page.locator("#speaker-guesses"), "Every guess")
    page.keyboard.press("Escape")


def test_an_exploratory_test_is_marked_and_outlives_updates(site, page):
    page.goto(f"{site[2].url}/admin/studies/été")
    shows(page.locator("#test-1"), "Perceived age by speaker_sex")
    shows(page.locator("#test-1 .chart"), LONG_NAMES[1])
    page.get_by_label("depend on", exact=True).select_option("speaker_age")
    page.get_by_role("button", name="Test").click()
    shows(page.locator("#chart-explored"), "Exploratory, not a planned test")
    before = int(page.inner_text("#judgments"))
    sit(*site[:2], [40])
    shows(page.locator("#judgments"), str(before + 1))
    shows(page.locator("#explored"), "age depends on speaker_age")
    expect(page.get_by_label("depend on", exact=True)).to_have_value("speaker_age")


def test_search_matches_words_and_holds_after_back(site, page):
    open_tab(page, site, "/speakers")
    rows = page.locator("#speaker-table tbody tr:visible")
    assert max(each.bounding_box()["height"] for each in page.locator("button.speaker").all()) < 35
    for typed, count in {"nobody": 0, "11": 1, "Female": 6, "male": 6}.items():
        page.get_by_label("Find a speaker").fill(typed)
        expect(rows).to_have_count(count)
    page.get_by_role("link", name="Listeners").click()
    page.get_by_label("Find a listener or flag").fill("exclude")
    shows(page.locator("#listeners p:visible").last, "No listener matches")
    page.go_back()
    expect(page.get_by_label("Find a speaker")).to_have_value("male")
    expect(rows).to_have_count(6)


def test_a_speaker_can_be_heard_beside_every_guess(site, page):
    store, study, _ = site
    open_tab(page, site, "/speakers")
    page.get_by_role("button", name=AWKWARD).click()
    expect(page.locator("#speaker-name")).to_have_text(AWKWARD, timeout=PATIENCE_MS)
    shows(page.locator("#chart-guesses"), "(imported)")
    page.evaluate("window.audio = document.querySelector('audio'); audio.play()")
    page.wait_for_function("() => audio.ended || audio.error")
    heard_by = page.locator("#table-guesses tbody tr").count()
    sit(store, study, [50] * 12)
    expect(page.locator("#table-guesses tbody tr")).to_have_count(heard_by + 1, timeout=PATIENCE_MS)
    assert page.evaluate("audio.isConnected && audio.ended")
    page.keyboard.press("Escape")

    for _ in range(2):
        page.get_by_role("button", name="True age").click()
    shows(page.locator("#speaker-table tbody tr").first, "talker11")


def test_a_flagged_listener_is_found_excluded_and_restored(site, page):
    store, study, _ = site
    name = listener_row(store, sit(store, study, [33] * 12)).pseudonym
    open_tab(page, site, "/listeners")
    page.get_by_label("Find a listener or flag").fill(name)
    row = page.locator("#listener-table tbody tr:visible")
    shows(row, "nearly constant answers")
    for action, outcome in (("Exclude", "Excluded <b>"), ("Restore", "Restored <b>")):
        row.get_by_role("button", name=action).click()
        page.get_by_label("Reason").fill("<b>")
        page.keyboard.press("Enter")
        shows(row, outcome)


def test_the_page_says_when_it_is_cut_off_and_then_catches_up(site, page):
    open_tab(page, site, "/listeners")
    page.context.set_offline(True)
    shows(page.locator("#connection"), "may be out of date")
    name = listener_row(site[0], sit(*site[:2], [])).pseudonym
    page.context.set_offline(False)
    shows(page.locator("#listener-table"), name)
    expect(page.locator("#connection")).to_be_hidden()


def test_a_dialog_or_download_that_is_cut_off_says_so(site, page):
    page.goto(f"{site[2].url}/admin/studies/été/speakers")
    page.context.set_offline(True)
    page.get_by_role("button", name="talker3").click()
    shows(page.locator("#speaker-dialog"), "talker3 cannot be shown")
    page.context.set_offline(False)
    shows(page.locator("#speaker-name"), "talker3")
    page.goto(f"{site[2].url}/admin/studies/été/export")
    page.context.set_offline(True)
    page.get_by_role("link", name="Labels as CSV", exact=True).click()
    shows(page.locator("#download-problem"), "The server cannot be reached")
    page.context.set_offline(False)


def test_labels_download_from_the_export_tab(site, page):
    open_tab(page, site, "/export")
    with page.expect_download() as saved:
        page.get_by_role("link", name="Labels as CSV", exact=True).click()
    assert saved.value.suggested_filename == "été-REHEARSAL-labels.csv"
    snippet, names = page.inner_text("pre"), {"token": bearer(site[0])["Authorization"].split()[1]}
    exec(snippet, names)
    assert {AWKWARD, "NA"} <= set(names["labels"]["speaker"])
