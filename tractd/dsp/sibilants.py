"""The spectral peak and centroid of a fricative, which tell /s/ from /ʃ/ and show whatever lies between them.

They are measured in any fricative, whichever the phone network takes it for, so that a distorted /s/ is not lost.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import timbre
from tractd.dsp.jit import inner
from tractd.dsp.phones import FRICATIVES, INDEX
from tractd.dsp.spectrum import BAND_HZ, BIN_HZ, TO_MEAN_SQUARE

LOWEST_HZ = 1000  # above the voicing of /z/; the timbre filters end at 7.6 kHz
_FIRST = int(np.searchsorted(BAND_HZ[: timbre.FILTERS], LOWEST_HZ))
_HZ = BAND_HZ[_FIRST : timbre.FILTERS].copy()
_WIDTHS_HZ = np.gradient(_HZ)
_DE_EMPHASIS = np.interp(_HZ / BIN_HZ, np.arange(len(TO_MEAN_SQUARE)), TO_MEAN_SQUARE)
FILTERS = len(_HZ)

_FRICATIVES = np.array([INDEX[phone] for phone in FRICATIVES])
_LEAST_PROBABILITY = 0.5
_MEMORY_FRAMES = 6  # one frame of noise has peaks anywhere, so the spectrum is averaged over about this many

STATE = np.dtype([("density", float, FILTERS), ("run", np.int64)], align=True)


@inner
def keep(logs: NDArray, high_logs: NDArray) -> None:
    """Copy what `measure` needs (FILTERS,) from a frame's log timbre energies."""
    for k in range(FILTERS):
        high_logs[k] = logs[_FIRST + k]


@inner
def measure(high_logs: NDArray, state: Any, frame: Any) -> None:
    """Fill in the next frame's `sibilant_peak` and `sibilant_centroid`, given its `phones` and `speech`."""
    probability = 0.0
    for phone in _FRICATIVES:
        probability += frame.phones[phone]
    if probability < _LEAST_PROBABILITY or not frame.speech:
        frame.sibilant_peak, frame.sibilant_centroid, state.run = np.nan, np.nan, 0
        return

    state.run = min(state.run + 1, _MEMORY_FRAMES)
    density, share, peak = state.density, 1 / state.run, 0
    total = moment = 0.0
    for k in range(FILTERS):
        density[k] = (1 - share) * density[k] + share * math.exp(high_logs[k]) * _DE_EMPHASIS[k]
        total += density[k] * _WIDTHS_HZ[k]
        moment += density[k] * _WIDTHS_HZ[k] * _HZ[k]
        peak = k if density[k] > density[peak] else peak
    frame.sibilant_centroid = moment / total if total > 0 else np.nan
    frame.sibilant_peak = _HZ[peak] + _offset(density, peak) * _WIDTHS_HZ[peak]


@inner
def _offset(density: NDArray, peak: int) -> float:
    """How far the top of a parabola through the peak and its neighbours lies from it, in filters."""
    if not 0 < peak < FILTERS - 1:
        return 0.0
    up, down = density[peak] - density[peak - 1], density[peak] - density[peak + 1]
    return 0.5 * (up - down) / (up + down)
