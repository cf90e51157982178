"""The poses that the server computes for the page."""

import msgspec
import numpy as np
import pytest

from tractd.dsp.phones import PHONES, VISEMES, VOWELS
from tractd.models.articulation import tract
from tractd.web.model import phone_pose
from tractd.web.pose import PRESS_MM, ROOF, pose

SIGNS = {
    "lips_pressed": "P B M",
    "lip_to_teeth": "F V",
    "tip_to_teeth": "TH DH",
    "tip_contact": "T D N L CH JH",
    "back_contact": "K G NG",
    "velum": "M N NG",
    "nasal_air": "M N NG",
    "lateral_air": "L",
    "friction": "F V TH DH S Z SH ZH",
}


def pose_of(shape, visemes, velum=tract.VELUM_CLOSED):
    return pose(dict(zip(tract.PARAMS, shape.tolist(), strict=True), velum=velum), visemes)


def numbers(shown):
    return np.concatenate([np.ravel(field) for field in msgspec.structs.astuple(shown)])


def below_roof(points):
    x, y = np.array(points).T
    return y - np.interp(x, *ROOF.T, left=-np.inf, right=-np.inf)


@pytest.mark.parametrize("sign", SIGNS)
def test_each_sign_shows_in_its_phones_and_in_no_other(sign):
    shown = {phone: getattr(phone_pose(phone), sign) for phone in set(PHONES) - {"HH", "SIL", "NOISE"}}
    assert {phone for phone, share in shown.items() if share > 0.1} == set(SIGNS[sign].split())
    assert min(shown[phone] for phone in SIGNS[sign].split()) > 0.9


def test_the_tip_goes_to_each_place_of_articulation_in_order():
    tips = [phone_pose(phone).tongue[-1][0] for phone in ("TH", "S", "T", "SH", "R")]
    assert tips == sorted(tips)
    assert tips[0] < ROOF[0, 0] < tips[1]  # the teeth


def test_only_a_closure_touches_the_roof():
    for phone in ("T", "N", "L", "K"):
        assert below_roof(phone_pose(phone).tongue[12:]).min() < 0.3, phone
    for phone in ("S", "SH", "R", "Y", "W", *VOWELS):
        assert below_roof(phone_pose(phone).tongue[12:]).min() > 1, phone


def test_a_vowel_is_the_models_own():
    for ipa, shape in tract.VOWELS.items():
        shown = pose_of(shape, {"aa": 1})
        assert np.abs(shown.tongue - tract.tongue(shape) * (10, -10))[5:].max() < 2, ipa  # the root is smoothed more
        assert shown.upper_lift + shown.lower_drop == pytest.approx(10 * tract.lips(shape)[0])


def test_any_articulation_has_a_pose_that_moves_smoothly_and_stays_under_the_roof():
    rng = np.random.default_rng(0)
    for _ in range(200):
        shape, weights = rng.uniform(-1, 1, 7) * tract.PARAM_LIMIT, rng.dirichlet(np.full(len(VISEMES), 0.1))
        visemes, velum = dict(zip(VISEMES, weights, strict=True)), rng.uniform(-1, 2)
        shown, nearby = pose_of(shape, visemes, velum), pose_of(shape + rng.normal(0, 1e-3, 7), visemes, velum)
        assert np.abs(numbers(shown) - numbers(nearby)).max() < 0.5
        assert below_roof(shown.tongue[12:]).min() > -PRESS_MM - 0.02
