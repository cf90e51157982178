"""CSV with a row for each frame, or for each labelled interval of a TextGrid tier."""

import csv
import io
from collections.abc import Sequence
from functools import cache
from typing import IO

import msgspec
import numpy as np

from tractd.analysis import Analyser, Sound, timed_turns
from tractd.dsp.frames import centre_seconds
from tractd.errors import TractdError
from tractd.exports.columns import Columns
from tractd.models.articulation import STATES
from tractd.text.textgrid import Interval

LATEST_START_SECONDS = 0.1  # past the last frame; a later interval belongs to another recording


def write_header(analyser: Analyser, by_interval: bool, out: IO[bytes]) -> None:
    leads = "start end label speaker voiced_share" if by_interval else "t speech voiced state speaker"
    out.write(_texts("file", *leads.split(), *Columns(analyser.layout).headings) + b"\r\n")


def write_frames(analyser: Analyser, sound: Sound, label: str, out: IO[bytes]) -> None:
    file, texts, columns = _texts(label), cache(_texts), Columns(analyser.layout)
    for block in analyser.results(sound):
        frames, shapes = block.frames, block.articulation
        leads = [centre_seconds(frames["index"]), frames["speech"], frames["voiced"], shapes.state]
        rows = zip(*(lead.tolist() for lead in leads), shapes.speaker, _cells(columns.of(block)), strict=True)
        out.writelines(
            b"%b,%.4f,%d,%d,%b,%b\r\n" % (file, t, speech, voiced, texts(STATES[state], speaker), cells)
            for t, speech, voiced, state, speaker, cells in rows
        )


def write_intervals(
    analyser: Analyser, sound: Sound, label: str, intervals: Sequence[Interval], out: IO[bytes]
) -> None:
    """Each value is the median over the interval's middle half, which keeps its neighbours out."""
    middles: list[list[np.ndarray]] = [[] for _ in intervals]
    bounds = np.array([[0.75 * a + 0.25 * b, 0.25 * a + 0.75 * b] for a, b, _ in intervals]).reshape(-1, 2)
    bounds += np.maximum(0.01 - np.diff(bounds), 0) * [-0.5, 0.5]  # wide enough for one frame
    columns, turns, seconds = Columns(analyser.layout), [], 0.0
    for block in analyser.results(sound):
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
    for (start, end, text), parts in zip(intervals, middles, strict=True):
        overlaps = np.minimum(ends, end) - np.maximum(starts, start)
        heard = turns[overlaps.argmax()].name if turns and overlaps.max() > 0 else None
        [cells] = _cells(_summary(parts, width)[None])
        who = _texts(text, analyser.settings.speaker or heard)
        out.write(b"%b,%r,%r,%b,%b\r\n" % (_texts(label), start, end, who, cells))


def _summary(parts: list[np.ndarray], width: int) -> np.ndarray:
    """The mean of the first column and the median of each other one, leaving out what is unknown."""
    if not parts:
        return np.full(width, np.nan)
    values = np.sort(np.concatenate(parts).astype(float), axis=0)  # NaN sorts last
    known, columns = np.isfinite(values).sum(axis=0), np.arange(width)
    medians = (values[(known - 1) // 2, columns] + values[known // 2, columns]) / 2
    return np.concatenate([[values[:, 0].mean()], medians[1:]])


def _cells(numbers: np.ndarray) -> list[bytes]:
    """Each row, with what is unknown left empty. msgspec writes numbers many times faster than `csv` does."""
    return msgspec.json.Encoder().encode_lines(numbers.round(3).tolist()).translate(None, b"[]nul").splitlines()


def _texts(*texts: str | None) -> bytes:
    """Cells that no spreadsheet will run as a formula. A lone sign, such as SAMPA's schwa, is harmless."""
    line = io.StringIO()
    csv.writer(line).writerow(
        f"'{text}" if text and len(text) > 1 and text.lstrip(" ")[:1] in tuple("=+-@\t\r") else text for text in texts
    )
    return line.getvalue().removesuffix("\r\n").encode()
