"""Runs and running means of a track: one value for each frame."""

import numpy as np
from numpy.typing import NDArray

BRIDGED_FRAMES = 3  # a slip of the pitch tracker or of the phone network does not end a sound
SMOOTHING_FRAMES = 5  # about the shortest consonant


def runs(mask: NDArray[np.bool_], bridged: int = BRIDGED_FRAMES) -> list[NDArray[np.intp]]:
    """The places that are set, in groups with no gap longer than `bridged`."""
    places = np.flatnonzero(mask)
    return np.split(places, np.flatnonzero(np.diff(places) > bridged + 1) + 1) if len(places) else []


def smoothed(values: NDArray, frames: int = SMOOTHING_FRAMES) -> NDArray:
    """The running mean over an odd number of frames."""
    return np.convolve(values, np.ones(frames) / frames)[frames // 2 :][: len(values)]


def around_peak(values: NDArray) -> NDArray[np.intp]:
    """The places about the highest value that have at least half of it."""
    return next(run for run in runs(values >= values.max() / 2) if values.argmax() in run)
