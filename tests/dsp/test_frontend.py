import numpy as np
import pytest
import python_speech_features as features

from tests.dsp.sounds import analysed, conditioned, noise, random_cuts, speech, tone, vowel
from tractd.dsp import timbre
from tractd.dsp.frames import FRAME
from tractd.dsp.frontend import FrontEnd, frames_of

VOICE_FIELDS = ("f0", "formants", "spreads", "bandwidths", "amplitudes")


@pytest.mark.parametrize("length", [1, 399, 400, 401, 560, 16000, 50003])
def test_the_mfcc_is_that_of_python_speech_features(length):
    samples = np.concatenate([conditioned(speech()), np.zeros(3000)])[:length]
    expected = features.mfcc(samples, numcep=14, winfunc=np.hamming)
    np.testing.assert_allclose(frames_of(samples)["mfcc"], expected, rtol=0, atol=1e-6)


def test_timbre_and_level_match_their_definitions():
    samples = speech()
    windows = features.sigproc.framesig(features.sigproc.preemphasis(samples, 0.97), 400, 160, np.hamming)
    power, frames = features.sigproc.powspec(windows, 512), frames_of(samples)
    expected = np.column_stack([np.log(power.sum(axis=1)), np.log(power @ timbre.FILTERBANK.T) @ timbre.DCT])
    np.testing.assert_allclose(frames["timbre"], expected, atol=1e-4)
    assert frames["level_db"][100] == pytest.approx(10 * np.log10(np.mean(samples[16000:16400] ** 2)), abs=1e-4)


def test_cuts_make_no_difference_and_flush_starts_afresh():
    samples, front_end = conditioned(speech()), FrontEnd()
    whole = frames_of(samples)
    for pieces in (random_cuts(samples, 0), random_cuts(samples, 1), samples.reshape(-1, 160)):
        frames = np.concatenate([*map(front_end.push, pieces), front_end.flush()])
        for name in FRAME.names:
            np.testing.assert_allclose(frames[name].astype(float), whole[name], rtol=1e-5, atol=1e-9, err_msg=name)


def test_a_frame_comes_with_its_last_sample():
    front_end = FrontEnd(first_frame=7)
    indices = [front_end.push(np.zeros(count))["index"].tolist() for count in (0, 399, 1, 159, 1)]
    assert indices == [[], [], [7], [], [8]]
    assert len(front_end.flush()) == len(front_end.flush()) == 0


def hostile(rng):
    """A quarter of a second of something that is not a voice, or not only one."""
    choices = [
        lambda: np.zeros(4000),
        lambda: tone(rng.uniform(20, 8000), 0.25),
        lambda: np.sign(tone(rng.uniform(50, 900), 0.25)),
        lambda: tone(rng.uniform(100, 800), 0.25) + tone(rng.uniform(100, 4000), 0.25),
        lambda: np.arange(4000) % rng.integers(2, 300) == 0,
        lambda: np.clip(30 * vowel(seconds=0.25), -1, 1),
        lambda: np.where(rng.random(4000) < 0.1, rng.choice([np.nan, np.inf, -1e30]), vowel(seconds=0.25)),
        lambda: noise(0.25, 0),
    ]
    return rng.choice(choices)() * 10 ** rng.choice([0, 0, 0, -2, 4, -9, -42.0])


@pytest.mark.parametrize("seed", range(4))
def test_every_field_is_sound_whatever_comes_in(seed):
    rng = np.random.default_rng(seed)
    frames = analysed(np.concatenate([hostile(rng) for _ in range(100)]), rng.choice([8000, 16000, 22050]))
    voiced = frames[frames["voiced"]]
    assert len(voiced) > 50
    assert all(np.isfinite(frames[name]).all() for name in ("mfcc", "timbre", "level_db"))
    assert all(np.isfinite(voiced[name]).all() for name in VOICE_FIELDS)
    assert all(np.isnan(frames[name][~frames["voiced"]]).all() for name in VOICE_FIELDS)
    assert all(voiced[name].min() > 0 for name in ("f0", "formants", "spreads", "bandwidths"))
    assert (np.diff(voiced["formants"]) > 0).all() and voiced["formants"].max() < 8000
    assert frames["level_db"].min() >= -120 and (np.abs(frames["second_part"] - 0.5) <= 0.5).all()
    for name in ("phones", "phones_ahead", "phones_behind"):
        np.testing.assert_allclose(frames[name].sum(axis=1), 1, atol=1e-5)
