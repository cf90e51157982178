"""The table of vowel tokens as CSV."""

import codecs
import math
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from tractd.analysis.vowels import FLAG_SEPARATOR, VowelTable
from tractd.exports.tables import number_cells, text_cells
from tractd.exports.whole_file import whole_file

_FIRST_MEASURED = "voiced_share"  # columns before it are written in full, and those from it on to three decimals


@contextmanager
def opened(out: Path | None) -> Iterator[IO[bytes]]:
    """Standard output, or a file that appears at `out` only once it is whole."""
    if out is None:
        yield sys.stdout.buffer
        return
    with whole_file(out) as draft, draft.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # or Excel would garble IPA
        yield file


def write(table: VowelTable, out: IO[bytes]) -> Counter[str]:
    """Returns how many tokens have each reason for a flag."""
    flags: Counter[str] = Counter()
    for number, block in enumerate(table.blocks()):
        if number == 0:
            out.write(text_cells(*block) + b"\r\n")
        columns, split = list(block.values()), list(block).index(_FIRST_MEASURED)
        cells = [*map(_cells, columns[:split]), number_cells(np.column_stack(columns[split:]))]
        out.writelines(b",".join(row) + b"\r\n" for row in zip(*cells, strict=True))
        flags.update(reason for flag in block["flag"] if flag for reason in flag.split(FLAG_SEPARATOR))
    return flags


def _cells(column: NDArray) -> list[bytes]:
    if column.dtype == object:
        cell = cache(text_cells)
        return [cell(text) if text else b"" for text in column]
    return [b"" if math.isnan(value) else b"%.15g" % value for value in column.tolist()]
