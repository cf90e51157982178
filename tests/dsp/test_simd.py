"""Vectors, and the arithmetic that is built on them."""

import numpy as np
import pytest

from tractd.dsp import elementary, fourier, simd
from tractd.dsp.jit import kernel


def every_operation(values, pairs, out, sums):
    a, b = simd.load(values, (0, 3), 8), simd.load(values, (1, 0), 8)
    a += simd.zeros(len(b), np.float64) + 2
    simd.store(out, (0, 0), simd.maximum(a * b - 1 / b, 0.5) / a)
    simd.store(out, (1, 1), simd.interleave(simd.reverse(simd.odds(a)), simd.evens(simd.maximum(a, b))))
    out[2, 0], out[2, 1] = simd.total(a), simd.largest(b)
    simd.store(sums, 0, simd.pair_products(simd.load(pairs, 0, 8), simd.load(pairs, 8, 2)))


def test_compiled_vectors_do_what_numpy_does():
    compiled = kernel(every_operation)
    for rng in map(np.random.default_rng, range(5)):
        inputs = rng.normal(size=(2, 11)), rng.integers(-32767, 32768, 10, np.int16)
        expected, found = ((np.zeros((3, 10), np.float32), np.zeros(4, np.int32)) for _ in range(2))
        every_operation(*inputs, *expected)
        compiled(*inputs, *found)
        np.testing.assert_allclose(found[0], expected[0], rtol=1e-6)
        np.testing.assert_array_equal(found[1], expected[1])


@kernel
def logs_and_exponentials(logs, exponentials):
    for n in range(len(logs)):
        logs[n], exponentials[n] = elementary.log(logs[n]), elementary.exp(exponentials[n])


def test_the_logarithm_and_the_exponential_keep_their_stated_accuracy():
    exponents = np.append(np.random.default_rng(0).uniform(-700, 700, 20000), [-700, 0, 700, np.log(0.5) / 2])
    logs, exponentials = np.exp(exponents), exponents.copy()
    logs_and_exponentials(logs, exponentials)
    np.testing.assert_allclose(logs, exponents, rtol=0, atol=1e-12)
    np.testing.assert_allclose(exponentials, np.exp(exponents), rtol=1e-12)


@pytest.mark.parametrize("count", [8, 9, 16, 41])
def test_the_highest_is_found_at_any_place_up_to_the_count(count):
    assert [elementary.highest(row, count) for row in np.eye(count + 1)] == [1] * count + [0]


@pytest.mark.parametrize("size", [32, 128, 512])
def test_the_fourier_transform_is_numpys(size):
    window, spectrum = np.random.default_rng(size).standard_normal(size), np.zeros((2, size // 2 + 1))
    fourier.rfft(window, fourier.plan(size), np.zeros((2, *spectrum.shape)), spectrum)
    np.testing.assert_allclose(spectrum[0] + 1j * spectrum[1], np.fft.rfft(window), atol=1e-11)
