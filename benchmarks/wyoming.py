"""The delay that `tractd wyoming` adds to a 3 s command, beside asking the recogniser directly in the same run.

The recogniser is a mock that answers at once, which is the worst case: a real one's own work hides the proxy's.
Set TRACTD_EMBEDDER to measure with an embedder.
"""

import argparse
import asyncio
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
from wyoming.client import AsyncClient

from benchmarks.speed.bench import TURN_SAMPLES, Corpus, show
from tests.bridges.wyoming_peers import answers, command, recogniser
from tests.harness import RATE, TRACTD

COMMAND_SECONDS = 3
CHUNK_SECONDS = 0.032
ENROLLED = 6


async def ask(uri: str, samples: np.ndarray) -> tuple[float, str | None]:
    """Speak in real time. Gives the milliseconds from the end of the audio to the transcript, and its speaker."""
    *events, stop = command(samples, chunk_bytes=round(2 * RATE * CHUNK_SECONDS))
    async with AsyncClient.from_uri(uri) as client:
        for event in events:
            await asyncio.sleep(CHUNK_SECONDS)
            await client.write_event(event)
        ended = time.perf_counter()
        await client.write_event(stop)
        transcript = (await answers(client, "transcript"))[-1]
        return 1000 * (time.perf_counter() - ended), transcript.data["context"].get("speaker")


async def measure(corpus: Corpus, uri: str, asr: str, proxy: psutil.Process, rounds: int) -> None:
    voices = [voice[TURN_SAMPLES:][: COMMAND_SECONDS * RATE] for voice in corpus.people[:ENROLLED]]
    async with recogniser(asr):
        for satellites in (1, 4):
            direct, proxied, right, cpu_before = [], [], [], sum(proxy.cpu_times()[:2])
            for first in range(rounds):
                people = [(first + offset) % ENROLLED for offset in range(satellites)]
                asked = await asyncio.gather(ask(asr, voices[0]), *(ask(uri, voices[person]) for person in people))
                direct.append(asked[0][0])
                proxied += [delay for delay, _ in asked[1:]]
                right += [name == str(person) for (_, name), person in zip(asked[1:], people, strict=True)]
            added = np.array(proxied) - np.median(direct)
            cpu_ms = 1000 * (sum(proxy.cpu_times()[:2]) - cpu_before) / len(proxied)
            show(
                f"{satellites} at once",
                f"adds {np.median(added):.0f} ms, at most {added.max():.0f}, to {np.median(direct):.1f} ms; "
                f"{cpu_ms:.0f} ms of processor a command; {np.mean(right):.0%} named right",
            )
    show("memory", f"{proxy.memory_full_info().pss / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.wyoming", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with speakers/SPEAKER/RECORDING files")
    parser.add_argument("--rounds", type=int, default=12)
    arguments = parser.parse_args()
    corpus = Corpus(arguments.data.resolve())
    with corpus.household(ENROLLED) as box:
        box.env["TRACTD_EMBEDDER"] = os.environ.get("TRACTD_EMBEDDER", "off")
        uri, asr = f"unix://{box.path}/proxy", f"unix://{box.path}/asr"
        proxy = box.spawn([*TRACTD, "wyoming", "--uri", uri, "--asr", asr], stderr=subprocess.PIPE, text=True)
        assert any("listening" in text for text in proxy.stderr)
        asyncio.run(measure(corpus, uri, asr, proxy, arguments.rounds))


if __name__ == "__main__":
    main()
