"""Supervectors of neighbourhood-adapted GMMs, scored by cosine with adaptive S-norm."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tractd.models.mixture import Floats
from tractd.models.speakers.statistics import Background, Statistics, directions, unit

SHAPE_WEIGHT = 0.75  # of the covariance's part of a vector, where the means' part has 1
NEIGHBOUR_FRAMES = 2.0  # the weight of the neighbours' prior in each component; more helps no length of enrolment
NEIGHBOUR_RIDGE = 1.0
COHORT_SHARE = 0.015  # of the pool: the nearest voices, which stand for a stranger who sounds similar


def vectors(offsets: Floats, shapes: Floats, centre: Floats) -> Floats:
    """Voices as vectors of equal length, given their offsets and shapes and the average voice: (..., size)."""
    split = -shapes.shape[-1]
    parts = unit(directions(offsets) - centre[:split]), SHAPE_WEIGHT * unit(shapes - centre[split:])
    return np.concatenate(parts, axis=-1)


class Shrink(NamedTuple):
    """Shortens the directions in which one voice varies with the words and the room."""

    axes: Floats  # (directions, size), orthonormal
    kept: Floats  # (directions,): the share of variance left along each

    def apply(self, vectors: Floats, power: float = 1) -> Floats:
        """Power ½ shrinks one vector. Power 1 does the work for both sides of a dot product at once."""
        return vectors - ((vectors @ self.axes.T) * (1 - self.kept**power)) @ self.axes


class Supervectors(NamedTuple):
    """People, ready to be scored."""

    rows: Floats  # (people, size)
    levels: Floats  # (people,): the raw score of a stranger with a similar voice
    spreads: Floats  # (people,): the standard deviation of strangers' raw scores


@dataclass(frozen=True, eq=False)
class SupervectorSpace:
    """Where voices are compared, and the pool of background voices that lives there."""

    background: Background
    centre: Floats  # (size,)
    mean_shrink: Shrink
    shape_shrink: Shrink
    axes: Floats  # (rank, size): a vector's coordinates, after shrinking, on the main axes of all voices
    variances: Floats  # (rank,): of all voices along those axes
    other_variance: Floats  # (): what all other directions add to the variance of strangers' scores
    pool: Floats  # (candidates, rank): the coordinates of background voices, each as recorded and in several rooms
    pool_offsets: Floats  # (rank, components × DIMENSIONS): `pool.T @` those voices' MAP offsets from the average

    def vectors(self, voices: Statistics) -> Floats:
        return vectors(self.background.offsets(voices), self.background.shape(voices), self.centre)

    @cached_property
    def _regression(self) -> Floats:
        gram = self.pool.T @ self.pool
        return np.linalg.inv(gram + NEIGHBOUR_RIDGE * np.eye(len(gram), dtype=np.float32))

    def supervectors(self, voices: Statistics) -> Supervectors:
        """Models of stacked voices: index-based merging of their neighbours, then MAP (Charlet, §3.2, §4 and §5.3).

        The neighbours' weights are those with which their coordinates Z best add up to the voice's own, z, by ridge
        regression: α = Z (ZᵀZ + I)⁻¹ z. The merged means αᵀD need only ZᵀD, so the pool's offsets D are not kept.
        They enter as a few frames in every component, which matters where few real ones were heard.
        """
        offsets, shapes = self.background.offsets(voices), self.background.shape(voices)
        merged = vectors(offsets, shapes, self.centre) @ self.axes.T @ self._regression @ self.pool_offsets
        adapted = vectors(offsets + NEIGHBOUR_FRAMES * merged.reshape(offsets.shape), shapes, self.centre)
        rows = shrunk(adapted, (self.mean_shrink, self.shape_shrink))
        return Supervectors(rows, *self._strangers(adapted))

    def _strangers(self, vectors: Floats) -> tuple[Floats, Floats]:
        """What a voice's nearest neighbours score against it on average, and how widely all voices' scores spread."""
        along, size = vectors @ self.axes.T, max(1, round(COHORT_SHARE * len(self.pool)))
        nearest = np.partition(along @ self.pool.T, -size)[..., -size:]
        return nearest.sum(axis=-1) / size, np.sqrt(along**2 @ self.variances + self.other_variance)

    def score(self, people: Supervectors, turns: Statistics) -> Floats:
        """Stacked, compensated turns against each person: (turns, people).

        This is adaptive S-norm: by how many standard deviations the two are more alike than each is to its
        neighbours. So two children, or two voices in one room, do not match merely for being of a kind.
        """
        heard = self.vectors(turns)
        raw, (levels, spreads) = heard @ people.rows.T, self._strangers(heard)
        return 0.5 * ((raw - people.levels) / people.spreads + (raw - levels[:, None]) / spreads[:, None])


def shrunk(vectors: Floats, shrinks: Sequence[Shrink], power: float = 1) -> Floats:
    """Vectors with each of their two parts shrunk."""
    means, shapes = shrinks
    split = means.axes.shape[1]
    return np.concatenate([means.apply(vectors[..., :split], power), shapes.apply(vectors[..., split:], power)], -1)
