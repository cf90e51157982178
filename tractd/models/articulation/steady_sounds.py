"""Steadier probabilities for a sound that is held.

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
SHARPNESS = 4
MEMORY_FRAMES = 30.0  # so that a slow slide from /s/ to /ʃ/ is still followed
# A sharp F2 multiplies the odds of a nasal or an obstruent by the first, and those of /l/, which is then very like
# "oh", by the second.
CLEAR_F2_ODDS, CLEAR_L_ODDS = 0.08, 0.5
# A murmur says little of where the mouth is closed, and these are far more often held than their neighbours.
HELD_ODDS = {"M": 2.0, "NG": 0.3, "F": 1.5, "DH": 0.3}

_PHONES = len(PHONES)
_CLEAR_ODDS = np.where(np.isin(PHONES, CONSONANTS) & ~np.isin(PHONES, ("R", "W", "Y", "HH")), CLEAR_F2_ODDS, 1.0)
_CLEAR_ODDS[INDEX["L"]] = CLEAR_L_ODDS
_HELD_ODDS = np.array([HELD_ODDS.get(phone, 1.0) for phone in PHONES])
_KINDS = np.where(BY_FORMANTS, 0, np.arange(_PHONES))  # each phone's, named by its first
for _alike in ("M N NG", "S Z", "SH ZH", "F V TH DH", "R ER"):
    _KINDS[[INDEX[phone] for phone in _alike.split()]] = INDEX[_alike.split()[0]]

STATE = np.dtype(
    [
        ("fast", float, CEPSTRA),
        ("slow", float, CEPSTRA),
        ("still_frames", float),
        ("average", float, _PHONES),
        ("totals", float, _PHONES),  # the rest is scratch
        ("powers", float, _PHONES),
        ("sharpened", float, _PHONES),
    ],
    align=True,
)


@inner
def steady(frame: Any, blur: float, state: Any, now: Floats, ahead: Floats) -> None:
    """Change the gestures' probabilities (PHONES,) for a frame of speech, whose F2 is blurred from 0 to 1."""
    _follow_spectrum(frame, state)
    average, gain = state.average, 1 / min(state.still_frames + 1, MEMORY_FRAMES)
    for m in range(SILENCE):
        odds = _HELD_ODDS[m] * (_CLEAR_ODDS[m] + (1 - _CLEAR_ODDS[m]) * blur)
        average[m] += gain * (odds * now[m] + 1e-9 - average[m])
    held = ramp(state.still_frames, HELD_FRAMES)
    if held:
        _sharpen(state)
        for m in range(_PHONES):
            now[m] += held * (state.sharpened[m] - now[m])
            ahead[m] += held * (state.sharpened[m] - ahead[m])


@inner
def _sharpen(state: Any) -> None:
    """Favour the likeliest kind of sound, and the likeliest phone of that kind, by raising each to a power."""
    totals, powers = state.totals, state.powers
    for kind in range(SILENCE):
        totals[kind] = powers[kind] = 0.0
    for m in range(SILENCE):
        totals[_KINDS[m]] += state.average[m]
        powers[_KINDS[m]] += state.average[m] ** SHARPNESS
    whole = 0.0
    for kind in range(SILENCE):
        whole += totals[kind] ** SHARPNESS
    for m in range(SILENCE):
        state.sharpened[m] = totals[_KINDS[m]] ** SHARPNESS / whole * state.average[m] ** SHARPNESS / powers[_KINDS[m]]


@inner
def _follow_spectrum(frame: Any, state: Any) -> None:
    distance = 0.0
    for n in range(CEPSTRA):
        state.fast[n] += FAST_GAIN * (frame.mfcc[1 + n] - state.fast[n])
        state.slow[n] += SLOW_GAIN * (frame.mfcc[1 + n] - state.slow[n])
        distance += (state.fast[n] - state.slow[n]) ** 2
    state.still_frames = state.still_frames + 1 if distance < STILL_DISTANCE**2 else 0.0
