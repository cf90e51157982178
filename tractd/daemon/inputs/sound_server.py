"""PulseAudio and PipeWire: whether this session has one, and recording its channels without its remixing."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress

from tractd import system
from tractd.daemon.inputs import GONE, NO_AUDIO, STALLED_SECONDS, WAIT_SECONDS, Chunk, InputLostError
from tractd.daemon.inputs.losses import LossDetector
from tractd.daemon.inputs.pipe import Pipe
from tractd.daemon.shared_state import InputPosition
from tractd.dsp.frames import RATE
from tractd.dsp.pcm import PcmFormat
from tractd.errors import TractdError

ALSA_DEVICES = ("pulse", "pipewire")  # PortAudio lists each only while its server answers
SESSION_FILES = ("pulse/native", "pulse/pid", "pipewire-0", "pipewire-0.lock")
SEEN = "sound-server-seen"  # a server that is stopped removes its own files
DOWN = "the sound server is not running; start it, or name a raw device from `tractd devices` in --input"
NO_ANSWER = "the sound server does not answer; restart it"


def is_expected() -> bool:
    """Whether this login session has or had a sound server, which then holds the user's mute."""
    named = "PULSE_SERVER" in os.environ or "PIPEWIRE_REMOTE" in os.environ
    traces = [system.runtime_folder() / SEEN, *(system.session_folder() / name for name in SESSION_FILES)]
    return named or any(map(os.path.exists, traces))


def remember() -> None:
    """Note that this session has one, until it ends."""
    with suppress(OSError):
        (system.runtime_folder() / SEEN).touch(0o600)


class UnmixedSource:
    """Every channel of the server's default source, in the source's own order.

    A server mixes its source into whatever layout a client asks for, and through ALSA a client cannot choose the
    layout. `parec` can, on both servers, so it is asked for the one that the source has.
    """

    def __init__(self) -> None:
        self._source = os.environ.get("PULSE_SOURCE") or "@DEFAULT_SOURCE@"
        self._positions = _channel_positions(self._source)
        self.rate, self.channels = RATE, len(self._positions)

    def __iter__(self) -> Iterator[Chunk]:
        options = f"--raw --client-name=tractd --no-remix --latency-msec=10 --format=float32le --rate={RATE}"
        layout = [f"--channels={self.channels}", f"--channel-map={','.join(self._positions)}"]
        command = ["parec", *options.split(), *layout, f"--device={self._source}"]
        losses, waited = LossDetector(), 0.0
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as parec:
            assert parec.stdout
            try:
                for chunk in Pipe(parec.stdout.fileno(), PcmFormat("FLOAT_LE", RATE, self.channels), InputPosition()):
                    if seconds := len(chunk.samples) / RATE:
                        chunk, waited = (
                            Chunk(chunk.samples, losses.lost_before(seconds, 0, system.elapsed_seconds())),
                            0,
                        )
                    elif (waited := waited + WAIT_SECONDS) > STALLED_SECONDS:
                        raise InputLostError("stalled", NO_AUDIO)
                    yield chunk
            finally:
                parec.kill()
        raise InputLostError("absent", GONE)


def _channel_positions(source: str) -> list[str]:
    """Such as front-left and front-right, or aux0 to aux7. The source's volume is given for each in turn."""
    command, plain_english = ["pactl", "get-source-volume", source], {**os.environ, "LC_ALL": "C"}
    try:
        volumes = subprocess.run(command, capture_output=True, text=True, env=plain_english, timeout=10).stdout
    except FileNotFoundError:
        raise TractdError("choosing a sound server's channel needs pactl and parec; install pulseaudio-utils") from None
    except subprocess.TimeoutExpired:
        raise InputLostError("stalled", NO_ANSWER) from None
    if not (positions := re.findall(r"([\w-]+): +\d+ /", volumes)):
        raise InputLostError(
            "absent", "`pactl` finds no microphone; plug one in, or with PipeWire start pipewire-pulse"
        )
    return positions
