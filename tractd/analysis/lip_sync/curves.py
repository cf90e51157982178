"""Curves of the fifteen Oculus visemes, at any frame rate."""

import math

import numpy as np
from numpy.typing import NDArray

from tractd.analysis.lip_sync.decoding import best_path, expected_scores, least_steps
from tractd.dsp.audiofile import Sound
from tractd.dsp.frames import FRAMES_PER_SECOND
from tractd.dsp.phones import PHONES, VISEME_OF, VISEMES

# A viseme's score for 10 ms of its own phones, if not 1. HH has none, and so takes a neighbour's.
SCORES = {"PP": 2.0, "FF": 2.2, "ou": 1.8, "sil": 0.6}
CHANGE_COST = 0.7
BLEND_STEPS = 11  # a gesture takes about this long, so a shorter sound falls short of its viseme, as in real speech
CONTACTS, CONTACT_STEPS = ("PP", "FF"), 3  # but the lips must touch throughout these, and do so quickly


def viseme_curves(
    sound: Sound, frame_rate: float, channel: int | None = None, phone_weights: NDArray | None = None
) -> NDArray:
    """Weights (frames, VISEMES) that sum to 1. Row n is at n / frame_rate seconds. `channel` counts from 0."""
    scores = np.array([[SCORES.get(v, 1.0) * (VISEME_OF.get(phone) == v) for v in VISEMES] for phone in PHONES])
    least, rest = least_steps(frame_rate), VISEMES.index("sil")
    expected = expected_scores(sound, scores, channel, phone_weights)
    path = best_path(expected, CHANGE_COST * (1 - np.eye(len(VISEMES))), least, rest)

    times = np.arange(max(1, math.ceil(len(path) * frame_rate / FRAMES_PER_SECOND))) / frame_rate
    path = np.pad(path, BLEND_STEPS, constant_values=rest)
    centres = (np.arange(len(path)) - BLEND_STEPS + 0.5) / FRAMES_PER_SECOND

    def blended(viseme: str, steps: int) -> NDArray:
        window = np.hanning(steps + 2)
        return np.interp(times, centres, np.convolve(path == VISEMES.index(viseme), window / window.sum(), "same"))

    weights = np.column_stack([blended(viseme, BLEND_STEPS) for viseme in VISEMES])
    for viseme in reversed(CONTACTS):
        contact = np.minimum(1.5 * blended(viseme, CONTACT_STEPS), 1)
        weights *= 1 - contact[:, None]
        weights[:, VISEMES.index(viseme)] += contact
    return weights
