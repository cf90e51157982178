"""The pose that the page draws for an articulation: outlines in millimetres, x to the back and y down.

Maeda's tract has no teeth, no nose and no tip to its tongue. It says how wide each gap is, and the visemes say where
the tip and the lower lip make theirs. Every field can be interpolated, and the page does no more than that.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec import Struct

from tractd.models.articulation import tract
from tractd.models.mixture import Floats

type Points = list[list[float]]

TO_DRAWING = np.array([10.0, -10.0])
LARYNX_LIMIT = 1.3  # any higher, and the glottis would be drawn inside the tongue
VELUM_SLACK = 0.4  # an estimate this near either end is drawn at it, so that an oral sound shows no leak

JAW_MM_PER_UNIT = 3.8
JAW_SHUT = 0.7  # the parameter at which the teeth meet edge to edge
OVERBITE_MM = 0.4
STRETCH_MM = 9.0  # the most by which the lips' opening can differ from the teeth's
UPPER_LIP_SHARE = 0.27  # of the lips' opening
RELAXED_LENGTH_MM = 6.5
TEETH_APART_MM = {"FF": 3.2, "TH": 5.6, "RR": 3.5}  # at least, to let the lip or the tip through, or show the tongue
LATERAL_TEETH_APART_MM = 7.0

FLOOR_MM = 5.5  # of the mouth, with the teeth together
TIP_RADIUS_MM, RAISED_TIP_RADIUS_MM = 3.7, 2.5
PRESS_MM = 0.7  # a closure goes this far into the roof, which is drawn over it, so that the two meet along a line
# The model's tip closes on the back of the teeth. A raised one is moved to the ridge, and further by these visemes.
TO_RIDGE_MM = np.array([6.0, -4.2])
TIP_MOVES_MM = {"TH": (-11.8, 7.4), "SS": (-2.2, 1.6), "CH": (1.6, -1.2), "RR": (8.6, -10.6)}
# How far the blade sinks behind the tip: the groove of /s/, the hollow of /l/ and /r/. For /ʃ/ it stays a dome.
HOLLOWS_MM = {"SS": 3.4, "TH": 2.0, "CH": 4.2, "RR": 8.0, "DD": 1.0, "nn": 1.0}
LATERAL_HOLLOW_MM = 3.0
BACK_PRESS_MM = 4.0  # the drawn palate is smoother than the model's wall, and lies further off at the velum
CLEARANCE_MM = 1.6  # what anything but a closure leaves open, so that only contact looks like contact
TOUCH_MM = {"tip": 2.4, "back": 6.5}  # half the length that is marked as touching
FRICATIVES = ("FF", "TH", "SS", "CH")


def _smoothed(points: Floats) -> Floats:
    """The points (n, 2) with their kinks eased. The ends stay."""
    result = points.copy()
    result[1:-1] = 0.5 * points[1:-1] + 0.25 * (points[:-2] + points[2:])
    return result


def _around(line: float, spread: float) -> Floats:
    """A weight for each grid line, which is 1 at `line`."""
    return np.exp(-(((tract.LINES - line) / spread) ** 2))


WALL = _smoothed((tract.ORIGINS + tract.WALL[:, None] * tract.DIRECTIONS) * TO_DRAWING)
_IN_MOUTH = slice(int(np.searchsorted(tract.LINES, 18)), None)
ROOF = _smoothed(_smoothed(WALL[_IN_MOUTH]))[::-1]  # from the teeth to the soft palate
_UNDER_ROOF = tuple(np.vstack([[[-48, -8.6], [-42.2, -9.6]], ROOF, [[40, 0]]]).T.copy())  # from the teeth's edge
_BLADE = np.clip((tract.LINES - 22) / 8, 0, 1)[:, None] ** 1.5  # how closely each line follows the tip
_TIP_MOVES = np.array(list(TIP_MOVES_MM.values()))
_BACK_PRESS = BACK_PRESS_MM * _around(20.6, 2.0)[:, None] * tract.DIRECTIONS * (1, -1)
_PARAMS = {*tract.PARAMS, tract.VELUM}
_THIRDS = np.linspace(0, 1, 4)
_VELAR = int(np.searchsorted(tract.LINES, 21))
_HOLLOW = _around(25, 2.8)


class Pose(Struct, rename="camel", gc=False):
    tongue: Points  # on each grid line, from the root
    tip: Points  # on from the last of those, round to the tongue's underside
    tip_touch: Points  # the stretch of the roof that is nearest the tip
    back_touch: Points
    glottis: Points  # its front and back
    jaw_drop: float  # at the teeth
    upper_lift: float  # of the upper lip, from where the lips meet
    lower_drop: float
    pout: float
    lip_width: float
    # The rest run from 0 to 1.
    velum: float  # 1 is lowered
    lips_pressed: float
    lip_to_teeth: float
    tip_to_teeth: float
    tip_raised: float
    tip_contact: float
    back_contact: float
    nasal_air: float
    lateral_air: float
    friction: float
    doubt: float  # 1 in silence, and when no viseme leads


def add_pose(articulation: dict[str, Any]) -> dict[str, Any]:
    """Give a `pose` to anything with the bundled model's `params` and `visemes`, such as a decoded message."""
    if articulation["params"].keys() >= _PARAMS:
        articulation["pose"] = _remembered(
            tuple(articulation["params"].items()), tuple(articulation["visemes"].items())
        )
    return articulation


@lru_cache(maxsize=1)  # a mouth at rest repeats itself
def _remembered(params: tuple[tuple[str, float], ...], visemes: tuple[tuple[str, float], ...]) -> Pose:
    return pose(dict(params), dict(visemes))


def pose(params: Mapping[str, float], weights: Mapping[str, float]) -> Pose:
    """From the `params` and `visemes` of an `articulation` message of the bundled model."""
    visemes = _sharpened(weights)
    shape = np.array([params[name] for name in tract.PARAMS])
    tip_gap, back_gap = (10 * float(tract.gap_cm(shape, gap)) for gap in (tract.TIP, tract.BACK))
    height, width, length = (10 * tract.lips(shape)).tolist()
    velum = _ramp(params[tract.VELUM], tract.VELUM_CLOSED + VELUM_SLACK, tract.VELUM_OPEN - VELUM_SLACK)
    speaking = 1 - visemes.get("sil", 0)
    friction = sum(visemes.get(name, 0) for name in FRICATIVES)
    lateral = visemes.get("nn", 0) * (1 - _ramp(velum, 0.1, 0.5))  # /n/ and /l/ share a viseme
    tip_raised = max(_ramp(tip_gap, 7, 2), visemes.get("RR", 0))
    tip_contact = _ramp(tip_gap, 1.5, 0.5) * (1 - _ramp(friction + visemes.get("RR", 0), 0.2, 0.6))
    tip_to_teeth = _ramp(visemes.get("TH", 0), 0.15, 0.75)
    back_contact = _ramp(back_gap, 1.5, 0.5)

    jaw_drop = _clip(JAW_MM_PER_UNIT * (JAW_SHUT - params["jaw"]), height - STRETCH_MM, height + STRETCH_MM)
    least_drop = sum(mm * visemes.get(name, 0) for name, mm in TEETH_APART_MM.items())
    jaw_drop = max(jaw_drop, least_drop + LATERAL_TEETH_APART_MM * lateral - OVERBITE_MM)

    surface = _smoothed(tract.tongue(shape) * TO_DRAWING)
    _place_tip(surface, visemes, tip_raised, lateral)
    surface += _ramp(back_gap, 3, 0.5) * _BACK_PRESS
    touching = max(tip_contact, back_contact, tip_to_teeth)
    _keep_in_mouth(surface[_IN_MOUTH], jaw_drop, CLEARANCE_MM - (CLEARANCE_MM + PRESS_MM) * touching)

    closed = _ramp(height, 2.5, 0)  # closed lips are long in the model, but do not pout
    return Pose(
        tongue=_rounded(surface),
        tip=_rounded(_tip(surface, TIP_RADIUS_MM + tip_raised * (RAISED_TIP_RADIUS_MM - TIP_RADIUS_MM))),
        tip_touch=_on_roof(surface[-1, 0] + 0.4, TOUCH_MM["tip"]),
        back_touch=_on_roof(surface[_VELAR, 0], TOUCH_MM["back"]),
        glottis=_rounded(_glottis(shape)),
        jaw_drop=jaw_drop,
        upper_lift=UPPER_LIP_SHARE * height,
        lower_drop=(1 - UPPER_LIP_SHARE) * height,
        pout=_clip(1.5 * (length - RELAXED_LENGTH_MM - closed), -1.8, 7),
        lip_width=width,
        velum=velum,
        lips_pressed=_ramp(height, 0.8, 0.1) * _ramp(visemes.get("PP", 0), 0.1, 0.5),
        lip_to_teeth=_ramp(visemes.get("FF", 0), 0.15, 0.75),
        tip_to_teeth=tip_to_teeth,
        tip_raised=tip_raised,
        tip_contact=tip_contact,
        back_contact=back_contact,
        nasal_air=_ramp(velum, 0.4, 0.8) * speaking,
        lateral_air=_ramp(lateral, 0.4, 0.8),
        friction=_ramp(friction, 0.4, 0.8),
        doubt=_ramp(max((weight for name, weight in weights.items() if name != "sil"), default=0), 0.55, 0.2),
    )


def _sharpened(weights: Mapping[str, float]) -> dict[str, float]:
    """The weights squared and made to sum to 1 again, since a place halfway between two consonants' is neither's."""
    total = sum(weight**2 for weight in weights.values()) or 1
    return {name: weight**2 / total for name, weight in weights.items()}


def _place_tip(surface: Floats, visemes: Mapping[str, float], raised: float, lateral: float) -> None:
    """Move the tip and blade of the surface (lines, 2) to the visemes' places of articulation."""
    move = raised * (TO_RIDGE_MM + [visemes.get(name, 0) for name in TIP_MOVES_MM] @ _TIP_MOVES)
    hollow = LATERAL_HOLLOW_MM * lateral + sum(mm * visemes.get(name, 0) for name, mm in HOLLOWS_MM.items())
    surface += _BLADE * move
    surface[:, 1] += hollow * _HOLLOW


def _keep_in_mouth(front: Floats, jaw_drop: float, clearance_mm: float) -> None:
    """Hold the front of the tongue (lines, 2) above the floor of the mouth, and this far below its roof."""
    roof = np.interp(front[:, 0], *_UNDER_ROOF)
    front[:, 1] = np.minimum(np.maximum(front[:, 1], roof + clearance_mm), FLOOR_MM + 0.9 * jaw_drop)


def _on_roof(x: float, reach_mm: float) -> Points:
    xs = (x - reach_mm, x, x + reach_mm)
    return _rounded(np.array([xs, np.interp(xs, *_UNDER_ROOF)]).T)


def _tip(surface: Floats, radius_mm: float) -> Floats:
    """Three points (3, 2) of a circle that the surface runs into."""
    ahead = surface[-1] - surface[-3]
    start = np.pi + np.arctan2(-ahead[0], ahead[1])
    angles = start + (0.42 * np.pi - start) * _THIRDS
    spokes = radius_mm * np.array([np.cos(angles), np.sin(angles)]).T
    return surface[-1] + spokes[1:] - spokes[0]


def _glottis(shape: Floats) -> Floats:
    limited = shape.copy()
    limited[-1] = _clip(shape[-1], -LARYNX_LIMIT, LARYNX_LIMIT)
    return (tract.LARYNX_MEAN + limited @ tract.LARYNX_BASIS).reshape(2, 2) * TO_DRAWING


def _clip(value: float, low: float, high: float) -> float:
    return float(min(max(value, low), high))


def _ramp(value: float, zero_at: float, one_at: float) -> float:
    return _clip((value - zero_at) / (one_at - zero_at), 0, 1)


def _rounded(points: Floats) -> Points:
    return points.round(2).tolist()
