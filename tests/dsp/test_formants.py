import csv

import numpy as np
import pytest
import soundfile
from scipy import linalg, signal

from tests.dsp.sounds import VOWELS, analysed, noise, speech, vowel
from tractd.dsp import poles
from tractd.dsp.frames import FRAMES_PER_SECOND, RATE, centre_seconds
from tractd.text.textgrid import read_tier, textgrid_of

TALKERS = {"man": (110, 1.0), "woman": (200, 1.17), "child": (260, 1.38)}


def assert_near(found, formants, f0, scale, share=0.04):
    """Harmonics sample the spectrum, so a formant is only known to a part of their spacing."""
    truth = scale * np.array([*formants, 3500])[: found.shape[1]]
    assert (np.abs(np.median(found, axis=0) - truth) < share * truth + f0 / 4).all()


@pytest.mark.parametrize("talker", TALKERS)
@pytest.mark.parametrize("name", VOWELS)
def test_held_vowels(talker, name):
    assert_near(analysed(vowel(VOWELS[name], *TALKERS[talker]))["formants"][5:-1], VOWELS[name], *TALKERS[talker])


@pytest.mark.parametrize("talkers", [("man", "child"), ("child", "man")])
def test_a_new_talker_is_followed_within_a_tenth_of_a_second(talkers):
    first, second = (TALKERS[talker] for talker in talkers)
    samples = np.concatenate([*(vowel(formants, *first) for formants in VOWELS.values()), vowel(VOWELS["a"], *second)])
    assert_near(analysed(samples)["formants"][205:211, :3], VOWELS["a"], *second)


@pytest.mark.parametrize("talker", TALKERS)
@pytest.mark.parametrize(
    "formants", [(320, 950, 1350), (400, 1200, 1550), (470, 1350, 1680), (310, 700, 2300)], ids=["r", "ɹ", "ɝ", "w"]
)
def test_f3_drops_in_r_straight_after_a_nasal_and_not_in_w(talker, formants):
    sounds = (VOWELS["e"], (260, 1500, 2550), formants)
    found = analysed(np.concatenate([vowel(sound, *TALKERS[talker], seconds=0.2) for sound in sounds]))["formants"]
    assert np.median(found[41:46, 2]) == pytest.approx(TALKERS[talker][1] * formants[2], rel=0.12)


def test_noise_widens_the_spreads_and_leaves_the_clear_formants():
    clean, noisy = (analysed(vowel() + noise(0.5, level_db))[5:-1] for level_db in (-90, -26))
    assert_near(noisy["formants"][:, :2], VOWELS["e"], 120, 1)
    assert noisy["spreads"][:, 3].mean() > 1.5 * clean["spreads"][:, 3].mean()


def test_bandwidths_and_amplitudes():
    samples = vowel(f0=100, seconds=1)
    frames = analysed(samples)[5:-1]
    np.testing.assert_allclose(np.median(frames["bandwidths"], axis=0), [70, 110, 150, 190], rtol=0.5)
    power = 2 * np.abs(np.fft.rfft(samples) / len(samples)) ** 2
    harmonics_db = [10 * np.log10(power[hz - 50 : hz + 50].sum()) for hz in (500, 1800, 2500, 3500)]
    np.testing.assert_allclose(np.median(frames["amplitudes"], axis=0), harmonics_db, atol=3)


def test_telephone_audio_keeps_f1_and_f2():
    clean = analysed(speech())
    narrow = analysed(signal.resample_poly(speech(), 1, 2), 8000)
    assert (np.nanmedian(np.abs(narrow["formants"] / clean["formants"] - 1), axis=0)[:2] < 0.04).all()


def test_poles_agree_with_a_toeplitz_solver_and_numpy_roots():
    state = np.zeros(1, poles.STATE).view(np.recarray)[0]
    power = np.abs(np.fft.rfft(np.diff(vowel()[2000:2401]) * np.hamming(400), 512)) ** 2
    poles.fit(power, 1.0, state)
    predictor = np.append(1, -linalg.solve_toeplitz(state.lags[:-1], state.lags[1:]))
    np.testing.assert_allclose(state.predictor, predictor, atol=1e-3)
    roots = np.log(np.roots(predictor)) * state.top_hz / np.pi
    state.sought_hz[:] = np.add([*VOWELS["e"], 3500], 100)
    poles.find_nearest(state)
    for hz, *found in zip(VOWELS["e"], state.hz, state.bandwidths_hz, strict=False):
        root = roots[np.abs(roots.imag - hz).argmin()]
        np.testing.assert_allclose(found, (root.imag, -2 * root.real), atol=1)


def test_real_vowels_match_hand_corrected_tracks(speech_data):
    with (speech_data / "vowels" / "formants.csv").open() as table:
        rows = list(csv.DictReader(table))
    words = [soundfile.read(speech_data / "vowels" / f"{row['word']}.flac")[0] for row in rows]
    middles = [(float(row["start_ms"]) + float(row["end_ms"])) / 2000 for row in rows]
    times = np.cumsum([0, *map(len, words[:-1])]) / RATE + middles
    nearest = np.round((times - centre_seconds(0)) * FRAMES_PER_SECOND).astype(int)
    found = analysed(np.concatenate(words))["formants"][nearest, :3]
    truth = [[float(row[f"f{n}_50"] or "nan") for n in (1, 2, 3)] for row in rows]
    assert np.isfinite(found).mean() > 0.99
    assert (np.nanmean(np.abs(found - truth), axis=0) < (14, 35, 50)).all()


def test_f3_drops_in_real_r_and_not_in_other_vowels(speech_data):
    rhotic, plain = [], []
    for path in sorted((speech_data / "timit").glob("*.flac")):
        frames = analysed(soundfile.read(path)[0])
        frames = frames[frames["voiced"]]
        times, f3 = centre_seconds(frames["index"]), {}
        for start, end, label in read_tier(textgrid_of(path), "phones"):
            if (middle := np.abs(times - (start + end) / 2) < (end - start) / 4 + 0.005).any():
                f3.setdefault(label, []).append(np.median(frames["formants"][middle, 2]))
        vowels = np.concatenate([f3[label] for label in ("iy", "ih", "ix", "ae", "ah")])
        rhotic.extend(np.concatenate([f3.get(label, []) for label in ("r", "er", "axr")]) / np.median(vowels))
        plain.extend(vowels / np.median(vowels))
    assert np.mean(np.array(rhotic) > 0.9) < 0.05 and np.mean(np.array(plain) < 0.8) < 0.05
