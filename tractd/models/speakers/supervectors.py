"""Supervectors of neighbourhood-adapted GMMs, scored by cosine with adaptive S-norm."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tractd.models.mixture import Floats
from tractd.models.speakers import descriptors
from tractd.models.speakers.statistics import Background, Statistics, directions, unit

SHAPE_WEIGHT = 0.75  # of the covariance's part of a vector, where the means' part has 1
NEIGHBOUR_FRAMES = 2.0  # the weight of the neighbours' prior in each component; more helps no length of enrolment
NEIGHBOUR_RIDGE = 1.0
COHORT_SHARE = 0.015  # of the pool: the nearest voices, which stand for a stranger who sounds similar


def vectors(offsets: Floats, shapes: Floats, centre: Floats, gains: Floats) -> Floats:
    """Voices as vectors of equal length, given their offsets and shapes and the average voice: (..., size)."""
    split = -shapes.shape[-1]
    parts = unit((directions(offsets) - centre[:split]) * gains), SHAPE_WEIGHT * unit(shapes - centre[split:])
    return np.concatenate(parts, axis=-1)


class Shrink(NamedTuple):
    """Shortens the directions in which one voice varies with the words and the room."""

    axes: Floats  # (directions, size), orthonormal
    kept: Floats  # (directions,): the share of variance left along each

    def apply(self, vectors: Floats, power: float = 1) -> Floats:
        """Power ½ shrinks one vector. Power 1 does the work for both sides of a dot product at once."""
        return vectors - ((vectors @ self.axes.T) * (1 - self.kept**power)) @ self.axes


class Supervectors(NamedTuple):
    """Turns or people, ready to be scored."""

    vectors: Floats  # (voices, size): a turn's as it is; a person's shrunk, and less its part on the main axes
    coordinates: Floats  # (voices, rank): on the main axes of all voices
    levels: Floats  # (voices,): the raw score of a stranger with a similar voice
    spreads: Floats  # (voices,): the standard deviation of strangers' raw scores
    frames: Floats  # (voices,): 0 for someone who has not been heard in this band
    conditions: Floats  # (voices, ...): this and the next are from `descriptors`
    spectra: Floats

    def rows(self, which: slice) -> Supervectors:
        return Supervectors(*(column[which] for column in self))


def joined(parts: Sequence[Supervectors]) -> Supervectors:
    return parts[0] if len(parts) == 1 else Supervectors(*map(np.concatenate, zip(*parts, strict=True)))


class Comparison(NamedTuple):
    """How alike turns and people are. Each array is (turns, people)."""

    scores: Floats  # by adaptive S-norm
    residuals: Floats  # the raw score's part off the main axes, in its standard deviations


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
    pool_offsets: Floats  # (rank, components × dimensions): `pool.T @` those voices' MAP offsets from the average
    # (components × dimensions,): how much of each offset belongs to the voice. Older model files weigh them alike.
    gains: Floats = field(default_factory=lambda: np.ones(1, np.float32))

    @cached_property
    def _regression(self) -> Floats:
        gram = self.pool.T @ self.pool
        return np.linalg.inv(gram + NEIGHBOUR_RIDGE * np.eye(len(gram), dtype=np.float32))

    def of_turns(self, turns: Statistics) -> Supervectors:
        """Of stacked, compensated turns."""
        heard = vectors(self.background.offsets(turns), self.background.shape(turns), self.centre, self.gains)
        return self._supervectors(heard, turns)

    def of_people(self, voices: Statistics) -> Supervectors:
        """Models of stacked voices: index-based merging of their neighbours, then MAP (Charlet, §3.2, §4 and §5.3).

        The neighbours' weights are those with which their coordinates Z best add up to the voice's own, z, by ridge
        regression: α = Z (ZᵀZ + I)⁻¹ z. The merged means αᵀD need only ZᵀD, so the pool's offsets D are not kept.
        They enter as a few frames in every component, which matters where few real ones were heard.
        """
        offsets, shapes = self.background.offsets(voices), self.background.shape(voices)
        merged = vectors(offsets, shapes, self.centre, self.gains) @ self.axes.T @ self._regression @ self.pool_offsets
        adapted = vectors(offsets + NEIGHBOUR_FRAMES * merged.reshape(offsets.shape), shapes, self.centre, self.gains)
        people = self._supervectors(adapted, voices)
        residuals = shrunk(adapted, (self.mean_shrink, self.shape_shrink)) - people.coordinates @ self.axes
        residuals[people.frames == 0] = 0
        return people._replace(vectors=residuals)

    def _supervectors(self, vectors: Floats, voices: Statistics) -> Supervectors:
        along, frames = vectors @ self.axes.T, voices.counts.sum(axis=-1)
        described = descriptors.conditions(voices), descriptors.average_spectrum(self.background, voices)
        return Supervectors(vectors, along, *self._strangers(along), frames, *described)

    def _strangers(self, along: Floats) -> tuple[Floats, Floats]:
        """What a voice's nearest neighbours score against it on average, and how widely all voices' scores spread."""
        size = max(1, round(COHORT_SHARE * len(self.pool)))
        nearest = np.partition(along @ self.pool.T, -size)[..., -size:]
        return nearest.sum(axis=-1) / size, np.sqrt(along**2 @ self.variances + self.other_variance)

    def compare(self, turns: Supervectors, people: Supervectors) -> Comparison:
        """Each turn against each person.

        The score is adaptive S-norm: by how many standard deviations the two are more alike than each is to its
        neighbours. So two children do not match merely for being of a kind.
        """
        along, residuals = turns.coordinates @ people.coordinates.T, turns.vectors @ people.vectors.T
        raw = along + residuals
        scores = 0.5 * ((raw - people.levels) / people.spreads + ((raw.T - turns.levels) / turns.spreads).T)
        return Comparison(scores, residuals / np.sqrt(self.other_variance))

    def mutual_residuals(self, people: Supervectors) -> Floats:
        """The sum of each person's residual scores against the others: (people,)."""
        rows = people.vectors
        return (rows @ rows.sum(axis=0) - np.vecdot(rows, rows)) / np.sqrt(self.other_variance)


def shrunk(vectors: Floats, shrinks: Sequence[Shrink], power: float = 1) -> Floats:
    """Vectors with each of their two parts shrunk."""
    means, shapes = shrinks
    split = means.axes.shape[1]
    return np.concatenate([means.apply(vectors[..., :split], power), shapes.apply(vectors[..., split:], power)], -1)
