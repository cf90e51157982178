"""`tractd vowels` beside new-fave: python -m benchmarks.vowels DATA [accuracy] [speed] [growth]

DATA holds vowels/ (Hillenbrand's words and formants.csv) and phones/ (long recordings with ARPAbet TextGrids).
new-fave's `fave-extract` must be on the path, in any environment. Both are timed as whole commands, in CPU seconds.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from benchmarks.formants import PAUSE, hillenbrand
from tests.aligned import write
from tractd.dsp.audiofile import AudioFile, audio_files, read_mono
from tractd.dsp.frames import RATE
from tractd.system import SINGLE_THREADED
from tractd.text.textgrid import read_tiers, textgrid_of

ARPABET = {"ei": "EY", "ah": "AA", "aw": "AO", "oa": "OW", "oo": "UH", "uh": "AH"}  # Hillenbrand's other codes are so
PERCENTS = (20, 50, 80)
# A child's peak memory counts its parent's, so a small process starts it.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    cpu_seconds: float
    peak_mb: float


def run(*command):
    environment = os.environ | SINGLE_THREADED | {"LOKY_MAX_CPU_COUNT": "1", "POLARS_MAX_THREADS": "1"}
    launcher = [sys.executable, "-c", LAUNCHER, *map(str, command)]
    done = subprocess.run(launcher, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return Cost(*map(float, done.stdout.split()))


def tractd(corpus, out):
    return run(sys.executable, "-m", "tractd", "vowels", corpus, "--out", out / "tractd.csv", "--force")


def new_fave(corpus, out):
    return run(
        "fave-extract", "corpus", corpus, "--destination", out, "--which", "tracks", "--recode-rules", "norecode"
    )


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def aligned_talkers(data, corpus, count):
    """Write a recording for each of some talkers. Returns {(talker, vowel): (times, formants)} at PERCENTS."""
    codes = defaultdict(list)
    for row in rows(data / "vowels" / "formants.csv"):
        codes[row["word"][:3]].append(row["word"][3:])
    talkers, truth, points = sorted(hillenbrand(data).items()), {}, [percent // 10 - 1 for percent in PERCENTS]
    for talker, words in talkers[:: max(1, len(talkers) // count)]:
        samples, tiers = PAUSE, {"words": [], "phones": []}
        for code, (word, times, hz) in zip(codes[talker], words, strict=True):
            vowel, times = ARPABET.get(code, code.upper()), times + len(samples) / RATE
            start, end = 2 * times[0] - times[1], times[-1] + 2 * (times[1] - times[0])
            tiers["words"].append((start - 0.05, end + 0.05, f"h{code}d"))
            tiers["phones"] += [(start - 0.05, start, "HH"), (start, end, f"{vowel}1"), (end, end + 0.05, "D")]
            truth[talker, vowel] = times[points], hz[points]
            samples = np.concatenate([samples, word, PAUSE])
        write(corpus / f"{talker}.wav", samples, tiers)
    return truth


def accuracy(data, corpus, out, arguments):
    truth = aligned_talkers(data, corpus, arguments.talkers)
    tractd(corpus, out), new_fave(corpus, out)
    found = {"tractd": {}, "new-fave": {}}
    for row in rows(out / "tractd.csv"):
        hz = [[float(row[f"f{n}_{percent}"] or "nan") for n in (1, 2, 3)] for percent in PERCENTS]
        found["tractd"][row["speaker"], row["vowel"]] = hz
    tracks = defaultdict(list)
    for row in (row for path in out.glob("*tracks.csv") for row in rows(path)):
        tracks[row["file_name"], row["label"][:2]].append(
            [float(row[k] or "nan") for k in ("time", "F1_s", "F2_s", "F3_s")]
        )
    for key, track in tracks.items():
        times, *formants = np.array(track).T
        found["new-fave"][key] = np.column_stack([np.interp(truth[key][0], times, hz) for hz in formants])
    print(f"\n| {len(truth)} words | measured | mean error of F1, F2, F3 (Hz) | over 20 % off |")
    for name, tokens in found.items():
        right = np.concatenate([truth[key][1] for key in tokens])
        errors = np.abs(np.concatenate(list(tokens.values())) - right)
        gross = np.mean((errors > 0.2 * right)[np.isfinite(right)])
        means = ", ".join(f"{mean:.1f}" for mean in np.nanmean(errors, axis=0))
        print(f"| {name} | {len(tokens)} | {means} | {100 * gross:.1f} % |", flush=True)


def speed(data, corpus, out, arguments):
    seconds = 0.0
    for path in audio_files(data / "phones")[: arguments.recordings]:  # as WAV, which is all that new-fave looks for
        samples = read_mono(path, 3600)
        write(corpus / f"{path.stem}.wav", samples, dict(read_tiers(textgrid_of(path))))
        seconds += len(samples) / RATE
    tractd(corpus, out)  # so that the machine code is stored
    costs = {"tractd": tractd(corpus, out), "new-fave": new_fave(corpus, out)}
    print(f"\n| {seconds:.0f} s of read speech | CPU | times real time | peak memory |")
    for name, cost in costs.items():
        print(f"| {name} | {cost.cpu_seconds:.1f} s | {seconds / cost.cpu_seconds:.1f} | {cost.peak_mb:.0f} MB |")
    print(f"tractd is {costs['new-fave'].cpu_seconds / costs['tractd'].cpu_seconds:.0f} times as fast", flush=True)


def growth(data, corpus, out, _):
    """The same four recordings under ever more names, each a new speaker."""
    sources = []
    for path in audio_files(data / "phones")[:4]:
        soundfile.write(out / f"{path.stem}.wav", read_mono(path, 3600), RATE)
        with AudioFile(out / f"{path.stem}.wav") as file:
            sources.append((file.path, textgrid_of(path).absolute(), file.seconds))
    print("\n| Hours | vowels | CPU | times real time | peak memory |")
    seconds, count = 0.0, 0
    for hours in (1, 10):
        while seconds < 3600 * hours:
            audio, textgrid, length = sources[count % len(sources)]
            (corpus / f"{count}.wav").symlink_to(audio)
            (corpus / f"{count}.TextGrid").symlink_to(textgrid)
            seconds, count = seconds + length, count + 1
        cost = tractd(corpus, out)
        with (out / "tractd.csv").open("rb") as table:
            tokens = sum(1 for _ in table) - 1
        figures = f"{cost.cpu_seconds:.0f} s | {seconds / cost.cpu_seconds:.0f} | {cost.peak_mb:.0f} MB"
        print(f"| {seconds / 3600:.1f} | {tokens} | {figures} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, speed, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--talkers", type=int, default=12, help="about this many, for accuracy")
    parser.add_argument("--recordings", type=int, default=2, help="for speed")
    arguments = parser.parse_args()
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as corpus, tempfile.TemporaryDirectory() as out:
            parts[name](arguments.data, Path(corpus), Path(out), arguments)
