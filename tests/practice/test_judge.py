from contextlib import suppress
from itertools import product

import numpy as np
import pytest
import soundfile
from scipy import signal

from tests.practice.sounds import FORMANTS, VOICES, held, hiss, in_turn, judged, timit_words, tries_of
from tractd.dsp.frames import RATE
from tractd.dsp.phones import INDEX, PHONES
from tractd.errors import TractdError
from tractd.practice.contrasts import CONTRASTS
from tractd.practice.judge import judge, target_model, why_not_a_try
from tractd.practice.targets import TARGETS, find_target, own_target
from tractd.practice.voice import VoiceScale
from tractd.profiles.practice_records import OwnTarget

WORDS = dict(zip("iy ih ei eh ae ah aw oa oo uw uh er".split(), TARGETS, strict=False))  # noqa: SIM905


def kept(attempt, practised=None):
    return own_target(OwnTarget("mine", target_model(attempt, practised)))


def words_of(speech_data, talker):
    recordings = [soundfile.read(speech_data / "vowels" / f"{talker}{code}.flac")[0] for code in WORDS]
    return dict(zip(WORDS.values(), tries_of(in_turn(*recordings)), strict=True))


@pytest.mark.parametrize("voice", VOICES)
def test_held_vowels_match_their_own_target_alone(voice):
    tries = tries_of(in_turn(*(held(key, voice) for key in FORMANTS)))
    matches = [[judged(one, key).verdict == "match" for key in FORMANTS] for one in tries]
    np.testing.assert_equal(matches, np.eye(len(FORMANTS), dtype=bool))


def test_advice_names_the_move():
    open_back, close_front = tries_of(in_turn(held("AA"), held("IY")))
    assert "more like “ah” as in father" in judged(open_back, "IY").advice
    assert "Open your mouth" in judged(close_front, "AE").advice
    assert "Pull your tongue back" in judged(close_front, "UW").advice


def test_repeating_a_wrong_sound_never_makes_it_pass():
    assert {judged(one, "IY").verdict for one in tries_of(in_turn(*[held("EH")] * 20))} == {"miss"}


def test_real_words_match_and_other_vowels_do_not(speech_data):
    talkers = [words_of(speech_data, talker) for talker in ("m01", "m25", "w03", "w33")]
    matches = np.array(
        [[[judged(one, key).verdict == "match" for key in own] for one in own.values()] for own in talkers]
    )
    right = np.eye(len(WORDS), dtype=bool)
    assert matches[:, right].mean() >= 0.9
    assert matches[:, ~right].mean() <= 0.06


def test_the_needle_rests_on_the_vowel_and_not_on_the_final_d(speech_data):
    heard = words_of(speech_data, "m01")["ER"]
    assert judged(heard, "ER").measures.f3 < 1950
    assert judged(heard, "R").measures.f3 < 1950


def test_a_kept_try_matches_itself_and_few_others(speech_data):
    words = words_of(speech_data, "m01")
    matches = np.array(
        [[judged(one, kept(model)).verdict == "match" for one in words.values()] for model in words.values()]
    )
    assert matches.diagonal().all()
    assert matches.sum() <= 2 * len(words)
    [first_word] = tries_of(soundfile.read(speech_data / "vowels" / "m01ae.flac")[0])
    assert judged(words["AE"], kept(first_word)).verdict == "match"
    assert judge(first_word, kept(first_word), VoiceScale(0.3, 0.01)).verdict == "match"


def test_a_teachers_vowel_that_english_lacks_is_a_target_for_a_child():
    french_u = (270, 1800, 2150)
    teacher, child, wrong = tries_of(in_turn(held(french_u), held(french_u, "child"), held("EH", "child")))
    assert [judged(one, kept(teacher)).verdict == "match" for one in (child, wrong)] == [True, False]


def test_the_f3_gauge_is_continuous_from_w_to_r():
    tries = tries_of(in_turn(*(held((430, 1150, f3)) for f3 in (2600, 2350, 2150, 1900, 1600))))
    found = [judged(one, "R") for one in tries]
    needles = [one.gauges[0].value for one in found]
    assert needles == sorted(set(needles))
    assert (found[0].verdict, found[-1].verdict) == ("miss", "match")


@pytest.mark.parametrize("voice", ["man", "woman"])
def test_an_r_with_f3_halfway_down_is_a_near_miss(voice):
    tries = tries_of(in_turn(*(held((450, 1250, f3), voice) for f3 in (2400, 2050, 1700))))
    assert [judged(one, "R").verdict for one in tries] == ["miss", "near", "match"]


def test_a_hiss_between_sh_and_s_is_a_near_miss_at_both():
    [attempt] = tries_of(in_turn(np.r_[hiss(4100, 0.3), held("AA", seconds=0.25)]))
    assert [judged(attempt, key).verdict for key in ("S", "SH")] == ["near", "near"]


def test_the_hiss_gauge_is_continuous_from_sh_to_s():
    words = [np.concatenate([hiss(hertz, 0.3), held("AA", seconds=0.25)]) for hertz in (3100, 3500, 4400, 5800)]
    tries = tries_of(in_turn(*words))
    for key, order in (("S", 1), ("SH", -1)):
        found = [judged(one, key) for one in tries[::order]]
        needles = [one.gauges[0].value for one in found if one.gauges[0].value is not None]
        assert len(needles) >= 3
        assert needles == sorted(needles)
        assert [one.verdict == "match" for one in found[:2]] == [False, False]
        assert "match" in [one.verdict for one in found[2:]]
    assert not any(judged(one, "S").verdict == judged(one, "SH").verdict == "match" for one in tries)


def test_a_kept_approximation_of_a_consonant_is_matched_by_itself_and_by_better_ones():
    far, worse, halfway, good = tries_of(in_turn(held("IY"), *(held((450, 1250, f3)) for f3 in (2300, 2050, 1700))))
    target = kept(halfway, TARGETS["R"])
    assert [judged(one, target).verdict == "match" for one in (far, worse, halfway, good)] == [False, False, True, True]
    with pytest.raises(TractdError, match="too far from “r”"):
        kept(far, TARGETS["R"])


def test_consonants_in_real_words(speech_data):
    matched = {True: [], False: []}
    for said, attempt in timit_words(speech_data):
        for key in ("S", "SH", "R"):
            if said.isdisjoint(CONTRASTS[key].cognates):  # some say "greazy"
                matched[key in said].append(judged(attempt, key).verdict == "match")
    assert np.mean(matched[True]) >= 0.7
    assert np.mean(matched[False]) <= 0.15


def test_a_kept_consonant_is_refused_or_matches_itself(speech_data):
    verdicts = []
    for (_, attempt), key in product(timit_words(speech_data)[::3], CONTRASTS):
        with suppress(TractdError):
            verdicts.append(judged(attempt, kept(attempt, TARGETS[key])).verdict)
    assert len(verdicts) > 10
    assert set(verdicts) <= {"match"}


@pytest.mark.parametrize(("peak_hz", "key"), [(6000, "S"), (3100, "SH")])
def test_a_held_sibilant_with_no_vowel_matches_its_own_target_alone(peak_hz, key):
    [attempt] = tries_of(in_turn(hiss(peak_hz, 2)))
    assert [target for target in TARGETS if judged(attempt, target).verdict == "match"] == [key]


def with_phone(attempt, phone, places):
    """The try, as if the network had found this phone in these frames."""
    attempt.phones[places] = np.arange(len(PHONES)) == INDEX[phone]
    return attempt


def test_a_voiced_cognate_is_no_match_and_is_named():
    [attempt] = tries_of(in_turn(np.r_[hiss(5800, 0.2), held("AA", seconds=0.25)]))
    assert judged(attempt, "S").verdict == "match"
    found = judged(with_phone(attempt, "Z", attempt.probability("S") > 0.05), "S")
    assert (found.verdict, "“z”, with your voice on" in found.advice) == ("unsure", True)


@pytest.mark.parametrize(("places", "verdict"), [(slice(-12, -4), "unsure"), (slice(-34, -26), "match")])
def test_a_stop_matches_only_where_there_is_sound(places, verdict):
    [attempt] = tries_of(in_turn(held("AA", seconds=0.3)))
    assert judged(with_phone(attempt, "T", places), "T").verdict == verdict


@pytest.mark.parametrize(("noise_db", "verdict"), [(-72, "match"), (-43, "unsure")])
def test_a_held_l_gets_no_verdict_in_noise(noise_db, verdict):
    [attempt] = tries_of(in_turn(held((370, 1000, 2700), seconds=1), noise_db=noise_db))
    assert judged(with_phone(attempt, "L", attempt.frames["speech"]), "L").verdict == verdict


def test_a_clock_is_no_try_at_anything(speech_data):
    ticks = [one for path in speech_data.glob("noise/clock*") for one in tries_of(in_turn(soundfile.read(path)[0]))]
    assert all(why_not_a_try(tick, target) for tick in ticks for target in TARGETS.values())


@pytest.mark.parametrize(
    ("samples", "target", "cause"),
    [
        (in_turn(np.clip(40 * held("AA"), -1, 1)), "AA", "too loud"),
        (in_turn(held("AA"), noise_db=-35), "AA", "too much noise"),
        (in_turn(hiss(5800)), "IY", "no vowel"),
        (in_turn(*[held("AA", seconds=0.2)] * 6, pause=0.12), "AA", "more than one word"),
    ],
    ids=["clipped", "noisy", "unvoiced", "talk"],
)
def test_a_verdict_is_withheld_with_its_cause(samples, target, cause):
    [attempt] = tries_of(samples)
    found = judged(attempt, target)
    assert found.verdict == "unsure"
    assert cause in found.advice


def test_a_headsets_narrow_band_gives_no_verdict_on_a_sibilant():
    band = signal.butter(10, (300, 3400), "bandpass", fs=RATE, output="sos")
    [attempt] = tries_of(signal.sosfilt(band, in_turn(np.concatenate([hiss(4000, 0.2), held("IY")]))))
    assert {judged(attempt, key).verdict for key in ("S", "SH", "TH", "F")} == {"unsure"}


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("iy", "IY"),
        ("IY1", "IY"),
        ("Heed", "IY"),
        ("who’d", "UW"),
        ("whod", "UW"),
        ("/ʃ/", "SH"),
        ("red", "R"),
        ("ee", "IY"),
        ("ah", "AH"),
    ],
)
def test_targets_go_by_many_names(text, key):
    assert find_target(text).key == key


def test_every_name_means_one_target():
    for target in TARGETS.values():
        assert {find_target(name) for name in (target.key, target.word, target.ipa)} == {target}
    for text in ("", "zh", "own:gone"):
        with pytest.raises(TractdError, match="no target"):
            find_target(text)
