"""The paper's four ways to adapt a reference GMR (x to y) to a new input z, in batch.

Each takes the reference, its training rows x and y, and z, whose rows are aligned with the first rows of x and y.
Each returns a mapping from z to y.
"""

import operator
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from tractd.errors import TractdError
from tractd.models.articulation.incremental import IncrementalJGMR, Shrinkage, fit_link, z_to_y
from tractd.models.articulation.regression import GMR, RIDGE, Chain, Link, moments, spread, tables, with_ones
from tractd.models.mixture import Floats, FullMixture, Sums, softmax

STEPS = 50  # the paper's number of EM iterations


def d_gmr(reference: GMR, x: ArrayLike, y: ArrayLike, z: ArrayLike, components: int, seed: int = 0) -> GMR:
    """D-GMR, equation (2): trained on the aligned rows alone."""
    v, z = _rows(reference, x, y, z)
    return GMR.fit(z, v[: len(z), reference.inputs :], components, seed)


def sc_gmr(reference: GMR, x: ArrayLike, y: ArrayLike, z: ArrayLike, components: int, seed: int = 0) -> Chain:
    """SC-GMR: a regression from z to x, then the reference."""
    v, z = _rows(reference, x, y, z)
    return Chain(GMR.fit(z, v[: len(z), : reference.inputs], components, seed), reference)


def ic_gmr(reference: GMR, x: ArrayLike, y: ArrayLike, z: ArrayLike, steps: int = STEPS) -> GMR:
    """IC-GMR, equation (4)."""
    return z_to_y(next(islice(ic_gmr_steps(reference, x, y, z), steps, None))[0], reference)


def j_gmr(reference: GMR, x: ArrayLike, y: ArrayLike, z: ArrayLike, steps: int = STEPS) -> GMR:
    """J-GMR, equation (7)."""
    return z_to_y(next(islice(j_gmr_steps(reference, x, y, z), steps, None))[0], reference)


def ic_gmr_steps(
    reference: GMR, x: ArrayLike, y: ArrayLike, z: ArrayLike, ridge: float = RIDGE
) -> Iterator[tuple[FullMixture, float]]:
    """Endless EM for p(m) p(v | m) p(z | x, m), equation (3): the start and each later mixture over (x, y, z), with
    the log-likelihood of all rows under it."""
    v, z = _rows(reference, x, y, z)
    aligned, known, ridges = np.hstack([v[: len(z)], z]), v.shape[1], ridge * spread(v) ** 2
    terms = with_ones(v[: len(z), : reference.inputs], z)
    prior = np.vstack([z.mean(axis=0), np.zeros((reference.inputs, z.shape[1]))])
    over_v = reference.joint
    shares = over_v.responsibilities(v[: len(z)])
    while True:
        over_x = GMR(over_v.marginal(slice(reference.inputs)), reference.inputs)
        link = fit_link(over_x, FullMixture.second_moments(shares, terms), prior, Shrinkage())
        unlinked = ((0, 0), (0, known - reference.inputs), (0, 0))  # z does not depend on y, hence equation (5)
        joint = Link(np.pad(link.coefficients, unlinked), link.noise).extend(over_v)
        shares, log_likelihood = softmax(joint.log_joint(aligned))
        head = aligned[:, :known]
        squares = FullMixture.second_moments(shares, head)
        sums = Sums(shares.sum(axis=0), shares.T @ head, squares, float(log_likelihood.sum()))
        if len(z) < len(v):
            sums = _total(sums, over_v.sums(v[len(z) :]))
        yield joint, sums.log_likelihood
        over_v = FullMixture.from_sums(sums, ridges)


def j_gmr_steps(
    reference: GMR, x: ArrayLike, y: ArrayLike, z: ArrayLike, ridge: float = RIDGE
) -> Iterator[tuple[FullMixture, float]]:
    """The endless exact EM of section 4, yielding as `ic_gmr_steps` does.

    It starts from the incremental J-GMR, because the start of section 4.3 is rarely positive definite.
    """
    v, z = _rows(reference, x, y, z)
    aligned, missing = np.hstack([v[: len(z)], z]), v[len(z) :]
    ridges = ridge * np.r_[spread(v), spread(z)] ** 2
    joint = IncrementalJGMR(reference).add(*np.hsplit(aligned, [reference.inputs, v.shape[1]])).joint()
    while True:
        sums = joint.sums(aligned)  # equation (10)
        if len(missing):
            sums = _total(sums, _expected_sums(joint, missing))
        yield joint, sums.log_likelihood
        joint = FullMixture.from_sums(sums, ridges)  # equations (13), (14) and (16)


def _expected_sums(joint: FullMixture, v: Floats) -> Sums:
    """The sums over (v, z) of rows whose z is missing, with responsibilities from v alone, equation (12).

    The estimate of z, equation (11), is linear in v, so its sums follow from those of v. Its noise is the
    correction term of equation (16).
    """
    sums = joint.marginal(slice(v.shape[1])).sums(v)
    completed = Link.within(joint, v.shape[1]).extend(FullMixture.from_sums(sums, 0.0))
    totals = sums.counts[:, None, None] * moments(completed)
    return Sums(sums.counts, totals[:, 0, 1:], totals[:, 1:, 1:], sums.log_likelihood)


def _total(some: Sums, others: Sums) -> Sums:
    return Sums._make(map(operator.add, some, others, strict=False))


def _rows(reference: GMR, x: ArrayLike, y: ArrayLike, z: ArrayLike) -> tuple[Floats, Floats]:
    """v = (x, y) and z, checked against each other and the reference."""
    (x, y), (z,) = tables(x, y), tables(z)
    if (x.shape[1], x.shape[1] + y.shape[1]) != (reference.inputs, reference.joint.means.shape[1]):
        raise TractdError("x and y do not have the reference's dimensions; give the rows that it was trained on")
    if len(z) > len(x):
        raise TractdError(f"z has {len(z)} rows and x only {len(x)}; align each row of z with a row of x")
    return np.hstack([x, y]), z
