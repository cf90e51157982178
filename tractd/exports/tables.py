"""CSV with a row for each frame, or for each labelled interval of a TextGrid tier."""

import csv
import io
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import IO

import numpy as np

from tractd.analysis import Analyser, Sound, timed_turns
from tractd.dsp.frames import centre_seconds
from tractd.errors import TractdError
from tractd.exports.columns import Columns
from tractd.models.articulation import STATES
from tractd.names import distinct
from tractd.protocol.line_templates import LABEL, SECONDS, Line, LineTemplates, Value, padded
from tractd.text.textgrid import Tier

DECIMALS = 3
LATEST_START_SECONDS = 0.1  # past the last frame; a later interval belongs to another recording


def write_header(analyser: Analyser, tier_count: int, out: IO[bytes]) -> None:
    """A user's channel may be named like another column, such as `f1`; the later one is then numbered."""
    leads = "start end label speaker voiced_share" if tier_count else "t speech voiced state speaker"
    headings = ["file", *["tier"] * (tier_count > 1), *leads.split(), *Columns(analyser.layout).headings]
    out.write(text_cells(*distinct(headings, key=str)) + b"\r\n")


def write_frames(analyser: Analyser, sound: Sound, label: str, out: IO[bytes]) -> None:
    file, columns = padded(text_cells(label)), Columns(analyser.layout)
    for block in analyser.results(sound, need_events=False):
        frames, shapes = block.frames, block.articulation
        table = np.column_stack([columns.of(block), frames["speech"], frames["voiced"], shapes.index, shapes.state])
        for speaker, rows in shapes.speaker_runs():
            out.write(_frame_templates(len(columns.headings), speaker).fill(table[rows], label=file))


@lru_cache(maxsize=64)
def _frame_templates(numbers: int, speaker: str | None) -> LineTemplates:
    """For a table of that many numbers and then `speech` and `voiced`, with a variant for each state."""
    leads = _separated([Value(LABEL), Value(SECONDS, 4), Value(numbers), Value(numbers + 1)])
    lines = [[*leads, b",%b," % text_cells(state, speaker), *_numbers(numbers), b"\r\n"] for state in STATES]
    return LineTemplates(lines, unknown=b"")


def write_intervals(analyser: Analyser, sound: Sound, label: str, tiers: Sequence[Tier], out: IO[bytes]) -> None:
    """Each value is the median over the interval's middle half, which keeps its neighbours out."""
    intervals = [interval for tier in tiers for interval in tier.intervals]
    leads = [text_cells(label, tier.name) if tiers[1:] else text_cells(label) for tier in tiers for _ in tier.intervals]
    middles: list[list[np.ndarray]] = [[] for _ in intervals]
    bounds = np.array([[0.75 * a + 0.25 * b, 0.25 * a + 0.75 * b] for a, b, _ in intervals]).reshape(-1, 2)
    bounds += np.maximum(0.01 - np.diff(bounds), 0) * [-0.5, 0.5]  # wide enough for one frame
    columns, turns, seconds = Columns(analyser.layout), [], 0.0
    for block in analyser.results(sound, need_events=False):
        turns += timed_turns(block.events)
        numbers, times = columns.of(block, only_tracked=True), centre_seconds(block.frames["index"])
        numbers = np.column_stack([block.frames["voiced"], numbers])
        spans, seconds = np.searchsorted(times, bounds), times.max(initial=seconds)
        for i in np.flatnonzero(spans[:, 1] > spans[:, 0]):
            middles[i].append(numbers[slice(*spans[i])].astype(np.float32))
    if late := [interval for interval in intervals if interval.start > seconds + LATEST_START_SECONDS]:
        found = f"{label} lasts {seconds:.1f} s, but its tier has an interval at {late[0].start:g} s"
        raise TractdError(f"{found}; check that the TextGrid is this recording's")

    starts, ends = np.array([(turn.start, turn.end) for turn in turns]).reshape(-1, 2).T
    width = 1 + len(columns.headings)
    for lead, (start, end, text), parts in zip(leads, intervals, middles, strict=True):
        overlaps = np.minimum(ends, end) - np.maximum(starts, start)
        heard = turns[overlaps.argmax()].name if turns and overlaps.max() > 0 else None
        [cells] = number_cells(_summary(parts, width)[None])
        who = text_cells(text, analyser.settings.speaker or heard)
        out.write(b"%b,%r,%r,%b,%b\r\n" % (lead, start, end, who, cells))


def _summary(parts: list[np.ndarray], width: int) -> np.ndarray:
    """The mean of the first column and the median of each other one, leaving out what is unknown."""
    if not parts:
        return np.full(width, np.nan)
    values = np.sort(np.concatenate(parts).astype(float), axis=0)  # NaN sorts last
    known, columns = np.isfinite(values).sum(axis=0), np.arange(width)
    medians = (values[(known - 1) // 2, columns] + values[known // 2, columns]) / 2
    return np.concatenate([[values[:, 0].mean()], medians[1:]])


def number_cells(numbers: np.ndarray) -> list[bytes]:
    """Each row, with what is unknown left empty."""
    return _number_templates(numbers.shape[1]).fill(np.pad(numbers.astype(float, "C"), ((0, 0), (0, 2)))).splitlines()


@cache
def _number_templates(count: int) -> LineTemplates:
    return LineTemplates([[*_numbers(count), b"\n"]], unknown=b"")


def _numbers(count: int) -> Line:
    return _separated([Value(column, DECIMALS) for column in range(count)])


def _separated(values: Sequence[Value]) -> Line:
    return [piece for value in values for piece in (b",", value)][1:]


def text_cells(*texts: str | None) -> bytes:
    """Cells that no spreadsheet will run as a formula. A lone sign, such as SAMPA's schwa, is harmless."""
    line = io.StringIO()
    csv.writer(line).writerow(
        f"'{text}" if text and len(text) > 1 and text.lstrip(" ")[:1] in tuple("=+-@\t\r") else text for text in texts
    )
    return line.getvalue().removesuffix("\r\n").encode()
