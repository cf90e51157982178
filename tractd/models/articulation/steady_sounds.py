"""Steadier probabilities for a sound that is held. This loads numba.

The network leans on the way into a phone. A second later it has only the spectrum, and wavers between, say, "oo" and
"mm". So while the spectrum stands still its answers are averaged, and the likeliest takes nearly all.
"""

from typing import Any

import numpy as np

from tractd.dsp.jit import inner
from tractd.dsp.phones import CONSONANTS, INDEX, PHONES, SILENCE
from tractd.models.articulation.features import ramp
from tractd.models.articulation.gestures import BY_FORMANTS
from tractd.models.mixture import Floats

CEPSTRA = 6
FAST_GAIN, SLOW_GAIN = 0.3, 0.1  # of two running means of the cepstrum
STILL_DISTANCE = 10.0  # they stay this close in a held hiss, and seldom do for long in running speech
HELD_FRAMES = (8.0, 22.0)  # of stillness, over which the average takes over
MEMORY_FRAMES = 30.0  # so that a slow slide from /s/ to /ʃ/ is still followed
# A sharp F2 multiplies the odds of a nasal or an obstruent by the first, and those of /l/, which is then very like
# "oh", by the second.
CLEAR_F2_ODDS, CLEAR_L_ODDS = 0.05, 0.25

_PHONES = len(PHONES)
_CLEAR_ODDS = np.where(np.isin(PHONES, CONSONANTS) & ~np.isin(PHONES, ("R", "W", "Y", "HH")), CLEAR_F2_ODDS, 1.0)
_CLEAR_ODDS[INDEX["L"]] = CLEAR_L_ODDS

STATE = np.dtype(
    [("fast", float, CEPSTRA), ("slow", float, CEPSTRA), ("still_frames", float), ("average", float, _PHONES)],
    align=True,
)


@inner
def steady(frame: Any, blur: float, state: Any, now: Floats, ahead: Floats) -> None:
    """Change the gestures' probabilities (PHONES,) for a frame of speech, whose F2 is blurred from 0 to 1."""
    _follow_spectrum(frame, state)
    average, gain = state.average, 1 / min(state.still_frames + 1, MEMORY_FRAMES)
    vowel = total = 1e-30
    for m in range(SILENCE):
        odds = _CLEAR_ODDS[m] + (1 - _CLEAR_ODDS[m]) * blur
        average[m] += gain * (odds * now[m] + 1e-30 - average[m])
        vowel += average[m] if BY_FORMANTS[m] else 0.0
    held = ramp(state.still_frames, HELD_FRAMES)
    if not held:
        return
    for m in range(SILENCE):
        total += _sharpened(m, vowel, average)
    for m in range(_PHONES):
        share = _sharpened(m, vowel, average) / total if m < SILENCE else 0.0
        now[m] += held * (share - now[m])
        ahead[m] += held * (share - ahead[m])


@inner
def _sharpened(m: int, vowel: float, average: Floats) -> float:
    """A probability to the fourth power. The vowels stand together, since formants will choose among them."""
    return average[m] * (vowel if BY_FORMANTS[m] else average[m]) ** 3


@inner
def _follow_spectrum(frame: Any, state: Any) -> None:
    distance = 0.0
    for n in range(CEPSTRA):
        state.fast[n] += FAST_GAIN * (frame.mfcc[1 + n] - state.fast[n])
        state.slow[n] += SLOW_GAIN * (frame.mfcc[1 + n] - state.slow[n])
        distance += (state.fast[n] - state.slow[n]) ** 2
    state.still_frames = state.still_frames + 1 if distance < STILL_DISTANCE**2 else 0.0
