"""Closed-set errors at home: noise, a room, a telephone, another voice, short commands and children."""

import csv
import tempfile
from pathlib import Path

import numpy as np
import soxr

from benchmarks.formants import telephone
from benchmarks.speakers.trials import CLIP_SECONDS, Clips, analyse, arguments, percent, read, row, score, statistics_of
from tractd.dsp.audiofile import audio_files
from tractd.dsp.frames import RATE
from tractd.models.speakers import load_system
from tractd.models.speakers.training import train_background
from tractd.training.augmentation import mix

DRAWS = 10
COMMAND = slice(RATE, RATE * 5 // 2)


def conditions(clips):
    """Each condition's name, and a function from a clip's number to its frames."""
    noises = [read(path) for path in audio_files(clips.data / "noise")]
    rng, audio = np.random.default_rng(0), clips.audio

    def other_voice(clip):
        return audio[rng.choice(np.flatnonzero(clips.speaker != clips.speaker[clip]))]

    return {
        "Clean": lambda clip: clips.frames[clip],
        "30 dB quieter, 16 bits": lambda clip: analyse(np.round(audio[clip] * 2**15 / 31.6) / 2**15),
        "44.1 kHz": lambda clip: analyse(soxr.resample(audio[clip], RATE, 44100), 44100),
        "Household noise 20 dB down": lambda clip: analyse(mix(audio[clip], noises[clip % len(noises)], 20)),
        "Household noise 10 dB down": lambda clip: analyse(mix(audio[clip], noises[clip % len(noises)], 10)),
        "Another voice 12 dB down": lambda clip: analyse(mix(audio[clip], other_voice(clip), 12)),
        "Living room": lambda clip: analyse(clips.living_room[clip]),
        "1.5 s commands": lambda clip: analyse(audio[clip][COMMAND]),
        "1.5 s commands in the living room": lambda clip: analyse(clips.living_room[clip][COMMAND]),
        "Telephone band": lambda clip: analyse(telephone(audio[clip])),
    }


def home(clips):
    system, rng = load_system(), np.random.default_rng(0)
    draws = [clips.draw(rng) for _ in range(DRAWS)]
    row("Heard", "Enrolled clean: same recording", "other", "Enrolled alike: same recording", "other")
    for label, extract in conditions(clips).items():
        frames = [extract(clip) for clip in range(len(clips.audio))]
        heard, errors = statistics_of(system, frames), []
        for source in (clips.frames, frames)[: 1 + ("commands" not in label)]:
            takes = [own if own["speech"].any() else clean for own, clean in zip(source, clips.frames, strict=True)]
            scores = score(system, [[takes[clip]] for clip in np.ravel(draws)], heard)
            each = zip(draws, np.split(scores, DRAWS, axis=1), strict=True)
            errors += list(np.mean([clips.errors(*pair) for pair in each], axis=0))
        row(label, *[*errors, "", ""][:4])


def children(data):
    """Train without 50 of the corpus's children, then tell those apart. Each has one recording."""
    with (data / "background" / "speakers.csv").open() as file:
        speakers = list(csv.DictReader(file))
    young = [one["speaker"] for one in speakers if one["age"] and int(one["age"]) <= 12]
    held_out = np.random.default_rng(0).choice(young, 50, replace=False)
    with tempfile.TemporaryDirectory() as folder:
        for name in {one["speaker"] for one in speakers} - set(held_out):
            (Path(folder) / name).symlink_to((data / "background" / name).resolve())
        train_background(Path(folder), Path(folder) / "model.npz", 0, lambda *_: None)
        system = load_system(Path(folder) / "model.npz")
    length = CLIP_SECONDS * RATE
    audio = [read(audio_files(data / "background" / name)[0])[: 8 * length].reshape(8, length) for name in held_out]
    heard = statistics_of(system, [analyse(clip) for own in audio for clip in own[1:]])
    scores, truth = score(system, [[analyse(own[0])] for own in audio], heard), np.repeat(np.arange(50), 7)
    row("50 children, 12 or younger, left out of training", percent(scores.argmax(axis=1) != truth))


if __name__ == "__main__":
    options = arguments(__doc__, ("home", "children"))
    if "home" in options.only:
        home(Clips(options.data))
    if "children" in options.only:
        children(options.data)
