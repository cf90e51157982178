"""Calibrates scores to log likelihood ratios, and those to the posterior probability of each name."""

from typing import NamedTuple

import numpy as np

from tractd.models.mixture import Floats

DEFAULT_THRESHOLD = 0.5  # more likely right than not
# Before a word is heard, a stranger is as likely as one enrolled person plus this share of them all.
STRANGER_SHARE = 0.5
BREVITY_LIMIT = 2.0  # brevity may add this many times the evidence that there is, so it cannot get a bark named
USUAL_FRAMES = 250.0  # the weighted frames in 4 s of speech


class Calibration(NamedTuple):
    """From the paper's score to a log likelihood ratio. `benchmarks/speakers/calibration.py` fits it."""

    slope: float
    brevity: float  # a person's own scores are lower in short turns, so the same score then says more
    offset: float

    def log_ratios(self, scores: Floats, frames: Floats) -> Floats:
        """(turns, people) scores, given each turn's weighted frames."""
        usual = self.slope * scores + self.offset
        brevity = self.brevity * shortness(frames[:, None])
        return usual + np.minimum(brevity, BREVITY_LIMIT * np.maximum(usual, 0))


def shortness(frames: Floats) -> Floats:
    """1 for no speech, 0 for the usual amount, and −1 for endless speech."""
    return (USUAL_FRAMES - frames) / (USUAL_FRAMES + frames)


def stranger_odds(people: int) -> float:
    """The prior odds of a stranger against any one of that many people."""
    return 1 + STRANGER_SHARE * people


def posteriors(log_ratios: Floats) -> Floats:
    """The probability of each person, (turns, people). What is left is a stranger's."""
    ratios = np.exp(np.minimum(log_ratios, 500), dtype=np.float64)
    return ratios / (ratios.sum(axis=1, keepdims=True) + stranger_odds(log_ratios.shape[1]))
