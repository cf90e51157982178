"""Who spoke when with nobody enrolled, in made-up conversations and real meetings. Also fits the change detector."""

import argparse
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from scipy import signal
from scipy.optimize import linear_sum_assignment

from benchmarks.speakers.embedder import HEADSET, heard
from benchmarks.speakers.trials import Clips, percent, play, read, row, turns
from tractd.dsp.frames import FRAMES_PER_SECOND, HOP_SAMPLES, RATE
from tractd.models.speakers import EnrolledEmbeddings, Identifier, change_detection, load_system
from tractd.models.speakers.embedder import load_embedder
from tractd.models.speakers.hearing import STEP_FRAMES, steps_of
from tractd.training.augmentation import reverberate

CONVERSATIONS = 4  # in each of the surroundings
GAP_SECONDS = (0, 0, 0.15, 0.3, 0.3, 0.5, 1)
COUNTED_FRAMES = 300  # someone who says less is not counted as a speaker


def conversation(voices, rng):
    """Samples in which the voices take turns of 1.5 to 6.5 s, and each turn's (first frame, end frame, speaker)."""
    left, parts, script = [voice / voice.std() for voice in voices], [], []
    while ready := [
        who for who, rest in enumerate(left) if len(rest) > 1.5 * RATE and (not script or who != script[-1][2])
    ]:
        who = rng.choice(ready)
        said, left[who] = np.split(left[who], [int(RATE * rng.uniform(1.5, 6.5))])
        start = sum(map(len, parts))
        script.append((start // HOP_SAMPLES, (start + len(said)) // HOP_SAMPLES, who))
        parts += [said, rng.normal(0, 2e-3, int(RATE * rng.choice(GAP_SECONDS)))]
    return np.concatenate(parts), script


def conversations(clips):
    """{surroundings: [(samples, frames, script)]}, of two to four people."""
    rng, room = np.random.default_rng(0), read(clips.data / "rooms" / "living-room.flac")
    rain = read(sorted((clips.data / "noise").glob("rain*"))[0])
    recordings = [clips.beside(clips.of(name)[-1])[:6] for name in clips.regulars]
    voices = [np.concatenate([clips.audio[clip] for clip in own]) for own in recordings if len(own) == 6]

    def in_room(sound):
        sound = reverberate(sound.astype(np.float32), room)
        return sound + np.resize(rain, len(sound)) * sound.std() / rain.std() / 10

    channels = {
        "Clean": np.asarray,
        "Living room, rain at 20 dB": in_room,
        "Headset": lambda x: signal.sosfilt(HEADSET, x),
    }
    made = {label: [] for label in channels}
    for label, channel in channels.items():
        for number in range(CONVERSATIONS):
            sound, script = conversation(
                [voices[i] for i in rng.choice(len(voices), 2 + number % 3, replace=False)], rng
            )
            made[label].append((*heard(channel(sound)), script))
    return made


def meetings(data):
    lines = [line.split() for line in (data / "meetings" / "turns.rttm").read_text().splitlines()]
    for meeting, own in groupby(lines, key=lambda fields: fields[1]):
        said = [(float(fields[3]), float(fields[3]) + float(fields[4]), fields[7]) for fields in own]
        names = sorted({name for _, _, name in said})
        script = [
            (round(a * FRAMES_PER_SECOND), round(b * FRAMES_PER_SECOND), names.index(name)) for a, b, name in said
        ]
        yield *heard(read(data / "meetings" / f"{meeting}.flac")), script


def errors(found, script, length):
    """Frames of speech, missed, falsely heard and confused, with no collar; and if the speakers were counted."""
    truth = np.zeros((1 + max(who for _, _, who in script), length), int)
    said = np.zeros((1 + max(turn.voice or 0 for turn in found), length), int)  # row 0 has the turns without a number
    for start, end, who in script:
        truth[who, start:end] = 1
    for turn in found:
        said[turn.voice or 0, turn.start : turn.end] = 1
    shared, talking, claimed = truth @ said[1:].T, truth.sum(axis=0), said.sum(axis=0)
    right = shared[linear_sum_assignment(shared, maximize=True)].sum()
    missed, false = np.maximum(talking - claimed, 0).sum(), np.maximum(claimed - talking, 0).sum()
    counted = np.sum(truth.sum(axis=1) >= COUNTED_FRAMES) == np.sum(said[1:].sum(axis=1) >= COUNTED_FRAMES)
    return talking.sum(), missed, false, np.minimum(talking, claimed).sum() - right, counted


def measure(system, embedder, recordings):
    outcomes = []
    for samples, frames, script in recordings:
        identifier = Identifier(system, embeddings=embedder and EnrolledEmbeddings(embedder))
        identifier.samples.append(0, samples)
        outcomes.append(errors(turns(play(identifier, frames)), script, len(frames)))
    speech, *faults, counted = np.sum(outcomes, axis=0)
    return 100 * sum(faults) / speech, *(100 * fault / speech for fault in faults), f"{counted} of {len(outcomes)}"


def fit_change_detector(system, recordings):
    """Print `change_detection.TERM_NATS`: a logistic regression of true changes against places within a turn."""
    from sklearn.linear_model import LogisticRegression

    terms, changes = [], []
    for _, frames, script in recordings:
        projections = system.change_projection.project(steps_of(frames))
        for (start, end, _), (next_start, _, _) in pairwise(np.array(script) // STEP_FRAMES):
            for after in (7, 10, 14):
                for place in [*range(start + 10, end - after, 3), next_start]:
                    totals = np.cumsum(projections[start : place + after], axis=0, dtype=float)
                    last, now = np.array([[place - start - 1]]), np.array([[len(totals) - 1]])
                    if change_detection.is_long_enough(totals, last, now):
                        terms.append(change_detection.change_terms(totals, last, now)[:-1, 0, 0])
                        changes.append(place == next_start)
    fitted = LogisticRegression(C=10, class_weight="balanced", max_iter=1000).fit(terms, changes)
    print("TERM_NATS", np.append(fitted.coef_, fitted.intercept_).round(2), f"from {percent(changes):.0f} % changes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("embedder", type=Path, nargs="?")
    parser.add_argument("--fit", action="store_true", help="fit the change detector")
    given = parser.parse_args()
    gmms, made_up = load_system(), conversations(Clips(given.data))
    if given.fit:
        fit_change_detector(gmms, [one for own in made_up.values() for one in own])
    systems = {"GMMs": None} | ({"With the embedder": load_embedder(given.embedder)} if given.embedder else {})
    row("Recordings", "System", "Error %", "Missed", "False", "Confused", "Speakers counted right")
    for kind, own in (made_up | {"AMI meetings": list(meetings(given.data))}).items():
        for label, model in systems.items():
            row(kind, label, *measure(gmms, model, own))
