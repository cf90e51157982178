"""Months of service in a few minutes. `make soak` runs these at their full size."""

import os
import threading
import time

import numpy as np
import pytest
import soxr

from tests.harness import RATE, conversation, line, pcm, wait_until, wav_header
from tractd.config.settings import load_settings
from tractd.errors import TractdError
from tractd.profiles.audio_recording import AudioRecording
from tractd.profiles.commit import commit
from tractd.profiles.enrolment import Enroller
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Add, Profile

SOAK = bool(os.environ.get("SOAK"))


def test_memory_is_flat_and_time_does_not_drift(home):
    """At 44.1 kHz, where a resampler that rounds would drift."""
    warm_up, total = (120, 2880) if SOAK else (6, 18)  # in half minutes
    half_minute = pcm(np.resize(soxr.resample(conversation(), RATE, 44100), 30 * 44100))
    daemon = home.daemon()
    daemon.heard.socket.unsubscribe(b"")
    daemon.heard.socket.subscribe(b"turn")
    daemon.process.stdin.write(wav_header(rate=44100))
    memory = []
    for done in range(1, total + 1):
        daemon.process.stdin.write(half_minute)
        daemon.heard.wait_for("turn", lambda turn, done=done: turn["end"] > 30 * done - 12)
        memory.append(daemon.memory())
    daemon.finish()

    print(f"memory after warming up: {memory[warm_up] / 1e6:.0f} MB; at most {max(memory[warm_up:]) / 1e6:.0f} MB")
    assert max(memory[warm_up:]) < 1.1 * memory[warm_up]
    starts = np.array([turn["start"] for turn in daemon.heard.of("turn") if turn["name"] == "John"])
    early, late = (starts[starts > 30 * n][0] - 30 * n for n in (warm_up, total - 1))
    assert late == pytest.approx(early, abs=0.021)


def test_killing_the_daemon_loses_no_confirmed_enrolment(home):
    settings, rng = load_settings(), np.random.default_rng(0)
    recording = Enroller(settings).recording(AudioRecording.of(line(2)), None)
    confirmed = {"Linda", "John"}

    def enrol(round_number, stop):
        for number in range(4):
            try:
                commit(settings, Add(Profile(name := f"guest {round_number}.{number}", [recording])))
            except TractdError:
                return
            confirmed.add(name)
            if stop.wait(0.005):
                return

    for round_number in range(200 if SOAK else 2):
        daemon = home.daemon().play(conversation(), speed=20)
        daemon.heard.wait_for("turn")
        stop = threading.Event()
        enrolling = threading.Thread(target=enrol, args=(round_number, stop))
        enrolling.start()
        daemon.process.children()[1 + round_number % 2].terminate()  # makes a worker save its learning now
        time.sleep(rng.uniform(0, 0.06))
        daemon.process.kill()
        stop.set()
        enrolling.join()
        daemon.process.wait()
        daemon.heard.close()
        store = Store(home.store)
        store.verify()
        assert confirmed <= {entry.name for entry in store.entries()}


def test_learning_is_on_disk_within_thirty_seconds(home):
    daemon = home.daemon()
    daemon.feed(conversation())
    wait_until(
        lambda: {one.stage for one in Store(home.store).profile("Linda").learning} == {"identifier", "mapper"},
        seconds=30,
    )
    daemon.process.kill()
    assert home.json("identify", home.write("linda.wav", line(3)), "--json")[0]["name"] == "Linda"
