"""Read articulatory tracks, as CSV or .npy, and bring them to the times of the frames."""

import csv
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from tractd.errors import TractdError
from tractd.models.mixture import Floats

SUFFIXES = (".csv", ".tsv", ".npy")
LARGEST_BYTES, MOST_CHANNELS = 500_000_000, 64
BRIDGED_SECONDS = 0.05  # an articulator moves little in this time, so a shorter dropout is filled in
_DROPOUT = re.compile(
    r"|na|n/a|null|none|-+|#\S*[!?]|#n/a", re.IGNORECASE
)  # besides NaN; "#" starts a spreadsheet's errors
_BLANKS = {"", "nan", "na", "#n/a"}  # not "-", which fills a row of units
_CLOCK = re.compile(r"|(t|time|times|timestamp|seconds|frame|sample|index)(_?(s|ms|sec|id))?", re.IGNORECASE)


def read_track(path: Path, channels: Sequence[str] | None = None) -> tuple[list[str], Floats]:
    """The channels' names and their values (samples, channels), NaN in dropouts.

    With no `channels`, all are taken but a clock. Columns with no header are called ch1, ch2 and so on, unless
    `channels` has one new name for each.
    """
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise TractdError(f"{path} is over {LARGEST_BYTES // 10**6} MB; split the recording into sentences")
        names, cells, lines = _array(path) if path.suffix.lower() == ".npy" else _table(path)
    except (OSError, ValueError, EOFError, csv.Error) as error:
        raise TractdError(f"cannot read the track {path} ({error}); save it as UTF-8 CSV or a numeric .npy") from error
    if not cells.size:
        raise TractdError(f"the track {path} has no rows of numbers; export it again")
    if names is None:
        names = [f"ch{number + 1}" for number in range(cells.shape[1])]
        if channels and len(channels) == len(names) and not set(channels) & set(names):
            names = list(channels)
    wanted = list(channels or [name for name in names if not _CLOCK.fullmatch(re.sub(r"\s*[\[(].*", "", name))])
    keys = [_key(name) for name in names]
    for name in wanted:
        if keys.count(_key(name)) != 1 or [_key(other) for other in wanted].count(_key(name)) != 1:
            raise TractdError(f"{path} needs one channel {name!r} and has {', '.join(names)}; choose with --channels")
    if not 0 < len(wanted) <= MOST_CHANNELS:
        raise TractdError(f"{path} has {len(wanted)} channels; choose from 1 to {MOST_CHANNELS} with --channels")
    values = cells[:, [keys.index(_key(name)) for name in wanted]]
    values = _numbers(values, path, lines, wanted) if lines else values.astype(float)
    values[~np.isfinite(values)] = np.nan
    if values.shape[1] > 1:
        values[(values == 0).all(axis=1)] = np.nan  # how some articulographs mark a lost sample
    return wanted, values


def at_times(values: Floats, rate: float, seconds: Floats) -> Floats:
    """A track (samples, channels) at these times from its first sample; NaN outside it and in long dropouts."""
    result = np.full((len(seconds), values.shape[1]), np.nan)
    for column, out in zip(values.T, result.T, strict=True):
        known = np.flatnonzero(~np.isnan(column))
        if len(known) > 1:
            gaps = np.diff(known)[np.clip(known.searchsorted(seconds * rate), 1, len(known) - 1) - 1]
            bridged = gaps <= 1 + BRIDGED_SECONDS * rate
            out[bridged] = np.interp(seconds[bridged] * rate, known, column[known], np.nan, np.nan)
    return result


def _key(name: str) -> str:
    return re.sub(r"[\s_]+", "_", name.strip().casefold())


def _array(path: Path) -> tuple[list[str] | None, np.ndarray, list[int]]:
    with path.open("rb") as file:
        array = np.lib.format.read_array(file)
    names = list(array.dtype.names) if array.dtype.names else None
    array = structured_to_unstructured(array) if names else array
    if array.dtype.kind not in "fiu" or not array.size or not array.ndim:
        raise ValueError("it holds no numbers")
    array = np.moveaxis(array, 0 if names else int(np.argmax(array.shape)), 0)  # time is the longest axis
    return names, array.reshape(len(array), -1), []


def _table(path: Path) -> tuple[list[str] | None, np.ndarray, list[int]]:
    """The header if there is one, the cells as text, and each row's line number."""
    text = path.read_text(encoding="utf-8-sig").splitlines()
    middle = " ".join(text[len(text) // 2 :][:20])
    separator = next((mark for mark in "\t;," if mark in middle), " ")
    lines = (line.strip(" ").removeprefix("# ") for line in text)  # numpy writes its header as a comment
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    rows = [(line, row) for line, row in rows if len(row) > 1 or any(row)]
    while rows and not any(rows[-1][1]):
        rows.pop()
    if rows and [*filter(None, rows[0][1])] == [*map(str, range(max(2, _count(rows[0][1]))))]:
        rows[0] = 1, [cell and f"ch{int(cell) + 1}" for cell in rows[0][1]]  # pandas' header for unnamed columns

    # The data starts at the first row that is mostly numbers, or at dropouts and damaged rows just above it.
    first = next((place for place, (_, row) in enumerate(rows) if 2 * _count(row) > sum(map(bool, row))), len(rows))
    width = len(rows[first][1]) if first < len(rows) else 0
    while first and len(row := rows[first - 1][1]) == width and (_count(row) or {*map(str.lower, row)} <= _BLANKS):
        first -= 1
    data = rows[first:]
    for line, row in data:
        if len(row) != width and any(row):
            raise TractdError(f"line {line} of {path} has {len(row)} cells where others have {width}; mend that line")
    # Titles, group names and units may stand around the header, but only the header names each column differently.
    above = [row for _, row in rows[:first] if len(row) == width]
    header = max(above, key=lambda row: len(set(row) - {""}), default=None)
    if header:
        header[0] = header[0].lstrip("# ")
    cells = np.array([row if any(row) else [""] * width for _, row in data], object).reshape(len(data), width)
    return header, cells, [line for line, _ in data]


def _count(row: list[str]) -> int:
    """How many cells hold a finite number."""
    return sum(number is not None and math.isfinite(number) for number in map(_number, row))


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace("−", "-").replace(",", "."))
    except ValueError:
        return np.nan if _DROPOUT.fullmatch(cell) else None


def _numbers(cells: np.ndarray, path: Path, lines: list[int], names: list[str]) -> Floats:
    values = np.empty(cells.shape)
    for (row, column), cell in np.ndenumerate(cells):
        if (value := _number(cell)) is None:
            where = f"line {lines[row]} of {path} has {cell!r} for {names[column]}"
            raise TractdError(f"{where}; write a number or leave it empty, or choose with --channels")
        values[row, column] = value
    return values
