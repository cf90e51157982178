"""Consonants, held sounds and speech detection: python -m benchmarks.consonants DATA

DATA has timit/SPEAKER.flac, each with a TextGrid of TIMIT's phones; rooms/living-room.flac; noise/KIND_4*.flac, which
training has not heard; vowels/, as for benchmarks.formants;
and background/, with the ages of its speakers in speakers.csv.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks import aligned_paths
from benchmarks.held import stretch
from tractd.dsp.audiofile import audio_files, read_mono
from tractd.dsp.frames import RATE, centre_seconds
from tractd.dsp.frontend import frames_of
from tractd.dsp.phone_labels import parse_labels
from tractd.dsp.phones import INDEX, SILENCE, VISEME_OF, VISEMES
from tractd.models.articulation import MEASURES, Mapper, load_reference, tract
from tractd.text.textgrid import read_tier
from tractd.training.augmentation import mix, reverberate

REFERENCE = load_reference()
STEADY_NOISES = ("rain", "helicopter", "sea-waves", "fire-crackling")
# A stop is judged on its closure. Reduced vowels, flaps, diphthongs and syllabic consonants are left out.
JUDGED = "pcl bcl tcl dcl kcl gcl m n ng f v th dh s z sh zh ch jh l r w er aa ae ah eh ey ih iy ao ow uh uw".split()  # noqa: SIM905
# What shows a gesture, the phones that need it, and those that exclude it.
GESTURES = {
    "lips": (lambda r: measure(r, "lip_height") <= 1, "pcl bcl m", "tcl dcl kcl gcl n ng s z sh l iy eh ae aa"),
    "tip": (lambda r: measure(r, "tip_gap") <= 2.5, "tcl dcl n s z", "pcl bcl m kcl gcl ng f w aa ao"),
    "back": (lambda r: measure(r, "back_gap") <= 1.5, "kcl gcl ng", "pcl bcl m tcl dcl n s z f eh ae aa"),
    "velum": (lambda r: r.params[:, -1] >= 1, "m n ng", "pcl bcl tcl dcl kcl gcl s z f v sh l r w"),
}
TIMIT_PARTS = dict.fromkeys(("pcl", "tcl", "kcl"), 0) | dict.fromkeys(("p", "t", "k", "ch", "jh"), 1)
HELD = {"s": False, "sh": False, "f": False, "m": True, "n": True, "l": True, "er": True}  # whether each is voiced
HELD_VOWELS = {"iy": "iy", "aa": "ah", "uw": "uw"}  # and Hillenbrand's codes, since TIMIT's are too short to get there


def measure(result, name):
    return result.measures[:, MEASURES.index(name)]


def analysed(samples):
    frames = frames_of(samples.astype(np.float32))
    return frames, Mapper(REFERENCE).push(frames)


def in_room(samples, room):
    return reverberate(samples, room[np.abs(room).argmax() :])


def table(*headings):
    print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    return lambda *cells: print(f"| {' | '.join(cells)} |")


def running_speech(talkers, conditions):
    """Each phone is judged from a third of the way in to 10 ms after its end."""
    row = table("Condition", "visemes right, %", *(f"{name}, made / elsewhere" for name in GESTURES))
    for condition, change in conditions.items():
        right, shown = defaultdict(list), defaultdict(list)
        for n, (samples, intervals) in enumerate(talkers):
            frames, result = analysed(change(samples, n))
            times, phones = centre_seconds(frames["index"]), parse_labels(JUDGED)
            made = {name: test(result) for name, (test, _, _) in GESTURES.items()}
            for start, end, label in intervals:
                span = slice(*np.searchsorted(times, (start + (end - start) / 3, end + 0.01)))
                if label in JUDGED and span.stop > span.start:
                    viseme = VISEME_OF[phones[label].phone]
                    right[viseme].append(VISEMES[result.visemes[span].sum(axis=0).argmax()] == viseme)
                    for name, (_, *groups) in GESTURES.items():
                        for group in groups:
                            shown[name, group] += [made[name][span].any()] * (label in group.split())
        shares = [
            [f"{100 * np.mean(shown[name, one]):.0f}" for one in groups] for name, (_, *groups) in GESTURES.items()
        ]
        row(condition, f"{100 * np.mean([np.mean(hits) for hits in right.values()]):.1f}", *map(" / ".join, shares))
        if condition == "clean":
            by_viseme = {viseme: f"{100 * np.mean(right[viseme]):.0f}" for viseme in VISEMES[1:]}
    table(*by_viseme)(*by_viseme.values())


def movement(talkers):
    """Against the table's own path through the labelled phones, which shows lag and noise, not the table's errors."""
    found, true, std = [], [], []
    for samples, intervals in talkers:
        frames, result = analysed(samples)
        phones, labels, passed = parse_labels(one.label for one in intervals), [], []
        times = centre_seconds(frames["index"])
        for time, place in zip(times, np.searchsorted([one.start for one in intervals[1:]], times), strict=True):
            start, end, label = intervals[place]
            labels.append(INDEX[phones[label].phone or "HH"])
            passed.append(TIMIT_PARTS.get(label, (time - start) / (end - start)))
        spoken = np.array(labels) < SILENCE
        true.append(aligned_paths.path(aligned_paths.gesture_of(np.array(labels), np.array(passed)))[spoken])
        found.append(result.params[spoken, :-1])
        std.append(result.std[spoken, :-1])
    found, true, std = np.vstack(found), np.vstack(true), np.vstack(std)
    names = ("lip_height", "tongue_height", "tongue_frontness", "tip_gap")
    r = [np.corrcoef(*(tract.measures(one)[:, MEASURES.index(name)] for one in (found, true)))[0, 1] for name in names]
    within = [np.mean(np.abs(found - true)[:, :-1] < width * std[:, :-1]) for width in (1, 2)]
    table(*(f"r, {name}" for name in names), "within 1 std", "within 2 std")(*(f"{one:.2f}" for one in r + within))


def tokens_to_hold(talkers, folder):
    """For each phone, every talker's longest token."""
    tokens = defaultdict(list)
    for samples, intervals in talkers:
        for label in HELD:
            start, end, _ = max((one for one in intervals if one.label == label), key=lambda one: one.end - one.start)
            tokens[label].append(samples[round(start * RATE) : round(end * RATE)])
    with (folder / "formants.csv").open() as file:
        words = list(csv.DictReader(file))
    for label, code in HELD_VOWELS.items():
        for word in (word for word in words if word["word"].endswith(code)):
            start, end = (round(float(word[edge]) * RATE / 1000) for edge in ("start_ms", "end_ms"))
            tokens[label].append(read_mono(folder / f"{word['word']}.flac", 10)[start:end])
    return tokens


def held_sounds(tokens, room):
    """Each token drawn out to three seconds over faint noise, and every other one in the room."""
    row = table("Held", "speech, %", "right viseme in the first second, %", "in the last", "velum open, %")
    rng = np.random.default_rng(0)
    for label, own in tokens.items():
        speech, right = [], []
        for n, token in enumerate(own):
            sound = np.pad(stretch(token, 3, HELD.get(label, True), rng), RATE // 2)
            frames, result = analysed(mix(in_room(sound, room) if n % 2 else sound, rng.standard_normal(RATE), 35))
            speech.append(frames["speech"][60:345].mean())
            shown = result.visemes.argmax(axis=1) == VISEMES.index(VISEME_OF[label.upper()])
            right.append([shown[60:150].mean(), shown[245:345].mean(), np.mean(result.params[60:345, -1] >= 1)])
        row(label, *(f"{100 * one:.0f}" for one in (np.mean(speech), *np.mean(right, axis=0))))


def speech_detection(data):
    row = table("Sound", "frames that are speech, %", "that have the mouth a third open")
    for path in sorted((data / "noise").glob("*_4*")):
        frames, result = analysed(read_mono(path, 60))
        row(
            path.name.split("_")[0],
            f"{100 * frames['speech'].mean():.0f}",
            f"{100 * np.mean(result.mouth_open > 1 / 3):.0f}",
        )
    with (data / "background" / "speakers.csv").open() as file:
        children = [next(iter(one.values())) for one in csv.DictReader(file) if one["age"] in ("6", "7")][:20]
    frames = np.concatenate([frames_of(read_mono(audio_files(data / "background" / one)[0], 600)) for one in children])
    print(
        f"\nOf the voiced frames of children aged 6 and 7, {frames['speech'][frames['voiced']].mean():.1%} are speech."
    )


def sibilants(talkers):
    centroids = defaultdict(list)
    for samples, intervals in talkers:
        frames = frames_of(samples)
        for start, end, label in intervals:
            if label in ("s", "sh"):
                late = np.searchsorted(centre_seconds(frames["index"]), start + 0.7 * (end - start))
                centroids[label].append((frames["sibilant_peak"][late], frames["sibilant_centroid"][late]))
    row = table("Phone", "measured, %", "peak, Hz: quartiles", "centroid, Hz")
    for label, values in centroids.items():
        quartiles = [", ".join(f"{hz:.0f}" for hz in one) for one in np.nanpercentile(values, (25, 50, 75), axis=0).T]
        row(label, f"{100 * np.isfinite(values).mean():.0f}", *quartiles)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    paths = audio_files(data / "timit")
    talkers = [(read_mono(path, 600), read_tier(path.with_suffix(".TextGrid"), "phones")) for path in paths]
    room = read_mono(data / "rooms" / "living-room.flac", 10)
    noises = [read_mono(next((data / "noise").glob(f"{kind}_4*")), 60) for kind in STEADY_NOISES]
    conditions = {
        "clean": lambda samples, _: samples,
        "noise 15 dB below": lambda samples, n: mix(samples, noises[n % len(noises)], 15),
        "across a living room": lambda samples, _: in_room(samples, room),
    }
    running_speech(talkers, conditions)
    movement(talkers)
    held_sounds(tokens_to_hold(talkers, data / "vowels"), room)
    speech_detection(data)
    sibilants(talkers)
