"""Vectors of complex numbers, for kernels. An array of them has two rows: real and imaginary."""

from numpy.typing import NDArray

from tractd.dsp.jit import inner
from tractd.dsp.simd import Vector, load, store

LANES = 4

type Complex = tuple[Vector, Vector]


@inner
def times(x: Complex, y: Complex) -> Complex:
    return x[0] * y[0] - x[1] * y[1], x[0] * y[1] + x[1] * y[0]


@inner
def get(values: NDArray, first: int) -> Complex:
    return load(values, (0, first), LANES), load(values, (1, first), LANES)


@inner
def put(values: NDArray, first: int, x: Complex) -> None:
    store(values, (0, first), x[0])
    store(values, (1, first), x[1])
