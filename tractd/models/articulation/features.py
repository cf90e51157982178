"""Extracts a reference's input features from each frame, and how vowel-like the frame is."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.frames import FRAME, Frames
from tractd.dsp.jit import inner, kernel
from tractd.dsp.timbre import dct
from tractd.models.articulation.context import LAGS, STATICS
from tractd.models.mixture import Floats

DB_PER_NAT = 10 / math.log(10)
FADE_DB = 0.15  # a frame: a vowel's loudness is remembered across a syllable, and forgotten across a pause
DEEPEST_DB = 50.0  # anything further below the last vowel is just silence

# Nasals and voiced closures blur F2. The geometric mean of its bandwidth and its expected error, brought to a man's
# pitch, runs from clear to blurred over this range.
BLUR_HZ, BLUR_PITCH_HZ, BLUR_PER_PITCH = (95.0, 175.0), 120.0, 0.4
DOUBT_DB = (1.0, 4.0)  # a blurred frame as loud as any before it is a held vowel, and is believed
SHUT_DB = (12.0, 24.0)  # from the quietest vowels to a closure
VOWEL_DOUBT, VOWEL_DB = 0.3, 15.0  # frames past either of these teach nothing about a voice

# An open mouth radiates from 400 to 3700 Hz: a nasal's murmur lies below that band, and a hiss above. Its level is the
# frame's energy times the band's share of the mel spectrum that c1 to c13 stand for (26 filters, lifter 22).
ORAL_FILTERS = (4, 19)
_ORDERS = np.arange(1, STATICS)
_TO_LOG_MEL = dct(26, len(_ORDERS))
_TO_LOG_MEL /= 1 + 11 * np.sin(_ORDERS * np.pi / 22)

STATE = np.dtype(
    [
        ("cepstral", np.bool_),  # all speech is tracked, by its MFCC; otherwise voiced frames are, by their formants
        ("last", np.int64),  # the last tracked frame's index; what follows is as of that frame
        ("peak_db", float),  # the loudest so far, fading
        ("past", float, (LAGS[-1] + 1, STATICS)),  # by lag
        ("row", float, len(LAGS) * STATICS),  # the statics at each of LAGS, or log F1 to F3
        ("blur", float),  # of F2, from 0 to 1
        ("doubt", float),  # from 0, a clear vowel, to 1, a consonant whose formants say little
        ("radiating", float),  # from 0, a shut mouth, to 1
        ("vowel", np.bool_),  # fit to learn a voice from
    ],
    align=True,
)


class TrackedFrames(NamedTuple):
    """The tracked frames of one recording."""

    places: NDArray[np.intp]  # (tracked,) in the recording
    rows: Floats  # (tracked, 3 or 98)
    vowel: NDArray[np.bool_]  # (tracked,)

    @property
    def vowel_places(self) -> NDArray[np.intp]:
        return self.places[self.vowel]


def new_state(cepstral: bool) -> NDArray[Any]:
    states = np.zeros(1, STATE)
    states["cepstral"], states["last"] = cepstral, -(2**40)
    return states


def read_only(frames: Frames) -> Frames:
    """The frames as the one type of array that the kernels are compiled for: as they come off a socket."""
    flags = frames.flags
    if flags.writeable or not (flags.c_contiguous and flags.aligned):
        frames = np.require(frames, FRAME, ["C_CONTIGUOUS", "ALIGNED"]).view()
        frames.flags.writeable = False
    return frames


def tracked_frames(frames: Frames, cepstral: bool) -> TrackedFrames:
    """The features of a whole recording."""
    places = np.flatnonzero(frames["speech"] & (cepstral | frames["voiced"]))
    rows, vowel = np.empty((len(places), STATE["row"].shape[0] if cepstral else 3)), np.empty(len(places), bool)
    _extract_all(read_only(frames), new_state(cepstral), rows, vowel)
    return TrackedFrames(places, rows, vowel)


@kernel
def _extract_all(frames: Frames, states: NDArray[Any], rows: Floats, vowel: NDArray[np.bool_]) -> None:
    state, count = states[0], 0
    for i in range(len(frames)):
        if extract(frames[i], state):
            for n in range(rows.shape[1]):
                rows[count, n] = state.row[n]
            vowel[count] = state.vowel
            count += 1


@inner
def extract(frame: Any, state: Any) -> bool:
    """Whether the frame is tracked. If it is, `state` then describes it."""
    if not (frame.speech and (state.cepstral or frame.voiced)):
        return False
    gap, level_db = frame["index"] - state.last, _oral_db(frame.mfcc)
    state.last, state.peak_db = frame["index"], max(level_db, state.peak_db - FADE_DB * gap)
    dip_db, blur = min(state.peak_db - level_db, DEEPEST_DB), 0.0
    if frame.voiced:
        width_hz = math.sqrt(frame.spreads[1] * frame.bandwidths[1]) * (BLUR_PITCH_HZ / frame.f0) ** BLUR_PER_PITCH
        blur = ramp(width_hz, BLUR_HZ)
    state.blur, state.doubt = blur, blur * ramp(dip_db, DOUBT_DB)
    state.radiating = (1 - blur) * (1 - ramp(dip_db, SHUT_DB))
    state.vowel = frame.voiced and state.doubt < VOWEL_DOUBT and dip_db < VOWEL_DB

    past, row = state.past, state.row
    if state.cepstral:
        for n in range(STATICS):
            present = frame.mfcc[n] if n else dip_db
            for lag in range(len(past) - 1, -1, -1):  # where the past was not speech, the next speech stands in
                past[lag, n] = past[lag - gap, n] if lag >= gap > 0 else present
            for place in range(len(LAGS)):
                row[place * STATICS + n] = past[LAGS[place], n]
    else:
        for n in range(3):
            row[n] = math.log(np.float64(frame.formants[n]))
    return True


@inner
def ramp(value: float, bounds: tuple[float, float]) -> float:
    """From 0 at the first bound to 1 at the second."""
    return min(max((value - bounds[0]) / (bounds[1] - bounds[0]), 0.0), 1.0)


@inner
def _oral_db(mfcc: Floats) -> float:
    oral = whole = 0.0
    for band in range(len(_TO_LOG_MEL)):
        log_energy = 0.0
        for n in range(STATICS - 1):
            log_energy += _TO_LOG_MEL[band, n] * mfcc[n + 1]
        energy = math.exp(log_energy)
        whole += energy
        oral += energy if ORAL_FILTERS[0] <= band < ORAL_FILTERS[1] else 0.0
    return DB_PER_NAT * (mfcc[0] + math.log(oral / whole))
