"""The ways out to other programs: OSC, and the examples."""

import json
import re
import signal
import socket
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import numpy as np
import paho.mqtt.client as mqtt
import pytest
from pythonosc.osc_bundle import OscBundle

from tests.harness import PATIENCE, RATE, TRACTD, line, wait_until
from tractd.bridges.vmc import blend_shapes, choose_rig
from tractd.dsp.phones import VISEMES
from tractd.models.articulation.blend_shapes import ARKIT
from tractd.protocol.messages import Articulation

ROOT = Path(__file__).parents[2]


def shapes_of(viseme, gain=1, arkit=False, visemes=False):
    message = Articulation(1, "", 0, 0, "tracked", {}, {}, None, 0.5, 1, None, visemes={viseme: 1.0})
    return {name: value for name, value in blend_shapes(message, gain, choose_rig(arkit, visemes)).items() if value}


@pytest.mark.parametrize(("viseme", "vowel"), [("aa", "A"), ("ih", "I"), ("ou", "U"), ("E", "E"), ("oh", "O")])
def test_each_vowel_shows_its_own_shape(viseme, vowel):
    assert shapes_of(viseme) == shapes_of(viseme, gain=2) == {vowel: 1}
    assert shapes_of(viseme, gain=0.5) == {vowel: 0.5}
    assert shapes_of(viseme, visemes=True) == {vowel: 1, viseme: 1}


def test_consonants():
    assert shapes_of("PP") == shapes_of("sil", arkit=True) == {}
    assert shapes_of("PP", arkit=True)["mouthClose"] == shapes_of("PP", arkit=True)["jawOpen"]
    assert shapes_of("FF", arkit=True)["mouthRollLower"] > 0.5
    assert shapes_of("CH")["U"] > 0.3
    assert shapes_of("CH", visemes=True) == {"CH": 1}


def test_perfect_sync_spells_each_shape_once_with_a_capital():
    rig = choose_rig(arkit=True, visemes=False, perfect_sync=True)
    assert rig["MouthSmileLeft"] == ARKIT["mouthSmileLeft"]
    assert len(rig) == 5 + len(ARKIT) and all(name[0].isupper() for name in rig)


def test_the_osc_bridge_speaks_vmc_and_closes_the_mouth_at_the_end(box):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as avatar:
        avatar.bind(("127.0.0.1", 0))
        avatar.settimeout(PATIENCE)
        box.daemon().play(line(0))
        bridge = box.spawn([*TRACTD, "osc", "--port", avatar.getsockname()[1], "--arkit", "--visemes", "--rate", 30])

        def update():
            *values, apply = OscBundle(avatar.recv(9999))
            assert {value.address for value in values} == {"/VMC/Ext/Blend/Val"}
            assert apply.address == "/VMC/Ext/Blend/Apply"
            assert [value.params[0] for value in values] == list(dict.fromkeys([*"AIUEO", *VISEMES, *ARKIT]))
            assert all(isinstance(value.params[1], float) for value in values)
            return dict(message.params for message in values)

        while update()["jawOpen"] < 0.3:
            pass
        shapes = {}
        bridge.send_signal(signal.SIGTERM)
        assert bridge.wait(PATIENCE) == 0
        avatar.setblocking(False)
        with pytest.raises(BlockingIOError):
            while True:
                shapes = update()
        assert shapes and not any(shapes.values())


def test_the_bare_subscribers(box):
    [snippet] = re.findall(r"(?s)```python\n(import .*?zmq.*?)```", (ROOT / "README.md").read_text())
    programs = [[ROOT / "examples" / "subscribe.py"], ["-u", "-c", snippet]]
    box.daemon().play(line(0)).heard.wait_for("status")
    del box.env["XDG_RUNTIME_DIR"]
    example, readme = (box.spawn([sys.executable, *program], stdout=subprocess.PIPE) for program in programs)
    _, f1, f2, *_ = example.stdout.readline().split()
    assert 100 < float(f1) < float(f2)
    assert b"jaw" in readme.stdout.readline()


@pytest.mark.needs("mosquitto")
def test_the_home_assistant_sensor(home):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (home.path / "broker.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    home.spawn(["mosquitto", "-c", "broker.conf"], stderr=subprocess.DEVNULL)
    heard, watcher = [], mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
    watcher.on_connect = lambda *_: watcher.subscribe("#")
    watcher.on_message = lambda _client, _data, message: heard.append((message.topic, message.payload.decode()))
    watcher.connect_async("127.0.0.1", port)
    watcher.loop_start()
    try:
        sensor = home.spawn([sys.executable, ROOT / "examples" / "home_assistant.py", "127.0.0.1", port])
        config = json.loads(wait_until(lambda: dict(heard).get("homeassistant/sensor/tractd/speaker/config")))
        state, availability = config["state_topic"], config["availability_topic"]
        daemon, silence = home.daemon(), np.zeros(2 * RATE)
        daemon.play(silence)
        wait_until(lambda: dict(heard).get(availability) == "online")
        daemon.play(np.concatenate([line(0), silence, line(1), silence, line(2), np.zeros(600 * RATE)]), speed=4)

        def attributes():
            return json.loads(dict(heard).get(config["json_attributes_topic"], "{}"))

        wait_until(lambda: attributes().get("unnamed_since"))
        assert [value for topic, value in heard if topic == state] == ["Linda", "John"]
        daemon.heard.drain()
        john = [turn for turn in daemon.heard.of("turn") if turn["name"] == "John"][-1]
        assert (attributes()["name"], attributes()["confidence"]) == ("John", john["confidence"])
        assert datetime.fromisoformat(attributes()["time"]).timestamp() == pytest.approx(john["time"], abs=1e-3)
        sensor.kill()
        wait_until(lambda: dict(heard)[availability] == "offline")
    finally:
        watcher.disconnect()
        watcher.loop_stop()
