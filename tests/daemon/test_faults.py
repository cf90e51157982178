"""The daemon from outside, when things go wrong."""

import sqlite3
import struct
import time

import numpy as np
import psutil
import pytest
import zmq

from tests.harness import PATIENCE, RATE, conversation, line, wait_until, wav_header
from tractd.config.settings import load_settings
from tractd.config.sockets import DaemonSockets

OUTPUT = {"capture": "features", "mapper": "articulation", "identifier": "speaker"}

FROZEN_ONLY_WHEN_TOLD = """
import os
from tractd.daemon.supervisor.worker_process import WorkerProcess
is_frozen = WorkerProcess.is_frozen
WorkerProcess.is_frozen = lambda worker: os.path.exists("judge") and is_frozen(worker)
"""


def restarted(role, count=1):
    return lambda status: status["workers"][role]["restarts"] >= count and status["workers"][role]["pid"]


def test_each_killed_worker_comes_back(home):
    daemon = home.daemon().play(line(0))
    daemon.heard.wait_for("articulation")
    for role, topic in reversed(OUTPUT.items()):
        daemon.worker(role).kill()
        status = daemon.heard.wait_for("status", restarted(role))
        daemon.heard.wait_for(topic, lambda message, status=status: message["time"] > status["time"])
    daemon.heard.wait_for("articulation", speaker="Linda")
    first, second = dict.fromkeys(message["stream"] for message in daemon.heard.of("features"))
    frames = [message["frame"] for message in daemon.heard.of("features") if message["stream"] == first]
    assert frames == list(range(len(frames)))
    assert daemon.heard.of("articulation")[-1]["stream"] == second


@pytest.mark.parametrize(
    ("role", "other"), [("mapper", "speaker"), ("identifier", "articulation"), ("capture", "status")]
)
def test_a_frozen_worker_is_replaced_while_the_others_carry_on(home, role, other):
    home.patch_python(FROZEN_ONLY_WHEN_TOLD)
    daemon = home.daemon().play(line(0))
    daemon.heard.wait_for("articulation", speaker="Linda")
    worker = daemon.worker(role)
    worker.suspend()
    frozen_at = time.time()
    daemon.heard.wait_for(other, lambda message: message["time"] > frozen_at + 0.5)
    assert worker.is_running()
    (home.path / "judge").touch()
    daemon.heard.wait_for("status", restarted(role))
    assert not worker.is_running()
    daemon.heard.wait_for(OUTPUT[role])


def test_a_pipe_stays_aligned_when_capture_dies_between_the_bytes_of_a_sample(home):
    daemon = home.daemon()
    data = b"".join(struct.pack("<i", int(value * 2**31))[1:] for value in line(1))
    daemon.process.stdin.write(wav_header(bits=24) + data[:30_001])
    first = daemon.heard.wait_for("features", frame=59)["stream"]
    daemon.worker("capture").kill()
    daemon.process.stdin.write(data[30_001:])
    daemon.finish()
    assert any(turn["name"] == "John" and turn["stream"] != first for turn in daemon.heard.of("turn"))


def test_a_crash_loop_backs_off(box):
    daemon = box.daemon().play(line(0))
    daemon.heard.wait_for("articulation")
    births = []
    while len(births) < 6:
        mapper = daemon.worker("mapper")
        births.append(time.monotonic())
        mapper.kill()
        wait_until(lambda mapper=mapper: not mapper.is_running())
    assert births[5] - births[4] > 1.9
    daemon.heard.wait_for("status", lambda status: "mapper keeps crashing" in str(status["problems"]))
    daemon.heard.wait_for("features")


def arguments(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def test_killing_the_supervisor_leaves_no_orphans(box):
    daemon = box.daemon().play(line(0))
    daemon.heard.wait_for("articulation")
    workers = daemon.family()
    daemon.worker("mapper").suspend()
    daemon.process.kill()
    wait_until(lambda: not any(map(arguments, workers)))
    box.daemon().play(line(0)).heard.wait_for("articulation")  # its stale sockets are no obstacle


def test_the_daemon_ends_if_its_fork_server_is_killed(box):
    daemon = box.daemon().play(line(0))
    daemon.heard.wait_for("articulation")
    family = daemon.family()
    daemon.process.children()[0].kill()
    assert daemon.process.wait(PATIENCE) == 1
    assert "start the daemon again" in daemon.log
    wait_until(lambda: not any(map(arguments, family)))


def test_stalled_and_fickle_subscribers_affect_nobody(box):
    daemon = box.daemon()
    box.subscribe(rcvhwm=1)  # never read
    audio, seconds = conversation()[: 25 * RATE], 0

    def talk(length=25):
        nonlocal seconds
        daemon.feed(audio[: length * RATE])
        seconds += length
        daemon.heard.wait_for("articulation", frame=100 * seconds - 10)

    for _ in range(4):  # fills the stalled one's queue
        talk()
    before = daemon.process.memory_info().rss
    for _ in range(4):
        visitors = [box.subscribe() for _ in range(25)]
        while not all(visitor.socket.poll(0) for visitor in visitors):
            talk(1)  # no more, or the bursts queued for them would count as growth
        for visitor in visitors:
            visitor.close()
        talk()
    assert daemon.process.memory_info().rss < before + 8e6
    daemon.finish()
    assert [message["frame"] for message in daemon.heard.of("articulation")] == list(range(100 * seconds - 1))


def test_a_second_daemon_is_refused(box):
    daemon = box.daemon().play(line(0))
    daemon.heard.wait_for("features")
    assert "already running" in box.refusal("run", "--input", "-", "--endpoint", f"ipc://{box.path}/other")
    box.env["TRACTD_STATE_DIR"] += "-other"
    assert "already publishing" in box.refusal("run", "--input", "-")
    box.subscribe().wait_for("features")


def test_an_endpoint_that_is_a_file_is_not_deleted(box):
    thesis = box.path / "thesis"
    thesis.write_text("three years")
    assert "not a socket" in box.refusal("run", "--input", "-", "--endpoint", f"ipc://{thesis}")
    assert thesis.read_text() == "three years"


def test_malformed_requests_get_an_error(box):
    daemon = box.daemon().play(line(0))
    daemon.heard.wait_for("features")
    rng = np.random.default_rng(0)
    with zmq.Context.instance().socket(zmq.REQ) as control:
        control.rcvtimeo = 1000 * PATIENCE
        control.connect(DaemonSockets(load_settings()).control)
        for body in [
            b"",
            b"\x81\xa4type\xa6Forget",
            b"\x91" * 100_000,
            b"\x81\xa4type\xa1\xff",
            *map(rng.bytes, range(50)),
        ]:
            control.send(body)
            assert b"malformed request" in control.recv()
    daemon.heard.wait_for("status", problems=[])


def test_bad_samples_reach_neither_a_message_nor_a_profile(home):
    before = home.store.read_bytes()
    t, rng = np.arange(3 * RATE) / RATE, np.random.default_rng(0)
    odd = rng.choice([np.nan, np.inf, -np.inf, 1e38, 0], len(t))
    audio = np.concatenate([odd, np.sin(2 * np.pi * 220 * t), np.sign(np.sin(2 * np.pi * 130 * t)), 0 * t, np.nan * t])
    daemon = home.daemon()
    daemon.process.stdin.write(wav_header(bits=32, kind=3) + audio.astype("<f4").tobytes())
    daemon.finish()
    assert len(daemon.heard.of("articulation")) == 1499
    for message in daemon.heard.of("articulation"):
        assert None not in [*message["params"].values(), *message["std"].values(), *message["measures"].values()]
    assert all(None not in [*message["mfcc"], message["level_db"]] for message in daemon.heard.of("features"))
    assert home.store.read_bytes() == before


@pytest.mark.parametrize("cause", ["damaged", "newer tractd"])
def test_a_store_that_cannot_be_used_is_reported_and_left_alone(home, cause):
    if cause == "damaged":
        home.store.write_bytes(home.store.read_bytes()[:100_000])
    else:
        sqlite3.connect(home.store).execute("PRAGMA user_version = 99").connection.close()
    before = home.store.read_bytes()
    daemon = home.daemon().play(line(0), speed=3)
    daemon.heard.wait_for("status", lambda status: cause in str(status["problems"]))
    daemon.heard.wait_for("articulation", state="tracked")
    assert cause in home.refusal("enroll", "Ada", home.write("ada.wav", line(2)))
    assert cause in home.refusal("speakers", "forget", "John")
    daemon.finish(15)
    assert home.store.read_bytes() == before


@pytest.mark.needs("root", "unshare", "mount")
@pytest.mark.parametrize("spoil", ["cat /dev/zero >state/filler", "mount -o remount,ro state"])
def test_a_full_or_read_only_disk_does_not_stop_the_stream(home, spoil):
    script = f'cp -r state kept; mount -t tmpfs -o size=4m tmpfs state; cp kept/* state; {spoil}; exec "$@"'
    daemon = home.daemon(prefix=["unshare", "--mount", "sh", "-c", script, "sh"]).play(conversation(), speed=5)
    daemon.heard.wait_for("turn", name="John")
    assert "free space" in home.refusal("enroll", "Ada", home.write("ada.wav", line(2)))
    daemon.worker("mapper").terminate()  # it hands over what it has learned
    daemon.heard.wait_for("status", lambda status: "free space" in str(status["problems"]))
    daemon.heard.wait_for("articulation", speaker="Linda")
    daemon.finish(15)


@pytest.mark.parametrize(
    ("stream", "cause"),
    [
        (b"", "ended before any audio"),
        (b"ID3" + bytes(99), "not a WAV"),
        (wav_header(rate=1) + bytes(99), "sample rate"),
    ],
    ids=["empty", "mp3", "rate"],
)
def test_a_bad_pipe_is_one_line(box, stream, cause):
    assert cause in box.refusal("run", "--input", "-", input=stream)


def test_missing_and_unreadable_files_are_one_line(box):
    (box.path / "memo.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(999))
    assert "No such file" in box.refusal("run", "--input", "gone.wav")
    assert "memo.m4a" in box.refusal("run", "--input", "memo.m4a")


def test_missing_portaudio_is_one_line(box):
    box.patch_python("import ctypes.util\nctypes.util.find_library = lambda name: None")
    for command in (["run"], ["devices"], ["enroll", "Ada"]):
        assert "libportaudio2" in box.refusal(*command)
