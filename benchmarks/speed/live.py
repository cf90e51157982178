"""The running daemon. Latency runs from writing the block with a frame's centre to receiving its articulation."""

import os
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np

from benchmarks.speed.bench import Corpus, Household, show
from tests.harness import Daemon, pcm
from tests.sound_servers import PulseAudio
from tractd.dsp.frames import HOP_SAMPLES
from tractd.dsp.frontend import frames_of

WARM_UP_SECONDS, SPEECH_SECONDS, SILENCE_SECONDS = 4, 20, 8
SPARE_SECONDS = 60  # of audio, for a slow start
RUNS = 3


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


def watch(daemon: Daemon, talker: Talker, seconds: float, first_block: int = 0, topic: str = "articulation") -> Figures:
    """`first_block` is the talker's block at which the daemon's stream began."""
    family = daemon.family()
    daemon.heard.drain()
    started, used, delays = time.monotonic(), -sum(sum(member.cpu_times()[:2]) for member in family), []
    while time.monotonic() < started + seconds:
        frame = daemon.heard.wait_for(topic)["frame"]
        delays.append(1000 * (time.monotonic() - talker.written[first_block + frame + 1]))
    used += sum(sum(member.cpu_times()[:2]) for member in family)
    memory = sum(member.memory_full_info().pss for member in family)
    return Figures(*np.percentile(delays, [50, 99]), 100 * used / seconds, memory / 1e6)


def _started(box: Household, audio: np.ndarray) -> tuple[Daemon, Talker, float]:
    before, daemon = time.monotonic(), Daemon(box, [*box.program.command, "run", "--input", "-"])
    talker = Talker(audio, daemon.feed)
    daemon.heard.wait_for("articulation")
    took = time.monotonic() - before
    daemon.heard.wait_for("speaker", lambda message: message["frame"] >= len(talker.written) - 50)  # it has caught up
    daemon.heard.wait_for("articulation", lambda message: message["frame"] >= 100 * WARM_UP_SECONDS)
    return daemon, talker, took


def pipe(corpus: Corpus) -> None:
    """Ten enrolled, adapting. The programs take turns, since a machine's speed drifts, and each figure is a median."""
    speech = corpus.talk(WARM_UP_SECONDS + SPEECH_SECONDS + 2)
    hiss = np.random.default_rng(1).normal(0, 1e-4, 100 * HOP_SAMPLES * (SILENCE_SECONDS + 8))
    runs: dict[str, list[list[float]]] = {program.name: [] for program in corpus.programs}
    for program in [*corpus.programs] * RUNS:
        with corpus.household(program=program) as box:
            daemon, talker, start = _started(box, np.concatenate([speech, hiss]))
            busy = watch(daemon, talker, SPEECH_SECONDS)
            watch(daemon, talker, 5)
            runs[program.name].append([*busy, watch(daemon, talker, SILENCE_SECONDS).cpu_percent, start])
    for name, figures in runs.items():
        *busy_figures, quiet, start = np.median(figures, axis=0)
        show(f"{name}: speech", str(Figures(*busy_figures)))
        show(f"{name}: silence", f"{quiet:.1f} % of a core")
        show(f"{name}: to the first articulation", f"{start:.2f} s")


def uses(corpus: Corpus) -> None:
    """With a subscriber to names alone, and while people enrol through the daemon's input."""
    for program in corpus.programs:
        with corpus.household(program=program) as box:
            daemon, talker, _ = _started(box, corpus.talk(WARM_UP_SECONDS + 2 * SPEECH_SECONDS + SPARE_SECONDS))
            daemon.heard.socket.subscribe(b"speaker")
            daemon.heard.socket.unsubscribe(b"")
            names = watch(daemon, talker, SPEECH_SECONDS, topic="speaker")
            show(f"{program.name}: names alone", f"{names.cpu_percent:.1f} % of a core")

            daemon.heard.socket.subscribe(b"")
            script = 'for name in a b c; do "$@" $name || exit; done'
            enroll = [*program.command, "enroll", "--json"]
            forced = b"--force" in subprocess.check_output(
                [*enroll, "--help"]
            )  # the voices are known; 0.1 never minded
            command = ["sh", "-c", script, "sh", *enroll, *["--force"] * forced]
            enrolling = box.spawn(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
            show(f"{program.name}: while three enrol", str(watch(daemon, talker, SPEECH_SECONDS)))
            _, complaints = enrolling.communicate(timeout=SPARE_SECONDS)
            assert enrolling.returncode == 0, complaints


def microphone(corpus: Corpus) -> None:
    """Through PulseAudio and PortAudio, from a source that passes on each block as soon as it is written.

    Latency is not given if audio was lost.
    """
    for program in corpus.programs:
        with corpus.household(program=program) as box:
            show(program.name, str(_through_microphone(box, corpus.talk(SPEECH_SECONDS + SPARE_SECONDS))))


def _through_microphone(box: Household, audio: np.ndarray) -> Figures:
    server, fifo = PulseAudio(box).start(), box.path / "source"
    options = f"source_name=pipe file={fifo} rate=16000 channels=1 format=s16le"
    server.pactl("load-module", "module-pipe-source", options)
    server.pactl("set-default-source", "pipe")
    source = os.open(fifo, os.O_WRONLY)
    talker = Talker(audio, lambda block: os.write(source, pcm(block)))
    daemon = Daemon(box, [*box.program.command, "run"])
    daemon.heard.wait_for("features", lambda message: message["frame"] >= 100 * WARM_UP_SECONDS)
    frames, heard = np.array([(m["frame"], m["level_db"]) for m in daemon.heard.of("features")[-300:]]).T
    levels = frames_of(audio)["level_db"]
    first_block = int(np.argmin([np.abs(levels[frames.astype(int) + n] - heard).mean() for n in range(500)]))
    figures = watch(daemon, talker, SPEECH_SECONDS, first_block)
    if daemon.heard.wait_for("status")["dropped"]:  # a gap is measured only to within a block
        return figures._replace(median_ms=np.nan, p99_ms=np.nan)
    return figures


def growth(corpus: Corpus) -> None:
    for (enrolled, subscribers), program in product(((10, 10), (100, 1), (1000, 1)), corpus.programs):
        with corpus.household(enrolled, program) as box:
            for _ in range(subscribers - 1):
                box.spawn([*program.command, "listen"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            daemon, talker, start = _started(box, corpus.talk(SPEECH_SECONDS + SPARE_SECONDS))
            figures = watch(daemon, talker, SPEECH_SECONDS)
            show(
                f"{program.name}: {enrolled} enrolled, {subscribers} subscribed", f"{figures}; starts in {start:.1f} s"
            )
