from collections import defaultdict

import numpy as np
import pytest

from tractd.dsp.audiofile import audio_files, read_mono
from tractd.dsp.frames import FRAME, centre_seconds
from tractd.dsp.frontend import frames_of
from tractd.dsp.phones import AHEAD_FRAMES, PHONES, VISEME_OF, VISEMES
from tractd.models.articulation import MEASURES, Mapper, gestures, tract
from tractd.text.textgrid import read_tier


def said(*phones, frames_each=12):
    """Unvoiced frames in which the network is sure of each phone in turn."""
    frames = np.zeros(frames_each * len(phones), FRAME)
    frames["index"], frames["speech"] = np.arange(len(frames)), True
    frames["phones"] = np.repeat(np.equal.outer(phones, PHONES), frames_each, axis=0)
    frames["phones_ahead"] = frames["phones"][np.minimum(frames["index"] + AHEAD_FRAMES, len(frames) - 1)]
    frames["mfcc"][:, 1:] = np.repeat(np.random.default_rng(0).normal(0, 20, (len(phones), 13)), frames_each, axis=0)
    return frames


def between(reference, phone, vowel="AA"):
    """Every published number, by name, two thirds of the way through the phone."""
    result = Mapper(reference).push(said(vowel, phone, vowel))
    names, values = (*reference.outputs, *MEASURES, *VISEMES), (result.params, result.measures, result.visemes)
    return dict(zip(names, np.hstack(values)[19], strict=True)) | {"mouth_open": result.mouth_open[19]}


@pytest.mark.parametrize("vowel", ["AA", "IY", "UW"])
@pytest.mark.parametrize(
    ("phones", "touching"),
    [("P B M", "lip_height"), ("T D N L", "tip_gap"), ("K G NG", "back_gap"), ("R W Y HH", None)],
)
def test_each_consonant_touches_where_it_should_and_nowhere_else(reference, phones, touching, vowel):
    for phone in phones.split():
        shape = between(reference, phone, vowel)
        assert {gap for gap in ("lip_height", "tip_gap", "back_gap") if shape[gap] < 0.5} == {touching} - {None}
        assert (shape["velum"] > 1.5) if phone in ("M", "N", "NG") else (shape["velum"] < -0.9)
        assert shape[VISEME_OF.get(phone) or VISEME_OF[vowel]] > 0.5 or phone == "HH"


def test_fricatives_leave_a_narrow_gap_and_rounded_sounds_push_the_lips_out(reference):
    shapes = {phone: between(reference, phone) for phone in ("F", "TH", "S", "SH", "W", "R", "T", "P", "AA")}
    assert 1.5 < shapes["F"]["lip_height"] < 2.5
    assert 0 < shapes["TH"]["tip_gap"] < shapes["S"]["tip_gap"] < shapes["SH"]["tip_gap"] < 2.5
    assert shapes["W"]["lip_protrusion"] > shapes["SH"]["lip_protrusion"] > 0.8 > shapes["S"]["lip_protrusion"]
    assert shapes["R"]["tongue_tip"] > 1 and shapes["R"]["tip_gap"] > 4
    assert 0 == shapes["P"]["mouth_open"] < 0.2 < shapes["S"]["mouth_open"] < shapes["T"]["mouth_open"] < 0.6
    assert shapes["AA"]["mouth_open"] > 0.9


def test_ah_opens_the_lips_widest():
    heights = tract.lips(gestures.TARGETS)[:, 0]
    assert PHONES[heights.argmax()] == "AA"


def test_what_a_consonant_leaves_free_follows_the_vowels_and_is_less_sure(reference):
    assert between(reference, "B", "AA")["tongue_body"] > between(reference, "B", "IY")["tongue_body"] + 2
    assert between(reference, "D", "UW")["lip_protrusion"] > between(reference, "D", "IY")["lip_protrusion"] + 1
    std = dict(zip(reference.outputs, Mapper(reference).push(said("AA", "B")).std[-1], strict=True))
    assert std["tongue_body"] > 2 * std["lip_aperture"]


def test_the_lips_start_to_close_before_the_consonant_is_heard(reference):
    heights = Mapper(reference).push(said("AA", "P", frames_each=20)).measures[:, 0]
    assert heights[19] < heights[15] - 1.5 and np.abs(np.diff(heights[10:])).max() < 6


def test_a_release_opens_the_lips_and_an_affricate_begins_as_a_stop(reference):
    frames = said("AA", "P", "AA", "CH")
    frames["second_part"][[*range(19, 24), *range(41, 48)]] = 1
    result = Mapper(reference).push(frames)
    assert result.measures[18, 0] == 0 and result.measures[23, 0] > 5
    assert [VISEMES[n] for n in result.visemes[[18, 23, 40, 47]].argmax(axis=1)] == ["PP", "aa", "DD", "CH"]


def test_a_held_consonant_is_steady_though_the_network_wavers(reference):
    frames = said("M", frames_each=300)
    frames["phones"][np.random.default_rng(0).random(300) < 0.25] = np.equal(PHONES, "UW")
    result = Mapper(reference).push(frames)
    assert result.measures[50:, 0].max() == 0 and result.params[50:, -1].min() > 1.9


@pytest.mark.parametrize("seed", range(3))
def test_any_probabilities_give_a_possible_mouth_and_weights_that_sum_to_one(reference, seed):
    rng, frames = np.random.default_rng(seed), said("SIL", frames_each=2000)
    for name in ("phones", "phones_ahead"):
        frames[name] = np.repeat(rng.dirichlet([10.0 ** (seed - 2)] * len(PHONES), 400), 5, axis=0)
    frames["second_part"], frames["speech"] = rng.random(2000), np.repeat(rng.random(50) < 0.8, 40)
    result = Mapper(reference).push(frames)
    assert np.isfinite(result.table).all() and np.abs(result.params).max() <= tract.PARAM_LIMIT
    assert result.visemes.min() >= 0 and result.visemes.sum(axis=1) == pytest.approx(1, abs=1e-3)


def test_real_consonants_make_contact(reference, speech_data):
    gaps = defaultdict(list)
    for path in audio_files(speech_data / "timit")[:3]:
        frames = frames_of(read_mono(path, 600))
        measures, times = Mapper(reference).push(frames).measures, centre_seconds(frames["index"])
        for start, end, label in read_tier(path.with_suffix(".TextGrid"), "phones"):
            if len(during := measures[(times > (start + end) / 2) & (times < end + 0.01)]):
                gaps[label].append(dict(zip(MEASURES, during.min(axis=0), strict=True)))

    def touching(gap, *labels):
        return np.mean([one[gap] < 1.5 for label in labels for one in gaps[label]])

    assert touching("lip_height", "pcl", "m") > 0.75 > 0.15 > touching("lip_height", "tcl", "kcl", "n", "s")
    assert touching("tip_gap", "s", "n") > 0.7 > 0.1 > touching("tip_gap", "m", "kcl", "aa")
    assert touching("back_gap", "kcl") > 0.7 > 0.1 > touching("back_gap", "pcl", "s", "aa")
