"""Fits small networks of rectified linear layers, by back-propagation and Adam."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

type Layers = list[NDArray]  # each (inputs + 1, outputs), with the bias as its last row


def random_layers(sizes: Sequence[int], rng: np.random.Generator) -> Layers:
    """With that many inputs, hidden units and outputs. The outputs start small."""
    layers = [rng.normal(0, n**-0.5, (n + 1, m)).astype(np.float32) for n, m in itertools.pairwise(sizes)]
    layers[-1] *= 0.1
    return layers


def gradients(layers: Layers, rows: NDArray, output_slopes: Callable[[NDArray], NDArray]) -> Layers:
    """Back-propagation of a loss whose slopes (rows, outputs) are this function of the outputs."""
    inputs = [rows]
    for layer in layers[:-1]:
        inputs.append(np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0))
    slope = output_slopes(inputs[-1] @ layers[-1][:-1] + layers[-1][-1])
    result = []
    for layer, x in zip(layers[::-1], inputs[::-1], strict=True):
        result.append(np.vstack([x.T @ slope, slope.sum(axis=0)]))
        if x is not rows:
            slope = slope @ layer[:-1].T * (x > 0)
    return result[::-1]


def descend(
    layers: Layers,
    batch_gradients: Callable[[], Layers],
    steps: int,
    top_rate: float,
    weight_decay: float,
    count: Callable[[int, int], None],
) -> None:
    """In place: Adam with decoupled weight decay, and a rate that falls to zero."""
    moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]
    for step in range(steps):
        rate = top_rate * min(1, (step + 1) / 200) * (1 - step / steps)
        for layer, slope, (mean, square) in zip(layers, batch_gradients(), moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            layer -= rate * (mean / (np.sqrt(square) + 1e-8) + weight_decay * layer)
        count(step + 1, steps)
