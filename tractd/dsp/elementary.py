"""The logarithm, the exponential and the maximum, for kernels: numba vectorises no loop that has the usual ones."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import simd
from tractd.dsp.jit import inner

_FRACTION_BITS, _EXPONENT_BIAS = 52, 1023
_ROOT_HALF = int(np.sqrt(0.5).view(np.int64))
_LOG_2 = math.log(2)
_ATANH_SERIES = 2 / np.arange(15, 0, -2)
_EXP_SERIES = np.array([1 / math.factorial(n) for n in range(10, -1, -1)])
_LANES = 8


@inner
def log(x: float) -> float:
    """To within 1e-12, for a positive number that is not subnormal."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF) >> _FRACTION_BITS
    near_one = np.int64(bits - (exponent << _FRACTION_BITS)).view(np.float64)
    ratio = (near_one - 1) / (near_one + 1)
    return np.int32(exponent) * _LOG_2 + ratio * _polynomial(_ATANH_SERIES, ratio * ratio)


@inner
def exp(x: float) -> float:
    """To within one part in 1e12, for x from -700 to 700."""
    exponent = np.rint(x * (1 / _LOG_2))
    scale = np.int64((np.int32(exponent) + _EXPONENT_BIAS) << _FRACTION_BITS).view(np.float64)
    return scale * _polynomial(_EXP_SERIES, x - exponent * _LOG_2)


@inner
def _polynomial(coefficients: NDArray, x: float) -> float:
    value = 0.0
    for n in range(len(coefficients)):
        value = value * x + coefficients[n]
    return value


@inner
def highest(values: NDArray, count: int) -> Any:
    """The maximum of the first `count` floats, which are at least eight."""
    best = simd.load(values, count - _LANES, _LANES)
    for first in range(0, count - _LANES, _LANES):
        best = simd.maximum(best, simd.load(values, first, _LANES))
    return simd.largest(best)
