"""Records an enrolment or a calibration vowel from the microphone, or from the daemon's while one runs."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from tractd.config.settings import Settings
from tractd.config.sockets import DaemonSockets
from tractd.daemon.inputs.microphone import open_microphone
from tractd.daemon.inputs.tap import tapped_audio
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frames import FRAMES_PER_SECOND, RATE
from tractd.dsp.frontend import FrontEnd
from tractd.errors import TractdError
from tractd.profiles.audio_recording import AudioRecording

ENROLMENT_SPEECH_SECONDS = 4.0
LONGEST_LIVE_SECONDS = 60.0  # twice the longest sentence that a reference can prompt
GIVE_UP_SECONDS = 10.0  # with no speech at all
ANSWER_SPEECH_SECONDS = 0.6  # anything shorter is a cough or a click
ANSWER_PAUSE_SECONDS = 0.5  # an answer ends in a pause, so that it never runs into the next prompt
TOO_LONG = (
    f"the recording had not ended after {LONGEST_LIVE_SECONDS:g} s, so it was not kept; "
    "try again in a quieter place, talking without long gaps and then pausing"
)


class RecordingProgress(NamedTuple):
    """How a live recording is going, in seconds."""

    seconds: float
    speech: float
    pause: float  # since the last speech


def record_enrolment(settings: Settings, watch: Callable[[RecordingProgress], None]) -> AudioRecording:
    """Record until there is enough speech. `watch` is called for each block, and may raise to cancel."""
    return _record(settings, watch, _has_enough_speech)


def record_answer(settings: Settings, watch: Callable[[RecordingProgress], None]) -> AudioRecording:
    """Record the answer to one calibration prompt."""
    return _record(settings, watch, _answer_has_ended)


def _has_enough_speech(progress: RecordingProgress) -> bool:
    return progress.speech >= ENROLMENT_SPEECH_SECONDS


def _answer_has_ended(progress: RecordingProgress) -> bool:
    return progress.speech >= ANSWER_SPEECH_SECONDS and progress.pause >= ANSWER_PAUSE_SECONDS


def _record(
    settings: Settings, watch: Callable[[RecordingProgress], None], is_done: Callable[[RecordingProgress], bool]
) -> AudioRecording:
    front_end, blocks = FrontEnd(), []
    samples = speech = pause = 0
    with closing(_live_audio(settings)) as audio:
        for block in audio:
            blocks.append(block)
            samples += len(block)
            for is_speech in front_end.push(block)["speech"].tolist():
                speech, pause = speech + is_speech, 0 if is_speech else pause + 1
            progress = RecordingProgress(samples / RATE, speech / FRAMES_PER_SECOND, pause / FRAMES_PER_SECOND)
            watch(progress)
            if is_done(progress) or progress.pause >= GIVE_UP_SECONDS:
                break
            if progress.seconds >= LONGEST_LIVE_SECONDS:
                raise TractdError(TOO_LONG)
    return AudioRecording.of(np.concatenate(blocks))


def _live_audio(settings: Settings) -> Generator[np.ndarray]:
    """From the daemon if one is running, since it may hold the only way to the device."""
    if (sockets := DaemonSockets(settings)).daemon_is_running():
        yield from tapped_audio(sockets)
    elif settings.source != "device":
        raise TractdError("the input setting names no microphone; give files, or clear it")
    else:
        microphone = open_microphone(settings)
        conditioner = Conditioner(microphone.rate, microphone.channels, settings.channel_index)
        yield from (conditioner.push(chunk.samples) for chunk in microphone if len(chunk.samples))
