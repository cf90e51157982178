"""Fits the formant network: to synthetic voices, and then to those together with the /r/ of real speech.

Real speech has no known formants, but its phone labels say where F3 is low and where it is not. That settles frames
in which F3 has merged with F2, and which synthetic voices alone leave in doubt.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tractd.dsp import formant_network
from tractd.models.contracts import Progress
from tractd.training.formant_examples import Examples, real_examples, synthetic_examples
from tractd.training.perceptron import Layers, descend, gradients, random_layers

EXAMPLES = 1_000_000  # 250 MB
_PASSES, _LEARNING_RATE = 40, 3e-3
_REAL_PASSES, _REAL_LEARNING_RATE = 8, 1e-3  # counted over the synthetic examples too
_BATCH, _RHOTIC_BATCH, _PLAIN_BATCH = 512, 48, 160  # /r/ gets about three times its share of real speech
_BOUND_WEIGHT = 3.0  # a broken bound counts for this many synthetic errors of one unit
_WEIGHT_DECAY = 0.05


def train_formant_network(
    recordings: Sequence[Path], out: Path, seed: int, progress: Progress, examples: int = EXAMPLES
) -> None:
    """Write the network's weights to `out`. Without aligned `recordings`, it hears synthetic voices alone."""
    rng = np.random.default_rng(seed)
    synthetic = synthetic_examples(rng, examples, progress)
    layers = random_layers(formant_network.SIZES, rng)

    def synthetic_gradients() -> Layers:
        cues, targets = _batch(rng, synthetic, _BATCH)
        return gradients(layers, cues, partial(error_slopes, targets=targets))

    steps = examples // _BATCH
    descend(
        layers,
        synthetic_gradients,
        _PASSES * steps,
        _LEARNING_RATE,
        _WEIGHT_DECAY,
        partial(progress, "Fitting synthetic voices"),
    )
    if recordings:
        rhotic, plain = real_examples(rng, recordings, np.concatenate(layers, axis=None), progress)

        def all_gradients() -> Layers:
            low, high = _batch(rng, rhotic, _RHOTIC_BATCH), _batch(rng, plain, _PLAIN_BATCH)
            slopes = partial(bound_slopes, most=low.targets, least=high.targets)
            real = gradients(layers, np.vstack([low.cues, high.cues]), slopes)
            return [a + b for a, b in zip(synthetic_gradients(), real, strict=True)]

        descend(
            layers,
            all_gradients,
            _REAL_PASSES * steps,
            _REAL_LEARNING_RATE,
            _WEIGHT_DECAY,
            partial(progress, "Fitting real /r/"),
        )
    with out.open("wb") as file:
        np.savez(file, weights=np.concatenate(layers, axis=None), format_version=formant_network.FORMAT_VERSION)


def error_slopes(outputs: NDArray, targets: NDArray) -> NDArray:
    """Of the mean of |error| / √scale + √scale, which is least where the scale is the mean absolute error.

    Unlike the Laplace likelihood, this loss does not let easy frames drown out hard ones.
    """
    centres, log_scales = np.hsplit(outputs, 2)
    errors, roots = centres - targets, np.exp(log_scales / 2)
    return np.hstack([np.sign(errors) / roots, (roots - np.abs(errors) / roots) / 2]) / len(outputs)


def bound_slopes(outputs: NDArray, most: NDArray, least: NDArray) -> NDArray:
    """Of the distance by which F3 is above `most` in the first rows, and below `least` in the rest."""
    slopes = np.zeros_like(outputs)
    slopes[: len(most), 2] += outputs[: len(most), 2] > most
    slopes[len(most) :, 2] -= outputs[len(most) :, 2] < least
    return slopes * (_BOUND_WEIGHT / _BATCH)


def _batch(rng: Generator, examples: Examples, size: int) -> Examples:
    rows = rng.integers(len(examples.cues), size=size)
    return Examples(examples.cues[rows].astype(np.float32), examples.targets[rows])
