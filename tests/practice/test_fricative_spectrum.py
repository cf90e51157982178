import numpy as np
import pytest
from scipy import signal

from tests.practice.sounds import hiss
from tractd.practice.fricative_spectrum import centroid_and_peak_hz

NOTHING = np.zeros(0)


@pytest.mark.parametrize("peak_hz", [4500, 5800])
def test_a_fan_that_was_heard_before_a_hiss_does_not_lower_its_centroid(peak_hz):
    sound = hiss(peak_hz, 0.3)
    before, during = signal.lfilter([1], [1, -0.8], np.random.default_rng(0).normal(0, 0.02, (2, len(sound))))
    true, _ = centroid_and_peak_hz(sound, NOTHING)
    assert centroid_and_peak_hz(sound + during, NOTHING)[0] < true - 400
    assert centroid_and_peak_hz(sound + during, before)[0] == pytest.approx(true, abs=200)
