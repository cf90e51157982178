"""A speaker's vowel space over all their files: which tokens are outliers, and how formants are normalised."""

from array import array
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_OUTLIER_DEVIATIONS = 3.5  # Iglewicz and Hoaglin's limit for a score from the median and its absolute deviation
_DEVIATIONS_PER_MAD = 1.4826
_LEAST_DEVIATION = np.array([0.08, 0.06, 0.05])  # of log F1-F3, or a few like tokens would make outliers of the rest
_OUTLIER_TOKENS = 5  # a vowel with fewer has no outliers
_NORMALISING_VOWELS = 3  # with fewer different vowels, normalising would remove the vowel and not the speaker


class Midpoints:
    """Collects F1-F3 at the middle of a speaker's tokens, in 12 bytes each."""

    def __init__(self) -> None:
        self._hz: dict[tuple[str, str], array] = {}

    def add(self, vowel: str, category: str, hz: Sequence[float]) -> None:
        self._hz.setdefault((vowel, category), array("f")).extend(hz)

    def vowel_space(self) -> SpeakerVowels:
        ranges, kept = {}, {}
        for (vowel, category), values in self._hz.items():
            hz = np.array(values, float).reshape(-1, 3)
            if len(hz) >= _OUTLIER_TOKENS:
                ranges[category] = _usual_range(hz)
                hz = hz[((hz >= ranges[category][0]) & (hz <= ranges[category][1])).all(axis=1)]
            kept[vowel, category] = hz
        if len({vowel for vowel, _ in kept}) < _NORMALISING_VOWELS:
            return SpeakerVowels(kept, ranges, np.full(3, np.nan), np.full(3, np.nan), np.nan)
        hz = np.concatenate(list(kept.values()))
        return SpeakerVowels(kept, ranges, hz.mean(axis=0), hz.std(axis=0, ddof=1), np.log(hz).mean())


class SpeakerVowels(NamedTuple):
    midpoints_hz: Mapping[tuple[str, str], NDArray]  # (tokens, 3) of those with no flag, by vowel and category
    ranges_hz: Mapping[str, NDArray]  # (2, 3) for each category: beyond these lie its outliers
    mean_hz: NDArray  # (3,); these three are of the midpoints above, or NaN if there are too few
    deviation_hz: NDArray
    log_mean: float

    def outlying(self, categories: Sequence[str], hz: NDArray) -> NDArray:
        """(tokens, 3): whether each formant of these midpoints (tokens, 3) is far from the rest of its category."""
        anything = np.array([[0.0] * 3, [np.inf] * 3])
        ranges = np.array([self.ranges_hz.get(category, anything) for category in categories])
        return (hz < ranges[:, 0]) | (hz > ranges[:, 1])

    def lobanov(self, hz: NDArray) -> NDArray:
        """Lobanov (1971): each of F1-F3 (..., 3) as a standard score."""
        return (hz - self.mean_hz) / self.deviation_hz

    def nearey(self, hz: NDArray) -> NDArray:
        """Nearey (1978): log formants less one mean over log F1-F3, so that the space keeps its shape."""
        return np.log(hz) - self.log_mean


def _usual_range(hz: NDArray) -> NDArray:
    logs = np.log(hz)
    centre = np.median(logs, axis=0)
    deviation = np.maximum(_DEVIATIONS_PER_MAD * np.median(np.abs(logs - centre), axis=0), _LEAST_DEVIATION)
    return np.exp(centre + _OUTLIER_DEVIATIONS * deviation * [[-1], [1]])
