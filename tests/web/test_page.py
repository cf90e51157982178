"""The page in headless Chromium, against the real daemon. All speech here is synthetic."""

import re
import signal
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.harness import PATIENCE, RATE, line, wait_until
from tractd.config.settings import load_settings
from tractd.models.articulation import tract
from tractd.models.articulation.synthesis import synthesise
from tractd.profiles.store import Store
from tractd.protocol.control import Control
from tractd.training.tract_reference import train_own_reference
from tractd.web.model import geometry
from tractd.web.server import STATIC

pytestmark = pytest.mark.needs("chromium")

SOUNDNESS = Path(__file__).with_name("soundness.js")
MARKUP = "<img src=x onerror=alert(1)>"
DROP_THE_SOCKET = """() => {
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function () { WebSocket.prototype.send = send; this.close(); };
}"""
QUIET = np.random.default_rng(0).normal(0, 1e-4, RATE)


def held(ipa):
    return np.r_[synthesise(tract.VOWELS[ipa], 1.5), QUIET[: RATE // 4]]


def press(page, name):
    """By keyboard, as all of these tests work the page."""
    page.get_by_role("button", name=name).and_(page.locator("dialog *, body:not(:has([open])) *")).press("Enter")


def until(page, condition):
    wait_until(lambda: page.evaluate(condition))  # Playwright's own wait needs eval, which the page forbids


def test_a_learner_practises_and_the_page_outlives_the_daemon(box, visit):
    daemon = box.daemon().play(held("i"))
    page, ui = visit()
    expect(page.locator("#caveat")).to_have_text(re.compile("estimate from sound.*vowels only"), use_inner_text=True)
    until(page, "+side.style.getPropertyValue('--sure') > 0.8 && level.value > -40")
    until(page, "document.querySelector('#side-tongue').getBBox().y < -27")
    expect(page.locator("#f3-hertz")).to_have_text(re.compile(r"(2[89]|3[01]).. Hz"))
    press(page, "ɑ:")
    expect(page.locator("#advice")).to_have_text(re.compile("lower your tongue|pull your tongue back", re.I))
    expect(page.locator("#side-target")).to_be_visible()
    press(page, "i:")
    expect(page.locator("#advice")).to_have_text("That matches.")

    page.keyboard.press("f")
    daemon.play(held("u"))
    daemon.heard.drain()
    daemon.heard.wait_for("articulation", lambda m: m["measures"]["tongue_frontness"] < -4, state="tracked")
    assert page.evaluate("document.querySelector('#side-tongue').getBBox().y") < -27
    page.keyboard.press("k")
    expect(page.locator("#target-name")).to_contain_text("your own best try")
    expect(page.locator("#advice")).to_have_text(re.compile("forward", re.I))

    daemon.finish(signal.SIGTERM)
    until(page, "+side.style.getPropertyValue('--sure') < 0.1")
    expect(page.locator("#notice")).to_contain_text("The daemon is not answering")
    daemon = box.daemon()
    expect(page.locator("#notice")).to_contain_text("The microphone has stopped")
    daemon.play(held("i"))
    expect(page.locator("#advice")).to_have_text("That matches.")
    expect(page.locator("#notice")).to_be_hidden()

    with page.expect_websocket():
        page.evaluate(DROP_THE_SOCKET)
    expect(page.locator("#input-state")).to_have_text("Listening")
    ui.terminate()
    assert ui.wait(PATIENCE) == 0
    expect(page.locator("#notice")).to_contain_text("lost its connection")
    assert daemon.process.poll() is None
    for width in (390, 768, 1024):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_person_whose_name_is_markup_from_enrolment_to_being_forgotten(box, visit):
    control = Control(load_settings())
    daemon = box.daemon().play(np.r_[line(0), QUIET, line(3), QUIET], speed=5)
    page, _ = visit()
    press(page, "Enrol a voice")
    page.keyboard.type(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text(f"{MARKUP} is enrolled")
    press(page, "Done")
    for place in ("#speaker-name", "#timeline", "#people", "#fitted-to"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    expect(page.locator("#confidence")).to_contain_text("% sure")
    expect(page.locator(".lane:not(.stranger) .turn:not(.open)").first).to_be_attached()

    page.locator("#chosen-speaker").select_option(MARKUP)
    page.locator("#pause-learning").press("Space")
    wait_until(lambda: (control.status().speaker, control.status().adapt) == (MARKUP, False))

    daemon.play(np.r_[held("i"), QUIET], speed=5)
    press(page, "Calibrate")
    press(page, "Record")
    expect(page.locator("dialog")).to_contain_text("2 of")
    press(page, "Skip")
    press(page, "Record")
    expect(page.locator("#dialog-problem")).to_contain_text("did not sound like")
    press(page, "Finish")
    expect(page.locator("dialog")).to_contain_text("Calibrated from 1 of")
    press(page, "Done")
    assert Store(load_settings().store_path).entries()[0].calibrations == 1
    assert page.locator("main img, dialog img").count() == 0

    press(page, "Reset")
    page.keyboard.press("Space")
    press(page, "Reset")
    wait_until(lambda: Store(load_settings().store_path).entries()[0].calibrations == 0)
    expect(page.get_by_role("button", name=f"Reset {MARKUP}")).to_be_focused()
    press(page, "Rename")
    page.get_by_label("Name", exact=True).fill("Ada")
    page.keyboard.press("Enter")
    expect(page.locator("#chosen-speaker")).to_have_value("Ada")

    daemon.play(line(1))
    press(page, "Enrol a voice")
    page.keyboard.type("Cancelled")
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text("Talk now")
    page.keyboard.press("Escape")
    press(page, "Forget Ada")
    press(page, "Forget")
    expect(page.locator("#people-note")).to_contain_text("Nobody is enrolled")
    assert Store(load_settings().store_path).entries() == []


def test_a_reference_that_only_the_daemon_knows_is_shown_as_traces(home, visit):
    channels = ["tip_x", MARKUP]
    for number in range(5):
        audio = home.write(f"corpus/{number}.wav", line(number))
        track = np.random.default_rng(number).normal(size=(len(line(number)) * 100 // RATE, 2))
        np.save(audio.with_suffix(".npy"), track)
    reference = home.path / "own.npz"
    train_own_reference(home.path / "corpus", reference, track_rate=100, channels=channels, progress=lambda *_: None)
    home.daemon("--reference", reference).play(line(0))
    page, _ = visit()
    expect(page.locator(".trace strong")).to_have_text(channels)
    until(page, "document.querySelector('.trace polyline').getBBox().height > 0")
    expect(page.locator("#side")).to_be_hidden()
    assert "vowels only" not in page.locator("#caveat").inner_text()
    press(page, "Calibrate John")
    expect(page.locator("#dialog-problem")).to_contain_text("the same --reference")


def test_the_drawing_follows_the_model_and_stays_whole_at_the_extremes(chromium):
    rng = np.random.default_rng(0)
    natural, extreme = [*tract.VOWELS.values(), tract.REST], rng.choice([-1, 1], (30, 7)) * tract.PARAM_LIMIT

    def case(shape, surface):
        params = dict(zip(tract.PARAMS, shape.tolist(), strict=True))
        return {"params": params, "surface": surface, "lipGap": 10 * tract.lips(shape)[0]}

    cases = [case(shape, (tract.tongue(shape)[5:] * (10, -10)).tolist()) for shape in natural]
    cases += [case(shape, []) for shape in extreme]
    with chromium.new_page() as page:
        page.route("**", lambda route: route.fulfill(path=STATIC / urlsplit(route.request.url).path.lstrip("/")))
        page.goto("http://page.test/dom.js")
        faults = page.evaluate(SOUNDNESS.read_text(), {"geometry": geometry(), "cases": cases})
    assert faults == []
