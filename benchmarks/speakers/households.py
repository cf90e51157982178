"""Random households of test voices, who enrol in one surrounding and are heard, with as many guests, in another."""

from typing import NamedTuple

import numpy as np

from benchmarks.speakers.trials import analyse
from tractd.models.speakers.hearing import steps_of

CLIPS_A_RECORDING = 4


class Household(NamedTuple):
    enrolments: list  # for each member, the clips that they enrol from
    clips: np.ndarray
    speakers: np.ndarray  # of each clip: a member's number, or -1 for a guest


def subset(clips):
    """The first clips of each recording."""
    return np.array([clip for clip in range(len(clips.audio)) if clip in clips.beside(clip)[:CLIPS_A_RECORDING]])


def hear(clips, surrounding):
    """The steps of each clip of the subset, by its number."""
    return {clip: steps_of(analyse(surrounding(clips.audio[clip]).astype(np.float32))) for clip in subset(clips)}


def draw(clips, size, count, rng, *, same_recording=0.0, enrolled_from=(1,)):
    """Each member says four clips, that share of them from the recording of their enrolment."""
    usable = subset(clips)
    speakers, recordings = clips.speaker[usable], clips.recording[usable]
    for _ in range(count):
        members, enrolments, own = rng.choice(clips.regulars, size, replace=False), [], []
        for name in members:
            recording = rng.choice(recordings[speakers == name])
            beside = rng.permutation(usable[recordings == recording])
            enrolments.append(beside[: rng.choice(enrolled_from)])
            same, other = beside[len(enrolments[-1]) :], usable[(speakers == name) & (recordings != recording)]
            own += [rng.choice(same if len(same) and rng.random() < same_recording else other) for _ in range(4)]
        guests = rng.choice(usable[~np.isin(speakers, members)], len(own))
        yield Household(enrolments, np.r_[own, guests], np.r_[np.arange(size).repeat(4), np.full(len(own), -1)])
