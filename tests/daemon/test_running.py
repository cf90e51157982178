"""The daemon from outside, when nothing goes wrong."""

import contextlib
import json
import signal
import sqlite3
import subprocess

import numpy as np
import pytest

from tests.harness import PATIENCE, RATE, SCRIPT, TRACTD, conversation, line, wait_until
from tractd import demo
from tractd.config import pause
from tractd.config.settings import load_settings
from tractd.profiles.serialisation import unpack
from tractd.profiles.store import Store
from tractd.protocol.control import Control, Override


def numbers(value):
    """A message's leaves in order, without what only a live one has."""
    if isinstance(value, dict):
        return [leaf for key, item in value.items() if key not in ("time", "stream") for leaf in numbers(item)]
    return [leaf for item in value for leaf in numbers(item)] if isinstance(value, list) else [value]


def test_the_daemon_agrees_with_analyze(home):
    audio = conversation()[: 15 * RATE]
    expected = home.json("analyze", home.write("talk.wav", audio))
    home.patch_python("from tractd.daemon.workers import mapper; mapper.LIVE_WAIT_SECONDS = 999", "mapper")
    daemon = home.daemon()
    daemon.feed(audio[:RATE])
    daemon.heard.wait_for("articulation", frame=90)
    for start, end in zip(range(1, 15), range(2, 16), strict=True):
        daemon.feed(audio[start * RATE : end * RATE])
        daemon.heard.wait_for("articulation", frame=100 * end - 10)
    daemon.finish()

    for topic in ("features", "articulation", "speaker", "turn"):
        wanted = [message for message in expected if message["topic"] == topic]
        assert len(wanted) == len(daemon.heard.of(topic)) > 0
        for live, filed in zip(daemon.heard.of(topic), wanted, strict=True):
            assert numbers(live) == pytest.approx(numbers(filed), abs=0.0021)
    assert [turn["name"] for turn in daemon.heard.of("turn")] == [said["name"] for said in SCRIPT[:3]]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_flushes_every_frame_and_the_open_turn(home, ending):
    daemon = home.daemon()
    daemon.feed(line(0)[: 3 * RATE])
    daemon.heard.wait_for("articulation", frame=297)
    if not daemon.heard.of("speaker"):
        daemon.heard.wait_for("speaker")
    family = daemon.family()
    loaded = [library.path for library in daemon.process.memory_maps()]
    daemon.finish(ending)
    for topic in ("features", "articulation"):
        assert [message["frame"] for message in daemon.heard.of(topic)] == list(range(299))
    assert [turn["name"] for turn in daemon.heard.of("turn")] == ["Linda"]
    assert len(family) == 5
    assert not any("numpy" in path or "pydantic" in path for path in loaded)
    assert not any(process.is_running() for process in family)


def test_only_the_supervisor_keeps_the_commands_name_and_a_hang_up_for_all_only_reloads(box):
    daemon = box.daemon().play(line(0))
    daemon.heard.wait_for("articulation")
    family = daemon.family()
    assert sorted(process.name() for process in family[1:]) == ["capture", "fork-server", "identifier", "mapper"]
    for process in family:
        process.send_signal(signal.SIGHUP)
    wait_until(lambda: "settings reloaded" in daemon.log)
    daemon.heard.drain()
    daemon.heard.wait_for("articulation")
    assert daemon.family() == family


def test_names_are_the_same_for_a_subscriber_who_wants_no_frames(home):
    daemon = home.daemon()
    daemon.heard.socket.subscribe(b"turn")
    daemon.heard.socket.unsubscribe(b"")
    daemon.play(np.concatenate([line(0), np.zeros(RATE), line(1), np.zeros(RATE)]), speed=7)
    assert [daemon.heard.wait_for("turn")["name"] for _ in range(2)] == ["Linda", "John"]
    assert not daemon.heard.of("articulation")
    daemon.heard.socket.subscribe(b"articulation")
    daemon.heard.wait_for("articulation", speaker="Linda")


def test_a_file_is_played_to_its_end(home):
    daemon = home.daemon(source=home.write("short.flac", line(1)[: 2 * RATE]))
    daemon.finish()
    assert len(daemon.heard.of("features")) == len(daemon.heard.of("articulation")) == 199


def test_learning_is_saved_for_the_enrolled_alone_and_picked_up_again(home):
    before = home.run("analyze", demo.CONVERSATION, "--no-adapt")
    daemon = home.daemon()
    daemon.feed(np.tile(conversation(), 2))
    daemon.finish()
    store = Store(home.store)
    assert [(entry.name, entry.adapted) for entry in store.entries()] == [("John", True), ("Linda", True)]
    assert {one.stage for one in store.profile("Linda").learning} == {"identifier", "mapper"}
    assert not any(name in daemon.log for name in ("Linda", "John"))
    assert home.run("analyze", demo.CONVERSATION, "--no-adapt") != before

    for name in ("Linda", "John"):
        home.run("speakers", "reset", name)
    assert home.run("analyze", demo.CONVERSATION, "--no-adapt") == before


def test_no_adapt_leaves_the_store_alone(home):
    before = home.store.read_bytes()
    daemon = home.daemon("--no-adapt")
    daemon.feed(conversation())
    daemon.finish()
    assert home.store.read_bytes() == before


def test_people_change_while_it_runs(box):
    daemon = box.daemon().play(line(1), speed=3)
    daemon.heard.wait_for("speaker", speech=True, name=None)
    assert "4 of 4 s of speech" in box.attempt("enroll", "Zebedee").stderr  # through the daemon's own input
    daemon.heard.wait_for("speaker", name="Zebedee")
    daemon.heard.wait_for("articulation", speaker="Zebedee")

    box.run("speakers", "rename", "Zebedee", "Żaneta Ω")
    daemon.heard.wait_for("speaker", name="Żaneta Ω")
    sound = Store(box.store).profile("Żaneta Ω").recordings[0].flac

    (box.path / "other").mkdir()
    box.env["XDG_RUNTIME_DIR"] = str(box.path / "other")
    assert "already running" in box.refusal("run", "--input", "-")
    box.run("speakers", "forget", "Żaneta Ω")
    daemon.heard.wait_for("speaker", speech=True, name=None, scores=[])
    daemon.finish(signal.SIGTERM)
    remains = b"".join(path.read_bytes() for path in box.store.parent.iterdir())
    assert not any(trace in remains for trace in (b"Zebedee", "Żaneta".encode(), sound[5000:5032], b"fLaC"))


def test_the_speaker_can_be_chosen_by_hand(home):
    daemon = home.daemon("--speaker", "Linda")
    daemon.feed(line(1))
    daemon.finish()
    assert {message["speaker"] for message in daemon.heard.of("articulation")} == {"Linda"}
    assert [turn["name"] for turn in daemon.heard.of("turn")] == ["John"]
    assert "mapper" not in {learned.stage for learned in Store(home.store).profile("Linda").learning}


def test_profiles_follow_a_change_of_model(home):
    home.configure('method = "paper-index"\nlog_names = true')
    daemon = home.daemon().play(np.concatenate([line(1), np.zeros(RATE)]), speed=3)
    daemon.heard.wait_for("speaker", lambda message: len(message["scores"]) == 2 and message["name"] == "John")
    wait_until(lambda: "John spoke for" in daemon.log)
    daemon.finish(signal.SIGTERM)


def test_learning_outlives_a_change_of_model(home):
    def learn(samples):
        daemon = home.daemon("--speaker", "Linda")
        daemon.feed(samples)
        daemon.finish()
        newest = [one for one in Store(home.store).profile("Linda").learning if one.stage == "mapper"][-1]
        return sum(map(np.count_nonzero, unpack(newest.arrays).values()))

    before = learn(np.concatenate([line(0), line(3)]))
    with contextlib.closing(sqlite3.connect(home.store)) as db, db:
        for table in ("statistics", "learning"):
            db.execute(f"UPDATE {table} SET model = 'an older model'")
    assert learn(line(0)[:RATE]) >= 0.9 * before


def test_ctrl_z_stops_the_workers_too(box):
    daemon = box.daemon().play(line(0))
    daemon.heard.wait_for("articulation")
    daemon.process.send_signal(signal.SIGTSTP)
    wait_until(lambda: {each.status() for each in [daemon.process, *daemon.workers().values()]} == {"stopped"})
    daemon.process.resume()
    daemon.heard.wait_for("status", input="listening")
    daemon.finish()


def test_reload_applies_good_settings_and_keeps_the_old_over_bad_ones(home):
    daemon = home.daemon().play(line(0))
    daemon.heard.wait_for("status", input="listening", adapt=True)
    assert json.loads(home.run("status", "--json"))["problems"] == []

    home.configure('adapt = false\nspeaker = "John"')
    daemon.process.send_signal(signal.SIGHUP)
    daemon.heard.wait_for("articulation", speaker="John")

    for text, cause in [("adapt = true\ntreshold = 0.9", "treshold"), ('reference = "gone.npz"', "gone.npz")]:
        home.configure(text)
        daemon.process.send_signal(signal.SIGHUP)
        daemon.heard.wait_for("status", lambda status, cause=cause: cause in str(status["problems"]), adapt=False)


def test_a_pause_in_learning_holds_until_it_is_ended(home):
    before = home.store.read_bytes()
    home.run("learning", "pause")
    daemon = home.daemon()
    daemon.feed(line(0))
    daemon.heard.wait_for("status", adapt=False, paused=True)
    home.configure('speaker = "Linda"')
    daemon.process.send_signal(signal.SIGHUP)
    daemon.heard.wait_for("status", speaker="Linda", adapt=False, paused=True)
    assert "paused" in home.attempt("status").stdout
    daemon.feed(line(3))
    daemon.heard.wait_for("features", frame=(len(line(0)) + len(line(3))) // 160 - 10)

    home.run("learning", "resume")
    daemon.heard.wait_for("status", adapt=True, paused=False)
    assert not pause.is_paused(load_settings())
    Control(load_settings()).override(Override(adapt=False))
    assert pause.is_paused(load_settings())
    daemon.finish()
    assert home.store.read_bytes() == before


def test_a_hold_on_learning_lapses_by_itself(box):
    daemon, control = box.daemon(), Control(load_settings())
    daemon.heard.wait_for("status", adapt=True)
    wait_until(lambda: control.hold_learning(1) or not control.status().adapt)
    assert not control.status().paused
    wait_until(lambda: control.status().adapt)


def test_listen_prints_json_lines_and_leaves_quietly_when_its_reader_does(home):
    home.daemon().play(line(0))
    listener = home.spawn([*TRACTD, "listen", "articulation"], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert {json.loads(listener.stdout.readline())["topic"] for _ in range(150)} == {"articulation"}
    listener.stdout.close()
    assert listener.wait(PATIENCE) == 0
    assert b"Traceback" not in listener.stderr.read()


def test_status_is_a_health_check(box):
    assert box.attempt("status").returncode == 3
    daemon = box.daemon().play(np.zeros(RATE))
    daemon.heard.wait_for("status", input="silent")
    unwell = box.attempt("status")
    assert unwell.returncode == 1
    assert "only zeros" in unwell.stdout
    assert "only zeros" in daemon.log
    daemon.play(line(0))
    daemon.heard.wait_for("status", input="listening")
    wait_until(lambda: box.attempt("status").returncode == 0)
