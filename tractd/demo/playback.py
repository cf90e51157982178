"""Runs the real daemon in a temporary folder, and feeds it the conversation in real time."""

import io
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

import soundfile

from tractd.config.settings import CONFIG_VARIABLE, Settings, load_settings
from tractd.demo import CONVERSATION, VOICES
from tractd.dsp.audiofile import audio_files
from tractd.dsp.frames import FRAMES_PER_SECOND, HOP_SAMPLES
from tractd.profiles.audio_recording import AudioRecording
from tractd.profiles.enrolment import Enroller


@contextmanager
def enrolled() -> Iterator[Settings]:
    """Point this process and its children at a temporary store with the demo's voices, away from the user's own."""
    with tempfile.TemporaryDirectory(prefix="tractd-") as folder:
        for variable in [name for name in os.environ if name.startswith("TRACTD_")]:
            del os.environ[variable]
        os.environ[CONFIG_VARIABLE] = os.devnull
        os.environ.update(TRACTD_STATE_DIR=folder, TRACTD_ENDPOINT=f"ipc://{folder}/stream")
        settings = load_settings()
        enroller = Enroller(settings)
        for voice in sorted(VOICES.iterdir()):
            enroller.enrol(voice.name, [AudioRecording.from_file(path) for path in audio_files(voice)])
        yield settings


@contextmanager
def conversation(repeat: bool) -> Iterator[subprocess.Popen[bytes]]:
    """A daemon that hears the conversation, once or until this block is left."""
    command = [sys.executable, "-P", "-m", "tractd", "run", "--input", "-", "--quiet"]
    daemon = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0)
    threading.Thread(target=_speak, args=(daemon.stdin, repeat), daemon=True).start()
    try:
        yield daemon
    finally:
        daemon.terminate()
        daemon.wait()


def _speak(pipe: IO[bytes], repeat: bool) -> None:
    samples, rate = soundfile.read(CONVERSATION, dtype="int16")
    header = io.BytesIO()
    soundfile.write(header, samples[:0], rate, format="WAV")
    with suppress(BrokenPipeError), pipe:
        pipe.write(header.getvalue())
        due = time.monotonic() + 0.5  # while the daemon starts
        while True:
            for start in range(0, len(samples), HOP_SAMPLES):
                due += 1 / FRAMES_PER_SECOND
                time.sleep(max(0, due - time.monotonic()))
                pipe.write(samples[start : start + HOP_SAMPLES].astype("<i2").tobytes())
            if not repeat:
                return
