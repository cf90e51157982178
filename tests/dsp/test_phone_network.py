import numpy as np
import pytest
from scipy import signal

from tests.dsp.sounds import analysed, conditioned, hiss, noise, speech
from tractd.dsp import integer_product, phone_network
from tractd.dsp.audiofile import read_mono
from tractd.dsp.frames import RATE
from tractd.dsp.frontend import frames_of
from tractd.dsp.jit import kernel
from tractd.dsp.phones import INDEX
from tractd.models.articulation import tract
from tractd.models.articulation.synthesis import synthesise


@kernel
def multiply(rows, count, packed, inputs, outputs, sums):
    integer_product.multiply(rows, count, packed, (inputs, outputs), sums)


@pytest.mark.parametrize(("count", "inputs", "outputs"), [(1, 2, 16), (7, 96, 48), (8, 256, 32)])
def test_the_integer_product_is_exact_even_at_the_limits(count, inputs, outputs):
    rng = np.random.default_rng(count)
    rows, matrix = rng.integers(-32767, 32768, (8, 300), np.int16), rng.integers(-127, 128, (inputs, outputs), np.int8)
    rows[0], matrix[:, 0] = -32767, 127
    sums = np.zeros((8, 64), np.int32)
    multiply(rows, count, integer_product.pack(matrix), *matrix.shape, sums)
    assert np.array_equal(sums[:count, :outputs], rows[:count, :inputs].astype(np.int64) @ matrix)
    assert not sums[:, outputs:].any()


def test_the_phones_depend_on_neither_the_gain_nor_later_sound():
    samples = conditioned(speech())
    whole = frames_of(samples)["phones"]
    np.testing.assert_allclose(frames_of(samples / 50)["phones"], whole, atol=0.02)
    assert np.array_equal(frames_of(samples[:16080])["phones"], whole[:99])


def test_with_the_network_off_the_rest_of_a_frame_is_the_same():
    samples = conditioned(speech())
    full, bare = frames_of(samples), frames_of(samples, phone_network.OFF)
    for name in ("mfcc", "voiced", "formants"):
        np.testing.assert_array_equal(bare[name], full[name])
    assert not bare["phones"].any() and bare["speech"][bare["voiced"]].all()


def held(sound):
    return analysed(np.pad(sound, RATE // 2) + noise(len(sound) / RATE + 1, -70, seed=1))


@pytest.mark.parametrize(("peak_hz", "phones"), [(6000, ("S", "Z")), (3000, ("SH", "ZH"))])
def test_a_held_sibilant_is_speech_to_its_end(peak_hz, phones):
    frames = held(hiss(peak_hz, 3))
    assert frames["speech"][62:345].all() and not frames["voiced"].any()
    assert not frames["speech"][:47].any() and not frames["speech"][365:].any()
    assert frames["phones"][250:345, [INDEX[phone] for phone in phones]].sum(axis=1).mean() > 0.7
    assert np.isnan(frames["sibilant_peak"][~frames["speech"]]).all()


def test_the_sibilant_measures_pass_smoothly_from_sh_to_s():
    for peak_hz in range(3000, 6600, 700):
        sound = hiss(peak_hz, 1)
        frames = held(sound)[70:145]
        hz, density = signal.welch(sound, RATE)
        band = (hz > 1000) & (hz < 7600)
        assert np.median(frames["sibilant_peak"]) == pytest.approx(peak_hz, rel=0.05)
        assert np.median(frames["sibilant_centroid"]) == pytest.approx(np.average(hz, weights=density * band), rel=0.02)


def test_a_vowel_has_no_sibilant_measures():
    frames = analysed(speech())
    vowels = frames["phones"][:, : INDEX["P"]].sum(axis=1) > 0.9
    assert vowels.sum() > 30 and np.isnan(frames["sibilant_centroid"][vowels]).all()


@pytest.mark.parametrize(
    ("kind", "most"), [("clock-tick", 0.1), ("dog-bark", 0.05), ("baby-cry", 0.45), ("rooster", 0.05)]
)
def test_real_sounds_that_training_never_heard_are_seldom_speech(speech_data, kind, most):
    assert frames_of(read_mono(next((speech_data / "noise").glob(f"{kind}_4*")), 60))["speech"].mean() < most


@pytest.mark.parametrize("pitch_hz", [300, 350, 400])
@pytest.mark.parametrize("ipa", "iɛɑɔ")
def test_a_childs_held_vowel_is_not_taken_for_a_cry(ipa, pitch_hz):
    assert frames_of(synthesise(tract.VOWELS[ipa], 1.5, tract.SIZES["child"], pitch_hz))["speech"][30:145].all()


def test_single_words_on_the_telephone_are_speech(speech_data):
    telephone = signal.butter(8, (300, 3400), "bandpass", fs=RATE, output="sos")
    words = [read_mono(path, 10) for path in sorted((speech_data / "vowels").glob("*.flac"))[::10]]
    heard = [analysed(signal.sosfilt(telephone, np.pad(word, RATE // 2))) for word in words]
    assert np.mean([frames["speech"][frames["voiced"]].mean() > 0.5 for frames in heard]) > 0.85
