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

    backend: float
    score: float  # by adaptive S-norm
    short_turn: float
    short_model: float
    alone: float  # 1 with nobody else to measure the channel by, and near 0 with many
    offset: float


# A turn against people who enrolled, perhaps on another day and elsewhere.
ENROLLED_SCALES = {
    Band.WIDE: Scale(backend=0.91, score=0.1, short_turn=-0.51, short_model=-1.49, alone=0.02, offset=0.13),
    Band.NARROW: Scale(backend=0.75, score=0.23, short_turn=-0.34, short_model=-0.55, alone=0.25, offset=0.44),
}
# A wrong name is worse than none. With this much taken off, about 3 % of guests are named over those surroundings.
CAUTION_NATS = {Band.WIDE: 1.2, Band.NARROW: 0.85}
# A turn against the other voices of its own stream.
STREAM_SCALES = {
    Band.WIDE: Scale(backend=1.13, score=0.39, short_turn=2.17, short_model=1.3, alone=-0.03, offset=-2.56),
    Band.NARROW: Scale(backend=1.45, score=0.0, short_turn=1.29, short_model=0.3, alone=0.62, offset=-1.45),
}


class Gallery:
    """Some people's supervectors in one band."""

    def __init__(
        self, band: Band, space: SupervectorSpace, people: Supervectors, scale: Scale, caution_nats: float = 0
    ) -> None:
        self.people = people
        self._band, self._space = band, space
        self._scale = np.array(scale._replace(offset=scale.offset - caution_nats), np.float32)
        self._mutual_residuals = space.mutual_residuals(people)

    def terms(self, speech: Sequence[Speech]) -> Floats:
        """What a `Scale` weighs, in the order of its fields: (turns, people, 6)."""
        turns, people = as_turns(speech, self._band), self.people
        comparison = self._space.compare(turns, people)
        terms = np.ones((len(speech), len(people.frames), len(self._scale)), np.float32)
        terms[..., 0] = backend.log_odds(self._band, backend.inputs(turns, people, comparison, self._mutual_residuals))
        terms[..., 1] = comparison.scores
        terms[..., 2], terms[..., 3] = shortness(turns.frames)[:, None], shortness(people.frames)
        terms[..., 4] = backend.aloneness(people)
        return terms

    def log_ratios(self, turns: Sequence[Speech]) -> Floats:
        return self.terms(turns) @ self._scale


def gallery_of_voices(voices: Sequence[Voice], band: Band) -> Gallery:
    return Gallery(band, voices[0].spaces[band], joined([voice.model(band) for voice in voices]), STREAM_SCALES[band])


def log_ratios(turns: Sequence[Speech], gallery_of: Callable[[Band], Gallery]) -> Floats:
    """Each turn against each person, in the widest band in which both were heard: (turns, people)."""
    wide = gallery_of(Band.WIDE)
    both_wide = np.outer([turn.band is Band.WIDE for turn in turns], wide.people.frames > 0)
    if both_wide.all():
        return wide.log_ratios(turns)
    narrow = gallery_of(Band.NARROW).log_ratios(turns)
    return np.where(both_wide, wide.log_ratios(turns), narrow) if both_wide.any() else narrow
