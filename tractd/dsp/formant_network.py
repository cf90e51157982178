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

from tractd.dsp import elementary, simd
from tractd.dsp.frames import BATCH_FRAMES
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
    ],
    align=True,
)
LAYERS = np.dtype((np.float32, (2, BATCH_FRAMES, max(SIZES))))  # a batch's inputs to a layer, and its outputs

_TILE_COLUMNS = 16  # the sums of four rows this wide stay in the processor's registers
_SIZES = np.array(SIZES)


def load(path: Path = BUNDLED_WEIGHTS) -> NDArray:
    """(WEIGHTS,): each layer's matrix (inputs + 1, outputs) in turn, with the bias as its last row."""
    with np.load(path) as archive:
        return archive["weights"]


def pack(weights: NDArray) -> NDArray:
    """The weights in the order that `predict` reads: layer, tile of outputs, input, output."""
    tiles = []
    for inputs, outputs in itertools.pairwise(SIZES):
        matrix, weights = np.split(weights, [(inputs + 1) * outputs])
        padded = np.pad(matrix.reshape(-1, outputs), ((0, 0), (0, -outputs % _TILE_COLUMNS)))
        tiles += np.hsplit(padded, padded.shape[1] // _TILE_COLUMNS)
    return np.concatenate(tiles, axis=None, out=simd.aligned_zeros(sum(map(np.size, tiles)), np.float32))


@functools.cache
def bundled() -> NDArray:
    """Packed."""
    return pack(load())


@inner
def observe(logs: NDArray, f0: float, run: int, state: Any, cues: NDArray) -> None:
    """Fill `cues` (CUES,) from a voiced frame's log timbre energies. `run` voiced frames came just before it."""
    peak, mean = elementary.highest(logs, _BANDS), 0.0
    for k in range(_BANDS):
        mean += max(logs[k], peak - _DEPTH_NATS) * (1 / _BANDS)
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
def predict(packed: NDArray, count: int, layers: NDArray) -> None:
    """Replace the cues in the first rows of `layers[0]` with the outputs. The layers take turns in the two halves."""
    x, y, start = layers[0], layers[1], 0
    for n in range(len(SIZES) - 1):
        inputs, least = _SIZES[n], 0.0 if n < len(SIZES) - 2 else -np.inf
        for column in range(0, _SIZES[n + 1], _TILE_COLUMNS):
            for row in range(0, count, 4):
                a = b = c = d = simd.load(packed, start + inputs * _TILE_COLUMNS, _TILE_COLUMNS)
                for k in range(inputs):
                    weights = simd.load(packed, start + k * _TILE_COLUMNS, _TILE_COLUMNS)
                    a, b = a + x[row, k] * weights, b + x[row + 1, k] * weights
                    c, d = c + x[row + 2, k] * weights, d + x[row + 3, k] * weights
                simd.store(y, (row, column), simd.maximum(a, least))
                simd.store(y, (row + 1, column), simd.maximum(b, least))
                simd.store(y, (row + 2, column), simd.maximum(c, least))
                simd.store(y, (row + 3, column), simd.maximum(d, least))
            start += (inputs + 1) * _TILE_COLUMNS
        x, y = y, x
