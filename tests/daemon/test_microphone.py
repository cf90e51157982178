"""The real capture path, through sounddevice and a private PulseAudio or PipeWire."""

import signal
import subprocess
import sys
from operator import attrgetter

import numpy as np
import pytest
import soxr

from tests.harness import PATIENCE, RATE, line
from tests.sound_servers import PipeWire, PulseAudio
from tractd.daemon.inputs import sound_server

pytestmark = pytest.mark.needs("pulseaudio", "pactl", "paplay", "portaudio")
ON_BOTH_SERVERS = pytest.mark.parametrize(
    "server_type", [PulseAudio, pytest.param(PipeWire, marks=pytest.mark.needs("pipewire-pulse", "wireplumber"))]
)

# A sound server accepts any rate, so this stands in for the hardware that does not.
REFUSE_16_KHZ = """
import sounddevice
ask = sounddevice._get_stream_parameters
def refuse(*arguments, **options):
    answer = ask(*arguments, **options)
    if answer[-1] == 16000:
        raise sounddevice.PortAudioError("Invalid sample rate", -9997)
    return answer
sounddevice._get_stream_parameters = refuse
"""

# Prints the first 10 ms in which every channel is steady. PipeWire links a stream's channels one at a time.
RECORD_CHANNELS = """
import sys, numpy
from tractd.config.settings import Settings
from tractd.daemon.inputs.microphone import open_microphone
for samples, _ in open_microphone(Settings(channel=2)):
    block = samples[:160]  # PipeWire's chunks are longer, and may begin before the tones do
    if len(block) == 160 and block.max(axis=0).min() > 0.1 and numpy.allclose(block[:128], block[32:], atol=1e-4):
        sys.stdout.buffer.write(block.tobytes())
        break
"""


def hears(daemon, server, path, name):
    with server.playing(path):
        daemon.heard.wait_for("speaker", name=name)
        daemon.heard.wait_for("status", input="listening", problems=[])


@ON_BOTH_SERVERS
def test_speech_into_the_microphone_reaches_a_subscriber_whole(home, server_type):
    server = server_type(home, rate=48000).start()
    assert [device["name"] for device in home.json("devices", "--json") if device["default"]] == ["default"]
    daemon = home.daemon(source=None)
    daemon.heard.wait_for("articulation")
    hears(daemon, server, home.write("john.wav", line(1)), "John")

    def ends_four_whole_seconds(last):
        """With PortAudio's smallest buffer, PipeWire loses a quarter of a second in four."""
        recent = daemon.heard.of("features")[-400:]
        no_gap = last["frame"] - recent[0]["frame"] == len(recent) - 1 == 399
        return no_gap and last["time"] - recent[0]["time"] == pytest.approx(3.99, abs=0.05)

    daemon.heard.wait_for("features", ends_four_whole_seconds)
    daemon.finish(signal.SIGTERM)
    frames = {topic: [each["frame"] for each in daemon.heard.of(topic)] for topic in ("features", "articulation")}
    assert frames["features"] == frames["articulation"]
    assert sum(bool(message["formants"]) for message in daemon.heard.of("features")) > 30
    assert np.std([message["params"]["tongue_body"] for message in daemon.heard.of("articulation")]) > 0.1
    assert {message["name"] for message in daemon.heard.of("speaker")} == {None, "John"}


@ON_BOTH_SERVERS
@pytest.mark.parametrize("positions", ["front-left front-right rear-left rear-right", "aux0 aux1 aux2"])
def test_a_chosen_channel_is_that_channel_alone(box, server_type, positions):
    positions = positions.split()
    server = server_type(box, rate=48000, positions=positions).start()
    tones = 0.2 * np.sin(2 * np.pi * np.outer(np.arange(48000) / 48000, 500 * np.arange(1, len(positions) + 1)))
    with server.playing(box.write("tones.wav", np.tile(tones, (3, 1)), 48000)):
        command = [sys.executable, "-c", RECORD_CHANNELS]
        done = subprocess.run(command, env=box.env, stdout=subprocess.PIPE, timeout=PATIENCE, check=True)
    spectra = np.abs(np.fft.rfft(np.frombuffer(done.stdout, np.float32).reshape(160, len(positions)), axis=0))
    levels = spectra[5::5][: len(positions)] / 80  # of each tone in each channel
    np.testing.assert_allclose(levels, 0.2 * np.eye(len(positions)), atol=0.002)


def test_two_channels_in_opposite_phase_at_another_rate(home):
    server = PulseAudio(home, rate=44100, positions=["front-left", "front-right"]).start()
    daemon = home.daemon(source=None)
    daemon.heard.wait_for("features")
    voice = soxr.resample(line(0), RATE, 44100)
    hears(daemon, server, home.write("stereo.wav", np.column_stack([voice, -voice]), 44100), "Linda")


def test_a_device_that_refuses_16_khz(home):
    server = PulseAudio(home, rate=48000).start()
    home.patch_python(REFUSE_16_KHZ, "capture")
    daemon = home.daemon(source=None)
    daemon.heard.wait_for("features")
    [recorder] = server.recorders()
    assert not recorder["sample_specification"].endswith(" 16000Hz")
    hears(daemon, server, home.write("linda.wav", line(0)), "Linda")


def test_enrolling_from_the_microphone_with_no_daemon(box):
    server = PulseAudio(box).start()
    with server.playing(box.write("john.wav", line(4))):
        box.run("enroll", "John")
    assert box.json("identify", box.write("other.wav", line(1)), "--json")[0]["name"] == "John"


def test_a_misspelt_device_is_one_line(box):
    PulseAudio(box).start()
    assert "`tractd devices`" in box.refusal("run", "--input", "no such microphone")
    assert "`tractd devices`" in box.refusal("enroll", "Ada", "--input", "no such microphone")
    assert not box.store.exists()


@ON_BOTH_SERVERS
def test_it_waits_for_the_sound_server_and_never_falls_to_the_raw_device(home, server_type):
    server, speech = server_type(home), home.write("linda.wav", line(0))
    daemon = home.daemon(source=None)
    daemon.heard.wait_for("status", lambda status: status["problems"], input="absent")
    hears_again(daemon, server.start, server, speech)

    server.set_alsa_default("null")  # what ALSA offers without the server, here a device that gives zeros
    server.stop()
    daemon.heard.wait_for("status", input="absent", problems=[sound_server.DOWN])
    assert {"name": "default", "default": False}.items() <= home.json("devices", "--json")[0].items()
    hears_again(daemon, server.start, server, speech)


@pytest.mark.parametrize(
    ("fault", "state", "remedy"), [("unplug", "absent", "plug"), ("process.suspend", "stalled", "process.resume")]
)
def test_an_unplugged_microphone_or_a_frozen_sound_server_is_waited_out(home, fault, state, remedy):
    server, speech = PulseAudio(home).start(), home.write("linda.wav", line(0))
    daemon = home.daemon(source=None)
    daemon.heard.wait_for("features")
    attrgetter(fault)(server)()
    daemon.heard.wait_for("status", lambda status: status["problems"], input=state)
    hears_again(daemon, attrgetter(remedy)(server), server, speech)


def hears_again(daemon, remedy, server, speech):
    daemon.heard.drain()
    old_streams = {message["stream"] for message in daemon.heard.of("features")}
    remedy()
    daemon.heard.wait_for("features", lambda message: message["stream"] not in old_streams)
    hears(daemon, server, speech, "Linda")
