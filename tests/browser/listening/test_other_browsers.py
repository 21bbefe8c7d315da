"""One whole sitting, and a look at the dashboard, in each of the other two browser engines."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException, TimeoutException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.admin import link_for
from tests.support.listening import judgments_of, small_study
from tests.support.needs import missing

ALL_DRAWN = (
    "return [...document.querySelectorAll('[data-spec]')].every((c) => c.querySelector('svg'))"
)


def program(*names):
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    return missing(f"{names[0]} is not on the PATH")


@pytest.fixture
def firefox(tmp_path):
    # Firefox plays nothing without a sound device, so it is given one that discards the sound.
    (tmp_path / "alsa.conf").write_text("pcm.default { type null }")
    env = os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.set_preference("media.cubeb.backend", "alsa")
    service = webdriver.FirefoxService(program("geckodriver"), env=env)
    with webdriver.Firefox(options, service) as driver:
        yield driver


@pytest.fixture
def webkit():
    driver_path, xvfb_path = program("WebKitWebDriver"), program("Xvfb")
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    with subprocess.Popen([xvfb_path, "-displayfd", "1"], stdout=subprocess.PIPE) as xvfb:
        try:
            screen = {"DISPLAY": f":{int(xvfb.stdout.readline())}"}
            service = webdriver.WebKitGTKService(driver_path, env=os.environ | screen)
            with webdriver.WebKitGTK(options, service) as driver:
                yield driver
        finally:
            xvfb.terminate()


@pytest.fixture(params=["firefox", "webkit"])
def browser(request):
    return request.getfixturevalue(request.param)


def find(browser, path):
    def shown(_):
        return next((e for e in browser.find_elements(By.XPATH, path) if e.is_displayed()), None)

    try:
        wait = WebDriverWait(browser, 60, 0.1, [StaleElementReferenceException])
        return wait.until(shown)
    except TimeoutException:
        pytest.fail(f"no {path} on: {browser.find_element(By.TAG_NAME, 'main').text}")


def press(browser, name):
    find(browser, f"//button[normalize-space()='{name}' and not(@aria-disabled='true')]").click()


def play(browser):
    """On a busy machine, WebKitGTK very rarely starts nothing on a press, and gets a second one."""
    press(browser, "Play")
    hint = browser.find_element(By.ID, "missing")
    try:
        WebDriverWait(browser, 20, 0.05).until(lambda _: "Play the recording" not in hint.text)
    except TimeoutException:
        if not isinstance(browser, webdriver.WebKitGTK):
            raise
        press(browser, "Play")


def sit(browser, ages):
    for name in ("I agree, and want to take part", "Continue", "Play", "Continue", "Begin"):
        press(browser, name)
    for number, age in enumerate(ages, 1):
        find(browser, f"//p[.='Recording {number} of {len(ages)}']")
        play(browser)
        slider = find(browser, "//input[@type='range']")
        from_middle = round((slider.size["width"] - 32) * (age - 47.5) / 65)
        pointer = webdriver.ActionChains(browser)
        pointer.move_to_element_with_offset(slider, from_middle, 0).click().perform()
        press(browser, "Next")
    find(browser, "//p[contains(., 'All your answers are saved')]")


def test_a_whole_sitting_and_its_dashboard(browser, store, server, link):
    # The volume step's sound is FLAC, so both formats are played.
    study = small_study(store, 'trial.min_listening_s = 0.3\naudio.format = "mp3"', speakers=3)
    browser.get(link(study))
    sit(browser, [25, 48, 70])
    stored = judgments_of(store, study)
    assert [each.estimate for each in stored] == pytest.approx([25, 48, 70], abs=1)
    assert [each.plays for each in stored] == [1, 1, 1]
    # WebKit counts the encoder's padding.
    assert all(300 <= each.listened_ms <= 600 for each in stored), stored

    browser.get(f"{server.url}/age{link_for(store, 'researcher', f'/admin/studies/{study.name}')}")
    press(browser, "Sign in")
    find(browser, "//*[@data-spec]//*[local-name()='svg']")
    WebDriverWait(browser, 60).until(lambda _: browser.execute_script(ALL_DRAWN))
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
