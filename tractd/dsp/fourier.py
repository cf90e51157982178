"""The Fourier transform of a real window, for kernels. A call to numpy's would cost a live frame ten times as much.

Pairs of samples are taken as `size / 2` complex points.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.complex_vectors import LANES, Complex, get, put, times
from tractd.dsp.jit import inner
from tractd.dsp.simd import evens, interleave, load, odds, reverse, store

_TWICE = 2 * LANES


class Plan(NamedTuple):
    """The constants for one size."""

    twiddles: NDArray  # (stages, 2, 3 points / 4): for the second output of each butterfly, then the third and fourth
    turns: NDArray  # (2, points): the delay of the odd samples, over 2i


def plan(size: int) -> Plan:
    """For twice a power of four, from 32."""
    points = size // 2
    strides = 4 ** np.arange(points.bit_length() // 2)[:, None, None]
    steps = np.arange(1, 4)[:, None] * (np.arange(points // 4) // strides * strides)
    twiddles = np.exp(-2j * np.pi / points * steps).reshape(len(strides), -1)
    turns = np.exp(-2j * np.pi * np.arange(points) / size) / 2j
    return Plan(*(np.stack([values.real, values.imag], axis=-2) for values in (twiddles, turns)))


@inner
def rfft(window: NDArray, constants: Plan, work: NDArray, spectrum: NDArray) -> None:
    """Fill `spectrum` (2, size / 2 + 1) from `window` (size,). `work` (2, 2, size / 2 + 1) is scratch.

    Both may have longer rows.
    """
    points, values, spare = constants.turns.shape[1], work[0], work[1]
    for n in range(0, points, LANES):
        pairs = load(window, 2 * n, _TWICE)
        put(values, n, (evens(pairs), odds(pairs)))
    for stage in range(len(constants.twiddles)):
        _butterflies(values, constants.twiddles[stage], 1 << 2 * stage, spare)
        values, spare = spare, values

    values[0, points], values[1, points] = values[0, 0], values[1, 0]
    for k in range(0, points, LANES):  # the even samples' spectrum and the odd ones' are told apart by symmetry
        (real, imaginary), mirror = get(values, k), get(values, points - k - (LANES - 1))
        mirror_real, mirror_imaginary = reverse(mirror[0]), reverse(mirror[1])
        odd = times((real - mirror_real, imaginary + mirror_imaginary), get(constants.turns, k))
        put(spectrum, k, (0.5 * (real + mirror_real) + odd[0], 0.5 * (imaginary - mirror_imaginary) + odd[1]))
    spectrum[0, points], spectrum[1, points] = values[0, 0] - values[1, 0], 0.0


@inner
def _butterflies(values: NDArray, twiddles: NDArray, stride: int, out: NDArray) -> None:
    """One stage of radix 4 in Stockham's ordering, which needs no reversal of bits."""
    quarter = twiddles.shape[1] // 3
    for n in range(0, quarter, LANES):
        ac_sum, ac_difference = _butterfly(get(values, n), get(values, n + 2 * quarter))
        bd_sum, bd_difference = _butterfly(get(values, n + quarter), get(values, n + 3 * quarter))
        a, c = _butterfly(ac_sum, bd_sum)
        b, d = _butterfly(ac_difference, (bd_difference[1], 0 - bd_difference[0]))
        b = times(b, get(twiddles, n))
        c = times(c, get(twiddles, n + quarter))
        d = times(d, get(twiddles, n + 2 * quarter))
        if stride < LANES:
            store(out, (0, 4 * n), interleave(interleave(a[0], c[0]), interleave(b[0], d[0])))
            store(out, (1, 4 * n), interleave(interleave(a[1], c[1]), interleave(b[1], d[1])))
        else:
            first = 4 * n - 3 * (n & (stride - 1))
            put(out, first, a)
            put(out, first + stride, b)
            put(out, first + 2 * stride, c)
            put(out, first + 3 * stride, d)


@inner
def _butterfly(x: Complex, y: Complex) -> tuple[Complex, Complex]:
    return (x[0] + y[0], x[1] + y[1]), (x[0] - y[0], x[1] - y[1])
