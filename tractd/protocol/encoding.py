"""Frames and articulation as public messages, in lines of JSON, for the daemon and for `analyze` alike.

Numbers are rounded well below their accuracy, which halves the JSON.
"""

from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import UNSET, json

from tractd.dsp.frames import FRAME, Frames
from tractd.dsp.jit import kernel
from tractd.protocol import messages
from tractd.protocol.line_templates import (
    INDEX,
    LABEL,
    SECONDS,
    UNIX_TIME,
    VARIANT,
    LineTemplates,
    message_line,
    number,
    padded,
)

if TYPE_CHECKING:
    from tractd.models.articulation import Articulation, Layout

MFCC = FRAME["mfcc"].shape[0]
# The columns of a table of features.
_LEVEL, _F0, _PEAK, _CENTROID, _CEPSTRA = range(5)
_FORMANTS, _BANDWIDTHS, _AMPLITUDES, _END = range(_CEPSTRA + MFCC, _CEPSTRA + MFCC + 16, 4)


def features(frames: Frames, stream: str, origin: float | None = None) -> bytes:
    """`origin` is the Unix time of the stream's start, for live messages."""
    table = np.empty((len(frames), _END - INDEX))
    _tabulate(frames, table)
    return _features_templates(origin is not None).fill(table, origin or 0.0, _label(stream))


def articulation(block: Articulation, stream: str, origin: float | None = None) -> bytes:
    """A reference's channels go under their own names."""
    lines = []
    for speaker, rows in block.speaker_runs():
        templates = _articulation_templates(block.layout, speaker, origin is not None)
        lines.append(templates.fill(block.table[rows], origin or 0.0, _label(stream)))
    return b"".join(lines)


@lru_cache(maxsize=1)
def _label(stream: str) -> np.ndarray:
    return padded(json.encode(stream))


def _framed(live: bool) -> dict[str, Any]:
    time = number(UNIX_TIME, 6) if live else UNSET
    return {
        "v": messages.VERSION,
        "stream": number(LABEL),
        "frame": number(INDEX),
        "t": number(SECONDS, 4),
        "time": time,
    }


@cache
def _features_templates(live: bool) -> LineTemplates:
    def variant(speech: bool, voiced: bool) -> messages.Features:
        def four(first: int) -> Any:
            return [number(first + n, 1) for n in range(4)] if voiced else None

        return messages.Features(
            **_framed(live),
            speech=speech,
            voiced=voiced,
            level_db=number(_LEVEL, 1),
            f0=number(_F0, 1) if voiced else None,
            mfcc=[number(_CEPSTRA + n, 3) for n in range(MFCC)],
            formants=four(_FORMANTS),
            bandwidths=four(_BANDWIDTHS),
            amplitudes=four(_AMPLITUDES),
            sibilant_peak=number(_PEAK, 0),
            sibilant_centroid=number(_CENTROID, 0),
        )

    return LineTemplates(
        [message_line(variant(speech, voiced)) for speech in (False, True) for voiced in (False, True)]
    )


@lru_cache(maxsize=64)
def _articulation_templates(layout: Layout, speaker: str | None, live: bool) -> LineTemplates:
    from tractd.models.articulation.result import MOUTH_OPEN, SCALE, STATES  # capture has no use for the models

    fields = _framed(live)
    fields.update(mouth_open=number(MOUTH_OPEN, 3), scale=number(SCALE, 3), speaker=speaker, measures=None)
    for group in layout.groups:
        if group.present:
            columns = enumerate(group.names, layout.spans[group.field].start)
            fields[group.field] = {name: number(column, 3) for column, name in columns}
    variants: list[dict[str, Any]] = [fields | {"state": state} for state in STATES]
    return LineTemplates([message_line(messages.Articulation(**variant)) for variant in variants])


@kernel
def _tabulate(frames: Frames, table: np.ndarray) -> None:
    for i in range(len(frames)):
        frame, row = frames[i], table[i]
        row[INDEX], row[VARIANT] = frame["index"], 2 * frame.speech + frame.voiced
        row[_LEVEL], row[_F0] = frame.level_db, frame.f0
        row[_PEAK], row[_CENTROID] = frame.sibilant_peak, frame.sibilant_centroid
        for n in range(MFCC):
            row[_CEPSTRA + n] = frame.mfcc[n]
        for n in range(4):
            row[_FORMANTS + n] = frame.formants[n]
            row[_BANDWIDTHS + n] = frame.bandwidths[n]
            row[_AMPLITUDES + n] = frame.amplitudes[n]
