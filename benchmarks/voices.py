"""How the bundled reference fits each voice: python -m benchmarks.voices DATA

DATA holds vowels/ (Hillenbrand's words and formants.csv) and speakers/SPEAKER/*.flac.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from tractd.dsp.audiofile import audio_files, read_mono
from tractd.dsp.frames import RATE, centre_seconds
from tractd.dsp.frontend import frames_of
from tractd.errors import TractdError
from tractd.models.articulation import Mapper, load_reference, tract
from tractd.models.articulation.synthesis import synthesise, usual_pitch_hz
from tractd.models.articulation.tract_reference import CALIBRATION
from tractd.models.contracts import Person, Turn
from tractd.training.tract_reference import scattered

REFERENCE = load_reference()
PAUSE = np.random.default_rng(0).normal(0, 1e-4, RATE // 5).astype(np.float32)
PROMPTED = {"iy": "ee", "eh": "eh", "ah": "ah", "aw": "aw", "uw": "oo"}  # Hillenbrand's codes


def table(*columns):
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def row(label, values, digits=2):
    print(f"| {label} | {' | '.join(f'{value:.{digits}f}' for value in values)} |")


def rms(differences):
    return np.sqrt(np.mean(np.square(differences)))


def joined(blocks):
    frames = np.concatenate(list(blocks))
    frames["index"] = np.arange(len(frames))
    return frames


def frozen(person):
    mapper = Mapper(REFERENCE, adapt=False, speaker="them")
    mapper.set_people({"them": person})
    return mapper


def settled(mapper, frames):
    """The params and std over the second half of one held sound."""
    result = mapper.push(frames)
    mapper.flush()
    return result.params[len(frames) // 2 : -5, :7].mean(axis=0), result.std[len(frames) // 2 : -5, :7].mean(axis=0)


def held(shape, size, seconds, pitch_hz=None):
    return frames_of(synthesise(shape, seconds, size, pitch_hz))


def held_vowels():
    table("Tract", "no adaptation", "alone, mean", "alone, worst", "scattered shapes", "within 1 std", "within 2 std")
    shapes = np.array(list(tract.VOWELS.values()))
    others = scattered(np.tile(shapes, (6, 1)), np.random.default_rng(7))
    for name, size in tract.SIZES.items():
        recordings = [held(shape, size, 2.0) for shape in shapes]
        alone, unadapted = (
            [
                rms(settled(Mapper(REFERENCE, adapt=adapt), t)[0] - shape)
                for t, shape in zip(recordings, shapes, strict=True)
            ]
            for adapt in (True, False)
        )
        mapper = frozen(Person([REFERENCE.describe(joined(recordings), None)]))
        params, std = np.swapaxes([settled(mapper, held(shape, size, 1.0)) for shape in others], 0, 1)
        covered = [np.mean(np.abs(params - others) < width * std) for width in (1, 2)]
        row(name, [np.mean(unadapted), np.mean(alone), max(alone), rms(params - others), *covered])


def read_talkers(folder):
    """{talker: {vowel: (frames, the times at 30, 40 and 50 % of the vowel)}}."""
    talkers = defaultdict(dict)
    with (folder / "formants.csv").open() as file:
        for word in csv.DictReader(file):
            frames = frames_of(np.concatenate([read_mono(folder / f"{word['word']}.flac", 10), PAUSE]))
            times = np.interp([0.3, 0.4, 0.5], (0, 1), (float(word["start_ms"]), float(word["end_ms"]))) / 1000
            talkers[word["word"][:3]][word["word"][3:]] = frames, times
    return talkers


def places(frames, times):
    return np.abs(centre_seconds(frames["index"]) - times[:, None]).argmin(axis=1)


def shapes_of(mapper, words):
    """Each word's params, with nothing carried from one word to the next."""
    result = {}
    for vowel, (frames, times) in words.items():
        result[vowel] = mapper.push(frames).params[places(frames, times), :7].mean(axis=0)
        mapper.flush()
    return result


def nearest_vowel(means, shape):
    return min(means, key=lambda vowel: rms(means[vowel] - shape))


def strangers(talkers, rng):
    """Each talker says the twelve words twice to a mapper that knows no one. The second time is scored."""
    table("Strangers", "women's vowels nearest the same vowel of men, %")
    for label, adapt in [("no adaptation", False), ("adapting", True)]:
        shapes = defaultdict(list)
        for talker, words in talkers.items():
            order = [*rng.permutation(list(words)), *rng.permutation(list(words))]
            params = Mapper(REFERENCE, adapt=adapt).push(joined(words[vowel][0] for vowel in order)).params[:, :7]
            parts = np.split(params, np.cumsum([len(words[vowel][0]) for vowel in order])[:-1])
            for vowel, part in list(zip(order, parts, strict=True))[len(words) :]:
                shapes[talker[0], vowel].append(part[places(*words[vowel])].mean(axis=0))
        men = {vowel: np.mean(own, axis=0) for (sex, vowel), own in shapes.items() if sex == "m"}
        row(label, [100 * np.mean([nearest_vowel(men, y) == vowel for vowel in men for y in shapes["w", vowel]])], 1)


def real_calibration(talkers):
    """Each talker gives five words. The other seven are scored against the mean shapes of the other sex."""
    table("The five words are", "unheard words matched, %", "their distance, SD", "recordings refused")
    for label in ("not used", "free speech", "calibration"):
        shapes, refused = {}, 0
        for talker, words in talkers.items():
            given = []
            for vowel, key in PROMPTED.items() if label != "not used" else ():
                try:
                    given.append(REFERENCE.describe(words[vowel][0], key if label == "calibration" else None))
                except TractdError:
                    refused += 1
                    given.append(REFERENCE.describe(words[vowel][0], None))
            shapes[talker] = shapes_of(frozen(Person(given)), words)
        matched, distances = [], []
        for talker, own in shapes.items():
            others = [theirs for name, theirs in shapes.items() if name[0] != talker[0]]
            means = {vowel: np.mean([theirs[vowel] for theirs in others], axis=0) for vowel in own}
            for vowel in own.keys() - PROMPTED.keys():
                matched.append(nearest_vowel(means, own[vowel]) == vowel)
                distances.append(rms(means[vowel] - own[vowel]))
        print(f"| {label} | {100 * np.mean(matched):.1f} | {np.mean(distances):.3f} | {refused} |")


def synthetic_calibration(rng):
    """Voices of random size and pitch that each hold every articulator a little off, as anatomy and habit do."""
    errors = defaultdict(list)
    for _ in range(30):
        size, habit = rng.uniform(0.45, 1), rng.normal(0, 0.2, 7)
        pitch_hz = usual_pitch_hz(size) * np.exp(rng.normal(0, 0.12))
        recordings = {ipa: held(shape + habit, size, 1.0, pitch_hz) for ipa, shape in tract.VOWELS.items()}
        for label in ("free speech", "calibration"):
            given = []
            for key, vowel in CALIBRATION.items():
                try:
                    given.append(REFERENCE.describe(recordings[vowel.ipa], key if label == "calibration" else None))
                except TractdError:
                    continue
            mapper, prompted = frozen(Person(given)), {vowel.ipa for vowel in CALIBRATION.values()}
            for ipa, frames in recordings.items():
                errors[label, ipa in prompted].append(settled(mapper, frames)[0] - REFERENCE.landmarks()[ipa][0])
    table("The five vowels are", "their distance from the landmarks, SD", "the other five's")
    for label in ("free speech", "calibration"):
        row(label, [rms(errors[label, True]), rms(errors[label, False])], 3)


def held_vowel_trap(talkers):
    """After twelve words, one of a talker's own vowels, or one whole word, is looped for five minutes."""
    moves = defaultdict(list)
    for words in list(talkers.values())[::4]:
        person = Person([REFERENCE.describe(joined(frames for frames, _ in words.values()), None)])
        before = shapes_of(frozen(person), words)
        for vowel in ("iy", "ah", "uw", "er"):
            frames, times = words[vowel]
            middle = np.abs(centre_seconds(frames["index"]) - times[1]) < 0.05
            for label, kept in [("one held vowel", middle), ("one word", frames["voiced"])]:
                mapper = Mapper(REFERENCE, speaker="them")
                mapper.set_people({"them": person})
                for start in range(0, 30_000, 1000):
                    mapper.push_event(Turn(start + 1000, start, start + 1000, "them", 1, teaches="them"))
                mapper.push(joined([np.resize(frames[kept], 30_000)]))
                after = shapes_of(frozen(person._replace(learned=mapper.take_learned()["them"])), words)
                moves[label].append(max(np.abs(after[v] - before[v]).max() for v in words if v != vowel))
    table("Five minutes of", "median of the largest move, SD", "worst")
    for label, values in moves.items():
        row(f"{label} ({len(values)} cases)", [np.median(values), max(values)])


def change_of_voice(folder, rng):
    """One stranger follows another with no help from the identifier."""
    voices = [frames_of(read_mono(audio_files(speaker)[0], 60)) for speaker in sorted(folder.iterdir())]
    voices = [frames[frames["voiced"].argmax() :][:1500] for frames in voices if len(frames) > 1700]
    own = [np.median(Mapper(REFERENCE).push(frames).scale[700:]) for frames in voices]
    seconds, errors = np.array([0, 1, 2, 3, 5, 10]), []
    for first, second in rng.integers(len(voices), size=(300, 2)):
        if abs(np.log(own[first] / own[second])) > 0.1:
            scale = Mapper(REFERENCE).push(joined([voices[first], voices[second]])).scale[len(voices[first]) :]
            errors.append(100 * np.abs(scale[100 * seconds] / own[second] - 1))
    table("Seconds after the change", *map(str, seconds))
    row(f"median error in scale, % ({len(errors)} pairs)", np.median(errors, axis=0), 1)
    row("90th percentile", np.percentile(errors, 90, axis=0), 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with threadpool_limits(1):
        talkers = read_talkers(data / "vowels")
        held_vowels()
        strangers(talkers, np.random.default_rng(0))
        real_calibration(talkers)
        synthetic_calibration(np.random.default_rng(0))
        held_vowel_trap(talkers)
        change_of_voice(data / "speakers", np.random.default_rng(0))
