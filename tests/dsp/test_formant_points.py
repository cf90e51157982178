import numpy as np
import pytest

from tests.dsp.sounds import VOWELS, conditioned, vowel
from tractd.dsp.formant_points import measure
from tractd.dsp.frontend import frames_of

SPAN = np.array([[0.1, 0.4]])
UNKNOWN = np.full((1, 5, 3), np.nan)


@pytest.fixture
def heard():
    samples = conditioned(vowel())
    return samples, frames_of(samples), frames_of(samples)


def test_a_stray_frame_at_the_point_is_outvoted(heard):
    samples, *runs = heard
    clean = measure(samples, runs, SPAN, UNKNOWN)
    runs[0]["formants"][23:25, 1], runs[0]["f0"][23:25] = 1000, 240
    spoiled = measure(samples, runs, SPAN, UNKNOWN)
    np.testing.assert_allclose(spoiled.formants, clean.formants, rtol=0.01)
    np.testing.assert_allclose(spoiled.f0, clean.f0, rtol=0.01)


def test_the_speakers_usual_vowel_settles_a_dispute_but_draws_no_value(heard):
    samples, *runs = heard
    clean, usual = measure(samples, runs, SPAN, UNKNOWN).formants, np.tile(VOWELS["e"], (1, 5, 1)) * 1.1
    np.testing.assert_allclose(measure(samples, runs, SPAN, usual).formants, clean, rtol=0.002)
    runs[0]["formants"][:, 1] /= 2
    runs[0]["spreads"][:, 1] /= 3  # and sure of it
    assert (measure(samples, runs, SPAN, UNKNOWN).formants[..., 1] < 1200).all()
    np.testing.assert_allclose(measure(samples, runs, SPAN, usual).formants, clean, rtol=0.02)


def test_a_point_far_from_any_voicing_has_no_value():
    samples = conditioned(np.concatenate([vowel(seconds=0.2), np.zeros(8000)]))
    points = measure(samples, (frames_of(samples),) * 2, np.array([[0.0, 0.5], [0.4, 0.401]]), UNKNOWN.repeat(2, 0))
    assert np.isfinite(points.formants[..., 0]).tolist() == [[True] * 3 + [False] * 2, [False] * 5]
    assert points.voiced_share == pytest.approx([0.4, 0], abs=0.05)
