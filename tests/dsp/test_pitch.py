import numpy as np
import pytest

from tests.dsp.sounds import HIGH_VOWELS, VOWELS, analysed, creak, sung, vowel


@pytest.mark.parametrize("f0", [68, 90, 130, 210, 330, 480, 650])
def test_pitch_of_every_vowel(f0):
    for formants in VOWELS.values():
        found = analysed(vowel(formants, f0, scale=1 + f0 / 1500))["f0"][5:-1]
        assert np.abs(found / f0 - 1).max() < 0.05
        assert found.mean() == pytest.approx(f0, rel=0.01)


@pytest.mark.parametrize("pitches", [(100, 400), (400, 100), (110, 220), (220, 110)])
def test_a_leap_is_followed_at_once(pitches):
    found = analysed(np.concatenate([vowel(f0=f0, seconds=1) for f0 in pitches]))["f0"]
    assert np.abs(found[105:-1] / pitches[1] - 1).max() < 0.05


@pytest.mark.parametrize("name", HIGH_VOWELS)
def test_a_soprano_or_a_squeal_has_its_own_octave(name):
    for f0 in np.geomspace(700, 1400, 13):
        found = analysed(sung(HIGH_VOWELS[name], f0, -6))["f0"][35:75]
        assert np.abs(found / f0 - 1).max() < 0.03, f0


@pytest.mark.parametrize("name", VOWELS)
@pytest.mark.parametrize("damping", [0.6, 1])
def test_f1_ringing_in_creak_is_not_pitch(name, damping):
    rates = np.array([35, 50, 70])
    found = np.array([analysed(creak(VOWELS[name], f0, 0.1, damping))["f0"][35:75] for f0 in rates])
    assert np.isfinite(found).mean() > 0.3  # the slowest may never begin to be voiced
    assert np.nanmax(found) < 200
    assert np.nanmedian(np.abs(found / rates.clip(62)[:, None] - 1)) < 0.2


def test_a_dip_in_level_is_not_creak():
    samples = vowel(f0=230, seconds=1.5)
    samples[16000:] *= 1 + 0.5 * np.sin(2 * np.pi * 30 * np.arange(8000) / 16000)
    assert np.abs(analysed(samples)["f0"][5:-1] / 230 - 1).max() < 0.05
