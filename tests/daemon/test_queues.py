"""Full queues: a pipe waits and loses nothing, while a microphone drops and counts."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest

from tests.harness import RATE, conversation, line, pcm
from tests.sound_servers import PulseAudio
from tractd.config.settings import Settings
from tractd.daemon import wire
from tractd.daemon.inputs import microphone
from tractd.profiles.store import Store

# As if it were compiling, until the test lets it go on.
SLOW_START = """
import os, time
from tractd.daemon.workers import {role} as stage
def run(worker, run=stage.run):
    worker.heartbeat(999)
    while not os.path.exists("go"):
        time.sleep(0.05)
    run(worker)
stage.run = run
"""
SHORT_QUEUES = "from tractd.daemon import queues; queues.BACKLOG_MESSAGES = 2"


def let_a_frozen_worker_be_noticed(daemon):
    daemon.heard.drain()
    for _ in range(round(wire.FROZEN_SECONDS) + 2):
        status = daemon.heard.wait_for("status")
    return status


@pytest.mark.parametrize(("role", "queue_fills"), [("mapper", True), ("mapper", False), ("identifier", False)])
def test_a_fast_pipe_waits_for_a_worker_that_is_slow_to_start(home, role, queue_fills):
    home.patch_python(SLOW_START.format(role=role), role)
    if queue_fills:
        home.patch_python(SHORT_QUEUES, "capture")
    daemon = home.daemon()
    talker = threading.Thread(target=lambda: (daemon.feed(conversation()[: 16 * RATE]), daemon.process.stdin.close()))
    talker.start()
    daemon.heard.wait_for("features", frame=0 if queue_fills else 1598)
    status = let_a_frozen_worker_be_noticed(daemon)
    assert talker.is_alive() == queue_fills
    (home.path / "go").touch()
    talker.join()
    daemon.finish()

    assert status["dropped"] == status["workers"]["capture"]["restarts"] == 0
    assert [message["frame"] for message in daemon.heard.of("articulation")] == list(range(1599))
    assert {learned.stage for learned in Store(home.store).profile("Linda").learning} == {"identifier", "mapper"}


def test_a_pipe_does_not_wait_for_a_worker_that_keeps_crashing(home):
    home.patch_python("import os; os.kill(os.getpid(), 9)", "mapper")
    home.patch_python(SHORT_QUEUES, "capture")
    daemon = home.daemon()
    daemon.feed(np.append(line(0), np.zeros(8 * RATE)))
    daemon.heard.wait_for("status", lambda status: status["dropped"] and "keeps crashing" in str(status["problems"]))
    daemon.finish()
    assert [turn["name"] for turn in daemon.heard.of("turn")] == ["Linda"]


def test_raw_samples_are_heard_to_the_end_although_the_mapper_dies_with_the_end_in_hand(box):
    box.patch_python(SLOW_START.format(role="identifier"), "identifier")
    daemon = box.daemon("--raw", "s16le:16000:1", source=None)
    daemon.process.stdin.write(pcm(line(0)[: 2 * RATE]))
    daemon.process.stdin.close()
    daemon.heard.wait_for("features", frame=198)
    daemon.worker("mapper").kill()
    (box.path / "go").touch()
    daemon.finish()
    assert len(daemon.heard.of("turn")) == 1


@pytest.mark.needs("pulseaudio", "pactl", "portaudio")
def test_a_microphone_does_not_wait_and_counts_what_it_drops(box):
    PulseAudio(box).start()
    box.patch_python(SLOW_START.format(role="mapper"), "mapper")
    box.patch_python(SHORT_QUEUES, "capture")
    daemon = box.daemon(source=None)
    daemon.heard.wait_for("status", lambda status: status["dropped"] > 50)
    daemon.heard.wait_for("features")
    (box.path / "go").touch()
    daemon.heard.wait_for("articulation", lambda message: message["frame"] > 50)


def test_blocks_that_capture_is_too_slow_to_take_are_dropped_and_leave_a_gap(monkeypatch):
    """PortAudio's side is played by the test, on a clock of its own."""
    monkeypatch.setattr(microphone, "_sounddevice", lambda: SimpleNamespace(check_input_settings=lambda *_, **__: None))
    monkeypatch.setattr(microphone.Microphone, "_start", lambda _: SimpleNamespace(close=lambda: None))
    source = microphone.Microphone(microphone.Device("card", 0, 1, RATE, True, False), Settings())

    def deliver(number):
        monkeypatch.setattr(microphone.system, "elapsed_seconds", lambda: number / 100)
        source._receive(np.zeros(160, np.float32), 160, SimpleNamespace(inputBufferAdcTime=1 + number / 100), None)

    for number in range(microphone.MOST_QUEUED_BLOCKS + 50):
        deliver(number)
    chunks = iter(source)
    assert not any(next(chunks).lost_seconds for _ in range(microphone.MOST_QUEUED_BLOCKS))
    deliver(number + 1)
    assert next(chunks).lost_seconds == pytest.approx(0.5, abs=0.005)
