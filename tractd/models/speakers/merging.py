"""MAP adaptation, and models merged from a speaker's neighbours.

D. Charlet, "Neighborhood-adapted GMM for speaker recognition", Odyssey 2004. Its equations have no numbers in our
copy, so functions cite its sections.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.models.mixture import DiagonalMixture, Floats

RELEVANCE = 10.0  # §2: the weight of the prior, in frames
# The likelihood lost is computed for this many candidates, the best by its first-order term, which needs no logarithm.
SHORTLIST = 16
# The paper merges one pair at a time. While many are left to go, this share of them is merged in one round.
ROUND_SHARE = 0.08

type Merge = Callable[[Sequence[DiagonalMixture], Floats], DiagonalMixture]


def map_adapt(
    prior: DiagonalMixture, rows: Floats, *, means_only: bool = False, relevance: float = RELEVANCE
) -> DiagonalMixture:
    """§2: the prior moved toward (frames, dimensions) rows, each component as far as its count allows."""
    counts, first, second, _ = prior.sums(rows)
    statistics = (counts + relevance)[:, None]
    means = (first + relevance * prior.means) / statistics
    if means_only:
        return DiagonalMixture(prior.weights, means, prior.variances)
    trust = counts / (counts + relevance)
    weights = trust * counts / len(rows) + (1 - trust) * prior.weights
    variances = (second + relevance * (prior.variances + prior.means**2)) / statistics - means**2
    return DiagonalMixture(weights / weights.sum(), means, np.maximum(variances, 1e-3 * prior.variances))


def nearest(distances: Floats, neighbours: int, *, weighted: bool = True) -> tuple[NDArray[np.intp], Floats]:
    """§3.1 and §4: the nearest pool models' indices, nearest first, and their weights, which add up to 1.

    A weight is proportional to d_K − d_k, so the last neighbour has none and is left out.
    One neighbour, or neighbours all equally far, get equal weights.
    """
    chosen = np.argsort(distances, kind="stable")[:neighbours]
    weights = distances[chosen[-1]] - distances[chosen]
    if not (weighted and weights.any()):
        weights = np.ones(len(chosen))
    return chosen[weights > 0], weights[weights > 0] / weights.sum()


def merge_by_index(models: Sequence[DiagonalMixture], shares: Floats) -> DiagonalMixture:
    """§3.2 and §4: each component is the moment-matched average of the models' components of that index."""
    weights = np.tensordot(shares, [model.weights for model in models], 1)
    means = np.tensordot(shares, [model.means for model in models], 1)
    squares = np.tensordot(shares, [model.variances + model.means**2 for model in models], 1)
    return DiagonalMixture(weights, means, squares - means**2)


def merge_by_distance(models: Sequence[DiagonalMixture], shares: Floats) -> DiagonalMixture:
    """§3.3 and §4: pool all the Gaussians, then merge the closest pairs until one model's number is left."""
    pool = Gaussians(
        np.concatenate([share * model.weights for model, share in zip(models, shares, strict=True)], dtype=np.float32),
        np.concatenate([model.means for model in models], dtype=np.float32),
        np.concatenate([model.variances for model in models], dtype=np.float32),
    )
    partners, losses = np.zeros(len(pool.weights), np.intp), np.zeros(len(pool.weights))
    stale = np.ones(len(losses), bool)
    while (excess := len(losses) - len(models[0].weights)) > 0:
        for some in np.array_split(np.flatnonzero(stale), 1 + stale.sum() // 96):
            partners[some], losses[some] = _closest(pool, some)
        changed, ones = np.zeros(len(losses), bool), []
        for one in np.argsort(losses)[: max(1, int(ROUND_SHARE * excess))]:
            if not (changed[one] or changed[partners[one]]):
                changed[one] = changed[partners[one]] = True
                ones.append(one)
        others = partners[ones]
        for column, merged in zip(pool, _joined(pool.take(ones), pool.take(others)), strict=True):
            column[ones] = merged
        kept = np.delete(np.arange(len(losses)), others)
        pool, losses, stale = pool.take(kept), losses[kept], (changed | changed[partners])[kept]
        partners = np.searchsorted(kept, partners[kept])
    return DiagonalMixture(*pool)


class Gaussians(NamedTuple):
    weights: Floats  # (...)
    means: Floats  # (..., dimensions)
    variances: Floats  # (..., dimensions)

    def take(self, which: Any) -> Gaussians:
        return Gaussians(*(column[which] for column in self))

    def volumes(self) -> Floats:
        """Minus the log-likelihood of each one's share of the training frames, up to a constant."""
        return 0.5 * self.weights * np.log(self.variances).sum(axis=-1, dtype=np.float64)


def _joined(one: Gaussians, other: Gaussians) -> Gaussians:
    """§3.3: the Gaussian that the frames of both would give."""
    weights = one.weights + other.weights
    share, apart = (other.weights / weights)[..., None], other.means - one.means
    variances = (1 - share) * (one.variances + share * apart**2) + share * other.variances
    return Gaussians(weights, one.means + share * apart, variances)


def _closest(pool: Gaussians, some: NDArray[np.intp]) -> tuple[NDArray[np.intp], Floats]:
    """§3.3: for each of some Gaussians, the other whose merging with it loses the least likelihood, and that loss."""
    own, rows = pool.take(some), np.arange(len(some))
    precisions = 1 / own.variances
    rough = precisions @ (pool.means**2).T - (2 * precisions * own.means) @ pool.means.T
    rough += np.vecdot(precisions, own.means**2)[:, None]
    rough /= 1 / own.weights[:, None] + 1 / pool.weights
    rough[rows, some] = np.inf
    size = min(SHORTLIST, len(pool.weights) - 1)
    candidates = rough.argpartition(size - 1)[:, :size]
    one, other = pool.take(some[:, None]), pool.take(candidates)
    losses = _joined(one, other).volumes() - one.volumes() - other.volumes()
    return candidates[rows, losses.argmin(axis=1)], losses.min(axis=1)
