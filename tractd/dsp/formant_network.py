"""Estimates F1-F4 and their uncertainty with a small feed-forward network, trained on synthetic voices.

Its inputs are the spectrum, the last few frames and the voice's long-term average, so it needs no speaker settings.
"""

import functools
import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.jit import inner

BUNDLED_WEIGHTS = Path(__file__).with_name("formant_network.npz")
FORMAT_VERSION = 1

_BANDS = 60  # the timbre filters below 6.6 kHz
_PAIRS = _BANDS // 2  # the past is remembered at half that resolution
_DEPTH_NATS = 14.0  # whatever lies 60 dB below the frame's peak is all the same
_RECENT_SHARE = 0.4  # of each frame in the memory of the last few
_VOICE_FRAMES = 100  # the long-term average forgets a talker in about a second of voicing
CUES = _BANDS + 2 * _PAIRS + 4

# Rectified linear layers. The last one gives the centres, then the log scales, of a Laplace law for each log formant.
SIZES = (CUES, 128, 64, 64, 8)
TYPICAL_LOG_HZ = np.log([520.0, 1600.0, 2800.0, 3900.0])
UNIT = np.array([0.3, 0.3, 0.15, 0.15])  # of those outputs, in log Hz
WEIGHTS = sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(SIZES))

STATE = np.dtype(
    [
        ("recent", np.float32, _PAIRS),
        ("voice", np.float32, _PAIRS),
        ("voice_pitch", float),
        ("voice_frames", np.int64),
        ("layers", np.float32, (len(SIZES) - 1, max(SIZES))),
    ],
    align=True,
)


@functools.cache
def load(path: Path = BUNDLED_WEIGHTS) -> NDArray:
    """(WEIGHTS,): each layer's matrix (inputs + 1, outputs) in turn, with the bias as its last row."""
    with np.load(path) as archive:
        return archive["weights"]


@inner
def observe(logs: NDArray, f0: float, run: int, state: Any, cues: NDArray) -> None:
    """Fill `cues` (CUES,) from a voiced frame's log timbre energies. `run` voiced frames came just before it."""
    peak, mean = -np.inf, 0.0
    for k in range(_BANDS):
        peak = max(peak, logs[k])
    for k in range(_BANDS):
        mean += max(logs[k], peak - _DEPTH_NATS) / _BANDS
    for k in range(_BANDS):
        cues[k] = 0.4 * (max(logs[k], peak - _DEPTH_NATS) - mean)  # this and the factors below bring cues near ±1

    state.voice_frames = min(state.voice_frames + 1, _VOICE_FRAMES)
    recent, voice, share = state.recent, state.voice, 1 / state.voice_frames
    for k in range(_PAIRS):
        now = (cues[2 * k] + cues[2 * k + 1]) / 2
        before = recent[k] if run else now
        recent[k] = before + max(_RECENT_SHARE, 1 / (run + 1)) * (now - before)
        voice[k] += share * (now - voice[k])
        cues[_BANDS + k], cues[_BANDS + _PAIRS + k] = before, voice[k]
    pitch = 2 * math.log(f0 / 170)
    state.voice_pitch += share * (pitch - state.voice_pitch)
    cues[CUES - 4], cues[CUES - 3] = pitch, state.voice_pitch
    cues[CUES - 2], cues[CUES - 1] = 1 / (run + 1), state.voice_frames / _VOICE_FRAMES


@inner
def predict(cues: NDArray, weights: NDArray, state: Any) -> None:
    """Run the network. Its outputs are left at the start of `state.layers[-1]`."""
    x, start = cues, 0
    for n in range(len(SIZES) - 1):
        y, inputs, outputs = state.layers[n], SIZES[n], SIZES[n + 1]
        bias = weights[start + inputs * outputs :]
        for j in range(outputs):
            y[j] = bias[j]
        for i in range(0, inputs, 4):  # four rows at once, or storing the sums takes longer than making them
            p, q, r, s, rows = x[i], x[i + 1], x[i + 2], x[i + 3], weights[start + i * outputs :]
            second, third, fourth = rows[outputs:], rows[2 * outputs :], rows[3 * outputs :]
            for j in range(outputs):
                y[j] += p * rows[j] + q * second[j] + r * third[j] + s * fourth[j]
        for j in range(outputs if n < len(SIZES) - 2 else 0):
            y[j] = max(y[j], np.float32(0))
        x, start = y, start + (inputs + 1) * outputs
