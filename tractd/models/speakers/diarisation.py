"""Online clustering of a stream's unenrolled voices, in bounded memory. Nothing here is ever stored."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tractd.models.mixture import Floats
from tractd.models.speakers.embeddings import Fusion, faded
from tractd.models.speakers.evidence import Evidence
from tractd.models.speakers.system import SpeakerSystem

# Two stretches of one stream share their surroundings, so they are calibrated apart from enrolments.
STREAM_FUSION = Fusion(cosine=32.0, brevity=4.0, band=0.0, others=0.0, gmm=0.0, offset=-6.1)
GMM_OFFSET_NATS = 0.5  # a turn is more often a known voice than a new one

MOST_VOICES = 16
MERGE_NATS = 2.0  # two voices' numbers cannot be parted again, so making them one takes more than joining a turn does
NEAR_NATS = -4.0  # voices that a turn scores this well with are compared with the one that it joins
SHORT_JOIN_NATS = -2.0  # a short turn is more often a scrap of a known voice than all that a new one says
LEAST_NEW_FRAMES = 70.0  # weighted, about a second: less that matches nobody gets no number
# An open turn is announced as a new voice once it is this long and scores this low, since a number is never taken back.
EARLY_NEW_FRAMES, EARLY_NEW_NATS = 130.0, -2.0

# The detector's log odds of a change, and the GMMs' score, count this much: both come from the same cepstra.
DETECTOR_SHARE, GMM_SHARE = 0.5, 0.3
CHANGE_NATS = 0.5


class Sample(NamedTuple):
    """Speech of one voice, ready to be compared."""

    voice: Any  # from the speaker system
    embedding: Floats


def sample_of(system: SpeakerSystem, evidence: Evidence) -> Sample:
    return Sample(system.voice(evidence.statistics), evidence.embedding)


def merged(system: SpeakerSystem, parts: Sequence[Sample]) -> Sample:
    return Sample(system.merge_voices([part.voice for part in parts]), np.sum([part.embedding for part in parts], 0))


def scorer(system: SpeakerSystem, known: Sequence[Sample]) -> Callable[[Sample], Floats]:
    """From a sample to the log likelihood ratio that each of these is its voice, all being of one stream: (known,)."""
    gmms, embeddings = system.scorer([one.voice for one in known]), np.array([one.embedding for one in known])
    return lambda one: STREAM_FUSION.log_ratios(one.embedding, embeddings, gmms([one.voice])[0] + GMM_OFFSET_NATS)


def same_voice(system: SpeakerSystem, one: Sample, other: Sample) -> float:
    return float(scorer(system, [other])(one)[0])


def is_change(system: SpeakerSystem, before: Evidence, after: Evidence, change_nats: float) -> bool:
    """Whether two stretches of a turn are different voices, given also the change detector's log odds."""
    nats = same_voice(system, sample_of(system, before), sample_of(system, after))
    share = 1 if before.embedding.any() and after.embedding.any() else GMM_SHARE
    return bool(DETECTOR_SHARE * change_nats - share * nats > CHANGE_NATS)


class Diariser:
    """Numbers voices from 1 in the order of their first turns. A number is never given to a second voice."""

    def __init__(self, system: SpeakerSystem) -> None:
        self._system = system
        self._voices: dict[int, Sample] = {}  # the one heard longest ago first
        self._scorer = scorer(system, [])
        self._next_number = 1
        self._announced = False  # the open turn has been given the next number

    def guess(self, evidence: Evidence, weight: float) -> int | None:
        """The number of the open turn so far, of that many weighted frames, or None while there is doubt."""
        scores = self._scores(sample_of(self._system, evidence)) if self._voices else {}
        best = max(scores.values(), default=-np.inf)
        if best >= 0:
            return max(scores, key=scores.__getitem__)
        if self._announced or (best < EARLY_NEW_NATS and weight >= EARLY_NEW_FRAMES):
            self._announced = True
            return self._next_number
        return None

    def assign(self, evidence: Evidence, weight: float) -> int | None:
        """The number of a finished turn, whose voice then learns from it."""
        sample = sample_of(self._system, evidence)
        scores = self._scores(sample)
        matches = sorted((number for number in scores if scores[number] >= NEAR_NATS), key=scores.__getitem__)
        if matches and scores[matches[-1]] >= (SHORT_JOIN_NATS if weight < EARLY_NEW_FRAMES else 0):
            number = matches.pop()
            sample = self._merged(self._voices.pop(number), sample)
            for other in matches:  # one voice may have got two numbers while little had been heard; it keeps the first
                if same_voice(self._system, sample, self._voices[other]) >= MERGE_NATS:
                    number, sample = min(number, other), self._merged(self._voices.pop(other), sample)
        elif weight >= LEAST_NEW_FRAMES:
            number, self._announced = self._next_number, True
        else:
            return None
        self._voices[number] = sample
        if len(self._voices) > MOST_VOICES:
            del self._voices[next(iter(self._voices))]
        self._scorer = scorer(self._system, [*self._voices.values()])
        return number

    def end_turn(self) -> None:
        self._next_number += self._announced
        self._announced = False

    def _scores(self, sample: Sample) -> dict[int, float]:
        if not self._voices:
            return {}
        return dict(zip(self._voices, self._scorer(sample).tolist(), strict=True))

    def _merged(self, one: Sample, other: Sample) -> Sample:
        voice, embedding = merged(self._system, [one, other])
        return Sample(voice, faded(embedding))
