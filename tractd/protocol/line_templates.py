"""Writes a table of numbers as lines of JSON, by filling in messages that were encoded once.

Making and encoding a message for each frame costs more than analysing that frame.
"""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tractd.dsp.frames import centre_seconds
from tractd.dsp.jit import inner, kernel
from tractd.protocol.messages import Message, json_line

INDEX, VARIANT = -2, -1  # a table's last columns: the frame's number, and which message its row fills in
SECONDS, UNIX_TIME = -101, -102  # these stand for a column, and are worked out from the frame's number

_MARK = b"\0"  # JSON escapes it, so no user's text can hold one
_MOST_BYTES, _LARGEST = 21, 1e18  # of a number, and of its digits read as an integer
_POWERS = 10.0 ** np.arange(7)
_NULL = np.frombuffer(b"null", np.uint8)
_ZERO, _POINT, _MINUS = b"0.-"
_TEN, _ONE = np.uint64(10), np.uint64(1)  # unsigned, so that dividing and indexing need no check of the sign
# Some text, and the number that follows it.
_SLOT = np.dtype([("start", np.uint64), ("end", np.uint64), ("column", np.int64), ("decimals", np.int64)])

inner(centre_seconds)


def number(column: int, decimals: int) -> Any:
    """Stands in a message for the value in a table's column. NaN is written as null."""
    return msgspec.Raw(b"%b%d %d%b" % (_MARK, column, decimals, _MARK))


class LineTemplates:
    """The variants of one message, each with `number` wherever a value goes."""

    def __init__(self, variants: Sequence[Message]) -> None:
        text, slots, firsts = b"", [], [0]
        for message in variants:
            pieces = json_line(message).split(_MARK)
            for piece, value in zip(pieces[::2], [*pieces[1::2], b"0 0"], strict=True):
                slots.append((len(text), len(text) + len(piece), *map(int, value.split())))
                text += piece
            firsts.append(len(slots))
        self._text, self._slots, self._firsts = np.frombuffer(text, np.uint8), np.array(slots, _SLOT), np.array(firsts)
        ends = np.append(0, self._slots["end"][self._firsts[1:] - 1].astype(int))
        self._longest_bytes = int(np.max(np.diff(ends) + _MOST_BYTES * np.diff(firsts)))

    def fill(self, table: NDArray, origin: float) -> bytes:
        """A line for each row. `origin` is the Unix time of the stream's start."""
        out = np.empty(len(table) * self._longest_bytes, np.uint8)
        return out[: _fill(table, origin, self._text, self._slots, self._firsts, out)].tobytes()


@kernel
def _fill(table: NDArray, origin: float, text: NDArray, slots: NDArray, firsts: NDArray, out: NDArray) -> int:
    at = np.uint64(0)
    for i in range(len(table)):
        row = table[i]
        seconds, last = centre_seconds(row[INDEX]), firsts[int(row[VARIANT]) + 1] - 1
        for n in range(firsts[int(row[VARIANT])], last + 1):
            slot = slots[n]
            at = _copy(text, slot.start, slot.end, out, at)
            if n < last:
                column = slot.column
                value = seconds if column == SECONDS else origin + seconds if column == UNIX_TIME else row[column]
                at = _write_number(value, slot.decimals, out, at)
    return int(at)


@inner
def _copy(text: NDArray, start: Any, end: Any, out: NDArray, at: Any) -> Any:
    while start < end:
        out[at] = text[start]
        start, at = start + _ONE, at + _ONE
    return at


@inner
def _write_number(value: float, decimals: int, out: NDArray, at: Any) -> Any:
    """Write the value rounded to that many decimals, less any zeros after the first, and return where it ends."""
    scaled = np.rint(value * _POWERS[decimals])
    if not abs(scaled) < _LARGEST:
        return _copy(_NULL, np.uint64(0), np.uint64(len(_NULL)), out, at)
    out[at] = _MINUS
    at += np.uint64(scaled < 0)
    digits = np.uint64(abs(scaled))
    while decimals > 1 and not digits % _TEN:
        digits, decimals = digits // _TEN, decimals - 1
    count, rest = 1, digits
    while rest >= _TEN or count <= decimals:
        count, rest = count + 1, rest // _TEN
    place = end = at + np.uint64(count + (decimals > 0))
    for n in range(count):
        if n == decimals and n:
            place -= _ONE
            out[place] = _POINT
        place -= _ONE
        out[place], digits = np.uint64(_ZERO) + digits % _TEN, digits // _TEN
    return end
