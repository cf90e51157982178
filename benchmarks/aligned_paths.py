"""The path of the vocal tract through aligned phones, smoothed with hindsight: what live movement aims at."""

import numpy as np
from scipy import linalg

from tractd.dsp import phones
from tractd.models.articulation import gestures, tract

STIFFNESS, CONTACT_WEIGHT = 4.0, 80.0


def gesture_of(labels, passed):
    """Each frame's gesture, from its phone and the share of that which has passed."""
    result = labels.copy()
    for phone, (first, second, change) in phones.TWO_PARTS.items():
        here = labels == phones.INDEX[phone]
        result[here] = np.where(passed[here] < change, phones.INDEX[first], phones.INDEX[second])
    return result


def path(gesture):
    """Shapes (frames, 7) that trade nearness to the gestures against movement, in one banded solve."""
    count, size = len(gesture), len(tract.PARAMS)
    weights = np.maximum(0.6 * gestures.WEIGHTS[gesture] * (gestures.WEIGHTS[gesture] > gestures.FREE), 0.02)
    gaps = gestures.GAPS[gesture]
    basis = tract.GAP_BASIS.T[gaps] * (gaps != gestures.NO_GAP)[:, None]
    blocks = CONTACT_WEIGHT * basis[:, :, None] * basis[:, None] + (weights[:, None] + 2 * STIFFNESS) * np.eye(size)
    aims = weights * gestures.TARGETS[gesture]
    aims += CONTACT_WEIGHT * basis * (gestures.WIDTHS_CM[gesture] - tract.GAP_MEAN[gaps])[:, None]
    bands = np.zeros((size + 1, count, size))
    for offset in range(size):
        bands[offset, :, : size - offset] = np.diagonal(blocks, offset, 1, 2)
    bands[size] = -STIFFNESS
    return linalg.solveh_banded(bands.reshape(size + 1, -1), aims.ravel(), lower=True).reshape(count, size)
