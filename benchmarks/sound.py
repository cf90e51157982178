"""The front end on ordinary audio, its pitch, and its cost: python -m benchmarks.sound DATA

DATA is as for benchmarks.formants.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import parselmouth
import python_speech_features
import soundfile
import soxr
from threadpoolctl import threadpool_limits

from benchmarks.formants import TALKERS, analyse, conditions, readers, telephone
from tractd.dsp.audiofile import read_mono
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frames import HOP_SAMPLES, RATE, centre_seconds
from tractd.dsp.frontend import FrontEnd, frames_of

START = """
import time, numpy
from tractd.dsp import conditioner, frontend
frontend.FrontEnd().push(conditioner.Conditioner(16000, 1).push(numpy.zeros(400)))
print(f"{time.process_time():.2f} s")
"""


def variants(x):
    """(name, samples, rate, file name, subtype) of the same speech."""
    for rate in (8000, 22050, 44100, 192000):
        yield f"{rate} Hz", soxr.resample(x, RATE, rate), rate, "a.wav", "PCM_16"
    yield "telephone band, µ-law", soxr.resample(telephone(x), RATE, 8000), 8000, "a.wav", "ULAW"
    yield "8 bits", x, RATE, "a.wav", "PCM_U8"
    for name, subtype in (("a.mp3", "MPEG_LAYER_III"), ("a.ogg", "VORBIS"), ("a.ogg", "OPUS")):
        yield subtype, soxr.resample(x, RATE, 48000), 48000, name, subtype
    phase = 2 * np.pi * np.arange(len(x)) / RATE
    changed = {
        "opposite phase": np.column_stack([x, -x]),
        "third channel of four": np.column_stack([0 * x, np.random.default_rng(0).normal(0, 1e-3, len(x)), x, 0 * x]),
        "DC offset of 0.4": x + 0.4,
        "50 Hz hum as loud as the speech": x + 1.4 * x.std() * np.sin(50.1 * phase),
        "60 Hz hum as loud as the speech": x + 1.4 * x.std() * np.sin(59.9 * phase),
        "buzz 30 dB below the speech": x + 0.04 * x.std() * sum(np.sin(50 * k * phase) / k for k in range(1, 20)),
        "30 dB low, 16 bits": x / 31.6,
        "a minute of silence first": np.concatenate([np.zeros(60 * RATE), x]),
    }
    for name, samples in changed.items():
        yield name, samples, RATE, "a.wav", "PCM_16"


def ordinary_audio(speech, folder):
    print("\n| Input | same voicing | median change of F1, F2, F3 (Hz) | over 20 % off | change of timbre (SD) |")
    clean = analyse(speech)[:-1]
    for name, samples, rate, file, subtype in variants(speech):
        with soundfile.SoundFile(folder / file, "w", rate, samples[0].size, subtype) as out:
            for block in np.array_split(samples, 100):  # the Vorbis encoder overflows its stack on one long write
                out.write(block)
        frames = frames_of(read_mono(folder / file, 600))[-len(clean) - 1 : -1]
        both = frames["voiced"] & clean["voiced"]
        change = np.abs(frames["formants"] - clean["formants"])[both, :3]
        timbre = np.mean(np.abs(frames["timbre"] - clean["timbre"])[both, 1:] / clean["timbre"][both, 1:].std(axis=0))
        print(
            f"| {name} | {100 * np.mean(frames['voiced'] == clean['voiced']):.1f} % |",
            "{:.0f}, {:.0f}, {:.0f} |".format(*np.median(change, axis=0)),
            f"{100 * np.mean(change > 0.2 * clean['formants'][both, :3]):.1f} % | {timbre:.2f} |",
        )


def pitch_and_voicing(data):
    print(
        "\n| Against Praat on clean speech | its voiced frames missed | f0 over 20 % off | median difference | leaps |"
    )
    for condition in ("clean", "pink noise, 15 dB", "living room"):
        degrade = conditions(data)[condition]
        for group in TALKERS:
            ratios, leaps = [], []
            for samples in readers(data, group):
                frames = analyse(degrade(samples))
                pitch = parselmouth.Sound(samples, RATE).to_pitch(0.01, 65, 600)
                theirs = np.array([pitch.get_value_at_time(t) for t in centre_seconds(frames["index"])])
                usual = np.nanmedian(theirs)
                ratios.extend((frames["f0"] / theirs)[theirs < 1.6 * usual])  # in creak Praat too gives F1
                leaps.extend(frames["f0"][frames["voiced"]] > 2.2 * usual)
            off = np.abs(np.array(ratios) - 1)
            missed, gross, median = 100 * np.array([np.isnan(off).mean(), np.mean(off > 0.2), np.nanmedian(off)])
            leap = 100 * np.mean(leaps)
            print(f"| {group}, {condition} | {missed:.1f} % | {gross:.1f} % | {median:.2f} % | {leap:.1f} % |")


def cost(speech, folder):
    def front_end(samples, rate, block_seconds):
        conditioner, stage, size = Conditioner(rate, samples[0].size), FrontEnd(), round(rate * block_seconds)
        for start in range(0, len(samples), size):
            stage.push(conditioner.push(samples[start : start + size]))

    def peers():
        python_speech_features.mfcc(speech, numcep=14, winfunc=np.hamming)
        sound = parselmouth.Sound(speech, RATE)
        sound.to_formant_burg(0.01), sound.to_pitch(0.01)

    mono = speech.astype(np.float32)
    stereo = soxr.resample(np.column_stack([mono, mono]), RATE, 48000)
    jobs = {
        "python_speech_features and Praat, whole file": peers,
        "16 kHz mono, 10 s blocks": lambda: front_end(mono, RATE, 10),
        "16 kHz mono, 10 ms blocks": lambda: front_end(mono, RATE, 0.01),
        "48 kHz stereo, 10 s blocks": lambda: front_end(stereo, 48000, 10),
        "48 kHz stereo, 10 ms blocks": lambda: front_end(stereo, 48000, 0.01),
    }
    print("\n| Work | CPU for each frame |")
    for name, job in jobs.items():
        seconds = min(timeit.repeat(job, timer=time.process_time, number=1, repeat=5))
        print(f"| {name} | {1e6 * seconds * HOP_SAMPLES / len(speech):.1f} µs |")
    for name in ("first start", "later starts"):
        env = os.environ | {"NUMBA_CACHE_DIR": str(folder), "OPENBLAS_NUM_THREADS": "1"}
        print(f"{name}:", subprocess.check_output([sys.executable, "-c", START], env=env, text=True).strip())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    clips = [x[: len(x) // HOP_SAMPLES * HOP_SAMPLES] for group in TALKERS for x in readers(data, group, 5, 6)]
    speech = np.concatenate([0.5 * x / np.abs(x).max() for x in clips])
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        ordinary_audio(speech, Path(folder))
        pitch_and_voicing(data)
        cost(speech, Path(folder))
