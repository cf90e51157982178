"""The back end: a small network from a trial's scores and conditions to the log odds that both sides are one voice.

A shared room or microphone raises a stranger's score by several standard deviations, and noise on one side lowers a
person's own. The network learns how much from background voices in synthetic channels, in
`tractd/training/speaker_backend.py`. Its inputs mean the same in every voice space, so one serves all model files.
"""

from functools import cache

import numpy as np

from tractd.models.archive import BUNDLED, load_model
from tractd.models.mixture import Floats
from tractd.models.speakers.bands import Band
from tractd.models.speakers.supervectors import Comparison, Supervectors

KIND = "speaker back end"
BUNDLED_BACKEND = BUNDLED / "speaker_backend.npz"
LAYERS = ("hidden", "output")  # each (inputs + 1, outputs), with the bias as its last row

OTHERS_RELEVANCE = 0.7  # people: with this many others, what they say of the channel counts half
FIRST_AXES = 4  # of the main axes of voices; these tell men, women and children apart
LEAST_DISTANCE = 0.05
SHARED = 4  # the first so many inputs are also given as their mean over the other people


def aloneness(people: Supervectors) -> float:
    """1 with nobody else to measure the channel by, and near 0 with many."""
    return OTHERS_RELEVANCE / (max(int(np.count_nonzero(people.frames)) - 1, 0) + OTHERS_RELEVANCE)


def inputs(turns: Supervectors, people: Supervectors, comparison: Comparison, mutual_residuals: Floats) -> Floats:
    """The network's inputs, (turns, people, inputs), given each person's sum of residual scores against the others.

    A channel mostly lies off the main axes of voices, where two people otherwise have next to nothing in common. So
    the other people's scores there, against the turn and against the candidate, measure it.
    """
    spectra = np.log(_distances(turns.spectra, people.spectra, turns.spectra.shape[1] // 3) + LEAST_DISTANCE)
    first_axes = turns.coordinates[:, :FIRST_AXES] @ people.coordinates[:, :FIRST_AXES].T
    scores = np.stack([comparison.scores, comparison.residuals, comparison.along, first_axes], axis=-1)
    own = np.concatenate([spectra, scores, _distances(turns.coordinates, people.coordinates, FIRST_AXES)], axis=-1)

    alone, shared = aloneness(people), own[..., :SHARED] * (people.frames > 0)[:, None]
    others = (shared.sum(axis=1, keepdims=True) - shared) * (alone / OTHERS_RELEVANCE)
    household = np.empty((*own.shape[:2], 2), np.float32)
    household[..., 0], household[..., 1] = mutual_residuals * (alone / OTHERS_RELEVANCE), alone

    here, there = _own_inputs(turns), _own_inputs(people)
    sums, differences = here[:, None] + there, here[:, None] - there
    return np.concatenate([own, others, household, sums, np.abs(differences), differences[..., :1]], axis=-1)


def _own_inputs(side: Supervectors) -> Floats:
    """An unusual spectrum is more often a room's than a voice's."""
    unusual = np.log(_distances(side.spectra, 0 * side.spectra[:1], side.spectra.shape[1] // 3)[:, 0] + LEAST_DISTANCE)
    return np.column_stack([side.conditions, side.levels, side.spreads, unusual])


def _distances(turns: Floats, people: Floats, split: int) -> Floats:
    """Between each turn's row and each person's, in the columns before `split` and in the rest: (turns, people, 2)."""
    return np.sqrt(np.add.reduceat(np.square(turns[:, None] - people), (0, split), axis=-1))


@cache
def _layers(band: Band) -> list[Floats]:
    arrays = load_model(BUNDLED_BACKEND, KIND)
    return [arrays[f"{band}.{layer}"] for layer in LAYERS]


def log_odds(band: Band, trials: Floats) -> Floats:
    """(..., inputs) -> (...)."""
    hidden, output = _layers(band)
    return np.maximum(trials @ hidden[:-1] + hidden[-1], 0) @ output[:-1, 0] + output[-1, 0]
