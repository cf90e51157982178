"""Naming and its confidence in surroundings that no constant was fitted in, and closed-set error."""

from itertools import pairwise

import numpy as np

from benchmarks.speakers import households, surroundings
from benchmarks.speakers.surroundings import CLEAN
from benchmarks.speakers.trials import Clips, arguments, percent, row, score, statistics_of
from tractd.models.contracts import Person
from tractd.models.speakers import DEFAULT_THRESHOLD, load_system
from tractd.models.speakers.confidence import posteriors
from tractd.models.speakers.recognition import LEARNING_CONFIDENCE

HOUSEHOLDS = {1: 80, 4: 40}  # so many of each size
COMMAND = slice(10, 25)  # of a clip's steps
CONFIDENCES = (0, 0.3, 0.5, 0.7, 0.9, 1)


def answers(system, clips, enrolled, heard, size, same_recording=0.0):
    """For each clip: whether a member spoke, whether the best candidate did, the confidence, and if it would teach."""
    found = []
    for home in households.draw(clips, size, HOUSEHOLDS[size], np.random.default_rng(1), same_recording=same_recording):
        people = system.enrolled()
        people.update({str(n): Person([enrolled[clip] for clip in own]) for n, own in enumerate(home.enrolments)})
        chances = posteriors(people.score([heard[clip] for clip in home.clips]))
        for clip, speaker, own in zip(home.clips, home.speakers, chances, strict=True):
            taught = speaker < 0 and own.max() >= LEARNING_CONFIDENCE and people.accepts(str(own.argmax()), heard[clip])
            found.append((speaker >= 0, own.argmax() == speaker, own.max(), taught))
    return np.array(found)


def rates(found):
    member, right, confidence, _ = found.T
    member, right, named = member > 0, right > 0, confidence >= DEFAULT_THRESHOLD
    return f"{percent((named & right)[member]):.0f} / {percent(named[~member]):.1f}"


def reliability(found):
    _, right, confidence, _ = found.T
    bins = np.digitize(confidence, CONFIDENCES[1:-1])
    return [f"{percent(right[bins == i]):.0f} % of {np.sum(bins == i)}" for i in np.unique(bins)]


def naming(system, clips, steps):
    """Members named right / guests named, in %. Then how often the best candidate is right, by confidence."""
    row(
        "Surroundings",
        "Four enrolled there",
        "One enrolled there",
        "Four enrolled clean",
        "and 1.5 s",
        "Guests learned",
    )
    enrolments, calibration = {}, []
    for name, own in steps.items():
        heard = {clip: system.accumulate(turn) for clip, turn in own.items()}
        short = {clip: system.accumulate(turn[COMMAND]) for clip, turn in own.items()}
        enrolments[name] = {clip: system.voice(turn).arrays() for clip, turn in heard.items()}
        trials = ((name, heard, 4), (name, heard, 1), (CLEAN, heard, 4), (CLEAN, short, 4))
        found = [answers(system, clips, enrolments[where], *rest) for where, *rest in trials]
        member, *_, taught = np.concatenate(found[:2]).T
        row(name, *map(rates, found), f"{taught.sum():.0f} of {np.sum(member == 0)}")
        calibration.append((name, *reliability(answers(system, clips, enrolments[name], heard, 4, 0.5))))
    row("Four enrolled there", *(f"{low:g} to {high:g}" for low, high in pairwise(CONFIDENCES)))
    for cells in calibration:
        row(*cells)


def closed_set(system, clips):
    """Everyone is enrolled from their first clip."""
    firsts = np.array([clips.of(name)[:1] for name in clips.names])
    scores = score(system, [[clips.frames[clip]] for [clip] in firsts], statistics_of(system, clips.frames))
    row("Closed-set error in %: same recording, other", *clips.errors(firsts, scores))


if __name__ == "__main__":
    options = arguments(__doc__, ("naming", "closed"))
    test_clips = Clips(options.data)
    if "naming" in options.only:
        everywhere = surroundings.held_out(options.data)
        naming(load_system(), test_clips, {name: households.hear(test_clips, one) for name, one in everywhere.items()})
    if "closed" in options.only:
        closed_set(load_system(), test_clips)
