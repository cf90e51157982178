"""Mouth cues in the shapes of Rhubarb Lip Sync: A to F, and the optional G, H and X."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.analysis.lip_sync.decoding import FILM_RATE, best_path, expected_scores, least_steps
from tractd.dsp.audiofile import Sound
from tractd.dsp.frames import FRAMES_PER_SECOND
from tractd.dsp.phones import INDEX
from tractd.errors import TractdError

BASIC = "ABCDEF"  # closed, teeth, open, wide open, rounded, puckered
EXTENDED = {"G": "A", "H": "C", "X": "A"}  # lip on teeth, tongue up and idle, each with the shape that stands in for it

# Each shape's score for 10 ms of each phone. A viewer notices the lips most, and closures are brief.
SCORES = {
    "P B M": {"A": 3.5},
    "F V": {"G": 3.5},
    "W": {"F": 2.0, "E": 1.0},
    "UW UH": {"F": 1.8, "E": 1.2},
    "OW": {"E": 1.5, "F": 1.4},
    "AO": {"E": 1.5, "D": 0.3},
    "ER": {"E": 1.0, "B": 0.6, "C": 0.4},
    "AA": {"D": 1.3, "C": 0.8},
    "AE": {"D": 1.3, "C": 1.1},
    "EH EY": {"C": 1.2, "B": 0.4, "D": 0.5},
    "AH": {"C": 1.1, "B": 0.6, "D": 0.7, "E": 0.5},
    "IH": {"C": 1.0, "B": 0.7},
    "IY Y": {"B": 1.0, "C": 0.4},
    "S Z TH DH": {"B": 1.0, "F": 0.4},
    "SH ZH CH JH": {"B": 0.9, "F": 0.7},
    "T D N": {"B": 0.8, "C": 0.4, "F": 0.5, "H": 0.4},
    "K G NG": {"B": 0.7, "C": 0.5, "E": 0.5, "F": 0.5},
    "L": {"H": 1.1, "B": 0.6, "C": 0.5, "E": 0.6, "F": 0.6},
    "R": {"E": 1.0, "F": 0.8, "B": 0.6},
    "HH": {"B": 0.5, "C": 0.6, "D": 0.6, "E": 0.6, "F": 0.6},
    "SIL NOISE": {"X": 0.5, "B": 0.25, "A": 0.25},  # so that the mouth stays ready through a brief pause
}
CHANGE_COST = 0.8  # less makes the mouth flutter
# These changes look abrupt, and cost so much more that an in-between shape is mostly shown.
ABRUPT, ABRUPT_COST = ("DA", "DB", "DG", "DX", "DF", "FD", "CF", "FC", "HF", "FH"), 1.5


class Cue(NamedTuple):
    start: float  # seconds
    end: float
    shape: str


def mouth_cues(
    sound: Sound,
    extended_shapes: str = "GHX",
    frame_rate: float = FILM_RATE,
    channel: int | None = None,
    phone_weights: NDArray | None = None,
) -> list[Cue]:
    """Cues that cover a recording, none shorter than a frame of film or at `frame_rate`. `channel` counts from 0."""
    shapes, least = shape_set(extended_shapes), least_steps(frame_rate)
    rest = rest_shape(extended_shapes)
    expected = expected_scores(sound, _scores(shapes), channel, phone_weights)
    path = best_path(expected, _change_costs(shapes), least, shapes.index(rest))
    starts = np.flatnonzero(np.diff(path, prepend=-1)).tolist()
    return [
        Cue(start / FRAMES_PER_SECOND, end / FRAMES_PER_SECOND, shapes[path[start]])
        for start, end in zip(starts, [*starts[1:], len(path)], strict=False)
    ] or [Cue(0.0, 0.0, rest)]


def shape_set(extended_shapes: str) -> str:
    if not set(extended_shapes.upper()) <= set(EXTENDED):
        raise TractdError(f"{extended_shapes!r} are not extended shapes; give any of the letters GHX, or ''")
    return BASIC + "".join(shape for shape in EXTENDED if shape in extended_shapes.upper())


def rest_shape(extended_shapes: str) -> str:
    return "X" if "X" in shape_set(extended_shapes) else EXTENDED["X"]


def _scores(shapes: str) -> NDArray:
    scores = np.zeros((len(INDEX), len(shapes)))
    for phones, values in SCORES.items():
        rows = [INDEX[phone] for phone in phones.split()]
        for shape, value in values.items():
            column = shapes.index(shape if shape in shapes else EXTENDED[shape])
            scores[rows, column] = np.maximum(scores[rows, column], value)
    return scores


def _change_costs(shapes: str) -> NDArray:
    return np.array([[CHANGE_COST * (a != b) + ABRUPT_COST * (a + b in ABRUPT) for b in shapes] for a in shapes])
