import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from tractd.dsp.audiofile import audio_files, read_mono
from tractd.dsp.frontend import frames_of
from tractd.dsp.phones import PHONES
from tractd.errors import TractdError
from tractd.models.articulation import DELAY_FRAMES, STATES, Mapper, tract
from tractd.models.articulation.adaptation import Voice
from tractd.models.articulation.vowel_space import VowelSpace
from tractd.models.contracts import Guess, Person, Turn

SCALES = {"man": 1.0, "woman": 1.17, "child": 1.38}


def guess(frame, name):
    return Guess(frame, True, name, 0.9, [])


def turn(frame, start, end, name):
    return Turn(frame, start, end, name, 1, teaches=name)


def mapper_with(reference, people, events=(), **options):
    mapper = Mapper(reference, **options)
    mapper.set_people(people)
    for event in events:
        mapper.push_event(event)
    return mapper


def vowels_of(reference, speech, person, talker):
    mapper = mapper_with(reference, {"them": person}, adapt=False, speaker="them")
    return np.array([mapper.push(speech.held(ipa, talker)).params[40] for ipa in "iɛɑu" if not mapper.flush()])


@pytest.fixture
def couple(reference, speech):
    return {name: Person([reference.describe(speech.babble(name, 1), None)]) for name in ("man", "woman")}


@pytest.mark.parametrize("talker", tract.SIZES)
@pytest.mark.parametrize("ipa", "iɑu")
def test_a_held_vowel_comes_back_near_the_shape_that_made_it(reference, speech, talker, ipa):
    result = Mapper(reference).push(speech.held(ipa, talker))
    errors = result.params[60, :7] - tract.VOWELS[ipa]
    assert np.sqrt(np.mean(errors**2)) < 0.35
    assert (np.abs(errors) < 2 * result.std[60, :7]).all()


@pytest.mark.parametrize("by_hand", [None, "man"])
@pytest.mark.parametrize("seed", range(3))
def test_random_cuts_give_the_same_result(reference, speech, couple, seed, by_hand):
    frames = speech.join(speech.babble("man"), speech.pause(0.5), speech.babble("child"), speech.babble("woman"))
    frames["index"][700:] += 25  # lost audio
    events = [guess(49, "man"), turn(419, 0, 400, "man"), guess(459, None), guess(899, "woman")]
    events += [turn(1269, 880, 1270, "woman")]
    whole, cut = (mapper_with(reference, couple, events, speaker=by_hand) for _ in range(2))
    expected = whole.push(frames)
    bounds = np.sort([0, *np.random.default_rng(seed).integers(len(frames), size=20 + 250 * seed), len(frames)])
    pieces = [cut.push(frames[start:end]) for start, end in pairwise(bounds)]
    assert [name for piece in pieces for name in piece.speaker] == expected.speaker
    assert np.allclose(np.vstack([piece.table for piece in pieces]), expected.table)
    whole.flush(), cut.flush()
    np.testing.assert_allclose(*(m.take_learned()["man"]["vowel_space"] for m in (whole, cut)))


def test_a_guess_acts_after_a_fixed_delay_or_at_once_if_late(reference, speech, couple):
    frames = speech.babble("man")
    mapper = mapper_with(reference, couple, [guess(49, "man"), Guess(59, False, None, 0, [])])
    assert mapper.push(frames[:200]).speaker == [None] * (49 + DELAY_FRAMES) + ["man"] * (151 - DELAY_FRAMES)
    mapper.push_event(guess(99, "woman"))
    assert mapper.push(frames[200:201]).speaker == ["woman"]


def test_only_a_turn_credits_speech_and_only_to_who_spoke(reference, speech, couple):
    frames = speech.join(speech.babble("man"), speech.babble("woman"), speech.babble("child"))
    mapper = mapper_with(reference, {name: Person([]) for name in couple}, [guess(9, "man")])  # never corrected
    mapper.push(frames)
    assert not mapper.take_learned()
    for event in [turn(400, 0, 399, None), turn(800, 399, 798, "woman"), turn(1197, 798, 1197, "nobody")]:
        mapper.push_event(event)
    mapper.flush()
    learned = mapper.take_learned()
    assert list(learned) == ["woman"] and not mapper.take_learned()
    reference.check([], learned["woman"])
    restarted = mapper_with(reference, {"woman": Person([], learned["woman"])}, speaker="woman")
    assert restarted.push(speech.pause(0.5)).scale[0] == pytest.approx(SCALES["woman"], abs=0.03)


def test_a_speaker_chosen_by_hand_gets_the_speech_whatever_the_identifier_says(reference, speech, couple):
    frames = speech.join(speech.babble("child"), speech.babble("man"))
    mapper = mapper_with(reference, couple, [guess(9, "woman"), turn(500, 0, 399, "woman")], speaker="child")
    result = mapper.push(frames[:399])
    assert set(result.speaker) == {"child"} and result.scale[-1] == pytest.approx(SCALES["child"], abs=0.06)
    mapper.speaker = None
    mapper.push(frames[399:])
    assert not mapper.take_learned()


@pytest.mark.parametrize("by_hand", [None, "woman"])
def test_a_turn_that_the_guard_refused_teaches_nobody(reference, speech, couple, by_hand):
    events = [guess(9, "woman"), Turn(399, 0, 399, "woman", 1), turn(798, 399, 798, "woman")]
    mapper = mapper_with(reference, {"woman": Person([])}, events, speaker=by_hand)
    frames = speech.join(speech.babble("man"), speech.babble("woman"))
    mapper.push(frames[:700])
    assert not mapper.take_learned()
    mapper.push(frames[700:])
    mapper.flush()
    learned = Voice.of(reference, Person([], mapper.take_learned()["woman"]))
    assert learned.scale == pytest.approx(SCALES["woman"], abs=0.03)


def test_a_numbered_voice_gets_its_own_model_back_at_once_and_is_never_saved(reference, speech):
    events = [Turn(399, 0, 399, None, 0, voice=1), Turn(798, 399, 798, None, 0, voice=2)]
    mapper = mapper_with(reference, {}, [*events, guess(810, None)._replace(voice=1)])
    scale = mapper.push(speech.join(speech.babble("man"), speech.babble("child"), speech.pause(1))).scale
    assert scale[[790, -1]] == pytest.approx([SCALES["child"], SCALES["man"]], rel=0.05)
    mapper.flush()
    assert not mapper.take_learned()


def test_without_adapting_nothing_is_learned(reference, speech, couple):
    mapper = mapper_with(reference, couple, [guess(69, "woman"), turn(299, 0, 300, "woman")], adapt=False)
    result = mapper.push(speech.babble("child"))
    assert set(result.scale[:99]) == {1} and len(set(result.scale[99:])) == 1
    assert not mapper.take_learned()


def test_a_removed_person_leaves_nothing_to_save(reference, speech, couple):
    mapper = mapper_with(reference, couple, [guess(9, "man"), turn(199, 0, 200, "man"), turn(399, 200, 399, "man")])
    mapper.push(speech.babble("man")[:300])
    mapper.set_people({"man": None})
    assert set(mapper.push(speech.babble("man")[300:]).speaker) == {None}
    mapper.flush()
    assert not mapper.take_learned()


def test_strangers_are_followed_within_seconds(reference, speech):
    talkers = ["man", "child", "man", "woman"]
    doubts = [guess(frame, name) for frame, name in enumerate(["unheard", None] * 2, -40)]
    mapper = mapper_with(reference, {"unheard": Person([])}, doubts)
    scale = mapper.push(speech.join(*map(speech.babble, talkers))).scale.reshape(len(talkers), -1)
    assert scale[:, 250] == pytest.approx([SCALES[talker] for talker in talkers], rel=0.05)


@pytest.mark.parametrize("ipa", "iɑu")
def test_five_minutes_of_a_wrong_vowel_is_not_adapted_away(reference, speech, couple, ipa):
    rng = np.random.default_rng(0)
    drill = speech.join(np.resize(speech.held(ipa, "woman")[10:70], 30_000))
    slips = rng.normal(0, 0.3, (len(drill), 4)) * (rng.random((len(drill), 1)) < 0.02)
    drill["formants"] *= np.exp(rng.normal([0.15, -0.1, 0, 0], 0.02, slips.shape) + slips)
    turns = [turn(start + 1000, start, start + 1000, "woman") for start in range(0, len(drill), 1000)]
    mapper = mapper_with(reference, couple, turns)
    mapper.push(drill)
    after = couple["woman"]._replace(learned=mapper.take_learned()["woman"])
    moved = vowels_of(reference, speech, after, "woman") - vowels_of(reference, speech, couple["woman"], "woman")
    assert np.abs(moved).max() < 0.2


def test_what_is_learned_stays_bounded_and_follows_a_growing_child(reference, speech):
    mapper = Mapper(reference, speaker="them")
    young, older = (np.tile(speech.babble(talker), count) for talker, count in [("child", 10), ("woman", 80)])
    for start in range(0, len(young) + len(older), 200):
        mapper.push_event(turn(start + 200, start, start + 200, "them"))
    assert mapper.push(speech.join(young, older)).scale[-1] == pytest.approx(SCALES["woman"], abs=0.03)
    assert mapper.take_learned()["them"]["vowel_space"][:, 0].max() < 1000


def test_vowels_that_are_never_said_again_fade_to_nothing_and_the_profile_stays_valid(reference, speech):
    space, later = (VowelSpace.of(frames[frames["voiced"]]) for frames in map(speech.babble, ["child", "man"]))
    for _ in range(200):
        space = space.absorb(later, memory=15)
    assert np.array_equal(space.sums.any(axis=1), later.sums.any(axis=1))
    reference.check([], space.arrays())


def test_a_change_of_model_does_not_jump(reference, speech, couple):
    result = mapper_with(reference, couple, [guess(-30, "man"), guess(10, "woman")]).push(speech.held("ɑ", "man"))
    assert np.abs(result.params[60] - result.params[35]).max() > 0.5
    assert np.abs(np.diff(result.params[30:70], axis=0)).max() < 0.15


def test_a_pause_is_held_then_rests_with_the_lips_closed(reference, speech):
    result = Mapper(reference).push(speech.join(speech.pause(0.5), speech.held("a", "man")[:60], speech.pause(0.5)))
    states = np.array(STATES)[result.state]
    assert list(states[np.r_[True, states[1:] != states[:-1]]]) == ["rest", "tracked", "held", "rest"]
    last = np.flatnonzero(states == "tracked")[-1]
    assert result.params[last + 3] == pytest.approx(result.params[last])
    assert result.std[last + 10].mean() > 1.3 * result.std[last].mean()
    assert result.measures[states == "rest", 0].max() == 0 and result.measures[last, 0] > 10
    assert result.mouth_open[last] > 0.8 and result.mouth_open[last + 20 :].max() < 0.05
    assert result.visemes[states == "rest", 0].min() > 0.999 and result.visemes[last, 0] < 0.5


def test_tones_noise_and_zeros_give_finite_output_and_teach_nothing(reference):
    tone = 0.3 * np.sin(2 * np.pi * 220 * np.arange(8000) / 16000)
    sound = np.concatenate([np.zeros(8000), tone, np.zeros(8000), np.random.default_rng(0).normal(0, 0.2, 8000)])
    mapper = Mapper(reference, speaker="them")
    mapper.push_event(turn(200, 0, 200, "them"))
    result = mapper.push(frames_of(sound.astype(np.float32)))
    mapper.flush()
    assert np.isfinite(result.table).all() and not mapper.take_learned()


def test_real_women_have_a_larger_scale_than_real_men(reference, speech_data):
    def scale(talker):
        words = [read_mono(path, 10) for path in audio_files(speech_data / "vowels") if path.name.startswith(talker)]
        return Mapper(reference).push(frames_of(np.concatenate(words))).scale[-1]

    assert 1.1 < scale("w01") / scale("m01") < 1.35


def test_the_compiled_path_settles_on_the_general_regressions_answer(reference, speech, couple):
    given = [*couple["woman"].given, reference.describe(speech.held("i", "woman"), "ee")]
    frames = speech.join(speech.held("e", "woman")[[40] * 90])
    frames["phones"] = frames["phones_ahead"] = np.array(PHONES) == "EY"
    result = mapper_with(reference, {"her": Person(given)}, adapt=False, speaker="her").push(frames)
    calibration = reference.calibration(given)
    warp = reference.input_warp(calibration, Voice.of(reference, Person(given)).warp)
    mean, variance = calibration.regression(warp).estimate(np.log(frames["formants"][:1, :3], dtype=float))
    assert result.params[-1] == pytest.approx([*mean[0], tract.VELUM_CLOSED])
    assert result.std[-1, :7] == pytest.approx(np.sqrt(variance[0]), abs=0.1)
    assert result.measures[-1] == pytest.approx(tract.measures(mean)[0])


def test_frames_in_any_layout_need_one_compilation_and_a_reference_needs_none(reference, speech, monkeypatch):
    frames, mapper = speech.babble("man"), Mapper(reference, adapt=False)
    monkeypatch.setattr("tractd.dsp.jit._entry", lambda *_: pytest.fail("another compilation"))
    for block in (frames[:9], np.frombuffer(frames[9:20].tobytes(), frames.dtype), frames[20::2]):
        assert list(mapper.push(block).index) == list(block["index"])
    code = "import sys, tractd.models.articulation as a; a.load_reference(); sys.exit('llvmlite' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "damage", [lambda a: a[1:], lambda a: a * np.nan, lambda a: -a, lambda a: a * 1e300, lambda a: a.astype(str)]
)
def test_damaged_learning_is_refused(reference, couple, damage):
    with pytest.raises(TractdError, match="damaged"):
        reference.check([], {"vowel_space": damage(couple["man"].given[0]["vowel_space"])})
