"""The weights of the fifteen Oculus visemes, from the probabilities of the gestures."""

from typing import Any

import numpy as np

from tractd.dsp.jit import inner
from tractd.dsp.phones import INDEX, PHONES, SILENCE, VISEME_OF, VISEMES
from tractd.models.mixture import Floats

GAIN = 0.7  # the share of the way to each frame's answer that the weights move
SILENCE_GAIN = 0.4  # the mouth comes to rest more gently
# Each viseme's share of the network's answers in read English, in the order of VISEMES. Dividing by a power of it
# gives a rare one such as TH its turn, in place of a commoner neighbour. Within speech, `sil` is discounted.
SHARES = np.array([0.5, 0.069, 0.044, 0.033, 0.082, 0.056, 0.036, 0.1, 0.095, 0.072, 0.141, 0.058, 0.089, 0.041, 0.042])
_BALANCE = SHARES**-0.6

_SIL = VISEMES.index("sil")
_SHOWN = np.array([VISEMES.index(VISEME_OF.get(phone, "aa")) for phone in PHONES])
_HH, _COUNT = INDEX["HH"], len(VISEMES)

STATE = np.dtype([("weights", float, len(VISEMES)), ("target", float, len(VISEMES))], align=True)
AT_REST = np.eye(len(VISEMES))[_SIL]


@inner
def show_speech(now: Floats, ahead: Floats, state: Any) -> None:
    """Take in a frame of speech, by its gestures' probabilities (PHONES,) now and ahead."""
    target = state.target
    for v in range(_COUNT):
        target[v] = 0.0
    coming = 1e-9
    for m in range(SILENCE):
        coming += ahead[m] if m != _HH else 0.0
    for m in range(len(_SHOWN)):
        if m != _HH:  # breath has the mouth of the sound that follows
            target[_SHOWN[m]] += now[m] + (now[_HH] * ahead[m] / coming if m < SILENCE else 0.0)
    total = 0.0
    for v in range(_COUNT):
        target[v] = max(target[v], 1e-30) * _BALANCE[v]
        total += target[v]
    for v in range(_COUNT):
        state.weights[v] += GAIN * (target[v] / total - state.weights[v])


@inner
def show_silence(state: Any) -> None:
    for v in range(_COUNT):
        state.weights[v] += SILENCE_GAIN * (AT_REST[v] + 1e-30 - state.weights[v])  # never subnormal, which is slow
