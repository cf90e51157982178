"""Reads the interval tiers of a Praat TextGrid.

Praat's own rule is simple: a text file, long or short, is its free-standing numbers and quoted strings, and all else is
comment. praatio's parsers look for labels instead, and so misread negative times and refuse exponents.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tractd.errors import TractdError
from tractd.text import read_text

LARGEST_BYTES = 50_000_000
_SUFFIXES = (".TextGrid", ".textgrid", ".TEXTGRID", ".Textgrid")
_VALUE = re.compile(r'"((?:[^"]|"")*+)"|(?<!\S)([-+]?\.?\d\S*)|!.*')


class Interval(NamedTuple):
    start: float  # seconds
    end: float
    label: str


class Tier(NamedTuple):
    name: str
    intervals: list[Interval]  # those that have a label


def textgrid_of(recording: Path, folder: Path | None = None) -> Path:
    """Where a recording's TextGrid is, or should be: under the same stem, beside it or in `folder`."""
    candidates = [(folder or recording.parent) / (recording.stem + suffix) for suffix in _SUFFIXES]
    return next(filter(Path.exists, candidates), candidates[0])


def read_tiers(path: Path) -> list[Tier]:
    """Every interval tier, in the file's order. Two may have one name."""
    if not path.is_file():
        raise TractdError(f"there is no TextGrid {path}; put it beside the recording, or give --textgrid")
    if path.stat().st_size > LARGEST_BYTES:
        raise TractdError(f"{path} is over {LARGEST_BYTES // 10**6} MB; split it")
    try:
        return _interval_tiers(_values(read_text(path)))
    except (ValueError, OverflowError, StopIteration) as error:
        remedy = "save it whole from Praat, as a text file"
        raise TractdError(f"cannot read {path} as a TextGrid; {remedy}") from error


def read_tier(path: Path, name: str) -> list[Interval]:
    """The labelled intervals of the one tier of this name."""
    tiers = read_tiers(path)
    matches = [tier for tier in tiers if tier.name == name]
    if len(matches) > 1:
        raise TractdError(f"{path} has {len(matches)} tiers called {name!r}; rename all but one")
    if not matches:
        raise TractdError(f"{path} has no interval tier called {name!r}; it has {[tier.name for tier in tiers]}")
    return matches[0].intervals


def _values(text: str) -> Iterator[str]:
    return (found[found.lastindex].replace('""', '"') for found in _VALUE.finditer(text) if found.lastindex)


def _interval_tiers(values: Iterator[str]) -> list[Tier]:
    def take(count: int) -> list[str]:
        return [next(values) for _ in range(count)]

    _file_type, kind, _start, _end, tier_count = take(5)
    if kind != "TextGrid":
        raise ValueError(kind)
    tiers = []
    for _ in range(int(tier_count)):
        kind, name, _start, _end, count = take(5)
        if kind == "IntervalTier":
            rows = [take(3) for _ in range(int(count))]
            intervals = [Interval(float(start), float(end), label.strip()) for start, end, label in rows]
            tiers.append(Tier(name, [interval for interval in intervals if interval.label]))
        else:
            take(2 * int(count))  # points
    return tiers
