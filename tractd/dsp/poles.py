"""Linear prediction over a chosen band of the spectrum, and the poles nearest to given frequencies."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import simd
from tractd.dsp.complex_vectors import LANES, get, put, times
from tractd.dsp.jit import inner
from tractd.dsp.spectrum import BIN_HZ, BINS, PRE_EMPHASIS

# A pair of poles for each of five formants, and one for the voice's source. So the band must suit the tract's size.
ORDER = 12
_BAND_HZ = 5200  # for a man
_TOPS_HZ = np.arange(4500, 7501, 500)
_EMPHASIS = 0.92  # the MFCC's 0.97 pushes F1 about 10 Hz too high on synthetic vowels
_START_RADIUS = 0.96  # where poles usually are: a bandwidth of about 150 Hz
_MAX_STEPS = 8

SOUGHT = LANES  # poles at once, one in each lane of a vector

STATE = np.dtype(
    [
        ("lags", float, ORDER + 1),
        ("predictor", float, ORDER + 1),
        ("top_hz", float),
        ("sought_hz", float, SOUGHT),  # these three are the input and the outputs of `find_nearest`
        ("hz", float, SOUGHT),
        ("bandwidths_hz", float, SOUGHT),
        ("search", float, (3, SOUGHT)),  # scratch: real and imaginary parts, and the last step's squared size
    ],
    align=True,
)


def _lag_table() -> NDArray:
    """(tops, lags, bins): from a power spectrum to the autocorrelation of its band below each top, as if resampled."""
    hz = np.arange(BINS) * BIN_HZ
    delay = np.exp(-1j * np.linspace(0, np.pi, BINS))
    emphasis = np.abs((1 - _EMPHASIS * delay) / (1 - PRE_EMPHASIS * delay)) ** 2
    tops = _TOPS_HZ[:, None, None]
    trapezoid = (hz < tops) - (hz == 0) / 2 + (hz == tops) / 2
    return np.cos(np.pi * np.arange(ORDER + 1)[:, None] * hz / tops) * trapezoid * emphasis


_LAGS, _TOP_BINS, _BINS_AT_ONCE = _lag_table(), (_TOPS_HZ / BIN_HZ).astype(int) + 1, 16


@inner
def fit(power: NDArray, scale: float, state: Any) -> None:
    """Levinson's recursion on the power spectrum (bins,) of a voice whose formants are `scale` times a man's."""
    band = 0
    while band < len(_TOPS_HZ) - 1 and _TOPS_HZ[band] + _TOPS_HZ[band + 1] < 2 * _BAND_HZ * scale:
        band += 1
    state.top_hz = _TOPS_HZ[band]
    r, a = state.lags, state.predictor
    for k in range(ORDER + 1):
        total = simd.zeros(_BINS_AT_ONCE, np.float64)
        for b in range(0, _TOP_BINS[band], _BINS_AT_ONCE):
            total += simd.load(_LAGS, (band, k, b), _BINS_AT_ONCE) * simd.load(power, b, _BINS_AT_ONCE)
        r[k], a[k] = simd.total(total), 0.0
    a[0], error = 1.0, r[0] * (1 + 1e-7)  # a trace of white noise keeps it stable
    for m in range(1, ORDER + 1):
        reflection = 0.0
        for k in range(m):
            reflection -= a[k] * r[m - k]
        reflection /= error
        for k in range(m // 2 + 1):
            a[k], a[m - k] = a[k] + reflection * a[m - k], a[m - k] + reflection * a[k]
        error *= 1 - reflection * reflection


@inner
def find_nearest(state: Any) -> None:
    """Find the pole that Newton's method reaches from each of `sought_hz`; an infinitely wide one if none."""
    search, hz_per_radian, missing = state.search, state.top_hz / math.pi, SOUGHT
    for n in range(SOUGHT):
        angle = state.sought_hz[n] / hz_per_radian
        search[0, n], search[1, n] = _START_RADIUS * math.cos(angle), _START_RADIUS * math.sin(angle)
        state.hz[n], state.bandwidths_hz[n] = state.sought_hz[n], math.inf
    for _ in range(_MAX_STEPS):
        _step(state.predictor, search)
        for n in range(SOUGHT):
            if search[2, n] < 1e-5 and state.bandwidths_hz[n] == math.inf:
                state.hz[n] = math.atan2(search[1, n], search[0, n]) * hz_per_radian
                state.bandwidths_hz[n] = -math.log(search[0, n] ** 2 + search[1, n] ** 2) * hz_per_radian
                missing -= 1
        if not missing:
            break


@inner
def _step(a: NDArray, search: NDArray) -> None:
    z, zero = get(search, 0), simd.zeros(SOUGHT, np.float64)
    value, slope = (zero + 1, zero), (zero, zero)
    for k in range(1, ORDER + 1):
        raised, turned = times(value, z), times(slope, z)
        value, slope = (raised[0] + a[k], raised[1]), (turned[0] + value[0], turned[1] + value[1])
    # Aberth's correction, for other roots taken to be spread round the circle. It keeps steps from overshooting.
    turned = times(slope, z)
    real, imaginary = turned[0] - value[0] * ((ORDER - 1) / 2), turned[1] - value[1] * ((ORDER - 1) / 2)
    inverse = 1 / (real * real + imaginary * imaginary)
    step = times(value, (real * inverse, 0 - imaginary * inverse))
    put(search, 0, times(z, (1 - step[0], 0 - step[1])))
    simd.store(search, (2, 0), step[0] * step[0] + step[1] * step[1])
