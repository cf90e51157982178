"""A bounded buffer of a stream's latest samples, addressed by frame, for models that need more than frames."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.frames import HOP_SAMPLES, RATE, WINDOW_SAMPLES

KEPT_SAMPLES = 12 * RATE  # the longest turn, and the pause that ends it


class RecentSamples:
    """Holds the latest block and at least KEPT_SAMPLES before it. It costs nothing until samples are appended."""

    def __init__(self) -> None:
        self._blocks: deque[tuple[int, NDArray[np.float32]]] = deque()  # each with the index of its first sample

    def append(self, first: int, samples: NDArray[np.float32]) -> None:
        """Add conditioned samples (samples,) that begin at that index of the stream. Lost audio leaves a gap."""
        if self._blocks and first < self._blocks[-1][0]:  # a new stream
            self._blocks.clear()
        while self._blocks and self._blocks[0][0] + len(self._blocks[0][1]) <= first - KEPT_SAMPLES:
            self._blocks.popleft()
        self._blocks.append((first, samples))

    def of_frames(self, start: int, end: int) -> NDArray[np.float32]:
        """Those samples under frames `start` to `end` (exclusive) that are still held."""
        low, high = start * HOP_SAMPLES, (end - 1) * HOP_SAMPLES + WINDOW_SAMPLES
        parts = [samples[max(0, low - first) : max(0, high - first)] for first, samples in self._blocks]
        return np.concatenate([np.empty(0, np.float32), *parts])

    def clear(self) -> None:
        self._blocks.clear()
