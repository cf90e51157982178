"""Gaussian mixture regression. Equation numbers are those of the J-GMR paper (Girin, Hueber, Alameda-Pineda)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from tractd.errors import TractdError
from tractd.models import mixture
from tractd.models.articulation.posterior import posteriors
from tractd.models.mixture import Floats, FullMixture

RIDGE = 1e-6  # of each dimension's variance, added to every covariance so that no component collapses


class Map(Protocol):
    def __call__(self, rows: Floats, /) -> Floats: ...


class Estimate(NamedTuple):
    """The posterior of the outputs."""

    mean: Floats  # (rows, outputs)
    variance: Floats  # (rows, outputs)


class Link(NamedTuple):
    """For each component, outputs = [1, inputs] @ coefficients + Gaussian noise."""

    coefficients: Floats  # (components, 1 + inputs, outputs)
    noise: Floats  # (components, outputs, outputs)

    @classmethod
    def within(cls, joint: FullMixture, inputs: int) -> Self:
        """The conditional of the later dimensions given the first `inputs`: equation (11), and the inverse of Λ."""
        cross = joint.covariances[:, :inputs, inputs:]
        slopes = np.linalg.solve(joint.covariances[:, :inputs, :inputs], cross)
        intercepts = joint.means[:, None, inputs:] - joint.means[:, None, :inputs] @ slopes
        return cls(np.hstack([intercepts, slopes]), joint.covariances[:, inputs:, inputs:] - cross.mT @ slopes)

    def extend(self, inputs: FullMixture) -> FullMixture:
        """The joint mixture p(m) p(inputs | m) p(outputs | inputs, m): the inverse of `within`."""
        slopes = self.coefficients[:, 1:]
        cross = inputs.covariances @ slopes
        means = np.hstack([inputs.means, self.coefficients[:, 0] + (inputs.means[:, None] @ slopes)[:, 0]])
        covariances = np.block([[inputs.covariances, cross], [cross.mT, slopes.mT @ cross + self.noise]])
        return FullMixture(inputs.weights, means, covariances)


@dataclass(frozen=True, eq=False)
class GMR:
    """The regression of a joint mixture's later dimensions on its first `inputs` (equation 1)."""

    joint: FullMixture
    inputs: int

    @classmethod
    def fit(
        cls, x: ArrayLike, y: ArrayLike, components: int, seed: int = 0, *, ridge: float = RIDGE, **em: Any
    ) -> Self:
        """Fit x (rows, inputs) and y (rows, outputs). `em` takes `mixture.fit`'s steps, tolerance and tries."""
        x, y = tables(x, y)
        rows = np.hstack([x, y])
        centre, unit = rows.mean(axis=0), spread(rows)  # so that k-means does not depend on the units
        found = mixture.fit(
            FullMixture, (rows - centre) / unit, components, np.random.default_rng(seed), ridge=ridge, **em
        )
        joint = FullMixture(found.weights, centre + unit * found.means, np.outer(unit, unit) * found.covariances)
        return cls(joint, x.shape[1])

    @cached_property
    def marginal(self) -> FullMixture:
        """The mixture over the inputs."""
        return self.joint.marginal(slice(self.inputs))

    @cached_property
    def link(self) -> Link:
        return Link.within(self.joint, self.inputs)

    def estimate(self, rows: Floats) -> Estimate:
        """The posterior mean, equation (2), with its variance by the law of total variance."""
        rows = np.array(rows, float, order="C")
        if rows.ndim != 2 or rows.shape[1] != self.inputs:
            raise TractdError(f"rows of shape {rows.shape} do not fit this regression; give (rows, {self.inputs})")
        components, dimensions = self.joint.means.shape
        mean, variance = np.empty((2, len(rows), dimensions - self.inputs))
        posteriors(self.packed, rows, np.empty(components), mean, variance)
        return Estimate(mean, variance)

    @cached_property
    def packed(self) -> Floats:
        """The model as one array for compiled code: (inputs + 2, components, outputs + inputs).

        [1, row] @ all but the last slice gives each component's outputs and its whitened input. The last slice holds
        the outputs' noise variances, then the component's log joint at its mean.
        """
        marginal = self.marginal
        whiten = np.hstack([-marginal.means[:, None] @ marginal.whiteners.mT, marginal.whiteners.mT])
        peaks = np.diagonal(marginal.log_joint(marginal.means))[:, None].repeat(self.inputs, axis=1)
        affine = np.concatenate([self.link.coefficients, whiten], axis=2).swapaxes(0, 1)
        noise = np.diagonal(self.link.noise, axis1=1, axis2=2)
        return np.array([*affine, np.hstack([noise, peaks])], float)

    def __call__(self, rows: Floats) -> Floats:
        """The posterior mean alone: (rows, inputs) -> (rows, outputs)."""
        return self.estimate(rows).mean


class Chain(NamedTuple):
    """A regression fed by another mapping."""

    first: Map
    second: GMR

    def estimate(self, rows: Floats) -> Estimate:
        return self.second.estimate(self.first(rows))

    def __call__(self, rows: Floats) -> Floats:
        return self.estimate(rows).mean


def tables(*arrays: ArrayLike) -> list[Floats]:
    """The arrays as finite tables (rows, dimensions) with the same number of rows; a vector is one column."""
    found: list[Floats] = [np.asarray(array, np.float64) for array in arrays]
    found = [table[:, None] if table.ndim == 1 else table for table in found]
    if any(table.ndim != 2 or not table.size or len(table) != len(found[0]) for table in found):
        shapes = " and ".join(str(table.shape) for table in found)
        raise TractdError(f"arrays of shape {shapes} do not pair up; give tables with the same rows, at least one")
    if not all(np.isfinite(table).all() for table in found):
        raise TractdError("the data holds NaN or infinite values; drop those rows")
    return found


def spread(rows: Floats) -> Floats:
    """Each column's standard deviation, or 1 where it is constant: (dimensions,)."""
    return np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1.0)


def with_ones(*columns: Floats) -> Floats:
    """[1, columns...]: (rows, 1 + dimensions)."""
    return np.hstack([np.ones((len(columns[0]), 1)), *columns])


def moments(of: FullMixture) -> Floats:
    """E[u uᵀ] for u = [1, row] in each component: (components, 1 + dimensions, 1 + dimensions)."""
    means = with_ones(of.means)
    result = means[:, :, None] * means[:, None]
    result[:, 1:, 1:] += of.covariances
    return result
