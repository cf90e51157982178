"""Gaussian mixtures, diagonal and full, fitted by EM from k-means starts.

EM works from sums over chunks of rows, so its memory does not grow with the data, which may be a memory map.
The arithmetic on rows keeps their precision: float32 rows halve the time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tractd.errors import TractdError

type Floats = NDArray[np.floating[Any]]

CHUNK_ROWS = 1024  # a chunk's responsibilities stay in the processor's cache
K_MEANS_ROWS = 40_000  # a start needs only a sample
LEAST_COUNT = 1e-10  # keeps a component that lost all its rows finite
LEAST_EXPONENT = -60.0  # below this, products of float32 responsibilities turn subnormal, which is very slow


class Sums(NamedTuple):
    """The sufficient statistics of some rows, each weighted by its responsibilities."""

    counts: Floats  # (components,)
    first: Floats  # (components, dimensions)
    second: Floats  # (components, dimensions), or (components, dimensions, dimensions) for full covariances
    log_likelihood: float


def softmax(log_joint: Floats) -> tuple[Floats, Floats]:
    """Responsibilities (rows, components), written over `log_joint`, and each row's log-likelihood (rows,)."""
    peak = log_joint.max(axis=-1, keepdims=True)
    log_joint -= peak
    shares = np.exp(np.maximum(log_joint, LEAST_EXPONENT, out=log_joint), out=log_joint)
    total = shares.sum(axis=-1, keepdims=True)
    shares /= total
    return shares, (peak + np.log(total))[..., 0]


def chunks(rows: Floats) -> Iterator[Floats]:
    return (np.asarray(rows[start : start + CHUNK_ROWS]) for start in range(0, len(rows), CHUNK_ROWS))


@dataclass(frozen=True, eq=False)
class Mixture:
    """What the two kinds of mixture share."""

    weights: Floats  # (components,)
    means: Floats  # (components, dimensions)

    def log_joint(self, rows: Floats) -> Floats:
        """log p(row, component): (rows, dimensions) -> (rows, components)."""
        raise NotImplementedError

    @staticmethod
    def second_moments(shares: Floats, rows: Floats) -> Floats:
        raise NotImplementedError

    @classmethod
    def from_sums(cls, sums: Sums, ridge: float | Floats) -> Self:
        """The M-step. `ridge`, one number or one for each dimension, is added to the variances."""
        raise NotImplementedError

    def responsibilities(self, rows: Floats) -> Floats:
        """p(component | row): (rows, components)."""
        return softmax(self.log_joint(rows))[0]

    def log_likelihood(self, rows: Floats) -> Floats:
        """log p(row): (rows,)."""
        return softmax(self.log_joint(rows))[1]

    def sums(self, rows: Floats) -> Sums:
        """The E-step over at least one row."""
        totals: list[Any] = [np.float64(0)] * len(Sums._fields)
        for chunk in chunks(rows):
            shares, log_likelihood = softmax(self.log_joint(chunk))
            parts = shares.sum(axis=0), shares.T @ chunk, self.second_moments(shares, chunk), log_likelihood.sum()
            totals = [total + part for total, part in zip(totals, parts, strict=True)]
        return Sums(*totals)


@dataclass(frozen=True, eq=False)
class DiagonalMixture(Mixture):
    variances: Floats  # (components, dimensions)

    @cached_property
    def coefficients(self) -> Floats:
        """The log joint is linear in (x, x², 1), with these coefficients: (2 dimensions + 1, components)."""
        precisions = 1 / self.variances
        exponents = self.means**2 * precisions + np.log(2 * np.pi * self.variances)
        constant = np.log(self.weights) - 0.5 * exponents.sum(axis=1)
        return np.vstack([(self.means * precisions).T, -0.5 * precisions.T, constant])

    def log_joint(self, rows: Floats) -> Floats:
        terms = np.hstack([rows, rows * rows, np.ones((len(rows), 1), np.float32)])
        return terms @ self.coefficients.astype(terms.dtype, copy=False)

    @staticmethod
    def second_moments(shares: Floats, rows: Floats) -> Floats:
        return shares.T @ (rows * rows)

    @classmethod
    def from_sums(cls, sums: Sums, ridge: float | Floats) -> Self:
        counts = sums.counts + LEAST_COUNT
        means = sums.first / counts[:, None]
        return cls(counts / counts.sum(), means, np.maximum(sums.second / counts[:, None] - means**2, 0) + ridge)


@dataclass(frozen=True, eq=False)
class FullMixture(Mixture):
    covariances: Floats  # (components, dimensions, dimensions)

    @cached_property
    def whiteners(self) -> Floats:
        """Inverse Cholesky factors W, so that W Σ Wᵀ = I: (components, dimensions, dimensions)."""
        try:
            return np.linalg.inv(np.linalg.cholesky(self.covariances))
        except np.linalg.LinAlgError as error:
            raise TractdError("a mixture component collapsed; use fewer components or a larger ridge") from error

    @cached_property
    def _terms(self) -> tuple[Floats, Floats, Floats]:
        """All components' whiteners side by side, their whitened means, and their log joints at those means."""
        dimensions = self.means.shape[1]
        log_scales = np.log(np.diagonal(self.whiteners, axis1=1, axis2=2)).sum(axis=1)
        return (
            np.ascontiguousarray(self.whiteners.reshape(-1, dimensions).T),
            np.einsum("mij,mj->mi", self.whiteners, self.means).ravel(),
            np.log(self.weights) + log_scales - 0.5 * dimensions * np.log(2 * np.pi),
        )

    def log_joint(self, rows: Floats) -> Floats:
        whiten, centres, peaks = self._terms
        white = (rows @ whiten - centres).reshape(len(rows), *self.means.shape)
        return peaks - 0.5 * np.einsum("nmd,nmd->nm", white, white)

    def marginal(self, dimensions: slice | NDArray[np.integer[Any]]) -> Self:
        """The mixture over some of the dimensions."""
        return type(self)(self.weights, self.means[:, dimensions], self.covariances[:, dimensions][:, :, dimensions])

    @staticmethod
    def second_moments(shares: Floats, rows: Floats) -> Floats:
        return np.stack([(rows.T * share) @ rows for share in shares.T])

    @classmethod
    def from_sums(cls, sums: Sums, ridge: float | Floats) -> Self:
        counts = sums.counts + LEAST_COUNT
        means = sums.first / counts[:, None]
        scatter = sums.second / counts[:, None, None] - means[:, :, None] * means[:, None, :]
        return cls(counts / counts.sum(), means, scatter + ridge * np.eye(means.shape[1]))


def k_means(rows: Floats, clusters: int, rng: np.random.Generator, steps: int = 10) -> tuple[NDArray[np.intp], float]:
    """Lloyd's algorithm from k-means++ seeds: each row's cluster (rows,), and the squared distance left over."""
    norms = np.einsum("nd,nd->n", rows, rows)
    centres = np.empty((clusters, rows.shape[1]), rows.dtype)
    nearest = np.full(len(rows), np.finfo(np.float32).max, np.float64)
    for centre in centres:
        running = np.cumsum(nearest)
        centre[:] = rows[np.searchsorted(running, rng.random() * running[-1])]
        nearest = np.clip(norms - 2 * (rows @ centre) + centre @ centre, 0, nearest)
    for _ in range(steps):
        halves = 0.5 * np.einsum("kd,kd->k", centres, centres)
        labels = np.concatenate([(chunk @ centres.T - halves).argmax(axis=1) for chunk in chunks(rows)])
        counts = np.bincount(labels, minlength=clusters)
        totals = np.stack([np.bincount(labels, column, clusters) for column in rows.T], axis=1)
        centres[counts > 0] = totals[counts > 0] / counts[counts > 0, None]
    return labels, float(((rows - centres[labels]) ** 2).sum())


def start[M: Mixture](
    kind: type[M], rows: Floats, components: int, rng: np.random.Generator, ridge: float | Floats, tries: int = 1
) -> M:
    """A mixture with one Gaussian for each cluster of the best of some k-means runs."""
    if len(rows) < components:
        raise TractdError(f"{len(rows)} rows are too few for {components} Gaussians; give more data")
    sample = np.asarray(rows[np.sort(rng.choice(len(rows), min(len(rows), K_MEANS_ROWS), replace=False))])
    labels, _ = min((k_means(sample, components, rng) for _ in range(tries)), key=lambda run: run[1])
    members = [sample[labels == cluster].astype(np.float64) for cluster in range(components)]
    counts = np.array([len(own) for own in members], np.float64)
    first = np.array([own.sum(axis=0) for own in members])
    second = np.concatenate([kind.second_moments(np.ones((len(own), 1)), own) for own in members])
    return kind.from_sums(Sums(counts, first, second, np.nan), ridge)


def em_steps[M: Mixture](mixture: M, rows: Floats, ridge: float | Floats) -> Iterator[tuple[M, float]]:
    """Endless EM: each step's new mixture, and the mean log-likelihood of the rows under the one before."""
    while True:
        sums = mixture.sums(rows)
        mixture = mixture.from_sums(sums, ridge)
        yield mixture, sums.log_likelihood / len(rows)


def fit[M: Mixture](
    kind: type[M],
    rows: Floats,
    components: int,
    rng: np.random.Generator,
    *,
    steps: int = 50,
    tolerance: float = 1e-4,
    ridge: float | Floats = 1e-6,
    tries: int = 1,
) -> M:
    """Fit (rows, dimensions), stopping early once a step gains less than `tolerance` nats a row."""
    mixture, before = start(kind, rows, components, rng, ridge, tries), -np.inf
    for mixture, log_likelihood in islice(em_steps(mixture, rows, ridge), steps):  # noqa: B007, B020
        if abs(log_likelihood - before) < tolerance:
            break
        before = log_likelihood
    return mixture
