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
LEAST_DISTANCE = 0.05
# The network has never heard a siren, and may say anything of one. So its odds have a ceiling that rises with the
# S-norm score, which is below EVEN_SCORE for other sounds and hardly ever for a person who could be named.
EVEN_SCORE, CEILING_SLOPE, LOWEST_CEILING = -1.0, 3.0, -1.0
# Among the inputs: the S-norm score; the others' mean residual score against the turn, and against the candidate;
# and how alone the candidate is, from 1 with nobody else to measure the channel by to near 0 with many.
SCORE, TURN_TO_OTHERS, PERSON_TO_OTHERS, ALONE = 2, 7, 8, 9


def inputs(turns: Supervectors, people: Supervectors, comparison: Comparison, mutual_residuals: Floats) -> Floats:
    """The network's inputs, (turns, people, inputs), given each person's sum of residual scores against the others.

    A channel mostly lies off the main axes of voices, where two people otherwise have next to nothing in common. So
    the other people's scores there, against the turn and against the candidate, measure it.
    """
    pair = np.dstack([_log_lengths(turns.spectra[:, None] - people.spectra), *comparison])
    heard = people.frames > 0
    relevance, counted = max(int(np.count_nonzero(heard)) - 1, 0) + OTHERS_RELEVANCE, pair * heard[:, None]
    household = np.empty((*pair.shape[:2], 2), np.float32)
    household[..., 0], household[..., 1] = mutual_residuals, OTHERS_RELEVANCE
    others = np.concatenate([counted.sum(axis=1, keepdims=True) - counted, household], axis=-1) / relevance

    here, there = _own_inputs(turns)[:, None], _own_inputs(people)
    differences = here - there
    return np.concatenate([pair, others, here + there, np.abs(differences), differences[..., :1]], axis=-1)


def _own_inputs(side: Supervectors) -> Floats:
    """(voices, inputs). An unusual spectrum is more often a room's than a voice's, so its length is among them."""
    return np.column_stack([side.conditions, side.levels, side.spreads, _log_lengths(side.spectra)])


def _log_lengths(cepstra: Floats) -> Floats:
    """Of the first third, which is a spectrum's broad shape, and of the rest: (..., cepstra) -> (..., 2)."""
    squares = np.add.reduceat(np.square(cepstra), (0, cepstra.shape[-1] // 3), axis=-1)
    return np.log(np.sqrt(squares) + LEAST_DISTANCE)


@cache
def _layers(band: Band) -> list[Floats]:
    arrays = load_model(BUNDLED_BACKEND, KIND)
    return [arrays[f"{band}.{layer}"] for layer in LAYERS]


def log_odds(band: Band, trials: Floats) -> Floats:
    """(..., inputs) -> (...)."""
    hidden, output = _layers(band)
    odds = np.maximum(trials @ hidden[:-1] + hidden[-1], 0) @ output[:-1, 0] + output[-1, 0]
    return np.minimum(odds, np.maximum(CEILING_SLOPE * (trials[..., SCORE] - EVEN_SCORE), LOWEST_CEILING))
