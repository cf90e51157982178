"""The Fourier transform of a real window, for kernels. A call to numpy's would cost a live frame ten times as much."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.jit import inner


class Plan(NamedTuple):
    """The constants for one size. Pairs of samples are taken as `size / 2` complex points."""

    cosines: NDArray  # (stages, points / 2): each butterfly's twiddle factor
    sines: NDArray
    order: NDArray  # (points + 1,): where the butterflies leave each frequency, which is at its bits reversed
    turns: NDArray  # (points + 1,) complex: the delay of the odd samples, over 2i


def plan(size: int) -> Plan:
    """For a power of two."""
    points = size // 2
    stages = np.arange(points.bit_length() - 1)[:, None]
    angles = -2 * np.pi / points * (np.arange(points // 2) >> stages << stages)
    frequencies = np.arange(points + 1)
    order = ((frequencies >> stages & 1) << stages[::-1]).sum(axis=0)
    return Plan(np.cos(angles), np.sin(angles), order.astype(np.uint16), np.exp(-2j * np.pi * frequencies / size) / 2j)


@inner
def rfft(window: NDArray, constants: Plan, work: NDArray, spectrum: NDArray) -> None:
    """Fill `spectrum` (size / 2 + 1,) from `window` (size,). `work` (4, size / 2) or larger is scratch.

    In Pease's ordering every stage reads and writes the same places, so its loop is vectorised.
    """
    points = len(constants.order) - 1
    real, imaginary, next_real, next_imaginary = work[0], work[1], work[2], work[3]
    for n in range(points):
        real[n], imaginary[n] = window[2 * n], window[2 * n + 1]
    for stage in range(len(constants.cosines)):
        cosines, sines = constants.cosines[stage], constants.sines[stage]
        upper_real, upper_imaginary = real[points // 2 :], imaginary[points // 2 :]
        for n in range(points // 2):
            a, b, c, d = real[n], imaginary[n], upper_real[n], upper_imaginary[n]
            turned = (a - c) * cosines[n] - (b - d) * sines[n], (a - c) * sines[n] + (b - d) * cosines[n]
            next_real[2 * n], next_real[2 * n + 1] = a + c, turned[0]
            next_imaginary[2 * n], next_imaginary[2 * n + 1] = b + d, turned[1]
        real, imaginary, next_real, next_imaginary = next_real, next_imaginary, real, imaginary
    for k in range(points + 1):
        here, mirror = constants.order[k], constants.order[points - k]
        even = complex(0.5 * (real[here] + real[mirror]), 0.5 * (imaginary[here] - imaginary[mirror]))
        odd = complex(real[here] - real[mirror], imaginary[here] + imaginary[mirror])
        spectrum[k] = even + constants.turns[k] * odd
