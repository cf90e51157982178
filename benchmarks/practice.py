"""Verdicts on real speech: python -m benchmarks.practice DATA [--only PART...] [--aligned FOLDER]

DATA holds vowels/ (Hillenbrand's words), timit/ (recordings, each with a TextGrid of words and phones), speakers/ (a
folder of recordings for each speaker), background/ (the same, with speakers.csv), noise/ and rooms/living-room.flac.
Four numbers in a cell are the percentages of match, near miss, not sure and miss.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import signal

from benchmarks.formants import conditions
from benchmarks.held import stretch
from benchmarks.speakers.trials import percent, read, row
from tractd.config.settings import load_settings
from tractd.dsp.audiofile import Samples, audio_files, read_mono
from tractd.dsp.frames import HOP_SAMPLES, RATE
from tractd.dsp.frontend import frames_of
from tractd.dsp.phone_labels import parse_labels
from tractd.dsp.phones import INDEX, VOWELS
from tractd.practice.contrasts import CONTRASTS
from tractd.practice.judge import judge, why_not_a_try
from tractd.practice.learner import Learner
from tractd.practice.targets import TARGETS
from tractd.practice.tracks import runs
from tractd.practice.tries import tries_in
from tractd.practice.voice import scale_of_try
from tractd.profiles.audio_recording import AudioRecording
from tractd.profiles.enrolment import Enroller
from tractd.text.textgrid import read_tier, textgrid_of

CODES = "iy ih ei eh ae ah aw oa oo uw uh er"
ARPABET = dict(zip(CODES.split(), (key for key in TARGETS if key in VOWELS), strict=True))
WORD_SECONDS = (0.25, 1.0)  # shorter words are reduced, as nobody's try is
HELD_TOKEN_SECONDS, HELD_SECONDS, HELD_PER_SPEAKER = 0.09, 1.0, 3
HOLDABLE = ("R", "L", "W", "S", "SH", "TH", "F")


def alone(samples):
    """With short fades, between two pauses in a quiet room."""
    edge = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
    padded = np.pad(samples * np.minimum(1, edge / 120), (RATE // 4, RATE // 3))
    return padded + np.random.default_rng(len(samples)).normal(0, samples.std() / 150, len(padded))


def tries_of(samples):
    return list(tries_in(Samples(np.float32(samples / max(1, 2 * np.abs(samples).max()))[:, None], RATE)))


def verdict(tries, key):
    """On the last try, as the page would show it."""
    return judge(tries[-1], TARGETS[key], scale_of_try(tries[-1].frames)).verdict if tries else "unsure"


def percents(verdicts):
    return [100 * verdicts.count(kind) / len(verdicts) for kind in ("match", "near", "unsure", "miss")]


def written(numbers):
    return " / ".join(f"{number:.0f}" for number in numbers)


def shares(verdicts):
    return written(percents(verdicts)) if verdicts else ""


def vowels(options):
    print("\n| Condition | One try | Right words | Worst vowel | Other vowels matched |")
    words = [(path.stem, read(path)) for path in audio_files(options.data / "vowels")]
    cases = {name: (words, degrade) for name, degrade in conditions(options.data).items() if "white" not in name}
    women = [word for word in words if word[0].startswith("w")]
    cases["women, 1.2 times as fast"] = women, lambda samples: signal.resample_poly(samples, 5, 6)
    for name, (chosen, degrade) in cases.items():
        single, right, wrong = [], defaultdict(list), []
        for stem, samples in chosen:
            single.append(len(tries := tries_of(degrade(alone(samples)))) == 1)
            for key in ARPABET.values():
                (right[key] if key == ARPABET[stem[3:]] else wrong).append(verdict(tries, key))
        worst = min(percent(np.array(own) == "match") for own in right.values())
        everything = [one for own in right.values() for one in own]
        row(name, percent(single), shares(everything), worst, percent(np.array(wrong) == "match"))


def aligned_sounds(folder, degrade, seconds=240):
    """(whether it is held, its phones, its tries) for each word and each synthetic held consonant.

    A stop's closure is given as its symbol, so that a stop that is never released is neither right nor wrong.
    """
    for path in audio_files(folder):
        samples, tier = read_mono(path, 3600), read_tier(textgrid_of(path), "phones")
        labels = parse_labels(phone.label for phone in tier)
        tier = [phone for phone in tier if phone.end < seconds]
        names = [phone.label if phone.label.endswith("cl") else labels[phone.label].phone for phone in tier]
        middles = np.array([(phone.start + phone.end) / 2 for phone in tier])
        for start, end, _ in read_tier(textgrid_of(path), "words"):
            if WORD_SECONDS[0] <= end - start <= WORD_SECONDS[1] and end < seconds:
                phones = set(names[middles.searchsorted(start) : middles.searchsorted(end)])
                yield False, phones, tries_of(degrade(alone(samples[round(start * RATE) : round(end * RATE)])))
        for name in HOLDABLE:
            tokens = [phone for phone, own in zip(tier, names, strict=True) if own == name]
            for start, end, _ in sorted(tokens, key=lambda token: token.start - token.end)[:HELD_PER_SPEAKER]:
                if end - start >= HELD_TOKEN_SECONDS:
                    token = samples[round(start * RATE) : round(end * RATE)]
                    held = stretch(token, HELD_SECONDS, name in "RLW", np.random.default_rng(len(token)))
                    yield True, {name}, tries_of(degrade(alone(held)))


def kind_of(phones, key):
    """Whether a word has the target, a cognate, a substitute or none of them. None for a bare closure."""
    contrast = CONTRASTS[key]
    if phones & set(contrast.phones):
        return "right"
    if f"{key.lower()}cl" in phones:
        return None
    if phones & set(contrast.cognates):
        return "cognate"
    return "substitute" if phones & set(contrast.substitutes) else "other"


def consonants(options):
    for name, degrade in conditions(options.data).items():
        if "white" not in name:
            print(f"\n| {name} | Words | With it | A substitute | Any without it | Held | Held substitute | Cognate |")
            consonant_rows(list(aligned_sounds(options.aligned or options.data / "timit", degrade)))


def consonant_rows(sounds):
    totals = []
    for key in CONTRASTS:
        found = defaultdict(list)
        for is_held, phones, tries in sounds:
            found[is_held, kind_of(phones, key)].append(verdict(tries, key))
        right, substitute = found[False, "right"], found[False, "substitute"]
        groups = right, substitute, substitute + found[False, "other"]
        held = (found[True, "right"], found[True, "substitute"]) if key in HOLDABLE else ([], [])
        row(TARGETS[key].spelling, len(right), *map(shares, (*groups, *held, found[False, "cognate"])))
        totals.append(groups)
    columns = list(zip(*totals, strict=True))
    row("mean of targets", "", *(written(np.mean(list(map(percents, column)), axis=0)) for column in columns))
    row("all words", "", *(shares([one for group in column for one in group]) for column in columns))


def clear_sounds(samples, phones):
    """(phone, samples) around each stretch that the phone network is sure of: model-labelled."""
    shares = frames_of(samples)["phones_behind"][5:]
    for phone in phones:
        for run in runs(shares[:, INDEX[phone]] > 0.6):
            if len(run) >= 8:
                margin = 3 if phone in VOWELS else 15
                yield phone, samples[max(0, run[0] - margin) * HOP_SAMPLES : (run[-1] + margin + 3) * HOP_SAMPLES]


def children(options):
    """The corpus has no phone labels, so this shows only whether the measures treat the ages alike."""
    print("\n| Age | Speakers | Vowels | r | s | sh |")
    with (options.data / "background" / "speakers.csv").open() as table:
        people = [person for person in csv.DictReader(table) if person["corpus"] == "speechocean762"]
    for youngest, oldest in ((6, 7), (8, 12), (19, 50)):
        group, found = [one for one in people if youngest <= int(one["age"]) <= oldest][:45], defaultdict(list)
        for person in group:
            samples = read_mono(audio_files(options.data / "background" / person["speaker"])[0], 3600)
            for phone, sound in clear_sounds(samples[: 20 * RATE], (*ARPABET.values(), "R", "S", "SH")):
                found["vowel" if phone in VOWELS else phone].append(verdict(tries_of(alone(sound)), phone))
        row(f"{youngest}-{oldest}", len(group), *(shares(found[key]) for key in ("vowel", "R", "S", "SH")))


def syllables_of(samples, count=12):
    """Tries made of half a second around the longest vowels."""
    frames = frames_of(samples)
    longest = sorted(runs(frames["phones"][:, : len(VOWELS)].sum(axis=1) > 0.7, 0), key=len)[-count:]
    starts = [max(0, int(run.mean()) * HOP_SAMPLES - RATE // 4) for run in longest]
    return [one for start in starts for one in tries_of(alone(samples[start : start + RATE // 2]))[:1]]


def talkers(options):
    """Each learner is enrolled on 8 s. Their own tries come from another recording."""
    print("\n| Enrolled | Learner's tries ignored | Other talker's ignored |")
    people = [files for folder in sorted((options.data / "speakers").iterdir()) if (files := audio_files(folder))[1:]]
    said = [syllables_of(read_mono(files[1], 3600)) for files in people]
    found = defaultdict(list)
    for n in range(len(people)):
        with tempfile.TemporaryDirectory() as folder:
            settings = load_settings(state_dir=folder)
            for case, name, place in (("the learner", "learner", n), ("both", "other", n - 1)):
                sound = AudioRecording.of(read_mono(people[place][0], 3600)[: 8 * RATE])
                Enroller(settings).enrol(name, [sound], force=True)
                learner = Learner(settings, "learner")
                for talker in (0, 1):
                    found[case, talker] += map(learner.is_someone_else, said[n - talker])
    for case in ("the learner", "both"):
        row(case, percent(found[case, 0]), percent(found[case, 1]))


def noises(options):
    print("\n| Sound | Clips | Heard as speech | Taken for a try, for each target | Verdicts |")
    found = defaultdict(list)
    for path in audio_files(options.data / "noise"):
        found[path.stem.split("_")[0]].append(tries_of(alone(read(path))))
    for kind, clips in found.items():
        heard = [one for tries in clips for one in tries]
        verdicts = [verdict([one], key) for one in heard for key in TARGETS if not why_not_a_try(one, TARGETS[key])]
        row(kind, len(clips), len(heard), len(verdicts) / len(TARGETS), shares(verdicts))


def main():
    parts = {part.__name__: part for part in (vowels, consonants, children, talkers, noises)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--aligned", type=Path, help="recordings with TextGrids, in place of DATA/timit")
    options = parser.parse_args()
    for name in options.only:
        parts[name](options)


if __name__ == "__main__":
    main()
