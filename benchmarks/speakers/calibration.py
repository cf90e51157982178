"""Fits each system's three calibration constants, and checks how honest the confidence of the shipped ones is."""

from itertools import pairwise
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.speakers.trials import Clips, arguments, people, percent, row, score, statistics_of
from tractd.models.speakers import load_system, paper, supervector_system
from tractd.models.speakers.confidence import Calibration, posteriors, shortness, stranger_odds

PARTS = (slice(100, 160), slice(50, 150), slice(150, 350), slice(None))  # of a clip: 0.6, 1, 2 and 4 s
RAW = Calibration(slope=1, brevity=0, offset=0)
PRIORS = np.array([1.0, 0.5, 0.5])  # of another voice, the same recording and another recording


def refit(system, clips, lengths, tested):
    """The slope, brevity and offset for a system whose calibration has been switched off."""
    rng, columns = np.random.default_rng(0), []
    heard = statistics_of(system, [clips.frames[clip][part] for part in PARTS for clip in tested])
    frames = np.array([one.counts.sum() if isinstance(one, tuple) else len(one) for one in heard])
    usable = np.flatnonzero(frames > 20)
    for count in lengths:
        enrolled = clips.draw(rng, count)
        ratios = score(system, [[clips.frames[clip] for clip in own] for own in enrolled], [heard[i] for i in usable])
        kinds = np.tile(clips.kinds(enrolled)[:, tested], len(PARTS)).T[usable]
        columns.append(np.stack(np.broadcast_arrays(ratios, shortness(frames[usable, None]), kinds), -1)[kinds >= 0])
    *inputs, kinds = np.concatenate(columns).T
    kinds = kinds.astype(int)
    weights = (PRIORS / np.bincount(kinds))[kinds] * len(kinds)
    fitted = LogisticRegression(C=np.inf).fit(np.column_stack(inputs), kinds > 0, weights)
    return *fitted.coef_[0], *fitted.intercept_


def reliability(system, clips):
    """How often the best candidate is right, by confidence, when strangers speak as often as the prior says."""
    rng, edges = np.random.default_rng(1), np.array([0, 0.3, 0.5, 0.7, 0.9, 0.99, 1])
    heard = statistics_of(system, clips.frames)
    row("Enrolled", *(f"{low:g} to {high:g}" for low, high in pairwise(edges)))
    for size, draws in ((1, 60), (6, 30), (40, 10)):
        found, odds = [], stranger_odds(size) / size
        for _ in range(draws):
            enrolled = rng.permutation(clips.draw(rng)[:, 0])[:size]
            enrolled = system.enrolled()
            enrolled.update(people(system, {clips.speaker[clip]: [clips.frames[clip]] for clip in enrolled}))
            known = np.isin(clips.speaker, enrolled.names)
            own = np.setdiff1d(np.flatnonzero(known), enrolled)[: np.sum(~known)]
            tested = np.concatenate([own, rng.choice(np.flatnonzero(~known), round(len(own) * odds), replace=False)])
            chances = posteriors(enrolled.score([heard[clip] for clip in tested]))
            found += zip(
                chances.max(axis=1),
                np.array(enrolled.names)[chances.argmax(axis=1)] == clips.speaker[tested],
                strict=True,
            )
        confidence, right = np.array(found).T
        bins = np.digitize(confidence, edges[1:-1])
        row(
            size,
            *(
                f"{percent(right[bins == i]):.0f} % of {np.sum(bins == i)}" if any(bins == i) else ""
                for i in range(len(edges) - 1)
            ),
        )


if __name__ == "__main__":
    options = arguments(__doc__, ("default", "paper", "reliability"))
    test_clips = Clips(options.data)
    everything = np.arange(len(test_clips.audio))
    if "default" in options.only:
        with patch.object(supervector_system, "CALIBRATION", RAW):
            constants = refit(load_system(), test_clips, (1, 1, 1, 4), everything)
        row("default", *(f"{constant:.2f}" for constant in constants))
    if "paper" in options.only:
        with patch.object(paper, "CALIBRATION", RAW):
            constants = refit(load_system(method="paper-index"), test_clips, (1,), everything[1::4])
        row("paper", *(f"{constant:.2f}" for constant in constants))
    if "reliability" in options.only:
        reliability(load_system(), test_clips)
