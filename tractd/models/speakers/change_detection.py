"""Detects a change of speaker within continuous speech, whether or not anyone is enrolled."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tractd.models.mixture import DiagonalMixture, Floats
from tractd.models.speakers.hearing import DIMENSIONS, Steps

LOOK_BACK_STEPS = 25
LEAST_BEFORE, LEAST_AFTER = 50.0, 40.0  # weighted frames on each side of a change; a second of speech has about 70

# Projections of one voice over n and m weighted frames have a cosine near √(n / (n + h) · m / (m + h)), with this h.
HALF_SURE_FRAMES = 40.0
ALARM = 2.7  # a cosine that falls this many times as far short of 1 is a change

_LAGS = np.arange(1, LOOK_BACK_STEPS + 1)


def step_offsets(coarse: DiagonalMixture, steps: Steps) -> Floats:
    """Each step's weighted offsets from the means of a small mixture: (steps, components × DIMENSIONS)."""
    rows, weights = steps["rows"], steps["weights"]
    shares = coarse.responsibilities(rows.reshape(-1, DIMENSIONS)).reshape(*weights.shape, len(coarse.weights))
    shares *= weights[..., None]
    return (shares.mT @ rows - shares.sum(axis=1)[..., None] * coarse.means).reshape(len(steps), coarse.means.size)


@dataclass(frozen=True, eq=False)
class ChangeProjection:
    """Projects a step's first-order statistics on discriminant axes. The projections of steps add up."""

    coarse: DiagonalMixture
    projection: Floats  # (components × DIMENSIONS, size): where voices differ most for how much each one varies
    centre: Floats  # (size,): what the average voice projects to, for each weighted frame

    def project(self, steps: Steps) -> Floats:
        """(steps, 1 + size): each step's weight, then its projection."""
        weights = steps["weights"].sum(axis=1, keepdims=True)
        return np.hstack([weights, step_offsets(self.coarse, steps) @ self.projection - weights * self.centre])


def find_changes(projections: Floats, first: int) -> NDArray[np.intp]:
    """For each of a turn's steps from `first` on, the step at which another voice seems to have begun, or 0."""
    totals = np.cumsum(projections, axis=0, dtype=np.float64)
    weights, vectors = totals[:, 0], totals[:, 1:]
    now = np.arange(first, len(totals))[:, None]
    last = np.maximum(now - _LAGS, 0)  # (steps, lags): candidates for the old voice's last step

    squares = np.vecdot(vectors, vectors)
    own, shared = squares[last], (vectors[first:] @ vectors.T)[now - first, last]
    cosines = (shared - own) / np.sqrt(np.abs(own * (squares[now] - 2 * shared + own)) + 1e-12)
    before = weights[last]
    after = weights[now] - before
    expected = np.sqrt(before * after / ((before + HALF_SURE_FRAMES) * (after + HALF_SURE_FRAMES)))
    surprise = (1 - cosines) / (1 - expected) * ((before >= LEAST_BEFORE) & (after >= LEAST_AFTER))
    return np.where(surprise.max(axis=1) > ALARM, now[:, 0] - surprise.argmax(axis=1), 0)
