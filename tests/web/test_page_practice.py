"""Practice on the page, in headless Chromium, against the real daemon. All speech here is synthetic."""

import csv
import re
import signal

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.harness import PATIENCE
from tests.web.browsing import LAPTOP, MARKUP, QUIET, button, held, press, until
from tractd.config.settings import load_settings
from tractd.profiles.audio_recording import AudioRecording
from tractd.profiles.enrolment import Enroller

pytestmark = pytest.mark.needs("chromium")

DROP_THE_SOCKET = """() => {
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function () { WebSocket.prototype.send = send; this.close(); };
}"""
STOP_THE_AUDIO_CLOCK = "void Object.defineProperty(BaseAudioContext.prototype, 'currentTime', { value: 0 })"
TONGUE_TOP = "document.querySelector('#side-tongue').getBBox().y"


def is_in_view(page, selector):
    box = page.locator(selector).bounding_box()
    return min(box["x"], box["y"]) >= 0 and box["y"] + box["height"] <= LAPTOP["height"]


def test_a_learner_practises_and_the_page_outlives_the_daemon(box, open_page):
    daemon = box.daemon().play(held("i", 0.6))
    page, stop_server = open_page()
    verdict, state = page.locator("#verdict"), page.locator("#picture-state")
    expect(page.locator("#caveat")).to_have_text(
        re.compile("table, not from measurement.*no basis for a diagnosis", re.S)
    )
    until(page, f"{TONGUE_TOP} < -27 && level.value > -40")
    expect(page.locator(".gauge").first).to_contain_text(re.compile(r"(2[89]|3[01]).. Hz"))
    press(page, "as in father")
    expect(verdict).to_have_text("Not yet")
    expect(page.locator("#side-target")).to_be_visible()
    daemon.play(QUIET)
    until(page, "level.value < -65")
    press(page, "as in see")
    expect(verdict).to_have_text("Say “see”")
    daemon.play(np.r_[QUIET, held("ɑ", 0.6), np.tile(QUIET, PATIENCE)])
    expect(page.locator("#count")).to_have_text("★ 0 of 1")
    page.keyboard.press("d")
    expect(verdict).to_have_text("Say “see”")
    daemon.play(np.r_[QUIET, held("i", 0.6), np.tile(QUIET, PATIENCE)])
    expect(verdict).to_have_text("Yes, that’s it!")
    expect(page.locator("#count")).to_have_text("★ 1 of 1")
    assert all(is_in_view(page, part) for part in ("#side", "#front", "#target-name", "#verdict", "#freeze", "#chart"))

    expect(state).to_have_text("Last try")
    until(page, f"{TONGUE_TOP} < -27")
    page.keyboard.press("f")
    expect(state).to_have_text("Frozen")
    daemon.play(held("ɑ", 0.6))
    expect(verdict).to_have_text("Not yet")
    assert page.evaluate(TONGUE_TOP) < -27
    page.locator("#moment").fill("0")
    until(page, f"{TONGUE_TOP} > -27")
    page.evaluate(STOP_THE_AUDIO_CLOCK)
    page.keyboard.press("h")
    expect(state).to_have_text("Replay")
    page.keyboard.press("f")
    expect(state).to_have_text("Frozen")

    daemon.finish(signal.SIGTERM)
    expect(page.locator("#notice")).to_contain_text("The daemon is not answering")
    daemon = box.daemon()
    expect(page.locator("#notice")).to_contain_text("The microphone has stopped")
    daemon.play(held("i", 0.6))
    expect(verdict).to_have_text("Yes, that’s it!")
    expect(page.locator("#notice")).to_be_hidden()

    with page.expect_websocket():
        page.evaluate(DROP_THE_SOCKET)
    expect(page.locator("#input-state")).to_have_text("Listening")
    expect(button(page, "as in see")).to_have_attribute("aria-pressed", "true")
    stop_server()
    expect(page.locator("#notice")).to_contain_text("lost its connection")
    assert daemon.process.poll() is None
    for width in (390, 768, 1024):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_kept_target_outlasts_stray_clicks_and_a_reload_and_tries_are_recorded(box, open_page):
    enroller = Enroller(load_settings())  # a calibration alone, since a synthetic vowel is nobody's voice
    enroller.calibrate("Ada", {"ee": enroller.answer("ee", AudioRecording.of(np.float32(held("i"))))})
    box.daemon().play(held("u", 0.6))
    page, _ = open_page()
    page.locator("#learner").select_option("Ada")
    press(page, "A new target")
    expect(page.locator("#verdict")).to_have_text("Got it")
    page.locator("#learner").press("k")
    page.keyboard.type(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#target-name")).to_contain_text(MARKUP)
    button(page, MARKUP).click()
    expect(page.locator("#verdict")).to_have_text("Yes, that’s it!")
    press(page, "as in see")
    expect(page.locator("#verdict")).to_have_text("Not yet")

    page.reload()
    expect(page.locator("#learner")).to_have_value("Ada")
    expect(button(page, MARKUP)).to_be_visible()
    expect(page.locator("#progress th[scope=row]")).to_have_count(2)
    expect(page.locator("#progress tr", has_text="see").locator("td").last).to_have_text(re.compile(r"0/\d+"))
    assert page.locator("main img, dialog img").count() == 0
    with page.expect_download() as download:
        press(page, "All tries")
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert {row["verdict"] for row in csv.DictReader(file)} >= {"match", "miss"}
