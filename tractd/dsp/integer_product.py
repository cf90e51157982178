"""The product of 16-bit rows and an 8-bit matrix, for kernels.

A live frame finds the caches cold, so its cost is the bytes of weights that it reads. A file's is the multiplications,
and processors do twice as many of these as of floats. Compilers find that in no plain loop, so the innermost step is
written in LLVM's portable vectors.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.jit import inner, intrinsic

TILE_ROWS, TILE_COLUMNS = 4, 16  # a tile's sums stay in the processor's registers


def pack(matrix: NDArray[np.int8]) -> NDArray[np.int8]:
    """A matrix (inputs, outputs), flat in the order that `multiply` reads: tile, pair of inputs, output, input."""
    inputs, outputs = matrix.shape
    return matrix.reshape(inputs // 2, 2, outputs // TILE_COLUMNS, TILE_COLUMNS).transpose(2, 0, 3, 1).ravel()


@inner
def multiply(rows: NDArray, count: int, packed: NDArray, shape: tuple[int, int], sums: NDArray) -> None:
    """sums[:count, :outputs] = rows[:count, :inputs] @ matrix, for a packed matrix of that shape.

    `rows` is int16 and `sums` int32. Both have a whole number of tiles, since the last one is worked out in full.
    """
    inputs, outputs = shape
    for column in range(0, outputs, TILE_COLUMNS):
        for row in range(0, count, TILE_ROWS):
            _tile(rows[row:], packed[column * inputs :], inputs // 2, sums[row:], column)


@intrinsic
def _tile(_: Any, rows: Any, packed: Any, pairs: Any, sums: Any, column: Any) -> Any:
    """One tile of `multiply`, over that many pairs of inputs."""
    from llvmlite import ir
    from numba.core import cgutils, types

    def lanes(numbers: Any) -> Any:
        return ir.Constant(ir.VectorType(ir.IntType(32), len(numbers)), list(numbers))

    width = 2 * TILE_COLUMNS
    products_type, sums_type = ir.VectorType(ir.IntType(32), width), ir.VectorType(ir.IntType(32), TILE_COLUMNS)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def address(argument: int, vector: Any, *indices: Any) -> Any:
            kind = signature.args[argument]
            array = context.make_array(kind)(context, builder, arguments[argument])
            return builder.bitcast(
                cgutils.get_item_pointer(context, builder, kind, array, indices), vector.as_pointer()
            )

        def load(argument: int, bits: int, count: int, *indices: Any) -> Any:
            return builder.load(address(argument, ir.VectorType(ir.IntType(bits), count), *indices), align=1)

        index = cgutils.intp_t
        totals = [cgutils.alloca_once_value(builder, sums_type(None)) for _ in range(TILE_ROWS)]
        with cgutils.for_range(builder, arguments[2]) as loop:
            weights = builder.sext(load(1, 8, width, builder.mul(loop.index, index(width))), products_type)
            for row, total in enumerate(totals):
                pair = load(0, 16, 2, index(row), builder.mul(loop.index, index(2)))
                repeated = builder.shuffle_vector(pair, pair, lanes([0, 1] * TILE_COLUMNS))
                products = builder.mul(weights, builder.sext(repeated, products_type))
                even, odd = (builder.shuffle_vector(products, products, lanes(range(n, width, 2))) for n in (0, 1))
                builder.store(builder.add(builder.load(total), builder.add(even, odd)), total)
        for row, total in enumerate(totals):
            builder.store(builder.load(total), address(3, sums_type, index(row), arguments[4]), align=1)

    return types.void(rows, packed, types.intp, sums, types.intp), generate
