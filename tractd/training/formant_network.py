"""Fits the formant network. It needs no recordings: every example is synthesised from the seed."""

import itertools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tractd.dsp import formant_network
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frames import HOP_SAMPLES, RATE, centre_seconds
from tractd.dsp.frontend import BATCH_FRAMES, FrontEnd
from tractd.training import synthetic_speech

EXAMPLES = 800_000  # 200 MB
_KEPT_SHARE = 0.6  # neighbouring frames teach much the same
_PASSES = 20
_BATCH = 512
_LEARNING_RATE = 3e-3
_WEIGHT_DECAY = 0.05
_PACES = (1.5, 1.5, 1.2, 1.0, 0.8, 0.4, 0.1)  # running speech, careful words and held vowels


def train_formant_network(
    out: Path, seed: int, progress: Callable[[str, int, int], None], examples: int = EXAMPLES
) -> None:
    """Write the network's weights to `out`. The front end reads `formant_network.BUNDLED_WEIGHTS`."""
    rng = np.random.default_rng(seed)
    layers = _fit(rng, *_examples(rng, examples, progress), progress)
    with out.open("wb") as file:
        np.savez(file, weights=np.concatenate(layers, axis=None), format_version=formant_network.FORMAT_VERSION)


def _examples(rng: Generator, count: int, progress: Callable[[str, int, int], None]) -> tuple[NDArray, NDArray]:
    """Cues (count, CUES) as the front end itself computes them, and the outputs (count, 4) that they should give."""
    cues, targets = np.empty((count, formant_network.CUES), np.float16), np.empty((count, 4), np.float32)
    done = 0
    while done < count:
        front_end, first_step = FrontEnd(formant_weights=np.zeros(formant_network.WEIGHTS, np.float32)), 0
        for _ in range(rng.integers(1, 3)):  # a second talker teaches it to let go of the first
            said = synthetic_speech.babble(
                rng, rng.uniform(1, 3), *synthetic_speech.talker(rng), pace=rng.choice(_PACES)
            )
            samples = Conditioner(RATE, 1).push(synthetic_speech.recorded(rng, said.samples))
            for block in np.array_split(samples, 1 + len(samples) // ((BATCH_FRAMES - 1) * HOP_SAMPLES)):
                frames = front_end.push(block)
                steps = (
                    np.round(centre_seconds(frames["index"]) * synthetic_speech.STEPS_PER_SECOND).astype(int)
                    - first_step
                )
                usable = frames["voiced"] & (steps >= 0) & np.isfinite(said.f0_hz[steps])
                kept = np.flatnonzero(usable & (rng.random(len(frames)) < _KEPT_SHARE))[: count - done]
                rows = slice(done, done + len(kept))
                cues[rows] = front_end.cues[kept]
                targets[rows] = (
                    np.log(said.formants_hz[steps[kept]]) - formant_network.TYPICAL_LOG_HZ
                ) / formant_network.UNIT
                done += len(kept)
            first_step += len(said.f0_hz)
        progress("Synthesising voices", done, count)
    return cues, targets


def _fit(rng: Generator, cues: NDArray, targets: NDArray, progress: Callable[[str, int, int], None]) -> list[NDArray]:
    """Adam with decoupled weight decay, and a rate that falls to zero."""
    layers = [
        rng.normal(0, n**-0.5, (n + 1, m)).astype(np.float32) for n, m in itertools.pairwise(formant_network.SIZES)
    ]
    layers[-1] *= 0.1
    moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]
    steps = _PASSES * len(cues) // _BATCH
    for step in range(steps):
        batch = rng.integers(len(cues), size=_BATCH)
        rate = _LEARNING_RATE * min(1, (step + 1) / 200) * (1 - step / steps)
        slopes = gradients(layers, cues[batch].astype(np.float32), targets[batch])
        for layer, slope, (mean, square) in zip(layers, slopes, moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            layer -= rate * (mean / (np.sqrt(square) + 1e-8) + _WEIGHT_DECAY * layer)
        progress("Fitting the formant network", step + 1, steps)
    return layers


def gradients(layers: list[NDArray], cues: NDArray, targets: NDArray) -> list[NDArray]:
    """Of the mean of |error| / √scale + √scale, which is least where the scale is the mean absolute error.

    Unlike the Laplace likelihood, this loss does not let easy frames drown out hard ones.
    """
    inputs = [cues]
    for layer in layers[:-1]:
        inputs.append(np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0))
    centres, log_scales = np.hsplit(inputs[-1] @ layers[-1][:-1] + layers[-1][-1], 2)
    errors, roots = centres - targets, np.exp(log_scales / 2)
    slope = np.hstack([np.sign(errors) / roots, (roots - np.abs(errors) / roots) / 2]) / len(cues)
    result = []
    for layer, x in zip(layers[::-1], inputs[::-1], strict=True):
        result.append(np.vstack([x.T @ slope, slope.sum(axis=0)]))
        if x is not cues:
            slope = slope @ layer[:-1].T * (x > 0)
    return result[::-1]
