"""Finds the vowels within a try, and measures the one that carries its stress."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import phones
from tractd.models.mixture import Floats
from tractd.practice.tracks import runs
from tractd.practice.tries import Try

LEAST_FRAMES = 6
VOWEL_PROBABILITY = 0.3
HELD_VOWEL_PROBABILITY = 0.15  # the network takes many a held "oo" for a hum
RANGE_DB = 15.0  # below the vowel's peak; a voiced closure or a nasal lies further down
EARLY, LATE = (0.2, 0.45), (0.7, 0.85)  # shares of the vowel; outside them, the consonants pull its formants


class Nucleus(NamedTuple):
    places: NDArray[np.intp]  # of its frames in the try
    features: Floats  # (5,) log F1 to F3 early in it, and the change in log F1 and F2 by late in it


def syllables(attempt: Try) -> list[NDArray[np.intp]]:
    """The places of each vowel's frames. A held /r/ counts, since it is the vowel of "bird"."""
    frames = attempt.frames
    least = np.full(len(frames), VOWEL_PROBABILITY)
    for held in attempt.held:
        least[held] = HELD_VOWEL_PROBABILITY
    vowel = frames["voiced"] & frames["speech"] & (attempt.probability(*phones.VOWELS, "R") > least)
    found = []
    for run in runs(vowel):
        levels = frames["level_db"][run]
        found.append(run[levels > levels.max() - RANGE_DB])
    return [run for run in found if len(run) >= LEAST_FRAMES]


def stressed_vowel(attempt: Try) -> Nucleus | None:
    """The vowel with the most loudness in it, whichever it sounds like."""
    loudness = 10 ** (attempt.frames["level_db"] / 40)
    places = max(syllables(attempt), key=lambda run: loudness[run].sum(), default=None)
    if places is None:
        return None
    is_r = attempt.probability("R")[places] > 0.5
    if np.count_nonzero(~is_r) >= max(LEAST_FRAMES, len(places) // 3):  # the /r/ of "red" is no part of its vowel
        places = places[~is_r]
    logs = np.log(attempt.frames["formants"][places, :3], dtype=float)
    early, late = (np.median(_part(logs, shares), axis=0) for shares in (EARLY, LATE))
    return Nucleus(places, np.append(early, (late - early)[:2]))


def _part(rows: Floats, shares: tuple[float, float]) -> Floats:
    return rows[int(shares[0] * len(rows)) : int(shares[1] * len(rows)) + 1]
