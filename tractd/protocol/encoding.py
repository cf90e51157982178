"""Frames and articulation as public messages, for the daemon and for `analyze` alike.

Numbers are rounded well below their accuracy, which halves the JSON. That is compiled because a live frame finds the
processor's caches cold, and then each call to numpy costs as much as all of the frame's arithmetic.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from msgspec import UNSET

from tractd.dsp.frames import FRAME, Frames, centre_seconds
from tractd.dsp.jit import inner, kernel
from tractd.protocol import messages
from tractd.protocol.messages import VERSION

if TYPE_CHECKING:
    from tractd.models.articulation import Articulation, Reference

MFCC = FRAME["mfcc"].shape[0]
# A row of features is index, speech, voiced, level_db, f0, the sibilant peak and centroid, and then these.
_CEPSTRA, _FORMANTS, _BANDWIDTHS, _AMPLITUDES, _END = 7, 7 + MFCC, 11 + MFCC, 15 + MFCC, 19 + MFCC


def features(frames: Frames, stream: str, origin: float | None = None) -> list[messages.Features]:
    """`origin` is the Unix time of the stream's start, for live messages."""
    table = np.empty((len(frames), _END))
    _tabulate(frames, table)
    items = []
    row: list[Any]
    for row in table.tolist():
        t = centre_seconds(frame := int(row[0]))
        item = messages.Features(
            VERSION, stream, frame, t, row[1] > 0, row[2] > 0, row[3], None, row[_CEPSTRA:_FORMANTS], None, None, None,
            origin + t if origin else UNSET,
        )  # fmt: skip
        if item.voiced:
            item.f0, item.formants = row[4], row[_FORMANTS:_BANDWIDTHS]
            item.bandwidths, item.amplitudes = row[_BANDWIDTHS:_AMPLITUDES], row[_AMPLITUDES:]
        if row[5] > 0:
            item.sibilant_peak, item.sibilant_centroid = row[5], row[6]
        items.append(item)
    return items


class ArticulationEncoder:
    """Writes a reference's channels under their own names."""

    def __init__(self, reference: Reference) -> None:
        from tractd.models.articulation import STATES, Layout  # capture has no use for the models

        layout = Layout(reference)
        self._states: Sequence[Any] = STATES
        self._groups = [
            (group.field, _record(group.names), layout.spans[group.field]) for group in layout.groups if group.present
        ]
        _round(np.empty((1, 0)), np.empty((1, 0)))  # load the machine code now, not at the first frame

    def __call__(self, block: Articulation, stream: str, origin: float | None = None) -> list[messages.Articulation]:
        table = np.empty(block.table.shape)
        _round(block.table, table)
        items = []
        rows: Any = table.tolist()
        for row, speaker in zip(rows, block.speaker, strict=True):
            t = centre_seconds(frame := int(row[-2]))
            item = messages.Articulation(
                VERSION, stream, frame, t, self._states[int(row[-1])], {}, {}, None, row[0], row[1], speaker,
                origin + t if origin else UNSET,
            )  # fmt: skip
            for field, record, span in self._groups:
                setattr(item, field, record(*row[span]))
            items.append(item)
        return items


def _record(names: Sequence[str]) -> Any:
    """A type that encodes as an object with these keys, and is much cheaper to make than a dict."""
    fields = {f"field{i}": name for i, name in enumerate(names)}
    return msgspec.defstruct("Record", list(fields), rename=fields, gc=False)


@kernel
def _tabulate(frames: Frames, table: np.ndarray) -> None:
    for i in range(len(frames)):
        frame, row = frames[i], table[i]
        row[0], row[1], row[2] = frame["index"], frame.speech, frame.voiced
        row[3], row[4] = _nearest(frame.level_db, 10.0), _nearest(frame.f0, 10.0)
        row[5], row[6] = _nearest(frame.sibilant_peak, 1.0), _nearest(frame.sibilant_centroid, 1.0)
        for n in range(MFCC):
            row[_CEPSTRA + n] = _nearest(frame.mfcc[n], 1000.0)
        for n in range(4):
            row[_FORMANTS + n] = _nearest(frame.formants[n], 10.0)
            row[_BANDWIDTHS + n] = _nearest(frame.bandwidths[n], 10.0)
            row[_AMPLITUDES + n] = _nearest(frame.amplitudes[n], 10.0)


@kernel
def _round(table: np.ndarray, rounded: np.ndarray) -> None:
    for i in range(len(table)):
        for j in range(table.shape[1]):
            rounded[i, j] = _nearest(table[i, j], 1000.0)


@inner
def _nearest(value: float, steps: float) -> float:
    return np.rint(value * steps) / steps
