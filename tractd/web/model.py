"""What the page needs to know of the models and the targets, as values that encode to JSON."""

from typing import Any, cast

import numpy as np

from tractd.dsp.phones import INDEX, TWO_PARTS, VISEME_OF
from tractd.models.articulation import Reference, gestures, load_reference, tract
from tractd.models.articulation.tract_reference import TractReference
from tractd.web.pose import ROOF, WALL, Pose, pose
from tractd.web.practice.messages import describe_targets


def describe_models(chosen: Reference) -> dict[str, Any]:
    """The bundled tract is described whatever the settings choose, since the daemon's settings may differ."""
    targets = describe_targets()
    return {
        "tract": {"wall": WALL.tolist(), "roof": ROOF.tolist(), "rest": _pose(tract.REST, "SIL")},
        "targets": [target | {"pose": phone_pose(target["phone"])} for target in targets],
        "reference_scale": _reference_scale(targets),
        "calibration": {"channels": chosen.outputs, "prompts": [prompt._asdict() for prompt in chosen.prompts]},
    }


def phone_pose(phone: str) -> Pose:
    """The gesture table's pose for a phone, or for its first part."""
    phone = TWO_PARTS[phone].first if phone in TWO_PARTS else phone
    return _pose(gestures.TARGETS[INDEX[phone]], phone)


def _reference_scale(targets: list[dict[str, Any]]) -> float:
    """The bundled reference's formants over the targets', by the vowels that both have."""
    hertz = cast(TractReference, load_reference()).vowel_formants_hz
    shared = [target for target in targets if target["formants"] and target["ipa"] in hertz]
    ratios = [hertz[target["ipa"]] / target["formants"] for target in shared]
    return float(np.exp(np.log(ratios).mean()))


def _pose(shape: np.ndarray, phone: str) -> Pose:
    velum = tract.VELUM_OPEN if INDEX[phone] in gestures.NASALS else tract.VELUM_CLOSED
    params = dict(zip(tract.PARAMS, shape.tolist(), strict=True))
    return pose(params | {tract.VELUM: velum}, {VISEME_OF[phone]: 1.0})
