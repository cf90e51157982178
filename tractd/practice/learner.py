"""Whoever is practising: an enrolled person, whose voice is known, or a guest."""

from functools import cached_property

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from tractd.analysis import Analyser
from tractd.config.settings import Settings
from tractd.dsp.audiofile import Samples
from tractd.dsp.frames import FRAME, RATE
from tractd.dsp.frontend import frames_of
from tractd.errors import TractdError
from tractd.practice.mouth import Mouth
from tractd.practice.nucleus import syllables
from tractd.practice.tries import Try
from tractd.practice.voice import VoiceScale, scale_of_speech, scale_of_try
from tractd.profiles.serialisation import from_flac
from tractd.profiles.store import Store

ENROLMENT_SECONDS = 60  # of the newest recordings, since a child's voice changes
# One word says little about a voice, and a learner's own try must not be lost. These are log likelihood ratios.
STRANGER_SCORE = -5.0  # the learner's, below which the talker is someone else
RIVAL_LEAD, RIVAL_SCORE = 2.0, -2.0  # or another enrolled person leads by this much, and has at least this


class Learner:
    """Nothing that is heard changes it, so repeating a wrong sound can never make that sound pass."""

    def __init__(self, settings: Settings, name: str | None) -> None:
        """`name` is spelt as in the store, or None for a guest."""
        self.name = name
        self._analyser = Analyser(structs.replace(settings, speaker=name or "", channel=0))
        self._scale: VoiceScale | None = None
        if name is not None:
            self._scale = _enrolled_scale(Store(settings.store_path), name)
            self._analyser.identify(_sound(np.zeros(RATE // 10)))  # load the models now, not at the first try

    @cached_property
    def mouth(self) -> Mouth:
        return Mouth(self._analyser.models.reference, self._analyser.mouths() if self.name else {}, self.name)

    def voice(self, attempt: Try) -> VoiceScale:
        return self._scale or scale_of_try(attempt.frames)

    def is_someone_else(self, attempt: Try) -> bool:
        """Whether another talker surely made this try. A sound with no vowel could be anyone's."""
        if self.name is None or self.name not in self._analyser.voices() or not syllables(attempt):
            return False
        scores = dict(self._analyser.identify(_sound(attempt.samples)).scores)
        if not scores:
            return False
        own = scores.get(self.name, min(scores.values()))
        return own < STRANGER_SCORE or max(scores.values()) > max(own + RIVAL_LEAD, RIVAL_SCORE)


def _sound(samples: NDArray) -> Samples:
    return Samples(samples[:, None], RATE)


def _enrolled_scale(store: Store, name: str) -> VoiceScale | None:
    frames, wanted = [np.zeros(0, FRAME)], ENROLMENT_SECONDS * RATE
    for recording in reversed(store.recordings(name).values()):
        if recording.prompt is None and wanted > 0:
            try:
                samples = from_flac(recording.flac)[:wanted]
            except TractdError:  # loading the person's models reports it
                continue
            frames.append(frames_of(samples))
            wanted -= len(samples)
    return scale_of_speech(np.concatenate(frames, dtype=FRAME))
