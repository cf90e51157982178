"""Short vectors that stay in the processor's registers, for the loops in which numba finds none by itself.

A vector is a small array of one type, whose length, its *lanes*, is a power of two given by a literal or a plain name.
Vectors of one length and type take + - * / with each other and with numbers. Each function here is what numpy would
do, and `simd_llvm.py` gives kernels the same in LLVM's portable instructions. No index is checked or may be negative.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Vector = NDArray[Any]
type Index = Any  # an integer, or a tuple with one for each dimension

_CACHE_LINE_BYTES = 64


def aligned_zeros(count: int, dtype: Any) -> NDArray:
    """An array (count,) that begins on a cache line, since a vector that lies across two is slow. Not for kernels."""
    size = count * np.dtype(dtype).itemsize
    spare = np.zeros(size + _CACHE_LINE_BYTES, np.uint8)
    return spare[-spare.ctypes.data % _CACHE_LINE_BYTES :][:size].view(dtype)


def zeros(lanes: int, dtype: Any) -> Vector:
    return np.zeros(lanes, dtype)


def load(array: NDArray, index: Index, lanes: int) -> Vector:
    """That many values from `index` on, along the last dimension."""
    return _from(array, index)[:lanes].copy()


def store(array: NDArray, index: Index, vector: Vector) -> None:
    """The inverse of `load`. Floats are rounded to the array's precision."""
    _from(array, index)[: len(vector)] = vector


def _from(array: NDArray, index: Index) -> NDArray:
    *row, first = np.atleast_1d(index)
    return array[tuple(row)][first:]


def total(vector: Vector) -> Any:
    return vector.sum()


def largest(vector: Vector) -> Any:
    """Of floats that are not NaN, as is the next."""
    return vector.max()


def maximum(vector: Vector, other: Any) -> Vector:
    return np.maximum(vector, other)


def reverse(vector: Vector) -> Vector:
    return vector[::-1]


def evens(vector: Vector) -> Vector:
    return vector[::2]


def odds(vector: Vector) -> Vector:
    return vector[1::2]


def interleave(first: Vector, second: Vector) -> Vector:
    """The vector with these evens and odds."""
    return np.column_stack([first, second]).ravel()


def pair_products(pairs: Vector, pair: Vector) -> Vector:
    """The dot product of each two neighbouring lanes with `pair` (2,), for integers of up to 16 bits, in 32."""
    return pairs.reshape(-1, 2).astype(np.int32) @ pair
