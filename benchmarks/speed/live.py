"""The running daemon. Latency runs from writing the block with a frame's centre to receiving its articulation."""

import os
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from benchmarks.speed.bench import Corpus, show
from tests.harness import TRACTD, Daemon, Sandbox, pcm
from tests.sound_servers import PulseAudio
from tractd.dsp.frames import HOP_SAMPLES
from tractd.dsp.frontend import frames_of

WARM_UP_SECONDS, SPEECH_SECONDS, SILENCE_SECONDS = 4, 20, 8


class Figures(NamedTuple):
    median_ms: float
    p99_ms: float
    cpu_percent: float
    memory_mb: float

    def __str__(self) -> str:
        return "median {:.1f} ms, p99 {:.1f} ms; {:.1f} % of a core, {:.0f} MB".format(*self)


class Talker(threading.Thread):
    """Writes 10 ms blocks at the pace of speech, and notes when."""

    def __init__(self, audio: np.ndarray, write: Callable[[np.ndarray], object]) -> None:
        super().__init__(daemon=True)
        self.audio, self._write = audio, write
        self.written: list[float] = []
        self.start()

    def run(self) -> None:
        started = time.monotonic()
        with suppress(BrokenPipeError):
            for number, block in enumerate(self.audio.reshape(-1, HOP_SAMPLES)):
                time.sleep(max(0, started + number / 100 - time.monotonic()))
                self.written.append(time.monotonic())
                self._write(block)


def watch(daemon: Daemon, talker: Talker, seconds: float, first_block: int = 0) -> Figures:
    """`first_block` is the talker's block at which the daemon's stream began."""
    family = [daemon.process, *daemon.process.children()]
    daemon.heard.drain()
    started, used, delays = time.monotonic(), -sum(sum(member.cpu_times()[:2]) for member in family), []
    while time.monotonic() < started + seconds:
        frame = daemon.heard.wait_for("articulation")["frame"]
        delays.append(1000 * (time.monotonic() - talker.written[first_block + frame + 1]))
    used += sum(sum(member.cpu_times()[:2]) for member in family)
    memory = sum(member.memory_full_info().pss for member in family)
    return Figures(*np.percentile(delays, [50, 99]), 100 * used / seconds, memory / 1e6)


def _started(box: Sandbox, audio: np.ndarray) -> tuple[Daemon, Talker, float]:
    before, daemon = time.monotonic(), box.daemon()
    talker = Talker(audio, daemon.feed)
    daemon.heard.wait_for("articulation")
    took = time.monotonic() - before
    daemon.heard.wait_for("articulation", frame=100 * WARM_UP_SECONDS)
    return daemon, talker, took


def pipe(corpus: Corpus) -> None:
    speech = corpus.talk(WARM_UP_SECONDS + SPEECH_SECONDS + 1)
    hiss = np.random.default_rng(1).normal(0, 1e-4, 100 * HOP_SAMPLES * (SILENCE_SECONDS + 5))
    runs = []
    for _ in range(3):
        with corpus.household() as box:
            daemon, talker, start = _started(box, np.concatenate([speech, hiss]))
            busy = watch(daemon, talker, SPEECH_SECONDS)
            watch(daemon, talker, 3)
            runs.append([*busy, watch(daemon, talker, SILENCE_SECONDS).cpu_percent, start])
    *busy_figures, quiet, start = np.median(runs, axis=0)
    show("speech, ten enrolled, adapting (median of 3)", str(Figures(*busy_figures)))
    show("silence", f"{quiet:.1f} % of a core")
    show("start to first articulation", f"{start:.2f} s")

    with corpus.household() as box:
        daemon, talker, _ = _started(box, speech)
        script = 'for name in a b c; do "$@" $name || exit; done'
        enrolling = box.spawn(
            ["sh", "-c", script, "sh", *TRACTD, "enroll", "--force", "--json"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        show("while three people enrol", str(watch(daemon, talker, SPEECH_SECONDS)))
        assert enrolling.poll() == 0


def microphone(corpus: Corpus) -> None:
    """Through PulseAudio and PortAudio, from a source that passes on each block as soon as it is written."""
    with corpus.household() as box:
        server, fifo = PulseAudio(box).start(), box.path / "source"
        options = f"source_name=pipe file={fifo} rate=16000 channels=1 format=s16le"
        server.pactl("load-module", "module-pipe-source", options)
        server.pactl("set-default-source", "pipe")
        source = os.open(fifo, os.O_WRONLY)
        talker = Talker(corpus.talk(WARM_UP_SECONDS + SPEECH_SECONDS + 8), lambda block: os.write(source, pcm(block)))
        daemon = box.daemon(source=None)
        daemon.heard.wait_for("features", lambda message: message["frame"] >= 100 * WARM_UP_SECONDS)
        frames, heard = np.array([(m["frame"], m["level_db"]) for m in daemon.heard.of("features")[-300:]]).T
        levels = frames_of(talker.audio)["level_db"]
        first_block = int(np.argmin([np.abs(levels[frames.astype(int) + n] - heard).mean() for n in range(500)]))
        show("through the virtual microphone", str(watch(daemon, talker, SPEECH_SECONDS, first_block)))


def growth(corpus: Corpus) -> None:
    for enrolled, subscribers in ((10, 10), (100, 1), (1000, 1)):
        with corpus.household(enrolled) as box:
            for _ in range(subscribers - 1):
                box.spawn([*TRACTD, "listen"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            daemon, talker, start = _started(box, corpus.talk(WARM_UP_SECONDS + SPEECH_SECONDS + 1))
            figures = watch(daemon, talker, SPEECH_SECONDS)
            show(f"{enrolled} enrolled, {subscribers} subscribed", f"{figures}; starts in {start:.1f} s")
