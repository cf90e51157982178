"""What is kept of overheard speech: a mean frame and a count for each kind of sound, and one scatter matrix.

That has no word order and a fixed size. It is in the front end's units, so another background model can sort the
mean frames into its own components as if they were frames.
"""

import numpy as np

from tractd.models.contracts import Arrays
from tractd.models.mixture import Floats
from tractd.models.speakers.hearing import DIMENSIONS
from tractd.models.speakers.statistics import Background, Statistics, pooled
from tractd.models.speakers.system import check_arrays, damaged

MEMORY_FRAMES = 6000.0  # weighted, about 90 s of speech; past this, older turns fade to make room
MOST_COMPONENTS = 8192
LARGEST_FEATURE = 1e3  # cepstra stay within a few tens


def as_statistics(learned: Arrays, background: Background) -> Statistics:
    counts, means, scatter = (np.asarray(learned[key], np.float32) for key in ("counts", "means", "scatter"))
    if learned["sorted_by"] == background.tag and means.shape == background.centres.shape:
        return Statistics(counts, counts[:, None] * means, scatter)
    return background.accumulate(means, counts)._replace(scatter=scatter)


def add_turn(turn: Statistics, learned: Arrays | None, background: Background) -> Arrays:
    """What was learned before, with one more compensated turn."""
    total = pooled([as_statistics(learned, background), turn]) if learned else turn
    counts, sums, scatter = total.scaled(min(1, MEMORY_FRAMES / float(total.counts.sum())))
    counts = np.maximum(counts, 1e-9)  # long unheard, a count would fade into subnormal numbers
    return {
        "counts": counts,
        "means": sums / counts[:, None],
        "scatter": scatter,
        "sorted_by": np.array(background.tag),
    }


def check(learned: Arrays) -> None:
    components = min(np.size(learned.get("counts", ())), MOST_COMPONENTS)
    shapes = {"counts": (components,), "means": (components, DIMENSIONS), "scatter": (DIMENSIONS, DIMENSIONS)}
    check_arrays(learned, shapes | {"sorted_by": ()}, ["counts"])
    if (
        not 0 < learned["counts"].sum(dtype=float) < 100 * MEMORY_FRAMES
        or np.abs(learned["means"]).max() > LARGEST_FEATURE
    ):
        raise damaged("statistics that no speech gives")
    check_scatter(learned["scatter"])


def check_scatter(scatter: Floats) -> None:
    """A matrix with a negative direction could make a covariance singular."""
    matrix = scatter.astype(np.float64)
    rounding = 1e-4 * np.abs(matrix).max() + 1e-3
    if np.abs(matrix - matrix.T).max() > rounding or np.linalg.eigvalsh(matrix)[0] < -rounding:
        raise damaged("a covariance that no speech gives")
