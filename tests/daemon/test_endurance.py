"""Months of service in a few minutes. `make soak` runs these at their full size."""

import os
import threading
import time

import numpy as np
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
MOST_GROWTH_BYTES = 40e6 if SOAK else 6e6  # keeping the samples, or the messages, would take over twice that


def test_memory_is_flat_and_time_does_not_drift(home):
    """The same half minute over and over, at 44.1 kHz, where a resampler that rounds would drift."""
    warm_up, total = (120, 2880) if SOAK else (4, 12)
    half_minute = pcm(np.resize(soxr.resample(conversation(), RATE, 44100), 30 * 44100))
    daemon = home.daemon()
    heard = daemon.heard
    heard.socket.unsubscribe(b"")
    for topic in (b"features", b"turn"):
        heard.socket.subscribe(topic)
    daemon.process.stdin.write(wav_header(rate=44100))
    memory, levels_db = [], []
    for start in range(0, 30 * total, 30):
        heard.seen.clear()
        daemon.process.stdin.write(half_minute)
        heard.wait_for("features", frame=100 * start + 2900)
        levels_db.append([each["level_db"] for each in heard.of("features") if each["t"] > start + 1])
        if not any(turn["end"] > start + 18 for turn in heard.of("turn")):
            heard.wait_for("turn", lambda turn, start=start: turn["end"] > start + 18)
        memory.append(daemon.memory())
    daemon.finish()

    print(f"memory after warming up: {memory[warm_up] / 1e6:.1f} MB; at most {max(memory[warm_up:]) / 1e6:.1f} MB")
    assert max(memory[warm_up:]) - memory[warm_up] < MOST_GROWTH_BYTES
    np.testing.assert_allclose(levels_db[-1], levels_db[1], atol=0.11)  # one sample's drift changes an onset by more
    assert heard.of("features")[-1]["frame"] == 3000 * total - 2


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
        wait_until(lambda first=f"guest {round_number}.0": first in confirmed)
        daemon.workers()[("mapper", "identifier")[round_number % 2]].terminate()  # makes a worker save its learning now
        time.sleep(rng.uniform(0, 0.06) if round_number else 0)
        daemon.process.kill()
        stop.set()
        enrolling.join()
        daemon.process.wait()
        daemon.heard.close()
        store = Store(home.store)
        store.verify()
        assert confirmed <= {entry.name for entry in store.entries()}


def test_learning_reaches_the_disk_while_the_daemon_runs(home):
    for role in ("identifier", "mapper"):
        home.patch_python("from tractd.daemon.workers import adaptive_stage; adaptive_stage.SAVE_SECONDS = 1", role)
    daemon = home.daemon()
    daemon.feed(conversation())
    wait_until(lambda: {one.stage for one in Store(home.store).profile("Linda").learning} == {"identifier", "mapper"})
    daemon.process.kill()
    assert home.json("identify", home.write("linda.wav", line(3)), "--json")[0]["name"] == "Linda"
