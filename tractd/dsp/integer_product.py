"""The product of 16-bit rows and an 8-bit matrix, for kernels.

A live frame finds the caches cold, so its cost is the bytes of weights that it reads. A file's is the multiplications,
and processors do twice as many of these as of floats.
"""

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.jit import inner
from tractd.dsp.simd import load, pair_products, store, zeros

TILE_COLUMNS = 16  # the sums of four rows this wide stay in the processor's registers
_TILE_PAIRS = 2 * TILE_COLUMNS


def pack(matrix: NDArray[np.int8]) -> NDArray[np.int8]:
    """A matrix (inputs, outputs), flat in the order that `multiply` reads: tile, pair of inputs, output, input."""
    inputs, outputs = matrix.shape
    return matrix.reshape(inputs // 2, 2, outputs // TILE_COLUMNS, TILE_COLUMNS).transpose(2, 0, 3, 1).ravel()


@inner
def multiply(rows: NDArray, count: int, packed: NDArray, shape: tuple[int, int], sums: NDArray) -> None:
    """sums[:count, :outputs] = rows[:count, :inputs] @ matrix, for a packed matrix of that shape.

    `rows` is int16 and `sums` int32.
    """
    inputs, outputs = shape
    for column in range(0, outputs, TILE_COLUMNS):
        for row in range(0, count - 3, 4):
            a = b = c = d = zeros(TILE_COLUMNS, np.int32)
            for k in range(0, inputs, 2):
                weights = load(packed, column * inputs + k * TILE_COLUMNS, _TILE_PAIRS)
                a = a + pair_products(weights, load(rows, (row, k), 2))
                b = b + pair_products(weights, load(rows, (row + 1, k), 2))
                c = c + pair_products(weights, load(rows, (row + 2, k), 2))
                d = d + pair_products(weights, load(rows, (row + 3, k), 2))
            store(sums, (row, column), a)
            store(sums, (row + 1, column), b)
            store(sums, (row + 2, column), c)
            store(sums, (row + 3, column), d)
        for row in range(count - count % 4, count):
            a = zeros(TILE_COLUMNS, np.int32)
            for k in range(0, inputs, 2):
                weights = load(packed, column * inputs + k * TILE_COLUMNS, _TILE_PAIRS)
                a = a + pair_products(weights, load(rows, (row, k), 2))
            store(sums, (row, column), a)
