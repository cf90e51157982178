"""Lip sync against phone labels, and its speed against PocketSphinx's phone recogniser as Rhubarb sets it up.

    python -m benchmarks.lip_sync FOLDER [NOISE_FOLDER]

FOLDER holds recordings, each beside a TextGrid with a `phones` tier. A phone is judged by the mouth at its middle, and
a stop that is labelled in two parts by its closure.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pocketsphinx
import soundfile

from tractd.analysis.lip_sync import mouth_cues, viseme_curves
from tractd.dsp.audiofile import Samples, audio_files, read_mono
from tractd.dsp.frames import RATE
from tractd.dsp.phone_labels import parse_labels
from tractd.dsp.phones import VISEMES, VOWELS
from tractd.text.textgrid import read_tier, textgrid_of

# The phones, the shapes and the visemes of each figure.
FIGURES = {
    "closed on p, b, m": (("P", "B", "M"), "A", ("PP",)),
    "lip on teeth on f, v": (("F", "V"), "G", ("FF",)),
    "rounded on oo, oh, w": (("UW", "OW", "W"), "EF", ("ou", "oh")),
    "closed on vowels": (VOWELS, "A", ("PP",)),
    "closed on t, d, k, g, n, s, z": (("T", "D", "K", "G", "N", "S", "Z"), "A", ("PP",)),
    "rounded on spread vowels": (("IY", "IH", "EY", "EH", "AE"), "EF", ("ou", "oh")),
    "idle on vowels": (VOWELS, "X", ("sil",)),
}
NOISE_DB, CURVE_RATE, TIMED_SECONDS = 15, 100, 600


def labelled_middles(path):
    """Each phone and the time of its middle."""
    intervals = read_tier(textgrid_of(path), "phones")
    meaning = parse_labels(label for *_, label in intervals)
    has_closures = "pcl" in meaning
    kept = [each for each in intervals if each.label in meaning and not (has_closures and each.label in "pbtdkg")]
    return np.array([meaning[each.label].phone for each in kept]), np.array([sum(each[:2]) / 2 for each in kept])


def accuracy(title, paths, recordings):
    phones, shapes, visemes, lengths = [], [], [], []
    for path, samples in zip(paths, recordings, strict=True):
        sound, (labels, middles) = Samples(samples[:, None], RATE), labelled_middles(path)
        starts, ends, shown = map(np.array, zip(*mouth_cues(sound), strict=True))
        phones += list(labels)
        shapes += list(shown[starts.searchsorted(middles, "right") - 1])
        strongest = viseme_curves(sound, CURVE_RATE).argmax(axis=1)
        visemes += list(np.array(VISEMES)[strongest.take((CURVE_RATE * middles).round().astype(int), mode="clip")])
        lengths += list(ends - starts)
    print(f"{title}: {len(lengths) / sum(lengths):.1f} cues a second, the shortest {min(lengths):.2f} s")
    for name, (group, right_shapes, right_visemes) in FIGURES.items():
        chosen = np.isin(phones, group)
        cues, curves = np.isin(shapes, list(right_shapes))[chosen], np.isin(visemes, right_visemes)[chosen]
        print(f"  {name:30} cues {100 * cues.mean():5.1f} %   curves {100 * curves.mean():5.1f} %   of {len(cues)}")


def with_noise(samples, noise):
    noise = np.resize(noise, len(samples))
    return samples + noise * samples.std() / noise.std() * 10 ** (-NOISE_DB / 20)


def speed(recordings):
    samples = np.resize(np.concatenate(recordings), TIMED_SECONDS * RATE)
    models = Path(pocketsphinx.get_model_path("en-us"))
    options = {"allphone_ci": True, "lw": 0.8, "beam": 1e-20, "pbeam": 1e-20, "cmn": "batch", "loglevel": "FATAL"}
    started = time.process_time()
    peer = pocketsphinx.Decoder(allphone=str(models / "en-us-phone.lm.bin"), lm=None, dict=None, **options)
    for utterance in samples.reshape(-1, 10 * RATE):
        peer.start_utt()
        peer.process_raw((32767 * utterance.clip(-1, 1)).astype(np.int16).tobytes(), full_utt=True)
        peer.end_utt()
        assert list(peer.seg())
    theirs = time.process_time() - started
    print(f"PocketSphinx: {TIMED_SECONDS / theirs:.0f} x real time")

    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(path := Path(folder) / "talk.wav", samples, RATE)
        started = time.process_time()
        mouth_cues(path)
        in_process = time.process_time() - started
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, "-m", "tractd", "lipsync", path], check=True, stdout=subprocess.DEVNULL)
        command = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    for name, ours in (("mouth_cues", in_process), ("tractd lipsync, with its start", command)):
        print(f"{name}: {TIMED_SECONDS / ours:.0f} x real time; {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    paths = audio_files(Path(sys.argv[1]))
    recordings = [read_mono(path, 3600) for path in paths]
    accuracy("clean", paths, recordings)
    if sys.argv[2:]:
        noises = [read_mono(path, 3600) for path in audio_files(Path(sys.argv[2]))]
        chosen = np.linspace(0, len(noises) - 1, len(paths)).astype(int)
        accuracy(
            f"noise at {NOISE_DB} dB",
            paths,
            list(map(with_noise, recordings, (noises[n] for n in chosen), strict=False)),
        )
    speed(recordings)
