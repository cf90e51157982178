import numpy as np
import pytest
import soundfile

from tests.dsp.sounds import conditioned, noise, random_cuts
from tests.practice.sounds import held, in_turn, tries_of
from tractd.dsp.frames import RATE
from tractd.dsp.frontend import frames_of
from tractd.practice.tries import LONGEST_FRAMES, TryCutter


def test_each_sound_is_one_try_with_its_own_samples():
    tries = tries_of(in_turn(held("AA"), held("IY"), held("EH")))
    np.testing.assert_allclose([one.span for one in tries], [(50, 100), (150, 200), (250, 300)], atol=8)
    for one in tries:
        np.testing.assert_allclose(frames_of(one.samples)["level_db"], one.frames["level_db"], atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_how_the_input_is_cut_makes_no_difference(seed):
    samples = conditioned(in_turn(held("AA"), held("IY"))[: -RATE // 2])
    whole, cutter = TryCutter(), TryCutter()
    expected = whole.push(samples) + whole.flush()
    found = [one for piece in random_cuts(samples, seed) for one in cutter.push(piece)] + cutter.flush()
    assert [one.span for one in found] == [one.span for one in expected]
    assert len(found) == 2
    np.testing.assert_equal([one.samples for one in found], [one.samples for one in expected])


def test_a_closure_does_not_end_a_try():
    assert len(tries_of(in_turn(np.concatenate([held("AA"), np.zeros(RATE // 8), held("EH", seconds=0.15)])))) == 1


def test_clicks_and_silence_are_no_tries():
    assert tries_of(in_turn(*[noise(0.01, -15)] * 4)) == tries_of(np.zeros(RATE)) == tries_of(np.zeros(1)) == []


def test_a_sound_that_goes_on_is_cut():
    tries = tries_of(in_turn(held("AA", seconds=13)))
    assert len(tries[0].frames) == LONGEST_FRAMES
    assert len(tries[0].samples) > LONGEST_FRAMES * 160


@pytest.mark.parametrize("word", ["m03er", "w07iy", "w11uh"])
def test_a_word_and_its_final_d_are_one_try(speech_data, word):
    samples = soundfile.read(speech_data / "vowels" / f"{word}.flac")[0]
    assert len(tries_of(in_turn(samples, samples, pause=0.25))) == 2
