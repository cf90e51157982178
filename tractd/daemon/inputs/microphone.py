"""A microphone, through sounddevice. PortAudio is loaded late, and its list of devices is fixed from then on."""

import ctypes
import queue
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tractd import system
from tractd.config.settings import Settings
from tractd.daemon.inputs import (
    GONE,
    NO_AUDIO,
    NOTHING,
    STALLED_SECONDS,
    WAIT_SECONDS,
    Chunk,
    InputLostError,
    Source,
    alsa,
    sound_server,
)
from tractd.daemon.inputs.losses import LossDetector
from tractd.dsp.frames import FRAMES_PER_SECOND, RATE
from tractd.errors import TractdError

MOST_QUEUED_BLOCKS = 300
MOST_REAL_CHANNELS = 24  # sound servers claim 32 or more, and would fill them all with copies
# PipeWire delivers a whole quantum at once, 21 ms or more, and silently drops what the buffer cannot take.
SERVER_BUFFER_MS = 630
DEVICE_BUSY = -9985  # PortAudio's paDeviceUnavailable
NONE_FOUND = "no microphone was found; plug one in, start the sound server, or give a file with --input"


class Device(NamedTuple):
    name: str
    number: int
    channels: int
    rate: int
    default: bool
    via_sound_server: bool


@cache
def _sounddevice() -> Any:
    system.silence_c_libraries()
    try:
        import sounddevice
    except OSError as error:
        remedy = "install it (`sudo apt install libportaudio2`), or give a file with --input"
        raise TractdError(f"the PortAudio library is missing; {remedy}") from error
    except Exception as error:  # PortAudioError, which cannot be named before the import
        raise InputLostError("absent", f"no microphone was found ({error}); start the sound server") from error
    return sounddevice


def devices() -> list[Device]:
    """Where there is a sound server, the default is never a raw device, which would ignore the user's mute."""
    listed = [each for each in _sounddevice().query_devices() if each["max_input_channels"]]
    channels = {each["name"]: each["max_input_channels"] for each in listed}
    servers = [name for name in sound_server.ALSA_DEVICES if name in channels]
    if channels.get("default") in [channels[name] for name in servers]:  # each kind of device claims its own number
        servers.insert(0, "default")
    if servers:
        sound_server.remember()
    if servers or sound_server.is_expected():
        default = [each["index"] for each in listed if each["name"] in servers[:1]]
    else:
        default = [_sounddevice().default.device[0]]
    return [
        Device(
            each["name"], each["index"], each["max_input_channels"], round(each["default_samplerate"]),
            each["index"] in default, each["name"] in servers,
        )
        for each in listed
    ]  # fmt: skip


def find_device(wanted: str) -> Device:
    """The device with that name, or that part of a name. Names, unlike numbers, are the same under a service."""
    if wanted in ("", "default"):
        matches = [device for device in devices() if device.default]
    else:
        matches = [device for device in devices() if wanted.casefold() in device.name.casefold()]
        matches = [device for device in matches if device.name == wanted][:1] or matches
    if not matches:
        raise InputLostError("absent", _why_missing("" if wanted == "default" else wanted))
    if len(matches) > 1:
        raise TractdError(f"{wanted!r} matches several devices; give more of a name from `tractd devices`")
    return matches[0]


def _why_missing(wanted: str) -> str:
    if not wanted and sound_server.is_expected():
        return sound_server.DOWN
    for name, holder in alsa.busy_microphones().items():
        if wanted.casefold() in name.casefold():
            return _busy(name, holder)
    if wanted:
        return f"there is no input device or file called {wanted!r}; `tractd devices` lists the devices"
    return NONE_FOUND


def _busy(name: str, holder: str = "another program") -> str:
    return f"the microphone {name!r} is busy: {holder} holds it; close that, or share it through the sound server"


def open_microphone(settings: Settings) -> Source:
    device = find_device(settings.input)
    if device.via_sound_server and settings.channel:
        return sound_server.UnmixedSource()
    return Microphone(device, settings)


class Microphone:
    def __init__(self, device: Device, settings: Settings) -> None:
        self._device = device
        self._buffer_ms = settings.buffer_ms or (SERVER_BUFFER_MS if device.via_sound_server else 0)
        self._blocks: queue.SimpleQueue[tuple[bytes, float, float]] = queue.SimpleQueue()
        # Never ask for mono: the system would add the channels up, and two in opposite phase would cancel.
        self.channels = device.channels if device.channels <= MOST_REAL_CHANNELS else max(2, settings.channel)
        self.rate = RATE
        try:
            _sounddevice().check_input_settings(device.number, self.channels, "float32", samplerate=RATE)
        except _sounddevice().PortAudioError:
            self.rate = device.rate

    def __iter__(self) -> Iterator[Chunk]:
        stream = self._start()
        losses, waited = LossDetector(), 0.0
        try:
            while waited < STALLED_SECONDS:
                try:
                    data, stamp, arrival = self._blocks.get(timeout=WAIT_SECONDS)
                except queue.Empty:
                    if not stream.active:
                        raise InputLostError("absent", GONE) from None
                    waited += WAIT_SECONDS
                    yield NOTHING
                else:
                    samples, waited = np.frombuffer(data, np.float32).reshape(-1, self.channels), 0.0
                    yield Chunk(samples, losses.lost_before(len(samples) / self.rate, stamp, arrival))
        except GeneratorExit:
            if not waited:  # closing the stream of a frozen sound server would hang
                stream.close()
            raise
        raise InputLostError("stalled", NO_AUDIO)

    def _start(self) -> Any:
        if self._device.via_sound_server:
            # PortAudio would deliver a quarter of the buffer at a time. A block at a time, a long one adds no delay.
            periods = 1 + self._buffer_ms * FRAMES_PER_SECOND // 1000
            ctypes.CDLL("libportaudio.so.2").PaAlsa_SetNumPeriods(max(2, periods))
        latency = self._buffer_ms / 1000 or "low"
        try:
            stream = _sounddevice().RawInputStream(
                self.rate, self.rate // FRAMES_PER_SECOND, self._device.number, self.channels, "float32", latency,
                callback=self._receive,
            )  # fmt: skip
            stream.start()
        except _sounddevice().PortAudioError as error:
            if DEVICE_BUSY in error.args:
                raise InputLostError("absent", _busy(self._device.name)) from error
            remedy = "check that it is plugged in, and that your account is in the group `audio`"
            raise InputLostError("absent", f"cannot open the microphone ({error.args[0]}); {remedy}") from error
        return stream

    def _receive(self, data: Any, _count: int, times: Any, _flags: Any) -> None:
        """PortAudio's thread. A block that finds the queue full is dropped, and then noticed like any other loss."""
        if self._blocks.qsize() < MOST_QUEUED_BLOCKS:
            self._blocks.put((bytes(data), times.inputBufferAdcTime, system.elapsed_seconds()))
