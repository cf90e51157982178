import numpy as np
import pytest

from tests.dsp.sounds import HIGH_VOWELS, analysed, noise, sung, tone, vowel
from tractd.dsp.frames import RATE


def in_a_room(samples):
    return np.pad(samples, RATE // 4) + noise(len(samples) / RATE + 0.5, -70)


def beep(hz):
    """As a small loudspeaker plays it, with overtones."""
    return tone(hz, 0.5) + tone(2 * hz, 0.5, -55) + tone(3 * hz, 0.5, -60)


@pytest.mark.parametrize("name", ["i", "u"])
@pytest.mark.parametrize("db_per_octave", [-12, -18])
def test_a_soft_high_vowel_is_a_voice(name, db_per_octave):
    for f0 in np.geomspace(250, 700, 12):
        frames = analysed(sung(HIGH_VOWELS[name], f0, db_per_octave))[35:75]
        assert np.abs(frames["f0"] / f0 - 1).max() < 0.03, f0


@pytest.mark.parametrize("hz", [120, 262, 440, 697, 880, 1000, 1400, 2000])
def test_a_beep_with_overtones_is_not(hz):
    assert not analysed(in_a_room(beep(hz)))["speech"].any()


def test_nor_is_a_tune_of_beeps():
    tune = np.concatenate([np.pad(beep(hz)[:2400], (0, 480)) for hz in (440, 494, 523, 440, 659, 880)])
    assert not analysed(in_a_room(tune))["speech"].any()


@pytest.mark.parametrize("hz", [300, 600, 1200])
def test_nor_is_a_whistle_that_wavers(hz):
    pitch = hz * (1 + 0.03 * np.sin(2 * np.pi * 5 * np.arange(2 * RATE) / RATE))
    assert not analysed(in_a_room(0.1 * np.sin(np.cumsum(2 * np.pi * pitch / RATE))))["speech"].any()


def test_a_beep_straight_after_a_voice_is_soon_unvoiced():
    assert not analysed(in_a_room(np.concatenate([vowel(f0=220), beep(440)])))["voiced"][85:120].any()
