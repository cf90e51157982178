"""Baum-Welch statistics under the universal background model, and their channel compensation."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.models.mixture import DiagonalMixture, Floats
from tractd.models.speakers.hearing import SLOPES

# A shift common to all components is partly the microphone and partly the voice. This share of it is removed.
CHANNEL_SHARE = 0.65
CHANNEL_RELEVANCE = 3.0  # frames; beyond this a component has one vote on the shift, whatever words were said
SATURATION = 2.5  # a component's offset counts by its direction alone once it is well past this length
COVARIANCE_RELEVANCE = 30.0  # frames of the background's covariance mixed into a voice's own


class Statistics(NamedTuple):
    """Weighted sums over frames. Every array may have more dimensions in front, for several voices at once."""

    counts: Floats  # (components,)
    sums: Floats  # (components, dimensions)
    scatter: Floats  # (dimensions, dimensions): about zero as collected, about each turn's own mean once compensated

    def scaled(self, factor: float) -> Statistics:
        return Statistics(*(part * np.float32(factor) for part in self))


def pooled(parts: Iterable[Statistics]) -> Statistics:
    return reduce(lambda total, part: Statistics(*map(np.add, total, part, strict=False)), parts)


def stacked(voices: Iterable[Statistics]) -> Statistics:
    return Statistics(*map(np.array, zip(*voices, strict=True)))


def unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-12)[..., None]


@dataclass(frozen=True, eq=False)
class Background:
    """The universal background model, with what is needed to normalise statistics under it."""

    mixture: DiagonalMixture  # broadened, so that a frame is shared among several components
    centres: Floats  # (components, dimensions): the mean of the frames that it gives to each
    scales: Floats  # (components, dimensions): one over their standard deviation
    whitener: Floats  # (dimensions, dimensions): the symmetric root of the inverse covariance within a turn

    @cached_property
    def tag(self) -> int:
        """Tells whether stored statistics were accumulated under these components."""
        return zlib.crc32(self.mixture.means.tobytes())

    @cached_property
    def _upper_triangle(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.tri(len(self.whitener)).T)

    @cached_property
    def _identity(self) -> Floats:
        return np.eye(len(self.whitener), dtype=np.float32)

    def no_speech(self) -> Statistics:
        return self.accumulate(self.centres[:0], self.centres[:0, 0])

    def accumulate(self, rows: Floats, weights: Floats) -> Statistics:
        """The statistics of (frames, dimensions) rows with (frames,) weights."""
        counted = weights > 0
        rows, weights = rows[counted], weights[counted]
        shares, weighted = self.mixture.responsibilities(rows), rows * weights[:, None]
        return Statistics(weights @ shares, shares.T @ weighted, rows.T @ weighted)

    def common_shift(self, voice: Statistics) -> Floats:
        """The mean over the components of how far their frames lie from their centres: (..., 1, dimensions)."""
        row = voice.counts[..., None, :]
        votes = 1 / (row + CHANNEL_RELEVANCE)
        seen = votes * row
        return (votes @ voice.sums - seen @ self.centres) / (seen.sum(axis=-1, keepdims=True) + 1e-6)

    def compensate_channel(self, turn: Statistics) -> Statistics:
        """A turn's statistics without most of its channel, fit to be pooled with other turns'."""
        counts, sums, scatter = turn
        row, shift = counts[..., None, :], CHANNEL_SHARE * self.common_shift(turn)
        shift[..., -SLOPES:] = 0
        total = np.ones_like(row) @ sums
        mean = total / (row.sum(axis=-1, keepdims=True) + 1e-6)
        return Statistics(counts, sums - row.mT * shift, scatter - total.mT * mean)

    def offsets(self, voice: Statistics) -> Floats:
        """The numerator of MAP's change of means, in standard deviations: (..., components, dimensions)."""
        return (voice.sums - voice.counts[..., None] * self.centres) * self.scales

    def shape(self, voice: Statistics) -> Floats:
        """How the spectrum varies, which no fixed filter changes: (..., dimensions (dimensions + 1) / 2).

        For the whitened covariance C this is (C + I)⁻¹. Up to scale and shift that is the first Padé approximant
        of log C, and it tells voices apart as well as the logarithm does without an eigendecomposition.
        """
        identity = self._identity
        frames = voice.counts.sum(axis=-1)[..., None, None] + COVARIANCE_RELEVANCE
        covariance = (self.whitener @ voice.scatter @ self.whitener + COVARIANCE_RELEVANCE * identity) / frames
        inverse = np.linalg.inv(covariance + identity)
        return inverse.reshape(*inverse.shape[:-2], -1)[..., self._upper_triangle]


def directions(offsets: Floats) -> Floats:
    """Which way each component's mean moved, side by side: (..., components × dimensions)."""
    gains = 1 / (np.sqrt(np.einsum("...d,...d->...", offsets, offsets)) + SATURATION)
    return (offsets * gains[..., None]).reshape(*offsets.shape[:-2], -1)
