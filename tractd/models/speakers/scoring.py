"""Log likelihood ratios from supervector scores, allowing for a room or microphone that both sides share.

A shared channel raises a stranger's score by up to several standard deviations, and no cohort holds every channel.
But it does so mostly off the main axes of voices, where two people otherwise have next to nothing in common. So the
other people's residual scores, against the turn and against the candidate, measure it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tractd.models.mixture import Floats
from tractd.models.speakers.bands import Band
from tractd.models.speakers.confidence import Calibration, shortness
from tractd.models.speakers.speech import Speech, Voice
from tractd.models.speakers.statistics import Statistics, stacked
from tractd.models.speakers.supervectors import Supervectors, SupervectorSpace

OTHERS_RELEVANCE = 0.7  # people: with this many others, what they say of the channel counts half
LONGEST_FITTED_FRAMES = 750.0  # of a model, when the corrections were fitted
LONE_DOUBT_NATS = 1.2  # learning takes this much more when nobody else measures the channel
STRONG_CHANNEL, CHANNEL_DOUBT = 2.5, 0.7  # past this `turn_to_others`, learning takes so many more nats a unit


class Corrections(NamedTuple):
    """What is added to a score, or the weights of those terms."""

    turn_to_others: Floats | float  # the turn's mean residual score against the other people
    person_to_others: Floats | float  # the candidate's
    alone: Floats | float  # 1 with nobody else to measure the channel by, and near 0 with many
    surroundings_alone: Floats | float  # that, times how alike the two sides' noise and reverberation are
    mismatch: Floats | float  # how much noisier or more reverberant one side is, which lowers a person's own score
    mismatch_alone: Floats | float
    short_enrolment: Floats | float  # strangers' scores, like the person's own, rise with the speech in a model


class Scale(NamedTuple):
    """From scores to log likelihood ratios, for one kind of trial. `benchmarks/speakers/calibration.py` fits them."""

    calibration: Calibration
    corrections: Corrections
    # The fit is right on average over surroundings. These nats are taken off, so that it is safe in worse ones too.
    caution: float = 0.0
    caution_alone: float = 0.0  # one person alone gives the least to go by


# A turn against people who enrolled, perhaps on another day and elsewhere.
ENROLLED_SCALES = {
    Band.WIDE: Scale(
        Calibration(1.23, 1.21, 0.7), Corrections(-0.41, -0.15, -2.9, -0.23, -0.45, 4.84, 0.38), 0.39, 0.4
    ),
    Band.NARROW: Scale(
        Calibration(1.69, 2.15, 0.7), Corrections(-0.26, -0.05, -0.1, -1.02, -0.08, 1.02, 0.73), 0.47, 1.2
    ),
}
# A turn against the other voices of its own stream. Limiting brevity would give short turns numbers of their own.
STREAM_SCALES = {
    Band.WIDE: Scale(Calibration(1.46, 3.63, -0.96, False), Corrections(-0.41, -0.11, -2.73, 4.23, -2.17, 2.52, 1.24)),
    Band.NARROW: Scale(Calibration(1.96, 3.46, -0.38, False), Corrections(-0.22, 0.02, -0.01, -0.03, 0.65, -0.5, 0.91)),
}


class Gallery:
    """Some people's supervectors in one band."""

    def __init__(self, band: Band, space: SupervectorSpace, people: Supervectors, scale: Scale) -> None:
        self.people = people
        self._band, self._space, self._scale = band, space, scale
        self._relevance = max(int(np.count_nonzero(people.frames)) - 1, 0) + OTHERS_RELEVANCE
        self._alone = OTHERS_RELEVANCE / self._relevance
        self._person_to_others = space.mutual_residuals(people) / self._relevance

    def terms(self, turns: Statistics) -> tuple[Floats, Corrections]:
        """The scores of stacked turns, (turns, people), and their corrections, which broadcast to that shape."""
        scores, residuals, surroundings, mismatch = self._space.compare(self.people, turns)
        alone = self._alone
        return scores, Corrections(
            turn_to_others=(residuals.sum(axis=1, keepdims=True) - residuals) / self._relevance,
            person_to_others=self._person_to_others,
            alone=alone,
            surroundings_alone=surroundings * alone,
            mismatch=mismatch,
            mismatch_alone=mismatch * alone,
            short_enrolment=shortness(np.minimum(self.people.frames, LONGEST_FITTED_FRAMES)),
        )

    def log_ratios(self, turns: Sequence[Speech]) -> Floats:
        heard = stacked(turn.statistics(self._band) for turn in turns)
        scores, terms = self.terms(heard)
        return self._calibrated(scores + self._correction(terms), heard)

    def for_learning(self, turn: Speech, row: int, alternative: Supervectors) -> Floats:
        """A turn's log ratio for the person in that row, and for another model of them in the same channel: (2,).

        Strangers' scores spread more widely in a strong shared channel, so both are lowered there.
        """
        heard = stacked([turn.statistics(self._band)])
        scores, terms = self.terms(heard)
        both = np.hstack([scores[:, [row]], self._space.compare(alternative, heard).scores])
        doubt = CHANNEL_DOUBT * max(np.asarray(terms.turn_to_others)[0, row] - STRONG_CHANNEL, 0)
        return (
            self._calibrated(both + self._correction(terms)[0, row], heard)[0] - doubt - LONE_DOUBT_NATS * self._alone
        )

    def _calibrated(self, scores: Floats, turns: Statistics) -> Floats:
        caution = self._scale.caution + self._scale.caution_alone * self._alone
        return self._scale.calibration.log_ratios(scores, turns.counts.sum(axis=1)) - caution

    def _correction(self, terms: Corrections) -> Floats:
        return np.asarray(sum(weight * term for weight, term in zip(self._scale.corrections, terms, strict=True)))


def gallery_of_voices(voices: Sequence[Voice], band: Band) -> Gallery:
    columns = zip(*(voice.model(band) for voice in voices), strict=True)
    return Gallery(band, voices[0].spaces[band], Supervectors(*map(np.concatenate, columns)), STREAM_SCALES[band])


def log_ratios(turns: Sequence[Speech], gallery_of: Callable[[Band], Gallery]) -> Floats:
    """Each turn against each person, in the widest band in which both were heard: (turns, people)."""
    wide = gallery_of(Band.WIDE)
    both_wide = np.outer([turn.band is Band.WIDE for turn in turns], wide.people.frames > 0)
    if both_wide.all():
        return wide.log_ratios(turns)
    narrow = gallery_of(Band.NARROW).log_ratios(turns)
    return np.where(both_wide, wide.log_ratios(turns), narrow) if both_wide.any() else narrow
