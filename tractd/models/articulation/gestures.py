"""What the mouth aims for in each phone. The table is model-written from textbook descriptions, and not measured.

A phone pulls each parameter toward a target, with a weight. One that it hardly pulls follows the neighbouring phones,
which is coarticulation. Most consonants also narrow one of the tract's three gaps to a set width.
"""

from typing import NamedTuple

import numpy as np

from tractd.dsp.phones import INDEX, PHONES, VOWELS
from tractd.models.articulation import tract
from tractd.models.articulation.tract import BACK, LIPS, TIP
from tractd.models.mixture import Floats

FREE = 0.08  # the weight of a parameter that a phone has no use for
VOWEL_WEIGHT = 1.0
NO_GAP = -1


class Gesture(NamedTuple):
    """In the order of `tract.PARAMS`, without the larynx."""

    targets: tuple[float, ...]
    weights: tuple[float, ...]
    gap: int = NO_GAP
    width_cm: float = 0.0  # below 0 for a closure: real ones aim past contact, and so hold it


_F = FREE
# Targets and weights for: jaw, body, dorsum, tip, aperture, protrusion.
_CONSONANTS = {
    "P B M": Gesture((0.6, 0.3, 0, -0.8, -1.5, 0), (0.7, _F, _F, 0.3, 1.5, 0.2), LIPS, -0.1),
    "F V": Gesture((0.8, 0.3, 0, -0.8, -0.9, -0.8), (1, _F, _F, 0.3, 1.5, 0.7), LIPS, 0.2),
    "TH DH": Gesture((0.1, -0.5, -1.2, 1, 0, -0.3), (0.7, 0.7, 0.7, 1.5, 0.4, 0.2), TIP, 0.05),
    "T D N": Gesture((0.7, -0.2, -0.5, 2, -0.1, -0.1), (0.7, 0.4, 0.4, 1.5, 0.4, _F), TIP, -0.08),
    "S Z": Gesture((1.3, -0.3, -0.5, 0.8, -0.1, -0.3), (2.5, 0.7, 0.7, 1.5, 0.5, 0.2), TIP, 0.1),
    "SH ZH": Gesture((1.3, -0.9, 0.6, 0.9, 0.2, 1.3), (2.5, 1, 1, 1.5, 0.6, 1), TIP, 0.2),
    "L": Gesture((-0.2, 1.3, -0.6, 3, 0, 0), (0.5, 0.7, 0.7, 1, 0.3, _F), TIP, 0.0),
    "K G NG": Gesture((0.4, 0.2, 3, -0.3, 0, 0), (0.4, 0.2, 1.5, 0.7, 0.3, _F), BACK, -0.05),
    "R ER": Gesture((0.2, 0.8, 0.5, 1.8, -0.3, 0.8), (0.7, 1, 1, 1, 0.7, 0.7)),
    "W": Gesture((0.5, 2.2, 1.6, -1.2, -0.95, 2), (0.7, 1, 1, 0.7, 1.5, 1.5)),
    "Y": Gesture((0.8, -2, 1.2, -1.5, -0.1, -0.3), (0.7, 1, 1, 1, 0.4, _F)),
}
_VOWELS = {
    "IY": (0.8, -2, 1, -1.5, 0.1, -0.8),
    "IH": (0.2, -1.1, 0.6, -1.2, 0.3, -0.5),
    "EY": (-0.2, -1.3, 0.9, -1.6, 0.6, -0.7),
    "EH": (-0.9, -0.2, 0.4, -1.2, 0.8, -0.5),
    "AE": (-1.6, 0, 0, -1, 1.15, -0.7),
    "AA": (-1.9, 2, -0.3, -0.7, 1.3, -0.3),
    "AH": (-0.5, 0.7, 0, -0.4, 0.4, -0.2),
    "AO": (-1.2, 2.5, 0.6, -0.3, 0.2, 0.7),
    "OW": (-0.5, 2.3, 1.1, -0.3, -0.3, 1),
    "UH": (0, 1.4, 1, -0.6, -0.3, 0.8),
    "UW": (0.7, 1, 1.5, -0.8, -0.75, 1.5),
}
GESTURES = {phone: gesture for phones, gesture in _CONSONANTS.items() for phone in phones.split()}
GESTURES |= {phone: Gesture(targets, (VOWEL_WEIGHT,) * len(targets)) for phone, targets in _VOWELS.items()}

# How far each parameter moves to narrow each gap by a centimetre (gaps, params): mostly the articulator's own.
_WILLINGNESS = np.array([[0.3, 0, 0, 0, 1, 0, 0], [0.1, 0.15, 0.25, 1, 0, 0, 0], [0.2, 0.2, 1, 0, 0, 0, 0]])
NARROWING = -_WILLINGNESS * tract.GAP_BASIS.T / (_WILLINGNESS * tract.GAP_BASIS.T**2).sum(axis=1, keepdims=True)


def _tables() -> tuple[Floats, Floats, Floats, Floats]:
    targets, weights = np.zeros((2, len(PHONES), len(tract.PARAMS)))
    gaps, widths_cm = np.full(len(PHONES), NO_GAP), np.zeros(len(PHONES))
    for phone, gesture in GESTURES.items():
        n = INDEX[phone]
        targets[n], weights[n] = (*gesture.targets, 0), (*gesture.weights, FREE)
        if gesture.gap != NO_GAP:
            gaps[n], widths_cm[n] = gesture.gap, gesture.width_cm
            targets[n] += (tract.gap_cm(targets[n], gesture.gap) - gesture.width_cm) * NARROWING[gesture.gap]
    return targets, weights, gaps, widths_cm


# By index into PHONES. Phones of two parts, HH, silence and noise have no gesture of their own, and so no weight.
TARGETS, WEIGHTS, GAPS, WIDTHS_CM = _tables()
NASALS = np.array([INDEX[phone] for phone in ("M", "N", "NG")])
# The vowels that formants describe. The tract can hardly make the low F3 of ER, so that is left to the table.
BY_FORMANTS = np.array([phone in VOWELS and phone != "ER" for phone in PHONES])
