"""Detects a change of speaker within continuous speech, whether or not anyone is enrolled."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.models.mixture import DiagonalMixture, Floats
from tractd.models.speakers.hearing import DIMENSIONS, Steps

LOOK_BACK_STEPS = 25
LEAST_BEFORE, LEAST_AFTER = 50.0, 40.0  # weighted frames on each side of a change; a second of speech has about 70
ENOUGH_BEFORE = 300.0  # a longer turn is no likelier to end

# Projections of one voice over n and m weighted frames have a cosine near √(n / (n + h) · m / (m + h)), with this h.
HALF_SURE_FRAMES = 40.0
PAUSE_STEPS, PAUSE_WEIGHT = 2, 20.0  # less weight than this, within so many steps of a place, begins to be a pause
LARGEST_PITCH_STEP = 0.7  # an octave; more is an error of the pitch tracker
# The log odds of a change weigh the terms of `change_terms`. `benchmarks/speakers/diarisation.py` fits them.
TERM_NATS = np.array([2.07, 2.8, 2.35, -1.3, 3.42, 0.74, -20.53])
ALARM_NATS = 4.5  # a change as likely as this is judged at once
# A less likely one may be between similar voices. It is judged once this many steps have followed it.
SUSPICION_STEPS = 16

WEIGHT, VOICED, LOG_PITCH, VECTOR = 0, 1, 2, slice(3, None)  # the columns of a projection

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
        """(steps, 3 + size): each step's weight, voiced frames and sum of log pitch, then its projection."""
        weights, log_pitch = steps["weights"].sum(axis=1), np.log(steps["f0"])
        vectors = step_offsets(self.coarse, steps) @ self.projection - weights[:, None] * self.centre
        return np.column_stack([weights, np.isfinite(log_pitch).sum(axis=1), np.nansum(log_pitch, axis=1), vectors])


class Change(NamedTuple):
    """Where in a turn another voice may have begun."""

    step: int  # 0 if there is no sign of one
    nats: float  # its log odds


def find_changes(projections: Floats, first: int, least_nats: float) -> list[Change]:
    """The likeliest change that is worth judging, as of each of a turn's steps from `first` on."""
    totals = np.cumsum(projections, axis=0, dtype=np.float64)
    now = np.arange(first, len(totals))[:, None]
    last = np.maximum(now - _LAGS, 0)  # (steps, lags): candidates for the old voice's last step
    possible = is_long_enough(totals, last, now)
    if not possible.any():
        return [Change(0, 0.0)] * len(now)
    nats = np.where(possible, np.tensordot(TERM_NATS, change_terms(totals, last, now), 1), -np.inf)
    lags, peaks = nats.argmax(axis=1), nats.max(axis=1)
    worth_judging = (peaks > ALARM_NATS) | ((peaks > least_nats) & (lags + 1 >= SUSPICION_STEPS))
    return list(map(Change, np.where(worth_judging, now[:, 0] - lags, 0).tolist(), peaks.tolist(), strict=False))


def is_long_enough(totals: Floats, last: NDArray[np.intp], now: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Whether there is speech enough on both sides of each place to compare them: (steps, lags)."""
    before = totals[last, WEIGHT]
    return (before >= LEAST_BEFORE) & (totals[now, WEIGHT] - before >= LEAST_AFTER)


def change_terms(totals: Floats, last: NDArray[np.intp], now: NDArray[np.intp]) -> Floats:
    """Evidence that a turn's steps up to `last` (steps, lags) and from there to `now` (steps, 1) are two voices.

    `totals` are the turn's cumulative projections. Noise widens the angle between two stretches and shortens their
    distance, and a narrow band does the reverse, so both count. The result is (terms, steps, lags).
    """
    vectors, before = totals[:, VECTOR], totals[last, : VECTOR.start]
    after = totals[now, : VECTOR.start] - before
    n, m = np.maximum(before[..., WEIGHT], 1), np.maximum(after[..., WEIGHT], 1)
    squares = np.vecdot(vectors, vectors)
    shared = np.take_along_axis(vectors[now[:, 0]] @ vectors.T, last, axis=1)
    square_before = squares[last]
    square_after, product = squares[now] - 2 * shared + square_before, shared - square_before

    cosines = product / np.sqrt(np.abs(square_before * square_after) + 1e-12)
    expected = np.sqrt(n * m / ((n + HALF_SURE_FRAMES) * (m + HALF_SURE_FRAMES)))
    distances = (square_before / n**2 + square_after / m**2 - 2 * product / (n * m)) / (1 / n + 1 / m)
    voiced = before[..., VOICED] * after[..., VOICED]
    pitch_steps = np.abs(before[..., LOG_PITCH] * after[..., VOICED] - after[..., LOG_PITCH] * before[..., VOICED])
    pitch_steps = np.minimum(pitch_steps / np.maximum(voiced, 1), LARGEST_PITCH_STEP)
    around = totals[np.minimum(last + PAUSE_STEPS, now), WEIGHT] - totals[np.maximum(last - PAUSE_STEPS, 0), WEIGHT]
    pauses = np.maximum(1 - around / PAUSE_WEIGHT, 0)
    angles, log_distances = (1 - cosines) / (1 - expected), np.log(np.maximum(distances, 1e-12))
    return np.array(
        [angles, log_distances, np.log(np.minimum(n, ENOUGH_BEFORE)), np.log(m), pitch_steps, pauses, np.ones_like(n)]
    )
