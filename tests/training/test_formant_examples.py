import numpy as np
import pytest

from tests.aligned import write
from tests.dsp.sounds import VOWELS, vowel
from tractd.dsp import formant_network
from tractd.errors import TractdError
from tractd.training.formant_examples import real_examples


def examples(tmp_path, er_formants):
    samples = np.concatenate([vowel(VOWELS["e"]), vowel(er_formants)])
    path = write(tmp_path / "a.wav", samples, {"phones": [(0, 0.5, "EH1"), (0.5, 1, "ER0")]})
    return real_examples(np.random.default_rng(0), [path], formant_network.load(), lambda *_: None)


def test_labels_bound_f3_by_the_speakers_own(tmp_path):
    rhotic, plain = examples(tmp_path, (470, 1350, 1680))
    assert len(rhotic.cues) == 25 and 5 < len(plain.cues) < 42
    for part, share in ((rhotic, 0.72), (plain, 0.82)):
        hz = np.exp(formant_network.TYPICAL_LOG_HZ[2] + formant_network.UNIT[2] * part.targets)
        np.testing.assert_allclose(hz, share * VOWELS["e"][2], rtol=0.03)


def test_an_accent_without_r_teaches_no_low_f3(tmp_path):
    with pytest.raises(TractdError, match="rhotic"):
        examples(tmp_path, (490, 1450, 2500))
