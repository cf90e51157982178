"""An analysis as a Praat TextGrid."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from praatio import textgrid

from tractd.analysis import Analyser, Sound, timed_turns
from tractd.exports.rttm import labels
from tractd.protocol.speaker_messages import edge_seconds


def write(analyser: Analyser, sound: Sound, path: Path) -> None:
    """Tiers of turns, speech and voicing, and one that records the versions and settings."""
    turns, flags = [], []
    for frames, events in analyser.identified(sound):
        turns += timed_turns(events)
        flags.append(np.column_stack([frames["speech"], frames["voiced"]]))
    speech, voiced = np.concatenate(flags).T
    end = round(edge_seconds(len(speech)), 4)
    tiers = {
        "speaker": [(turn.start, turn.end, label) for turn, label in zip(turns, labels(turns), strict=True)],
        "speech": _runs(speech, "speech"),
        "voiced": _runs(voiced, "voiced"),
        "tractd": [(0, end, json.dumps(analyser.about(), ensure_ascii=False))],
    }
    grid = textgrid.Textgrid(0, end)
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, list(intervals), 0, end))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)


def _runs(flags: np.ndarray, label: str) -> Iterable[tuple[float, float, str]]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [(start, end, label) for start, end in edge_seconds(edges).round(4).reshape(-1, 2).tolist()]
