"""Read articulatory tracks, as CSV or .npy, and bring them to the times of the frames."""

import csv
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from tractd.errors import TractdError
from tractd.models.mixture import Floats
from tractd.text import read_text

SUFFIXES = (".csv", ".tsv", ".npy")
LARGEST_BYTES, MOST_CHANNELS = 500_000_000, 64
BRIDGED_SECONDS = 0.05  # an articulator moves little in this time, so a shorter dropout is filled in
_DROPOUT = re.compile(
    r"|na|n/a|null|none|-+|#\S*[!?]|#n/a", re.IGNORECASE
)  # besides NaN; "#" starts a spreadsheet's errors
_BLANKS = {"", "nan", "na", "#n/a"}  # not "-", which fills a row of units
_CLOCK_NAME = re.compile(r"|(t|time|times|timestamp|seconds|frame|sample|index)(_?(s|ms|sec|id))?", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"\d:\d\d")
CLOCK_LEAST_ROWS = 20  # an articulator does not move one way at one speed for this long
CLOCK_UNEVENNESS = 0.02  # of its whole range: how far rounding and jitter may take a clock from a straight line


class Track(NamedTuple):
    channels: list[str]
    values: Floats  # (samples, channels), NaN in dropouts
    clock_steps: list[float]  # by how much each clock rises in a sample, in its own unit


def read_track(path: Path, channels: Sequence[str] | None = None) -> Track:
    """With no `channels`, every column is taken but the clocks: those that rise steadily, or are named as one.

    Columns with no header are called ch1, ch2 and so on, unless `channels` has one new name for each. Columns that
    share a name are numbered: x-1, x-2.
    """
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise TractdError(f"{path} is over {LARGEST_BYTES // 10**6} MB; split the recording into sentences")
        names, cells, lines = _array(path) if path.suffix.lower() == ".npy" else _table(path)
    except (OSError, ValueError, EOFError, csv.Error) as error:
        raise TractdError(f"cannot read the track {path} ({error}); save it as CSV or a numeric .npy") from error
    if not cells.size:
        raise TractdError(f"the track {path} has no rows of numbers; export it again")
    numbers = np.vectorize(_number, [float])(cells) if lines else cells.astype(float)  # text becomes NaN
    steps = [_clock_step(column) for column in numbers.T]
    names = _told_apart(names) if names else _default_names(steps, channels)
    clocks = [
        step or _CLOCK_NAME.fullmatch(re.sub(r"\s*[\[(].*", "", name)) or _TIME_OF_DAY.search(str(cell))
        for name, step, cell in zip(names, steps, cells[0], strict=True)
    ]
    wanted = list(channels or [name for name, clock in zip(names, clocks, strict=True) if not clock])
    keys = [_key(name) for name in names]
    for name in wanted:
        if keys.count(_key(name)) != 1 or [_key(other) for other in wanted].count(_key(name)) != 1:
            raise TractdError(f"{path} needs one channel {name!r} and has {', '.join(names)}; choose with --channels")
    if not 0 < len(wanted) <= MOST_CHANNELS:
        raise TractdError(f"{path} has {len(wanted)} channels; choose from 1 to {MOST_CHANNELS} with --channels")
    chosen = [keys.index(_key(name)) for name in wanted]
    values = numbers[:, chosen]
    for row, column in np.argwhere(np.isnan(values)) if lines else ():
        if _number(cell := cells[row, chosen[column]]) is None:
            where = f"line {lines[row]} of {path} has {cell!r} for {wanted[column]}"
            raise TractdError(f"{where}; write a number or leave it empty, or choose with --channels")
    values[~np.isfinite(values)] = np.nan
    if values.shape[1] > 1:
        values[(values == 0).all(axis=1)] = np.nan  # how some articulographs mark a lost sample
    return Track(wanted, values, [step for place, step in enumerate(steps) if step and place not in chosen])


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


def _clock_step(column: Floats) -> float | None:
    """The mean step of a column that never falls and rises evenly, apart from rounding, jitter or lost rows."""
    rows = np.flatnonzero(np.isfinite(column))
    values = column[rows]
    if len(rows) < CLOCK_LEAST_ROWS or values[-1] == values[0] or (np.diff(values) < 0).any():
        return None
    rise, steps = values[-1] - values[0], np.diff(values)
    step = rise / (rows[-1] - rows[0])
    straight = np.abs(values - values[0] - step * (rows - rows[0])).max() <= max(CLOCK_UNEVENNESS * rise, step)
    regular = np.median(steps) > 0 and np.isclose(steps, np.median(steps), rtol=CLOCK_UNEVENNESS).mean() > 0.9
    return float(step) if straight or regular else None


def _default_names(clock_steps: list[float | None], channels: Sequence[str] | None) -> list[str]:
    names = [f"ch{number + 1}" for number in range(len(clock_steps))]
    if not channels or set(channels) & set(names):
        return names
    if len(channels) == len(names):
        return list(channels)
    if len(channels) == clock_steps.count(None):
        given = iter(channels)
        return [name if step else next(given) for name, step in zip(names, clock_steps, strict=True)]
    return names


def _told_apart(names: list[str]) -> list[str]:
    keys = [_key(name) for name in names]
    return [
        f"{name}-{keys[: place + 1].count(key)}" if name and keys.count(key) > 1 else name
        for place, (name, key) in enumerate(zip(names, keys, strict=True))
    ]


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
    text = read_text(path).splitlines()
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
