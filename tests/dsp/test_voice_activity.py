import numpy as np
import pytest
from scipy import signal

from tests.dsp.sounds import VOWELS, analysed, noise, tone, vowel

NOT_SPEECH = {
    "digital silence": lambda: np.zeros(16000),
    "white noise": lambda: noise(20, -20),
    "brown noise": lambda: signal.lfilter([0.1], [1, -0.995], noise(20, -20)),
    "hum": lambda: tone(50, 2) + tone(100, 2, -50) + tone(150, 2, -40) + noise(2, -70),
    **{f"{hz} Hz": lambda hz=hz: tone(hz, 1) for hz in (100, 150, 220, 440, 1000, 3000)},
    "a beep in a room": lambda: np.concatenate([np.zeros(8037), tone(440, 0.5), np.zeros(7963)]) + noise(1.5, -50),
}


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_silence_noise_and_tones_are_not_speech(name):
    frames = analysed(NOT_SPEECH[name]())
    assert not frames["voiced"].any() and not frames["speech"].any()


def test_a_burst_of_noise_may_pass_for_an_f_but_not_for_long():
    frames = analysed(noise(10, -10) * (np.arange(160000) % 8000 < 3000))
    assert not frames["voiced"].any() and frames["speech"][200:].mean() < 0.03


@pytest.mark.parametrize("level_db", [-70, -50, -40])
def test_steady_noise_does_not_delay_the_first_word(level_db):
    frames = analysed(np.concatenate([np.zeros(80000), vowel()]) + noise(5.5, level_db))
    assert not frames["speech"][:497].any() and frames["speech"][504:545].all()


@pytest.mark.parametrize("level_db", [-10, -55])
def test_a_vowel_held_from_the_first_sample_is_never_swallowed(level_db):
    frames = analysed(np.tile(vowel(seconds=1, level_db=level_db), 60) + noise(60, level_db - 20))
    assert frames["voiced"][3:-1].all()


def test_nor_is_a_soft_vowel_held_straight_after_a_loud_one():
    samples = np.concatenate([np.zeros(16000), vowel(), vowel(VOWELS["u"], seconds=5, level_db=-36)])
    assert analysed(samples + noise(6.5, -70))["voiced"][160:-1].all()


@pytest.mark.parametrize("levels_db", [(-70, -35), (-35, -70)])
def test_the_floor_follows_the_noise(levels_db):
    word = np.concatenate([np.zeros(48000), vowel(level_db=levels_db[1] + 15), np.zeros(16000)])
    frames = analysed(np.concatenate([noise(3, levels_db[0]), word + noise(4.5, levels_db[1])]))
    assert frames["voiced"][603:648].all() and frames["speech"][612:640].all()
    assert not frames["speech"][:595].any() and not frames["speech"][660:].any()


def test_a_buzz_becomes_background_once_someone_talks_over_it():
    buzz = sum(tone(100 * k, 8, -50) for k in range(1, 9))
    frames = analysed(buzz + np.tile(np.concatenate([vowel(), np.zeros(8000)]), 8))
    assert frames["voiced"][703:748].all() and not frames["speech"][760:-1].any()


def test_a_consonant_after_a_vowel_is_speech_but_not_voiced():
    hiss = np.diff(noise(0.2, -30))
    frames = analysed(np.concatenate([noise(1, -70), vowel(), hiss, noise(1, -70)]))
    assert frames["speech"][107:168].all() and not frames["voiced"][153:].any() and not frames["speech"][180:].any()


def test_cracks_in_a_held_vowel_do_not_add_up_to_background():
    cracked = np.concatenate([vowel(seconds=0.4), noise(0.1, -20)])
    assert analysed(np.tile(cracked, 60))["voiced"][-45:-15].all()
