"""The Oculus visemes as the blend shapes of other rigs: VRM's five vowels, and ARKit's mouth.

The tables follow descriptions of the visemes and shapes. They are not measured.
"""

from collections.abc import Mapping

type Rig = Mapping[str, Mapping[str, float]]  # for each blend shape, its weight in each viseme that uses it

VRM_VOWELS: Rig = {"A": {"aa": 1.0}, "I": {"ih": 1.0}, "U": {"ou": 1.0}, "E": {"E": 1.0}, "O": {"oh": 1.0}}
# With no shapes for consonants, each is shown as a little of the nearest vowel. PP uses none, and so closes the lips.
VRM: Rig = {
    "A": {"aa": 1.0, "TH": 0.15, "kk": 0.2, "nn": 0.15},
    "I": {"ih": 1.0, "FF": 0.15, "TH": 0.2, "DD": 0.35, "kk": 0.2, "CH": 0.25, "SS": 0.5, "nn": 0.2},
    "U": {"ou": 1.0, "CH": 0.4, "RR": 0.5},
    "E": {"E": 1.0},
    "O": {"oh": 1.0, "RR": 0.15},
}


def _both_sides(name: str, weights: Mapping[str, float]) -> Rig:
    return {f"{name}Left": weights, f"{name}Right": weights}


_JAW_IN_VOWELS = {"aa": 0.7, "E": 0.45, "ih": 0.2, "oh": 0.45, "ou": 0.2, "RR": 0.15}
_JAW_IN_CONSONANTS = {"PP": 0.1, "FF": 0.08, "TH": 0.2, "DD": 0.15, "kk": 0.25, "CH": 0.08, "SS": 0.05, "nn": 0.18}
ARKIT: Rig = {
    "jawOpen": _JAW_IN_VOWELS | _JAW_IN_CONSONANTS,
    "mouthFunnel": {"oh": 0.7, "ou": 0.3, "CH": 0.55, "RR": 0.35},
    "mouthPucker": {"ou": 0.9, "oh": 0.3, "CH": 0.15, "RR": 0.3},
    **_both_sides("mouthSmile", {"ih": 0.4, "E": 0.2, "SS": 0.2}),
    "mouthClose": {"PP": 0.1},  # it shuts the lips against jawOpen, and more than that would cross them
    **_both_sides("mouthPress", {"PP": 0.5}),
    "mouthRollLower": {"FF": 0.7, "PP": 0.25},
    "mouthRollUpper": {"PP": 0.25},
    **_both_sides("mouthUpperUp", {"FF": 0.4, "CH": 0.3, "SS": 0.2, "ih": 0.15, "E": 0.15}),
    **_both_sides("mouthLowerDown", {"SS": 0.35, "CH": 0.3, "ih": 0.3, "E": 0.3, "aa": 0.2, "DD": 0.2, "TH": 0.15}),
    "tongueOut": {"TH": 0.25},
}


def blend(rig: Rig, visemes: Mapping[str, float]) -> dict[str, float]:
    """Each of a rig's blend shapes. The visemes' weights may as well be arrays, and those at 0 may be left out."""
    return {name: sum(share * visemes.get(v, 0.0) for v, share in shares.items()) for name, shares in rig.items()}
