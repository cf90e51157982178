import numpy as np
import pytest

from tractd.models.articulation import acoustics, load_reference, tract
from tractd.training import tract_reference

SHAPES = np.random.default_rng(0).uniform(-3, 3, (200, 7))


def test_a_uniform_tube_has_quarter_wave_resonances():
    tube = acoustics.Tubes(np.full((1, 10), 1.75), np.full((1, 10), 0.02))  # too narrow to radiate much
    hertz = np.arange(200.0, 3000)[None]
    gain = 1 / np.abs(acoustics.inverse_transfer(tube, hertz))[0]
    peaks = hertz[0, 1:-1][(gain[1:-1] > gain[:-2]) & (gain[1:-1] > gain[2:])]
    assert peaks == pytest.approx(np.hypot([500, 1500, 2500], acoustics.WALL_HZ), rel=0.01)


@pytest.mark.parametrize("size", tract.SIZES.values())
def test_formants_are_the_peaks_of_the_transfer_function(size):
    shapes = np.array([tract.VOWELS[ipa] for ipa in "ɛɑouyə"])
    hertz, decibels = acoustics.formants(shapes, size, count=3)
    sweep = hertz[..., None] + np.arange(-80, 81)
    flow = acoustics.inverse_transfer(acoustics.tubes(shapes, size), sweep.reshape(len(shapes), -1))
    gains = -20 * np.log10(np.abs(flow)).reshape(sweep.shape)
    assert (np.abs(gains.argmax(axis=2) - 80) < 0.01 * hertz).all()
    assert decibels == pytest.approx(gains.max(axis=2), abs=0.3)


def test_the_corner_vowels_sound_as_they_should_and_rise_in_smaller_tracts():
    shapes = np.array([tract.VOWELS[ipa] for ipa in "iɑu"])
    man, woman, child = (acoustics.formants(shapes, size, count=2)[0] for size in tract.SIZES.values())
    assert man == pytest.approx(np.array([[270, 2290], [730, 1250], [300, 870]]), rel=0.1)
    assert (man < woman).all() and (woman < child).all()


def test_measures_agree_with_the_outline():
    outline = 10 * tract.tongue(SHAPES)[:, tract.LINES >= 18]
    weights = np.exp(outline[..., 1] / 2)
    x, y = (np.average(outline[..., axis], axis=1, weights=weights) for axis in (0, 1))
    walls = 10 * (tract.ORIGINS + tract.WALL[:, None] * tract.DIRECTIONS)
    gaps = np.linalg.norm(walls - 10 * tract.tongue(SHAPES), axis=-1)[:, [30 - 6, 20 - 6]]
    assert tract.measures(SHAPES) == pytest.approx(np.column_stack([10 * tract.lips(SHAPES), y, -x, gaps]))
    assert (outline[..., 1].max(axis=1) - y).max() < 2.5
    assert tract.measures(tract.REST[None])[0, 0] == 0


def test_training_rebuilds_the_bundled_reference(reference, tmp_path, monkeypatch):
    monkeypatch.setattr(tract_reference, "SHAPES", 4000)
    tract_reference.train_tract_reference(tmp_path / "reference.npz", 1, lambda *_: None)
    rebuilt = load_reference(tmp_path / "reference.npz")
    assert rebuilt.fingerprint != reference.fingerprint
    for ipa, (shape, hertz) in rebuilt.landmarks().items():
        assert hertz == pytest.approx(reference.landmarks()[ipa][1])
        assert shape == pytest.approx(reference.landmarks()[ipa][0], abs=0.4)
