"""The speech, the sandbox and the stopwatch that the parts share."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import soundfile

from tests.harness import RATE, TRACTD, Sandbox
from tractd.dsp.audiofile import audio_files

TURN_SAMPLES = 4 * RATE


class Program(NamedTuple):
    """A tractd to measure."""

    name: str
    command: Sequence[str] = TRACTD
    embedder: Path | None = None


PRESENT = Program("this version")


class Household(Sandbox):
    def __init__(self, path: str, program: Program) -> None:
        super().__init__(path)
        self.program = program
        if program.embedder:
            self.variables["TRACTD_EMBEDDER"] = self.env["TRACTD_EMBEDDER"] = str(program.embedder)


class Corpus:
    def __init__(self, folder: Path, programs: Sequence[Program] = (PRESENT,)) -> None:
        self.folder, self.programs = folder, programs
        self.people = [
            np.concatenate([soundfile.read(path, dtype="float32")[0] for path in audio_files(person)])
            for person in sorted((folder / "speakers").iterdir(), reverse=True)
        ]

    def talk(self, seconds: float) -> np.ndarray:
        """Everyone in 4 s turns without a pause, the enrolled ten first, repeated as needed."""
        starts = range(TURN_SAMPLES, max(map(len, self.people)), TURN_SAMPLES)
        groups = self.people[:10], self.people[10:]
        turns = [voice[start : start + TURN_SAMPLES] for group in groups for start in starts for voice in group]
        return np.resize(np.concatenate(turns), round(seconds * RATE))

    @contextmanager
    def household(self, enrolled: int = 10, program: Program = PRESENT) -> Iterator[Household]:
        """Past the corpus's size, the same voices are enrolled under more names."""
        with tempfile.TemporaryDirectory(prefix="td-") as folder, closing(Household(folder, program)) as box:
            for number in range(enrolled):
                box.write(f"people/{number}/voice.wav", self.people[number % len(self.people)][:TURN_SAMPLES])
            if enrolled:
                cost(box, "enroll", "--from", "people")
            yield box


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float


def cost(box: Household, *arguments: object) -> Cost:
    """Run one tractd command. Memory is sampled over it and its children."""
    started, before, peak = time.monotonic(), os.times(), 0
    process = box.spawn([*box.program.command, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(member.memory_info().rss for member in [process, *process.children(recursive=True)]))
        time.sleep(0.02)
    assert process.returncode == 0, arguments
    return Cost(time.monotonic() - started, sum(os.times()[2:4]) - sum(before[2:4]), peak / 1e6)


def show(label: str, figures: str) -> None:
    print(f"  {label:<44} {figures}", flush=True)
