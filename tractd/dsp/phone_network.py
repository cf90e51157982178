"""The phone network: causal dilated convolutions from `phone_inputs` to a probability for each phone.

`training.phone_network` fits it. A residual stream passes through blocks, each of which adds a rectified layer's view
of the stream now and `dilation` frames ago. So a frame's answer rests on the last 0.65 s, and on nothing later.
"""

import functools
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import elementary, integer_product
from tractd.dsp.frames import BATCH_FRAMES, Frames
from tractd.dsp.jit import inner
from tractd.dsp.phone_inputs import INPUTS
from tractd.dsp.phones import PHONES

BUNDLED_NETWORK = Path(__file__).with_name("phone_network.npz")

WIDTH, HIDDEN, DILATIONS = 96, 192, (1, 2, 4, 8, 16, 32)
CLASSES = len(PHONES)
# The logits of `phones`, `phones_ahead`, `second_part` and `phones_behind`, and unused ones up to a whole tile.
OUTPUTS = 128
# Each layer's (inputs, outputs): the entry, two for each block, and the exit.
SHAPES = ((2 * INPUTS, WIDTH), *((2 * WIDTH, HIDDEN), (HIDDEN, WIDTH)) * len(DILATIONS), (WIDTH, OUTPUTS))

_STEPS = 256  # to a unit of a layer's input, which is rounded to 16 bits and so reaches ±128
_LIMIT = np.float32(np.iinfo(np.int16).max)
_WEIGHT_STARTS = np.cumsum([0, *(inputs * outputs for inputs, outputs in SHAPES)])
_SHAPES, _DILATIONS = np.array(SHAPES), np.array(DILATIONS)

STATE = np.dtype(
    [
        ("frames", np.int64),  # seen so far
        ("past_inputs", np.int16, (1, INPUTS)),
        ("past_stream", np.int16, (sum(DILATIONS), WIDTH)),  # for each block, a ring as long as its dilation
    ],
    align=True,
)
WORK = np.dtype(
    [
        ("inputs", np.float32, (BATCH_FRAMES, INPUTS)),
        ("stream", np.float32, (BATCH_FRAMES, WIDTH)),
        ("rows", np.int16, (BATCH_FRAMES, 2 * INPUTS)),  # a layer's input
        ("sums", np.int32, (BATCH_FRAMES, HIDDEN)),
        ("outputs", np.float32, (BATCH_FRAMES, HIDDEN)),
    ],
    align=True,
)
# A layer's output is (its rounded input @ its matrix) * gain + bias.
WEIGHTS = np.dtype(
    [
        ("matrices", np.int8, _WEIGHT_STARTS[-1]),  # every layer's in turn, as `integer_product.pack` lays it out
        ("gains", np.float32, (len(SHAPES), HIDDEN)),
        ("biases", np.float32, (len(SHAPES), HIDDEN)),
    ],
    align=True,
)
OFF = np.zeros(0, WEIGHTS)


def quantised(layers: list[tuple[NDArray, NDArray]]) -> NDArray:
    """One WEIGHTS from each layer's matrix (inputs, outputs) and bias. A matrix keeps 8 bits of each column's range."""
    weights, matrices = np.zeros(1, WEIGHTS), []
    for n, (matrix, bias) in enumerate(layers):
        steps = np.abs(matrix).max(axis=0).clip(1e-12) / 127
        matrices.append(integer_product.pack(np.rint(matrix / steps).astype(np.int8)))
        weights["gains"][0, n, : len(bias)], weights["biases"][0, n, : len(bias)] = steps / _STEPS, bias
    weights["matrices"] = np.concatenate(matrices)
    return weights


@functools.cache
def bundled() -> NDArray:
    with np.load(BUNDLED_NETWORK) as archive:
        return archive["weights"].astype(WEIGHTS)


@inner
def classify(weights: Any, state: Any, work: Any, frames: Frames) -> None:
    """Fill in `phones` and the other phone fields of up to BATCH_FRAMES frames, from `work.inputs`."""
    count = len(frames)
    _join_with_past(work.inputs, count, state.past_inputs, state.frames, work.rows)
    _layer(weights, 0, count, work)
    for i in range(count):
        for k in range(WIDTH):
            work.stream[i, k] = work.outputs[i, k]

    first = 0
    for block in range(len(_DILATIONS)):
        ring = state.past_stream[first : first + _DILATIONS[block]]
        first += len(ring)
        _join_with_past(work.stream, count, ring, state.frames, work.rows)
        _layer(weights, 1 + 2 * block, count, work)
        for i in range(count):
            for k in range(HIDDEN):
                work.rows[i, k] = _rounded(max(work.outputs[i, k], np.float32(0)))
        _layer(weights, 2 + 2 * block, count, work)
        for i in range(count):
            for k in range(WIDTH):
                work.stream[i, k] += work.outputs[i, k]

    for i in range(count):
        for k in range(WIDTH):
            work.rows[i, k] = _rounded(work.stream[i, k])
    _layer(weights, len(_SHAPES) - 1, count, work)
    for i in range(count):
        frame, logits = frames[i], work.outputs[i]
        _softmax(logits, frame.phones)
        _softmax(logits[CLASSES:], frame.phones_ahead)
        frame.second_part = 1 / (1 + math.exp(-logits[2 * CLASSES]))
        _softmax(logits[2 * CLASSES + 1 :], frame.phones_behind)
    state.frames += count


@inner
def _join_with_past(values: NDArray, count: int, ring: NDArray, frames_seen: int, rows: NDArray) -> None:
    """Each row becomes a frame's values, then those from one turn of the ring before."""
    width = ring.shape[1]
    for i in range(count):
        now, row, later, past = values[i], rows[i], rows[i, width:], ring[(frames_seen + i) % len(ring)]
        for k in range(width):
            later[k] = past[k]
        for k in range(width):
            row[k] = past[k] = _rounded(now[k])


@inner
def _layer(weights: Any, layer: int, count: int, work: Any) -> None:
    """From `work.rows` to `work.outputs`."""
    inputs, outputs = _SHAPES[layer, 0], _SHAPES[layer, 1]
    integer_product.multiply(work.rows, count, weights.matrices[_WEIGHT_STARTS[layer] :], (inputs, outputs), work.sums)
    gains, biases = weights.gains[layer], weights.biases[layer]
    for i in range(count):
        sums, results = work.sums[i], work.outputs[i]
        for k in range(outputs):
            results[k] = np.float32(sums[k]) * gains[k] + biases[k]


@inner
def _rounded(value: np.float32) -> np.int16:
    return np.int16(np.int32(np.rint(min(max(value * np.float32(_STEPS), -_LIMIT), _LIMIT))))


@inner
def _softmax(logits: NDArray, shares: NDArray) -> None:
    top, total = elementary.highest(logits, CLASSES), np.float32(0)
    for k in range(CLASSES):
        shares[k] = elementary.exp(max(logits[k] - top, np.float32(-30)))  # never subnormal, which is slow
        total += shares[k]
    scale = np.float32(1) / total
    for k in range(CLASSES):
        shares[k] *= scale
