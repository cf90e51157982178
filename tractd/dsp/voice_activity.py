"""Which frames are voiced, and which belong to a voice: it, and the sound above the noise floor that closely follows.

`speech_detection` then decides with the phone network which are speech. Apart from two limits near digital silence,
only differences of level matter.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import tones
from tractd.dsp.jit import inner
from tractd.dsp.spectrum import BIN_HZ, TO_MEAN_SQUARE

SILENT_DB = -95.0  # about one step of 16 bits: such a frame is a muted input, and says nothing about the room
_LOW, _MIDDLE, _HIGH = (round(hz / BIN_HZ) for hz in (200, 1500, 4000))  # a voice's band, above most hum and rumble

# Log odds that a frame is voiced: enough to go on speaking, and to begin. Noise has many chances to begin.
_ODDS_IN_SPEECH, _ODDS_TO_BEGIN = -1.0, 2.0
_RUMBLE_ODDS = 1.0  # more is asked of a beginning that lies mostly below the band, as wind and footsteps do

_MARGIN_DB = 4.0  # steady noise mostly stays within this of its own minimum
_RANGE_DB = 38.0  # anything this far below the talker is echo, breath or a distant voice
_FLOOR_FRAMES = 80  # the floor is the minimum of the last one to two such spans of background
_FIRST_FLOOR_FRAMES = 20  # until this much background is heard, the stream is taken to have begun in speech
_HELD_RANGE_DB = 12.0  # speech this near the talker's peak may be a held vowel, so is never background,
_HELD_LEAST_DB = -70.0  # unless it is too faint to be anyone's
_PEAK_FALL_DB = 0.1  # a frame; so a vowel 20 dB softer than the last is "held" before a span can end

_TRUST_STEP, _TRUST_FRAMES = 10, 50  # each voiced frame lets unvoiced sound count as speech for longer, up to 0.5 s
_HANGOVER_FRAMES = 5  # bridges the closure of a stop

STATE = np.dtype(
    [
        ("floor_db", float),
        ("least_db", float),  # in this span of background
        ("peak_db", float),
        ("level_db", float),  # these two are the last frame's
        ("periodicity", float),
        ("span_frames", np.int64),  # these three count down
        ("trust_frames", np.int64),
        ("hangover_frames", np.int64),
        ("tones", tones.STATE),
    ],
    align=True,
)
START = (SILENT_DB, np.inf, SILENT_DB, SILENT_DB, 0.0, _FIRST_FLOOR_FRAMES, 0, 0, (0, 0, 0, 0))


@inner
def decide(spectrum: NDArray, power: NDArray, f0: float, periodicity: float, state: Any) -> tuple[bool, bool]:
    """(speech, voiced) for the next frame, from its complex spectrum (2, bins), its power, pitch and periodicity."""
    rumble = low = high = 1e-30
    for b in range(2, _LOW):
        rumble += power[b] * TO_MEAN_SQUARE[b]
    for b in range(_LOW, _MIDDLE):
        low += power[b] * TO_MEAN_SQUARE[b]
    for b in range(_MIDDLE, _HIGH):
        high += power[b] * TO_MEAN_SQUARE[b]
    level = 10 * math.log10(low + high)
    state.peak_db = max(level, state.peak_db - _PEAK_FALL_DB)
    audible = level > max(state.floor_db + _MARGIN_DB, state.peak_db - _RANGE_DB)

    # A logistic regression, fitted on speech, speech in noise, and noise alone.
    odds = (
        8.5 * periodicity
        + 2.5 * state.periodicity
        + 0.05 * min(level - state.floor_db, 20.0)
        + 0.1 * (level - state.peak_db)
        + 0.06 * min(10 * math.log10(low / high), 20.0)
        - 7.0
    )
    needed = _ODDS_IN_SPEECH if state.trust_frames > 0 else _ODDS_TO_BEGIN + _RUMBLE_ODDS * rumble / low
    periodic = audible and periodicity > 0 and odds > needed
    tones.follow_pitch(spectrum, f0, periodicity, state.tones)
    rise_db, speaking = level - state.level_db, state.trust_frames > 0
    voiced = periodic and not tones.is_tone(spectrum, power, rise_db, speaking, state.tones)
    state.periodicity, state.level_db = periodicity, level

    state.trust_frames = min(_TRUST_FRAMES, max(0, state.trust_frames + (_TRUST_STEP if voiced else -1)))
    state.hangover_frames = _HANGOVER_FRAMES if audible and state.trust_frames > 0 else state.hangover_frames - 1
    held = state.trust_frames > 0 and level > max(state.peak_db - _HELD_RANGE_DB, _HELD_LEAST_DB)
    if level > SILENT_DB and not held:
        _hear_background(level, state)
    return state.hangover_frames > 0 and level > SILENT_DB, voiced


@inner
def _hear_background(level: float, state: Any) -> None:
    """Minimum statistics, on a clock that stands still while a vowel is held."""
    state.floor_db = min(state.floor_db, level)
    state.least_db = min(state.least_db, level)
    state.span_frames -= 1
    if state.span_frames == 0:
        state.floor_db, state.least_db, state.span_frames = state.least_db, np.inf, _FLOOR_FRAMES
