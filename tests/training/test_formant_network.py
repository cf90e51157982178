import itertools

import numpy as np
import pytest

from tests.dsp.sounds import VOWELS, conditioned, vowel
from tractd.dsp import formant_network
from tractd.dsp.frontend import FrontEnd
from tractd.training.formant_network import bound_slopes, error_slopes, train_formant_network
from tractd.training.perceptron import gradients


def outputs(layers, x):
    for layer in layers[:-1]:
        x = np.maximum(x @ layer[:-1] + layer[-1], 0)
    return x @ layers[-1][:-1] + layers[-1][-1]


def random_layers(rng):
    return [rng.normal(0, n**-0.5, (n + 1, m)) for n, m in itertools.pairwise(formant_network.SIZES)]


def test_the_network_that_runs_is_the_one_that_is_trained():
    rng = np.random.default_rng(0)
    layers, cues = random_layers(rng), rng.normal(size=(6, formant_network.CUES))
    work = np.zeros((), formant_network.LAYERS)
    work[0, :6, : formant_network.CUES] = cues
    formant_network.predict(formant_network.pack(np.concatenate(layers, axis=None)), 6, work)
    np.testing.assert_allclose(work[0, :6, :8], outputs(layers, cues), atol=1e-4)


def test_gradients_agree_with_differences():
    rng = np.random.default_rng(0)
    layers, cues, targets = random_layers(rng), rng.normal(size=(20, formant_network.CUES)), rng.normal(size=(20, 4))

    def loss(layers):
        centres, log_scales = np.hsplit(outputs(layers, cues), 2)
        return np.sum(np.abs(centres - targets) * np.exp(-log_scales / 2) + np.exp(log_scales / 2)) / len(cues)

    steps = [1e-7 * direction for direction in random_layers(rng)]
    expected = loss([layer + step for layer, step in zip(layers, steps, strict=True)]) - loss(layers)
    slopes = gradients(layers, cues, lambda outputs: error_slopes(outputs, targets))
    assert sum(map(np.vdot, slopes, steps, strict=False)) == pytest.approx(expected, rel=1e-3)


def test_a_short_training_already_tells_front_vowels_from_back(tmp_path):
    train_formant_network([], tmp_path / "network.npz", 0, lambda *_: None, examples=6000)
    front_end = FrontEnd(formant_weights=formant_network.load(tmp_path / "network.npz"))
    front, back = (np.nanmedian(front_end.push(conditioned(vowel(VOWELS[name])))["formants"][:, 1]) for name in "iu")
    assert front > 1.5 * back


def test_only_a_broken_bound_moves_f3():
    outputs = np.zeros((4, 8))
    slopes = bound_slopes(outputs, most=np.array([-1, 1]), least=np.array([-1, 1]))
    assert np.sign(slopes[:, 2]).tolist() == [1, 0, 0, -1] and not np.delete(slopes, 2, axis=1).any()
