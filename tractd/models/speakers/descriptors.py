"""Describes speech by its length, its average spectrum and its variances, which show its room and its noise."""

from functools import cache

import numpy as np

from tractd.models.mixture import Floats
from tractd.models.speakers.hearing import SLOPES
from tractd.models.speakers.statistics import Background, Statistics

FRAME_LIMITS = (25.0, 1800.0)  # weighted: the least and the most speech that the back end was trained on
LEAST_VARIANCE = 1e-3
TILT = slice(1, 3)  # the cepstra whose means give the spectrum's slope and curvature


@cache
def _variance_groups(dimensions: int) -> Floats:
    """Averages over the energy, three ranges of cepstra, the energy's slope and the other slopes: (dimensions, 6)."""
    static = dimensions - SLOPES
    members = np.digitize(np.arange(dimensions), (1, 3, 9, static, static + 1))[:, None] == np.arange(6)
    return (members / members.sum(axis=0)).astype(np.float32)


def conditions(voices: Statistics) -> Floats:
    """The log of the frames, six log variances, how many components were heard, and the tilt: (voices, 10)."""
    counts, sums, scatter = voices
    frames = counts.sum(axis=1, keepdims=True) + 1e-3
    variances = scatter.diagonal(axis1=1, axis2=2) @ _variance_groups(sums.shape[-1]) / frames
    return np.hstack(
        [
            np.log(np.clip(frames, *FRAME_LIMITS)),
            np.log(np.maximum(variances, LEAST_VARIANCE)),
            np.sqrt(counts / frames).sum(axis=1, keepdims=True),
            sums[..., TILT].sum(axis=1) / frames,
        ]
    )


def average_spectrum(background: Background, voices: Statistics) -> Floats:
    """What compensation left of the shift common to all components, as cepstra: (voices, cepstra)."""
    return background.common_shift(voices)[:, 0, 1:-SLOPES]
