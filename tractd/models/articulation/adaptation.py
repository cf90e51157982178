"""Speaker adaptation of the regression: one voice's model, the enrolled people's, and a stream's strangers'."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tractd.dsp.frames import Frames
from tractd.models.articulation.reference import MEMORY_FRAMES, Reference
from tractd.models.articulation.vowel_space import COUNT, LOG_PITCH, VowelSpace
from tractd.models.articulation.warp import Warp
from tractd.models.contracts import Arrays, Person
from tractd.models.mixture import Floats

STRANGERS = 6
NUMBERED_VOICES = 16  # past this, the one heard longest ago is dropped
STRANGER_MEMORY_FRAMES = 25.0  # a stranger's cap on one cell: about their last 20 s of speech count
PITCH_SD = 0.2  # of a half second's log pitch about its speaker's usual one
NEW_VOICE_NATS, KNOWN_VOICE_NATS = 4.0, 2.0  # the lead over the present voice that makes a change
LEAD_KEPT = 0.85  # from one batch of frames to the next


@dataclass(frozen=True, eq=False)
class Voice:
    reference: Reference
    calibrated: Floats | None  # the joint model with this voice's aligned rows, if it has any
    given: VowelSpace  # from recordings made on purpose
    learned: VowelSpace  # from overheard speech
    warp: Warp

    @classmethod
    def of(cls, reference: Reference, person: Person = Person(())) -> Self:  # noqa: B008
        given = VowelSpace()
        for statistics in person.given:
            given = given.absorb(VowelSpace.stored(statistics), MEMORY_FRAMES)
        learned = VowelSpace.stored(person.learned)
        warp, calibration = reference.fit_warp(given + learned), reference.calibration(person.given)
        calibrated = None if calibration.sums is None else reference.model(calibration, warp)
        return cls(reference, calibrated, given, learned, warp)

    def adapted(self, speech: VowelSpace, memory: float = MEMORY_FRAMES) -> Self:
        """The voice adapted to more of its speech. The warp moves little, so EM goes on from where it was."""
        learned = self.learned.absorb(speech, memory)
        space = self.given + learned
        young = space.sums[:, COUNT].sum() < 2 * speech.sums[:, COUNT].sum()
        warp = self.reference.fit_warp(space, steps=3) if young else self.reference.fit_warp(space, self.warp, 1)
        return replace(self, learned=learned, warp=warp)

    def anonymous(self) -> Self:
        """A stranger who, for all that is known so far, sounds like this."""
        return replace(self, calibrated=None, given=VowelSpace(), learned=self.given + self.learned)

    @cached_property
    def model(self) -> Floats:
        """A calibrated model is not rebuilt on the frame path: its rows outweigh the warp, which is only its prior."""
        if self.calibrated is not None:
            return self.calibrated
        return self.reference.model(self.reference.calibration(()), self.warp)

    @cached_property
    def scale(self) -> float:
        return self.reference.scale(self.warp)

    @cached_property
    def log_pitch(self) -> float:
        """NaN for a voice that has not been heard."""
        cells, weights = self.learned.points
        return float(weights @ cells[:, LOG_PITCH] / weights.sum()) if len(cells) else np.nan


class EnrolledVoices:
    """The enrolled people's adapted models, which any number of streams may share."""

    def __init__(self, reference: Reference) -> None:
        self.unadapted = Voice.of(reference)
        self.voices: dict[str, Voice] = {}
        self.removals = 0  # how many people have been removed
        self._unsaved: set[str] = set()

    def copy(self) -> Self:
        """The same people, who learn apart from these."""
        other = copy.copy(self)
        other.voices, other._unsaved = self.voices.copy(), self._unsaved.copy()
        return other

    def update(self, people: Mapping[str, Person | None]) -> None:
        """Add or replace these people, and remove those given as None. Nobody else's model is touched."""
        for name, person in people.items():
            self._unsaved.discard(name)
            if person is not None:
                self.voices[name] = Voice.of(self.unadapted.reference, person)
            elif self.voices.pop(name, None):
                self.removals += 1

    def learn(self, name: str, frames: Frames) -> None:
        """Adapt a person's model, which may be new, to their vowel frames."""
        speech = VowelSpace.of(frames)
        if speech.sums.any():
            self.voices[name] = self.voices.get(name, self.unadapted).adapted(speech)
            self._unsaved.add(name)

    def learn_speech(self, name: str, frames: Frames) -> None:
        """The same, given any frames, from which the vowels are picked."""
        self.learn(name, frames[self.unadapted.reference.tracked(frames).vowel_places])

    def take_learned(self) -> dict[str, Arrays]:
        names, self._unsaved = sorted(self._unsaved), set()
        return {name: self.voices[name].learned.arrays() for name in names}


class Strangers:
    """The models of a stream's unnamed voices.

    Each voice that the identifier has numbered has its own. Until it knows whose a turn is, voices are told apart by
    tract and pitch alone, which takes half a second.
    """

    def __init__(self, blank: Voice) -> None:
        self.numbered: dict[int, Voice] = {}  # the one heard longest ago first
        self._blank = blank
        self._voices = [blank]  # the present one first
        self._leads = np.zeros(2)  # of each voice, and last of a new one, over the present one

    @property
    def present(self) -> Voice:
        return self._voices[0]

    def select(self, voice: Voice) -> None:
        """Make this the present voice."""
        others = [other for other in self._voices if other is not voice and not np.isnan(other.log_pitch)]
        self._voices = [voice, *others][:STRANGERS]
        self._leads = np.zeros(len(self._voices) + 1)

    def learn(self, frames: Frames) -> None:
        """Decide whose vowels these are, and adapt that voice to them."""
        speech = VowelSpace.of(frames)
        if not speech.sums.any():
            return
        if not np.isnan(self.present.log_pitch):
            fits = self._fits(speech)
            self._leads = np.maximum(LEAD_KEPT * self._leads + fits - fits[0], 0)
            margins = self._leads - [*[KNOWN_VOICE_NATS] * len(self._voices), NEW_VOICE_NATS]
            if margins.max() > 0:
                self.select([*self._voices, self._blank][margins.argmax()])
        self._voices[0] = self.present.adapted(speech, STRANGER_MEMORY_FRAMES)

    def learn_numbered(self, number: int, frames: Frames) -> None:
        """Adapt a numbered voice, which may be new, to the vowels of one of its turns."""
        speech = VowelSpace.of(frames)
        if speech.sums.any():
            self.numbered[number] = self.numbered.pop(number, self._blank).adapted(speech)
            if len(self.numbered) > NUMBERED_VOICES:
                del self.numbered[next(iter(self.numbered))]

    def _fits(self, speech: VowelSpace) -> Floats:
        """The log-likelihood of some speech under each voice, and last under a new voice of its pitch."""
        reference, (cells, weights) = self._blank.reference, speech.points
        average = weights @ cells / weights.sum()
        warps = [*(voice.warp for voice in self._voices), reference.warps.at(reference.expected_warp(average))]
        rows = reference.voice_rows(cells)
        likelihoods = reference.warps.expect(np.vstack([warp(rows) for warp in warps]))[1].reshape(len(warps), -1)
        pitches = np.array([*(voice.log_pitch for voice in self._voices), average[LOG_PITCH]])
        return likelihoods @ weights - 0.5 * ((pitches - average[LOG_PITCH]) / PITCH_SD) ** 2
