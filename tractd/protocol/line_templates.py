"""Writes a table of numbers as lines of JSON or CSV, by filling in lines that were encoded once.

Making and encoding a message for each frame costs more than analysing that frame.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from tractd.dsp import simd
from tractd.dsp.frames import centre_seconds
from tractd.dsp.jit import inner, kernel
from tractd.protocol.messages import Message, json_line

INDEX, VARIANT = -2, -1  # a table's last columns: the frame's number, and which line its row fills in
# These stand for a column: two that are worked out from the frame's number, and the text that `fill` is given.
SECONDS, UNIX_TIME, LABEL, _NOTHING = range(-104, -100)

_MARK = b"\0"  # JSON escapes it, so no user's text can hold one
_MOST_BYTES, _LARGEST = 21, 1e18  # of a number, and of its digits read as an integer
_CHUNK_BYTES = 16  # text is copied this much at a time, so every buffer has as much to spare
_POWERS = 10 ** np.arange(7, dtype=np.uint64)
_POINT, _MINUS = b".-"
_THOUSAND = np.uint64(1000)  # unsigned, so that dividing needs no check of the sign
# The three digits of each number below a thousand, and how many are left without the zeros before or after them.
_DIGITS = np.frombuffer(b"".join(b"%03d " % n for n in range(1000)) + b"   ", np.uint8)
_WITHOUT_LEADING = np.array([len(str(n)) for n in range(1000)], np.int8)
_WITHOUT_TRAILING = np.array([len(f"{n:03}".rstrip("0")) for n in range(1000)], np.int8)
# Some text, and the value that follows it.
_SLOT = np.dtype([(name, np.int32) for name in ("start", "end", "column", "decimals")])

inner(centre_seconds)


class Value(NamedTuple):
    """Stands in a line for the value in a table's column, with up to six decimals."""

    column: int
    decimals: int = 0


type Line = Sequence[bytes | Value]


def number(column: int, decimals: int = 0) -> Any:
    """Stands in a message for a `Value`."""
    return msgspec.Raw(b"%b%d %d%b" % (_MARK, column, decimals, _MARK))


def message_line(message: Message) -> Line:
    """A message's JSON, with a `Value` wherever it has a `number`."""
    pieces = json_line(message).split(_MARK)
    return [Value(*map(int, piece.split())) if n % 2 else piece for n, piece in enumerate(pieces)]


def padded(text: bytes) -> NDArray[np.uint8]:
    """Text as the kernel reads it."""
    return np.frombuffer(text + bytes(_CHUNK_BYTES), np.uint8)


_NO_LABEL = padded(b"")


class LineTemplates:
    """The variants of one line. `unknown` is written for NaN, and for whatever is too large."""

    def __init__(self, variants: Sequence[Line], unknown: bytes = b"null") -> None:
        text, slots, firsts, start = unknown, [], [0], len(unknown)
        for line in variants:
            for piece in (*line, Value(_NOTHING)):
                if isinstance(piece, Value):
                    slots.append((start, len(text), *piece))
                    start = len(text)
                else:
                    text += piece
            firsts.append(len(slots))
        self._text, self._slots, self._firsts = padded(text), np.array(slots, _SLOT), np.array(firsts)
        sizes = self._slots["end"] - self._slots["start"] + _MOST_BYTES
        self._longest_bytes = int(np.add.reduceat(sizes, firsts[:-1]).max())

    def fill(self, table: NDArray, origin: float = 0.0, label: NDArray[np.uint8] = _NO_LABEL) -> bytes:
        """A line for each row, which may hold the `padded` label once. `origin` is the Unix time of frame 0."""
        out = np.empty(len(table) * (self._longest_bytes + len(label)), np.uint8)
        return out[: _fill(table, origin, label, self._text, self._slots, self._firsts, out)].tobytes()


@kernel
def _fill(
    table: NDArray, origin: float, label: NDArray, text: NDArray, slots: NDArray, firsts: NDArray, out: NDArray
) -> int:
    at = 0
    for i in range(len(table)):
        row = table[i]
        seconds, variant = centre_seconds(row[INDEX]), int(row[VARIANT])
        for n in range(firsts[variant], firsts[variant + 1]):
            slot = slots[n]
            at, column = _copy(text, slot.start, slot.end, out, at), slot.column
            if column == LABEL:
                at = _copy(label, 0, len(label) - _CHUNK_BYTES, out, at)
            elif column != _NOTHING:
                value = seconds if column == SECONDS else origin + seconds if column == UNIX_TIME else row[column]
                digits = np.rint(value * _POWERS[slot.decimals])
                if abs(digits) < _LARGEST:
                    at = _write_number(digits, slot.decimals, out, at)
                else:
                    at = _copy(text, 0, slots[0].start, out, at)
    return at


@inner
def _copy(text: NDArray, start: int, end: int, out: NDArray, at: int) -> int:
    """Each function from here on returns where its writing ends, and may spoil some bytes beyond."""
    for done in range(0, end - start, _CHUNK_BYTES):
        simd.store(out, at + done, simd.load(text, start + done, _CHUNK_BYTES))
    return at + end - start


@inner
def _write_number(digits: float, decimals: int, out: NDArray, at: int) -> int:
    """Write a whole number with a point before its last `decimals` digits, less final zeros after the first."""
    out[np.uint64(at)] = _MINUS
    whole, fraction = divmod(np.uint64(np.int64(abs(digits))), _POWERS[decimals])
    at = _write_whole(whole, out, at + (digits < 0))
    if not decimals:
        return at
    out[np.uint64(at)] = _POINT
    first, second = divmod(fraction * _POWERS[6 - decimals], _THOUSAND)
    _write_group(second, 3, out, _write_group(first, 3, out, at + 1))
    return at + 1 + (3 + _WITHOUT_TRAILING[second] if second else max(_WITHOUT_TRAILING[first], 1))


@inner
def _write_whole(whole: Any, out: NDArray, at: int) -> int:
    leading, unit = whole, np.uint64(1)
    while leading >= _THOUSAND:
        leading, unit = leading // _THOUSAND, unit * _THOUSAND
    at = _write_group(leading, _WITHOUT_LEADING[leading], out, at)
    while unit := unit // _THOUSAND:
        at = _write_group(whole // unit % _THOUSAND, 3, out, at)
    return at


@inner
def _write_group(group: Any, count: int, out: NDArray, at: int) -> int:
    """The last `count` of three digits."""
    simd.store(out, at, simd.load(_DIGITS, 4 * np.int64(group) + 3 - count, 4))
    return at + count
