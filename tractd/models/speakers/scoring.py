"""Log likelihood ratios of turns against a gallery of people: the back end's log odds, calibrated on real voices."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tractd.models.mixture import Floats
from tractd.models.speakers import backend
from tractd.models.speakers.bands import Band
from tractd.models.speakers.confidence import shortness
from tractd.models.speakers.speech import Speech, Voice, as_turns
from tractd.models.speakers.supervectors import Supervectors, SupervectorSpace, joined


class Scale(NamedTuple):
    """The weights of a logistic regression, for one kind of trial. `benchmarks/speakers/calibration.py` fits them."""

    backend: float = 0
    # The back end knows another day only by imitation, so four of its inputs are also weighed directly.
    score: float = 0
    turn_to_others: float = 0
    person_to_others: float = 0
    alone: float = 0
    short_turn: float = 0
    short_model: float = 0
    offset: float = 0


_DIRECT_INPUTS = [backend.SCORE, backend.TURN_TO_OTHERS, backend.PERSON_TO_OTHERS, backend.ALONE]

# A turn against people who enrolled, perhaps on another day and elsewhere.
ENROLLED_SCALES = {
    Band.WIDE: Scale(1.0, 0.23, -0.15, -0.02, -0.75, 0.06, -0.53, 0.53),
    Band.NARROW: Scale(1.15, -0.19, -0.06, 0.06, 0.03, -0.7, -0.24, 0.3),
}
# A wrong name is worse than none, so this is taken off. About 3 % of guests are then named, over the surroundings
# of the calibration, whatever the lengths of the two sides.
CAUTION = {
    Band.WIDE: Scale(short_turn=0.4, short_model=1.8, offset=1.5),
    Band.NARROW: Scale(short_turn=0.3, short_model=0.8, offset=1.3),
}
# A turn against the other voices of its own stream.
STREAM_SCALES = {
    Band.WIDE: Scale(1.5, 0.27, -0.1, 0.08, 0.03, 2.3, 1.74, -2.79),
    Band.NARROW: Scale(1.69, -0.31, 0.05, 0.02, 0.46, 0.98, 0.46, -1.57),
}
USUAL_CHANNEL, CHANNEL_DOUBT = 1.0, 0.8  # past this `turn_to_others`, learning takes so many more nats a unit


class Gallery:
    """Some people's supervectors in one band."""

    def __init__(self, band: Band, space: SupervectorSpace, people: Supervectors, scale: Floats) -> None:
        self.people = people
        self._band, self._space, self._scale = band, space, scale
        self._mutual_residuals = space.mutual_residuals(people)

    def terms(self, speech: Sequence[Speech]) -> Floats:
        """What a `Scale` weighs, in the order of its fields: (turns, people, terms)."""
        turns, people = as_turns(speech, self._band), self.people
        inputs = backend.inputs(turns, people, self._space.compare(turns, people), self._mutual_residuals)
        terms = np.ones((*inputs.shape[:2], len(self._scale)), np.float32)
        terms[..., 0], terms[..., 1:5] = backend.log_odds(self._band, inputs), inputs[..., _DIRECT_INPUTS]
        terms[..., 5], terms[..., 6] = shortness(turns.frames)[:, None], shortness(people.frames)
        return terms

    def log_ratios(self, turns: Sequence[Speech]) -> Floats:
        return self.terms(turns) @ self._scale

    def ratio_and_doubt(self, turn: Speech, row: int) -> tuple[float, float]:
        """For learning: one person's log ratio, and the nats by which a shared channel may have raised a stranger's."""
        terms = self.terms([turn])[0, row]
        return float(terms @ self._scale), CHANNEL_DOUBT * max(Scale(*terms.tolist()).turn_to_others - USUAL_CHANNEL, 0)


def gallery_of_people(people: Supervectors, space: SupervectorSpace, band: Band) -> Gallery:
    return Gallery(band, space, people, np.subtract(ENROLLED_SCALES[band], CAUTION[band]))


def gallery_of_voices(voices: Sequence[Voice], band: Band) -> Gallery:
    people = joined([voice.model(band) for voice in voices])
    return Gallery(band, voices[0].spaces[band], people, np.array(STREAM_SCALES[band]))


def log_ratios(turns: Sequence[Speech], gallery_of: Callable[[Band], Gallery]) -> Floats:
    """Each turn against each person, in the widest band in which both were heard: (turns, people)."""
    wide = gallery_of(Band.WIDE)
    both_wide = np.outer([turn.band is Band.WIDE for turn in turns], wide.people.frames > 0)
    if both_wide.all():
        return wide.log_ratios(turns)
    narrow = gallery_of(Band.NARROW).log_ratios(turns)
    return np.where(both_wide, wide.log_ratios(turns), narrow) if both_wide.any() else narrow
