"""What the stages make of a recording: block by block, and gathered into arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tractd.dsp.frames import FRAME, Frames, centre_seconds
from tractd.models.articulation import STATES, Articulation, Layout
from tractd.models.contracts import Guess, Turn
from tractd.protocol import speaker_messages


class Results(NamedTuple):
    """What the three stages made of one block."""

    frames: Frames
    articulation: Articulation
    events: list[Guess | Turn]


class _TurnFields(NamedTuple):
    start: float  # seconds
    end: float
    name: str | None
    confidence: float


class TimedTurn(_TurnFields):
    """Unpacks to four values. `voice`, a stranger's number within the recording, is an attribute only."""

    voice: int | None = None


@dataclass(frozen=True)
class Analysis:
    """A whole recording. Arrays have a row for each 10 ms frame, and NaN where a value is unknown."""

    t: np.ndarray  # seconds
    speech: np.ndarray
    voiced: np.ndarray
    level_db: np.ndarray
    f0: np.ndarray  # Hz
    mfcc: np.ndarray  # (frames, 14)
    formants: np.ndarray  # (frames, 4) in Hz
    bandwidths: np.ndarray
    amplitudes: np.ndarray
    sibilant_peak: np.ndarray  # Hz, in fricatives
    sibilant_centroid: np.ndarray
    state: np.ndarray  # "tracked", "held" or "rest"
    params: dict[str, np.ndarray]
    std: dict[str, np.ndarray]
    measures: dict[str, np.ndarray]  # mm; empty with a user's own reference
    visemes: dict[str, np.ndarray]
    mouth_open: np.ndarray
    turns: list[TimedTurn]
    about: dict[str, Any]  # the versions and settings that made it


def gathered(blocks: Iterable[Results], layout: Layout, about: dict[str, Any]) -> Analysis:
    fields: dict[str, list[np.ndarray]] = {name: [] for name in FRAME.names or () if name in Analysis.__annotations__}
    tables, turns = [], []
    for frames, articulation, events in blocks:
        for name, parts in fields.items():  # whole frames would take five times the memory
            parts.append(frames[name].copy())
        tables.append(articulation.table)
        turns += timed_turns(events)
    table = np.empty((sum(map(len, tables)), layout.width), order="F")  # so that each track is contiguous
    shapes = Articulation(np.concatenate(tables, out=table), layout, [])
    del tables
    groups: dict[str, Any] = {
        group.field: dict(zip(group.names, shapes.group(group.field).T, strict=True)) if group.present else {}
        for group in layout.groups
    }
    acoustic: dict[str, Any] = {name: np.concatenate(parts) for name, parts in fields.items()}
    return Analysis(
        t=centre_seconds(shapes.index),
        **acoustic,
        **groups,
        state=np.array(STATES)[shapes.state],
        mouth_open=shapes.mouth_open,
        turns=turns,
        about=about,
    )


def timed_turns(events: Iterable[Guess | Turn]) -> list[TimedTurn]:
    timed = []
    for turn in events:
        if isinstance(turn, Turn):
            timed.append(TimedTurn(*speaker_messages.turn_seconds(turn), turn.name, float(turn.confidence)))
            timed[-1].voice = turn.voice
    return timed
