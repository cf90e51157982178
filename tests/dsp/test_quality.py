import numpy as np
import pytest

from tests.dsp.sounds import conditioned, noise, speech
from tractd.dsp.frontend import frames_of
from tractd.dsp.quality import assess


@pytest.mark.parametrize(
    ("change", "faults"),
    [
        (lambda x: x, set()),
        (lambda x: x / np.abs(x).max(), set()),
        (lambda x: x / 50, {"too_quiet"}),
        (lambda x: np.clip(10 * x, -1, 1), {"clipped"}),
        (lambda x: np.concatenate([x, noise(12, -66)]), {"mostly_silence"}),
        (lambda x: np.concatenate([np.clip(10 * x, -1, 1), np.zeros(10**6)]), {"clipped", "mostly_silence"}),
    ],
)
def test_faults_are_named(change, faults):
    samples = conditioned(change(speech()))
    quality = assess(samples, frames_of(samples))
    assert {name for name, value in quality._asdict().items() if value is True} == faults
    assert 2 < quality.speech_seconds < 3.3


@pytest.mark.parametrize("length", [0, 16000])
def test_nothing_at_all(length):
    assert assess(np.zeros(length), frames_of(np.zeros(length))) == (0, True, False, True, False)
