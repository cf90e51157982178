"""People and speakers on the page, in headless Chromium. All speech here is synthetic."""

import json
import threading

import numpy as np
import pytest
import zmq
from playwright.sync_api import expect

from tests.config.test_downloads import CONTENT, hub  # noqa: F401
from tests.harness import PATIENCE, RATE, line, wait_until
from tests.web.browsing import MARKUP, QUIET, button, held, press, until
from tractd.config.settings import load_settings
from tractd.config.sockets import DaemonSockets
from tractd.daemon.inputs import live_recording
from tractd.profiles.audio_recording import AudioRecording
from tractd.profiles.commit import commit
from tractd.profiles.enrolment import Enroller, VoiceMismatchError
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Forget, Rename, Reset
from tractd.protocol.control import Control
from tractd.training.tract_reference import train_own_reference

pytestmark = pytest.mark.needs("chromium")


def stored():
    """Each name's numbers of enrolments and calibrations."""
    return {one.name: (one.enrolments, one.calibrations) for one in Store(load_settings().store_path).entries()}


@pytest.fixture
def microphone(monkeypatch):
    """The samples that are put in this list are recorded, at once."""
    sounds = []
    for name in ("record_enrolment", "record_answer"):
        monkeypatch.setattr(live_recording, name, lambda *_: AudioRecording.of(np.float32(sounds[-1])))
    return sounds


def record_as(page, name):
    press(page, "Enrol a voice")
    page.get_by_label("Name", exact=True).fill(name)
    press(page, "Record")


def test_a_person_whose_name_is_markup_from_enrolment_to_being_forgotten(box, open_page):
    control = Control(load_settings())
    daemon = box.daemon().play(np.r_[line(0), QUIET, line(3), QUIET], speed=5)
    page, _ = open_page()
    expect(page.locator("#input-state")).to_have_text("Listening")
    press(page, "Enrol a voice")
    press(page, "Not now")
    page.keyboard.type(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text(f"{MARKUP} is enrolled")
    press(page, "Done")
    for place in ("#speaker-name", "#timeline", "#people", "#learner"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    expect(page.locator("#confidence")).to_contain_text("% sure")
    expect(page.locator(".lane.named .turn:not(.open)").first).to_be_attached()

    page.locator("#chosen-speaker").select_option(MARKUP)
    page.locator("#pause-learning").press("Space")
    wait_until(lambda: (control.status().speaker, control.status().paused) == (MARKUP, True))

    daemon.play(held("i"), speed=5)
    press(page, "Calibrate")
    press(page, "Record")
    expect(page.locator("dialog")).to_contain_text("2 of")
    press(page, "Skip")
    press(page, "Record")
    expect(page.locator("#dialog-problem")).to_contain_text("did not sound like")
    press(page, "Finish")
    expect(page.locator("dialog")).to_contain_text("Calibrated from 1 of")
    press(page, "Done")
    assert stored() == {MARKUP: (1, 1)}
    assert page.locator("main img, dialog img").count() == 0

    press(page, "Reset")
    page.keyboard.press("Space")
    press(page, "Reset")
    wait_until(lambda: stored() == {MARKUP: (1, 0)})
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
    assert stored() == {}


def test_a_reference_that_only_the_daemon_knows_is_shown_as_traces(home, open_page):
    channels = ["tip_x", MARKUP]
    for number in range(5):
        audio = home.write(f"corpus/{number}.wav", line(number))
        track = np.random.default_rng(number).normal(size=(len(line(number)) * 100 // RATE, 2))
        np.save(audio.with_suffix(".npy"), track)
    reference = home.path / "own.npz"
    train_own_reference(home.path / "corpus", reference, track_rate=100, channels=channels, progress=lambda *_: None)
    home.daemon("--reference", reference).play(line(0))
    page, _ = open_page()
    expect(page.locator(".trace strong")).to_have_text(channels)
    until(page, "document.querySelector('.trace polyline').getBBox().height > 0")
    expect(page.locator("#side")).to_be_hidden()
    assert "gestures" not in page.locator("#caveat").inner_text()
    press(page, "Calibrate John")
    expect(page.locator("#dialog-problem")).to_contain_text("the same --reference")


def test_the_embedder_is_offered_at_the_first_enrolment_and_fetched_only_if_asked(hub, open_page):  # noqa: F811
    page, _ = open_page()
    expect(page.locator("#people-note")).to_contain_text("Nobody is enrolled")
    press(page, "Enrol a voice")
    expect(page.locator("dialog")).to_contain_text("MB download from huggingface.co")
    assert hub.requests == []
    hub.refusal = 404
    press(page, "Download")
    expect(page.locator("#dialog-problem")).to_contain_text("Cannot download")
    hub.refusal = None
    press(page, "Download")
    expect(page.get_by_label("Name", exact=True)).to_be_focused()
    assert load_settings().embedder_path.read_bytes() == CONTENT


def test_bad_names_and_another_voice_are_refused_and_a_recording_is_removed(home, microphone, open_page, monkeypatch):
    def enrol_if_forced(enroller, name, sounds, force):
        if not force:
            raise VoiceMismatchError("this is another voice")
        return enrol(enroller, name, sounds, force)

    enrol = Enroller.enrol
    monkeypatch.setattr(Enroller, "enrol", enrol_if_forced)
    page, _ = open_page()
    expect(page.locator("#people")).to_contain_text("John")
    for name, message in {"x" * 101: "1 to 100 characters", "": "1 to 100", "someone ELSE": "does not know"}.items():
        record_as(page, name)
        expect(page.locator("#dialog-problem")).to_contain_text(message)
        press(page, "Cancel")

    microphone.append(line(0))
    record_as(page, "John")
    press(page, "Record again")
    press(page, "Record")
    expect(page.locator("dialog")).to_contain_text("Nothing has been stored")
    assert stored()["John"] == (1, 0)
    press(page, "Store it anyway")
    press(page, "Done")
    assert stored()["John"] == (2, 0)

    [first, _] = Store(load_settings().store_path).recordings("John")
    press(page, "Recordings John")
    button(page, "Remove Enrolment").nth(1).press("Enter")
    expect(page.locator("dialog")).to_contain_text("for good")
    press(page, "Remove")
    expect(button(page, "Remove Enrolment")).to_have_count(1)
    assert list(Store(load_settings().store_path).recordings("John")) == [first]


def test_saving_offers_no_cancel_that_it_could_not_honour(home, microphone, open_page, monkeypatch):
    enrol, go_on = Enroller.enrol, threading.Event()
    monkeypatch.setattr(Enroller, "enrol", lambda *arguments: go_on.wait(PATIENCE) and enrol(*arguments))
    microphone.append(line(2))
    page, _ = open_page()
    expect(page.locator("#people")).to_contain_text("John")
    record_as(page, "Ada")
    expect(page.locator("dialog")).to_contain_text("Saving")
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_visible()
    assert page.locator("dialog button").count() == 0
    go_on.set()
    expect(page.locator("dialog")).to_contain_text("Ada is enrolled")


def test_a_calibration_ignores_double_clicks_and_follows_a_rename_but_brings_nobody_back(home, microphone, open_page):
    microphone.append(held("i"))
    page, _ = open_page()
    for name, change in {"John": Rename("John", "Jo"), "Linda": Forget("Linda")}.items():
        press(page, f"Calibrate {name}")
        button(page, "Record").dblclick()
        expect(page.locator("#dialog-body")).to_contain_text("2 of")
        button(page, "Skip").dblclick()
        expect(page.locator("#dialog-body")).to_contain_text("3 of")
        commit(load_settings(), change)
        press(page, "Finish")
        press(page, "Done" if name == "John" else "Close")
    assert stored() == {"Jo": (1, 1)}


def test_strangers_are_numbered_and_the_timeline_follows_the_store(home, open_page):
    def publish(topic, name=None, voice=None):
        fields = {"stream": "a", "t": 9, "start": 1, "end": 2, "speech": True, "confidence": 0.9}
        message = {"topic": topic, "name": name, "voice": voice, **fields}
        daemon.send_multipart([topic.encode(), json.dumps(message).encode()])

    def shown_while(*heard):
        return publish("speaker", *heard) or page.locator("#speaker-panel .row").inner_text().split()

    with zmq.Context.instance().socket(zmq.PUB) as daemon:
        daemon.linger = 0
        daemon.bind(DaemonSockets(load_settings()).stream)
        page, _ = open_page()
        lanes = page.locator("#timeline > span")
        wait_until(lambda: shown_while() == ["Listening…"])
        wait_until(lambda: shown_while(None, 1) == ["Speaker", "1", "not", "enrolled"])
        for heard in [("John",), ("Linda",), (None, 1), (None, 2)]:
            publish("turn", *heard)
        strangers = ["Speaker 1 not enrolled", "Speaker 2 not enrolled", "Other speech"]
        expect(lanes).to_have_text(["John", "Linda", *strangers])
        for change in (Reset("Linda"), Rename("John", "Speaker 1")):
            commit(load_settings(), change)
        expect(lanes).to_have_text(["Linda", "Speaker 1", *strangers])
        commit(load_settings(), Forget("Linda"))
        expect(lanes).to_have_text(["Speaker 1", *strangers])
