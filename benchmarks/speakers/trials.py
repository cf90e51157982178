"""What the speaker benchmarks share: clips of known voices, trials among them, and streams made of them."""

import argparse
from collections import Counter
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile

from tractd.dsp.audiofile import audio_files
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frames import FRAMES_PER_SECOND, RATE
from tractd.dsp.frontend import frames_of
from tractd.models.contracts import Person, Turn
from tractd.models.speakers import Identifier
from tractd.models.speakers.hearing import steps_of
from tractd.training.augmentation import reverberate

CLIP_SECONDS = 4
CLIP_FRAMES = CLIP_SECONDS * FRAMES_PER_SECOND


def arguments(description, parts=()):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--plot", type=Path, help="a PNG to write, for benchmarks that have one")
    if parts:
        parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    return parser.parse_args()


def read(path):
    return soundfile.read(path, dtype="float32")[0]


def analyse(samples, rate=RATE):
    conditioner = Conditioner(rate, 1)
    return frames_of(np.concatenate([conditioner.push(samples), conditioner.flush()]))


def row(*cells):
    """Print a line of a Markdown table. Numbers get one decimal."""
    print(
        "|",
        " | ".join(f"{cell:.1f}" if isinstance(cell, float | np.floating) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def percent(flags):
    return 100 * float(np.mean(flags))


class Clips:
    """Every 4 s clip of the test voices, numbered."""

    def __init__(self, data):
        self.data = data
        found = [
            (clip, path.parent.name, str(path))
            for path in audio_files(data / "speakers")
            for clip in read(path).reshape(-1, CLIP_SECONDS * RATE)
        ]
        self.audio, speakers, recordings = zip(*found, strict=True)
        self.speaker, self.recording = np.array(speakers), np.unique(recordings, return_inverse=True)[1]
        self.names = sorted(set(speakers))
        self.regulars = [name for name in self.names if len(set(self.recording[self.of(name)])) > 1]

    @cached_property
    def frames(self):
        return [analyse(clip) for clip in self.audio]

    @cached_property
    def living_room(self):
        response = read(self.data / "rooms" / "living-room.flac")
        return [reverberate(clip, response) for clip in self.audio]

    def of(self, name):
        return np.flatnonzero(self.speaker == name)

    def beside(self, clip):
        """The clips of the same recording, this one among them."""
        return np.flatnonzero(self.recording == self.recording[clip])

    def draw(self, rng, count=1):
        """For each speaker, that many clips to enrol from, all of one recording: (speakers, count)."""
        sizes = np.bincount(self.recording)[self.recording]
        chosen = []
        for own in map(self.of, self.names):
            first = rng.choice(own[sizes[own] >= min(count, sizes[own].max())])
            chosen.append(np.resize(rng.permutation(self.beside(first)), count))
        return np.array(chosen)

    def kinds(self, enrolled):
        """For each enrolled person and clip: 0 another voice, 1 the same recording, 2 another one, -1 enrolled from."""
        first = enrolled[:, :1]
        kinds = (self.speaker[first] == self.speaker) * (1 + (self.recording[first] != self.recording))
        np.put_along_axis(kinds, enrolled, -1, axis=1)
        return kinds

    def errors(self, enrolled, scores):
        """Closed-set error in % on the same recording and on others, from (clips, speakers) scores."""
        wrong = np.array(self.names)[scores.argmax(axis=1)] != self.speaker
        kinds = self.kinds(enrolled)
        return np.array([percent(wrong[(kinds == kind).any(axis=0)]) for kind in (1, 2)])


def people(system, recordings):
    return {name: Person([system.describe(frames) for frames in own]) for name, own in recordings.items()}


def statistics_of(system, recordings):
    return [system.accumulate(steps_of(frames)) for frames in recordings]


def score(system, enrolments, heard):
    """(heard, enrolments) log likelihood ratios. Each enrolment is a list of recordings."""
    enrolled = system.enrolled()
    enrolled.update(people(system, dict(enumerate(enrolments))))
    return np.concatenate([enrolled.score(heard[start : start + 64]) for start in range(0, len(heard), 64)])


def interval(samples):
    """The mean over the first axis, and half its 95 % interval."""
    from scipy import stats

    return np.mean(samples, axis=0), stats.sem(samples, axis=0) * stats.t.ppf(0.975, len(samples) - 1)


class Stream:
    """Clips played one after another, with a pause between them or none."""

    def __init__(self, audio, gap_seconds):
        gap = np.random.default_rng(0).normal(0, 1e-4, round(gap_seconds * RATE)).astype(np.float32)
        self.period = CLIP_FRAMES + round(gap_seconds * FRAMES_PER_SECOND)
        self.clips = len(audio)
        self.frames = analyse(np.concatenate([part for clip in audio for part in (clip, gap)]))

    def names(self, events):
        """For each clip, the name of the turns that cover most of it."""
        covered = [Counter({None: 0}) for _ in range(self.clips)]
        for turn in turns(events):
            for clip in range(turn.start // self.period, min(self.clips, turn.end // self.period + 1)):
                start = clip * self.period
                covered[clip][turn.name] += min(turn.end, start + CLIP_FRAMES) - max(turn.start, start)
        return np.array([max(counts, key=counts.get) for counts in covered], object)


def identifier_of(system, enrolled, **options):
    identifier = Identifier(system, **options)
    identifier.set_people(enrolled)
    return identifier


def play(identifier, frames):
    return identifier.push(frames) + identifier.flush()


def turns(events):
    return [event for event in events if isinstance(event, Turn)]
