"""The filters behind a frame's `timbre`: a finer cepstrum than the MFCC, for telling voices apart.

With `power` the 512-point power spectrum, `timbre[1:] = log(FILTERBANK @ power) @ DCT`.
"""

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.frames import RATE

FILTERS = 64
CEPSTRA = 24
LOW_HZ = 20
HIGH_HZ = 7600  # resamplers and codecs differ above this, and one voice must look the same through all of them
KNEE_HZ = 1500  # the mel scale has 700; a higher knee spends more filters on the upper formants, where voices differ


_EDGES_HZ = np.geomspace(KNEE_HZ + LOW_HZ, KNEE_HZ + HIGH_HZ, FILTERS + 2) - KNEE_HZ
CENTRES_HZ = _EDGES_HZ[1:-1]
# The filters within the telephone band, which every microphone passes.
FIRST_NARROW, _END_NARROW = np.searchsorted(CENTRES_HZ, (300, 3400)).tolist()
NARROW_FILTERS = _END_NARROW - FIRST_NARROW


def _filterbank() -> NDArray[np.float64]:
    """Unit-area triangles, evenly spaced in log(1 + f / KNEE_HZ): (FILTERS, 257)."""
    bins_hz = np.fft.rfftfreq(512, 1 / RATE)
    triangles = np.array([np.interp(bins_hz, _EDGES_HZ[i : i + 3], [0, 1, 0]) for i in range(FILTERS)])
    return triangles / triangles.sum(axis=1, keepdims=True)


def dct(filters: int, cepstra: int) -> NDArray[np.float64]:
    """The orthonormal DCT-II without its constant column, so that the level makes no difference: (filters, cepstra)."""
    return np.sqrt(2 / filters) * np.cos(
        np.pi / filters * np.outer(np.arange(filters) + 0.5, np.arange(1, cepstra + 1))
    )


FILTERBANK = _filterbank()
DCT = dct(FILTERS, CEPSTRA)
