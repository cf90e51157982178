"""Where typical speakers' vowels lie. A vowel has several accepted forms, since accents differ.

A form is log F1 to F3 early in the vowel, and its glide: the change in log F1 and log F2 by four fifths of the way.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tractd.models.mixture import Floats
from tractd.models.vowel_means import HILLENBRAND, PETERSON_BARNEY

VOWELS = ("IY", "IH", "EY", "EH", "AE", "AA", "AO", "OW", "UH", "UW", "AH", "ER")
DIPHTHONGS = ("EY", "OW")
BACK_VOWELS = ("AA", "AO", "OW", "UH", "UW", "AH")

# The glides before /d/ that Hillenbrand and others describe: model-written approximations, not their measurements.
_GLIDES_BEFORE_D = {
    "IY": (0.0, 0.0),
    "IH": (0.07, -0.1),
    "EY": (-0.17, 0.07),
    "EH": (-0.03, -0.03),
    "AE": (0.1, -0.13),
    "AA": (-0.05, 0.1),
    "AO": (0.0, 0.2),
    "OW": (-0.17, -0.05),
    "UH": (0.05, 0.25),
    "UW": (-0.03, 0.03),
    "AH": (-0.07, 0.2),
    "ER": (-0.05, 0.06),
}
# Medians of the vowels of 140 ms or more that 68 LibriSpeech readers made, at scale 1: today's accents, in any word.
_READERS = {
    "IY": ((318, 2244, 2671), (-0.04, 0.0)),
    "IH": ((411, 1870, 2614), (0.03, -0.06)),
    "EY": ((449, 1979, 2573), (-0.19, 0.06)),
    "EH": ((578, 1707, 2541), (-0.02, -0.02)),
    "AE": ((701, 1608, 2490), (0.01, -0.05)),
    "AA": ((676, 1170, 2519), (0.01, 0.04)),
    "AO": ((636, 1045, 2500), (0.03, 0.06)),
    "OW": ((504, 1105, 2463), (-0.19, -0.16)),
    "UH": ((429, 1278, 2456), (0.11, 0.12)),
    "UW": ((327, 1525, 2368), (-0.03, -0.15)),
    "AH": ((605, 1345, 2505), (-0.03, -0.01)),
    "ER": ((450, 1330, 1790), (-0.04, 0.04)),
}

# Of one speaker's word about its form, once the voice's scale is taken out. The first three follow from Hillenbrand's
# published deviations within each group, and the glide's from the readers.
_FRONT_SD = np.array([0.085, 0.05, 0.05, 0.09, 0.06])
_BACK_SD = np.array([0.085, 0.09, 0.06, 0.09, 0.1])
_READERS_WIDTH = 1.3  # their words have all sorts of consonants


class Form(NamedTuple):
    vowel: str
    centre: Floats  # (5,)
    sd: Floats  # (5,)


def spread(vowel: str) -> Floats:
    return _BACK_SD if vowel in BACK_VOWELS else _FRONT_SD


def forms(log_scale: float) -> list[Form]:
    """Every accepted form of every vowel, for a voice of this scale."""
    found = []
    for vowel, onset in _for_voice(HILLENBRAND, log_scale).items():
        found.append(Form(vowel, np.append(onset, _GLIDES_BEFORE_D[vowel]), spread(vowel)))
    for vowel, onset in _for_voice(PETERSON_BARNEY, log_scale).items():  # these stand for held vowels
        found.append(Form(vowel, np.append(onset, (0, 0)), spread(vowel)))
    for vowel, (hertz, glide) in _READERS.items():
        found.append(Form(vowel, np.append(np.log(hertz) + log_scale, glide), _READERS_WIDTH * spread(vowel)))
    return found


def typical_hz(vowel: str) -> Floats:
    """F1 to F3 (3,) at scale 1, amid the vowel's forms: where a chart should show it."""
    return np.exp(np.mean([form.centre[:3] for form in forms(0.0) if form.vowel == vowel], axis=0))


def _for_voice(table: Mapping[str, tuple[tuple[int, int, int], ...]], log_scale: float) -> dict[str, Floats]:
    """Log formants between those of the two groups nearest in scale, or beyond the last by a plain shift."""
    logs = np.log(list(table.values()))  # (vowels, groups, formants)
    group_scales = (logs - logs[:, :1]).mean(axis=(0, 2))
    shares = np.array([np.interp(log_scale, group_scales, one) for one in np.eye(len(group_scales))])
    return dict(zip(table, shares @ logs + log_scale - shares @ group_scales, strict=True))
