"""How often enrolment refuses one voice, and lets through a wrong or a second one, and what is not speech.

python -m benchmarks.speakers.enrolment DATA [--embedder FILE]
"""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.speakers import surroundings
from tractd.config.settings import Settings
from tractd.dsp.audiofile import audio_files, read_mono
from tractd.dsp.frames import RATE
from tractd.errors import TractdError
from tractd.profiles import voice_checks
from tractd.profiles.audio_recording import AudioRecording
from tractd.profiles.enrolment import Enroller

CLIP = 4 * RATE


def trials(people, rng):
    """Yield (case, the score that decides it, the name's first enrolment or None, the recordings given)."""
    for number, (first, second) in enumerate(people):
        stranger = people[(number + rng.integers(1, len(people))) % len(people)][0][:CLIP]
        own, later = first[:CLIP], second[:CLIP]
        yield "One voice, 4 s", "within", None, [first[CLIP : 2 * CLIP]]
        yield "One voice, 12 s", "within", None, [first[: 3 * CLIP]]
        yield "Two voices in a recording, 4 s each", "within", None, [np.concatenate([own, stranger])]
        yield "One voice in two recordings", "between", None, [own, later]
        yield "Two voices in two recordings", "between", None, [own, stranger]
        yield "Their own voice, from another recording", "own", own, [later]
        yield "Another voice under their name", "own", own, [stranger]


def scores_of(settings, enroller, first, recordings):
    settings.store_path.unlink(missing_ok=True)
    if first is not None:
        enroller.enrol("them", [AudioRecording.of(first)], force=True)
    checker = voice_checks.VoiceChecker(enroller.store, enroller.models, settings.threshold)
    check = checker.begin("them", enroller.store.entries())
    for samples in recordings:
        check.add(AudioRecording.of(samples))
    return check.scores()


def enrols(settings, enroller, samples):
    settings.store_path.unlink(missing_ok=True)
    try:
        enroller.enrol("it", [AudioRecording.of(samples)])
    except TractdError:
        return False
    return True


def children(corpus):
    """The first 6 s of forty voices aged 10 or less."""
    with (corpus / "speakers.csv").open() as table:
        young = [row["speaker"] for row in csv.DictReader(table) if row["age"] and int(row["age"]) <= 10]
    return [read_mono(audio_files(corpus / name)[0], 600)[: 6 * RATE] for name in young[:40]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embedder", default="off")
    options = parser.parse_args()
    folders = [audio_files(folder) for folder in sorted((options.data / "speakers").iterdir())]
    people = [[read_mono(path, 60) for path in paths[:2]] for paths in folders if len(paths) > 1]
    limits = voice_checks.GMM_LIMITS if options.embedder == "off" else voice_checks.EMBEDDER_LIMITS

    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(state_dir=folder, embedder=options.embedder)
        enroller, found = Enroller(settings), {}
        for case, deciding, first, recordings in trials(people, np.random.default_rng(0)):
            score = getattr(scores_of(settings, enroller, first, recordings), deciding)
            found.setdefault((case, deciding), []).append(score)
        print(f"| Of {len(people)} people | Refused | Scores: least, 5, 25, 50, 75 and 95 % |\n|---|---|---|")
        for (case, deciding), scores in found.items():
            spread = np.percentile(scores, [0, 5, 25, 50, 75, 95], method="nearest").round(1).tolist()
            print(f"| {case} | {np.mean(np.less(scores, getattr(limits, deciding))):.0%} | {spread} |")
        noises = [np.tile(read_mono(path, 60), 3) for path in audio_files(options.data / "noise")]
        sounds = {"Looped noises": noises, "Children": children(options.data / "background")}
        for name, surrounding in list(surroundings.held_out(options.data).items())[1:]:
            sounds[name] = [surrounding(first[:CLIP]).astype(np.float32) for first, _ in people[::2]]
        print("| Enrolled from | Accepted |\n|---|---|")
        for name, own in sounds.items():
            print(f"| {name} | {sum(enrols(settings, enroller, samples) for samples in own)} of {len(own)} |")


if __name__ == "__main__":
    main()
