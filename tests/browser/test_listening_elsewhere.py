"""One whole sitting in each of the other two browser engines, where they are installed."""

import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common import TimeoutException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.listening import judgments_of, small_study
from tests.support.processes import Server
from voxage.app.storage import open_store


def program(*names):
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    pytest.skip(f"{names[0]} is not on the PATH")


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


@pytest.mark.parametrize("engine", ["firefox", "webkit"])
def test_a_whole_sitting(request, engine, sqlite_settings):
    browser = request.getfixturevalue(engine)

    def find(path):
        def shown(_):
            return next(
                (e for e in browser.find_elements(By.XPATH, path) if e.is_displayed()), None
            )

        try:
            return WebDriverWait(browser, 30, poll_frequency=0.1).until(shown)
        except TimeoutException:
            pytest.fail(f"no {path} on: {browser.find_element(By.TAG_NAME, 'main').text}")

    def press(name):
        find(f"//button[normalize-space()='{name}' and not(@aria-disabled='true')]").click()

    with closing(open_store(sqlite_settings)) as store, Server(sqlite_settings) as server:
        study = small_study(store, "trial.min_listening_s = 0.3", speakers=3)
        browser.get(f"{server.url}/s/{study.name}")
        for name in ("I agree, and want to take part", "Continue", "Play", "Continue", "Begin"):
            press(name)
        for number, age in enumerate((25, 48, 70), 1):
            find(f"//p[.='Recording {number} of 3']")
            press("Play")
            slider = find("//input[@type='range']")
            from_middle = round((slider.size["width"] - 32) * (age - 47.5) / 65)
            webdriver.ActionChains(browser).move_to_element_with_offset(
                slider, from_middle, 0
            ).click().perform()
            press("Next")
        find("//p[contains(., 'All your answers are saved')]")
        stored = judgments_of(store, study)
    assert [each.estimate for each in stored] == pytest.approx([25, 48, 70], abs=1)
    assert [each.plays for each in stored] == [1, 1, 1]
    assert all(300 <= each.listened_ms <= 520 for each in stored), stored
