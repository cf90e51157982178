"""Fits the constants that turn each system's scores into log likelihood ratios."""

from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.speakers import households, surroundings
from benchmarks.speakers.surroundings import CLEAN
from benchmarks.speakers.trials import Clips, arguments, row, score, statistics_of
from tractd.models.speakers import load_system, paper
from tractd.models.speakers.bands import Band
from tractd.models.speakers.confidence import Calibration, shortness
from tractd.models.speakers.scoring import Scale, gallery_of_voices

PARTS = (slice(10, 17), slice(10, 25), slice(None), slice(None))  # of a clip's steps: 0.7, 1.5 and 4 s
HOUSEHOLDS = {1: 60, 2: 30, 4: 15, 8: 4}  # so many of each size, for each pair of surroundings
NARROW = ("Telephone", "Telephone with noise", "8 kHz", "8 kHz in the studio", "Telephone in a synthetic room")
CHANGED = ("Rain", "Studio", "Synthetic room with noise", "Telephone", "8 kHz")  # also heard after a clean enrolment
LEAST_FRAMES = 20
NAMING_ODDS = 10  # about the likelihood ratio that a name takes
SAME_RECORDING = 0.25  # of members' turns


def logistic(inputs, targets, groups=0, odds=1):
    """The weights and offset of a log likelihood ratio.

    Matches and mismatches weigh the same within each group of trials. Otherwise an input that tells the groups apart
    would learn their priors. Mismatches then count `odds` times, so that the fit is best where such odds are decided.
    """
    _, kinds, counts = np.unique(np.c_[targets, groups + 0 * targets], axis=0, return_inverse=True, return_counts=True)
    weights = len(kinds) / counts[kinds] * np.where(targets, 1, odds)
    fitted = LogisticRegression(alpha=0, solver="newton-cholesky").fit(inputs, targets, weights)
    return fitted.coef_[0], fitted.intercept_[0] + np.log(odds)


def homes(clips, rng, in_stream):
    for size, count in HOUSEHOLDS.items():
        same_recording = 1 if in_stream else SAME_RECORDING
        yield from households.draw(clips, size, count, rng, same_recording=same_recording, enrolled_from=(1, 1, 3))


def table(home, terms, usable):
    """A row for each usable turn and member: whether they match, the household's size, and the terms."""
    size = len(home.enrolments)
    matches = home.speakers[:, None] == np.arange(size)
    return np.dstack([matches, np.full(matches.shape, size), terms])[usable]


def trials(system, clips, enrolled, heard, band, rng, in_stream):
    parts = {clip: PARTS[1] if in_stream and clip % 3 == 0 else slice(None) for clip in enrolled}
    voices = {clip: system.voice(system.accumulate(steps[parts[clip]])) for clip, steps in enrolled.items()}
    turns = {clip: system.accumulate(steps[PARTS[clip % len(PARTS)]]) for clip, steps in heard.items()}
    for home in homes(clips, rng, in_stream):
        gallery = gallery_of_voices([system.merge_voices([voices[c] for c in own]) for own in home.enrolments], band)
        spoken = [turns[clip] for clip in home.clips]
        usable = np.minimum.outer([turn.frames for turn in spoken], gallery.people.frames) > LEAST_FRAMES
        yield table(home, gallery.terms(spoken), usable)


def pairs(names, in_stream=False):
    """The surroundings of the enrolment and of the turn."""
    return [*((name, name) for name in names), *((CLEAN, name) for name in CHANGED if name in names and not in_stream)]


def default_trials(system, clips, steps, in_stream):
    """The rows of each band, by their pair of surroundings."""
    rng, found = np.random.default_rng(0), {band: {} for band in Band}
    for pair in pairs(steps, in_stream):
        band = Band.NARROW if pair[1] in NARROW else Band.WIDE
        found[band][pair] = np.concatenate(list(trials(system, clips, *map(steps.get, pair), band, rng, in_stream)))
    return found


def refit(kind, found, odds=NAMING_ODDS):
    """That named tuple of weights, whose last is the offset, fitted to the rows of all surroundings."""
    rows = np.concatenate(list(found.values()))
    weights, offset = logistic(rows[:, 2:-1], rows[:, 0], rows[:, 1], odds)
    return kind(*np.round([*weights, offset], 2).tolist())


def refit_paper(clips):
    system, tested = load_system(method="paper-index"), np.arange(1, len(clips.audio), 4)
    parts = (slice(100, 160), slice(50, 150), slice(150, 350), slice(None))
    heard = statistics_of(system, [clips.frames[clip][part] for part in parts for clip in tested])
    usable = [index for index, turn in enumerate(heard) if len(turn) > LEAST_FRAMES]
    enrolled, frames = clips.draw(np.random.default_rng(0)), np.array([[len(heard[index])] for index in usable])
    with patch.object(paper, "CALIBRATION", Calibration(slope=1, brevity=0, offset=0)):
        scores = score(system, [[clips.frames[clip]] for [clip] in enrolled], [heard[index] for index in usable])
    kinds = np.tile(clips.kinds(enrolled)[:, tested], len(parts)).T[usable]
    inputs = np.stack(np.broadcast_arrays(scores, shortness(frames)), axis=-1)
    (slope, brevity), offset = logistic(inputs[kinds >= 0], kinds[kinds >= 0] > 0)
    row("paper", Calibration(*np.round([slope, brevity, offset], 2).tolist()))


if __name__ == "__main__":
    options = arguments(__doc__, ("default", "paper"))
    test_clips = Clips(options.data)
    if "default" in options.only:
        everywhere = {
            name: households.hear(test_clips, one) for name, one in surroundings.development(options.data).items()
        }
        for label, in_stream in (("ENROLLED_SCALES", False), ("STREAM_SCALES", True)):
            for band, found in default_trials(load_system(), test_clips, everywhere, in_stream).items():
                row(label, band, refit(Scale, found, 1 if in_stream else NAMING_ODDS))
    if "paper" in options.only:
        refit_paper(test_clips)
