"""The commands and the Python function that work on recordings."""

import os
import shutil
import time
from collections.abc import Iterator
from unittest import mock

import numpy as np

import tractd
from benchmarks.speed.bench import Corpus, Household, cost, show
from benchmarks.speed.peers import Peers
from tests.harness import RATE, TRACTD

SECONDS = 1800
CLIP = "clip.wav"


def against_peers(corpus: Corpus) -> None:
    audio, peers = corpus.talk(SECONDS), Peers()
    started = time.process_time()
    for minute in audio.reshape(-1, 60 * RATE):
        peers.block(minute.astype(np.float64))
    theirs = time.process_time() - started
    show("the peers on 30 minutes", f"{SECONDS / theirs:.0f} x real time")

    def compare(label: str, ours: float) -> None:
        show(label, f"{SECONDS / ours:.0f} x real time; {theirs / ours:.1f} times the peers' speed")

    for box in _households(corpus):
        path = box.write("talk.wav", audio)
        for form in ("jsonl", "csv", "npz", "textgrid", "rttm"):
            compare(f"tractd analyze --format {form}", cost(box, "analyze", path, "--out", "out", "--format", form).cpu)
        if box.program.command == TRACTD:
            with mock.patch.dict(os.environ, box.variables):
                tractd.analyze(audio[:RATE])
                started = time.process_time()
                tractd.analyze(audio)
                compare("tractd.analyze, once imported", time.process_time() - started)


def start(corpus: Corpus) -> None:
    for box in _households(corpus):
        commands = {"--help": [], "analyze": [CLIP], "identify": [CLIP], "enroll": ["Ada", CLIP]}
        for command, arguments in commands.items():
            seconds = np.median([cost(box, command, *arguments).wall for _ in range(5)])
            show(f"tractd {command}" + (" on 4 s" if arguments else ""), f"{seconds:.2f} s")
        box.env["NUMBA_CACHE_DIR"] = str(box.path / "empty cache")
        show("identify, the very first run", f"{cost(box, 'identify', CLIP).wall:.1f} s")


def growth(corpus: Corpus) -> None:
    def measure(label: str, box: Household, files: int, seconds: int, *command: str) -> None:
        for number, audio in enumerate(corpus.talk(files * seconds).reshape(files, -1)):
            box.write(f"in/{number}.wav", audio)
        found = cost(box, *(command or ("analyze", "--out", "out")), "in")
        show(label, f"{found.cpu:.1f} s of CPU, {files * seconds / found.cpu:.0f} x real time, {found.peak_mb:.0f} MB")
        for folder in ("in", "out"):
            shutil.rmtree(box.path / folder, ignore_errors=True)

    for box in _households(corpus):
        measure("one file of 18 minutes", box, 1, 1080)
        measure("one file of 3 hours", box, 1, 10_800)
        measure("100 files of 4 s", box, 100, 4)
        measure("1,000 files of 4 s", box, 1000, 4)
        measure("the same through identify", box, 1000, 4, "identify")
        with corpus.household(100, box.program) as crowd:
            measure("18 minutes, 100 people enrolled", crowd, 1, 1080)


def _households(corpus: Corpus) -> Iterator[Household]:
    """One for each program, which has compiled what it needs. Each holds CLIP."""
    for program in corpus.programs:
        print(f" {program.name}")
        with corpus.household(program=program) as box:
            cost(box, "analyze", box.write(CLIP, corpus.talk(4)))
            yield box
