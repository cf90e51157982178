"""Checks that an enrolment holds one voice, and that it is the name's own."""

from typing import NamedTuple

import numpy as np

from tractd.dsp.frontend import frames_of
from tractd.errors import TractdError
from tractd.models.selection import Models
from tractd.models.speakers import EnrolledEmbeddings, mixed_voices
from tractd.models.speakers.diarisation import Sample, merged
from tractd.models.speakers.recognition import Recogniser
from tractd.profiles import loading
from tractd.profiles.audio_recording import AudioRecording
from tractd.profiles.stages import StageModel, stage_model
from tractd.profiles.store import Entry, Store


class Scores(NamedTuple):
    """An enrolment's lowest log likelihood ratios for one voice against two. Infinite if nothing was compared."""

    within: float  # between two parts of one recording
    between: float  # between two groups of its recordings
    own: float  # between one recording and the name's earlier enrolment


# Below these an enrolment is refused. `benchmarks/speakers/enrolment.py` shows what they let through and keep out.
GMM_LIMITS = Scores(within=-4.75, between=-6.5, own=-5.5)
EMBEDDER_LIMITS = Scores(within=-4.0, between=-4.0, own=-4.0)
UNLIKE_NATS = -2.0  # from here down to the limit, there is advice

UNLIKE = "the voice is unlike this name's earlier one; unless the microphone or room is new, remove this recording"


class VoiceMismatchError(TractdError):
    """An enrolment holds another voice than the name's own, or two voices. The user may insist."""


class VoiceChecker:
    """The enrolled people, loaded once for any number of enrolments."""

    def __init__(self, store: Store, models: Models, threshold: float) -> None:
        self._store, self._models, self._threshold = store, models, threshold
        embeddings = EnrolledEmbeddings(models.embedder) if models.embedder else None
        self._recogniser = Recogniser(models.speakers.enrolled(), embeddings)
        self._revisions: set[tuple[str, int]] = set()

    def begin(self, name: str, entries: list[Entry]) -> VoiceCheck:
        """A check against the store's people, who are these now."""
        changed = [entry for entry in entries if (entry.token, entry.revision) not in self._revisions]
        self._revisions = {(entry.token, entry.revision) for entry in entries}
        people, embeddings = self._recogniser
        learners = [(stage_model(self._models, "identifier"), people.update)]
        if embeddings:
            learners.append((StageModel("embedder", embeddings.embedder), embeddings.set_people))
        for model, update in learners:
            update({one.entry.name: one.person for one in loading.load(self._store, model, changed, frames_of)})
        return VoiceCheck(name, self._models, self._recogniser, self._threshold)


class VoiceCheck:
    """One enrolment, given a recording at a time."""

    def __init__(self, name: str, models: Models, recogniser: Recogniser, threshold: float) -> None:
        self._name, self._models, self._recogniser, self._threshold = name, models, recogniser, threshold
        self._recordings: list[Sample] = []
        self._named: set[str | None] = set()
        self._within = self._own = np.inf

    def add(self, sound: AudioRecording) -> None:
        system, names = self._models.speakers, self._recogniser.people.names
        pieces, evidence = mixed_voices.sample_pieces(system, self._models.embedder, sound.frames, sound.samples)
        self._recordings.append(merged(system, pieces))
        self._within = min(self._within, mixed_voices.one_voice_nats(system, pieces))
        scores = self._recogniser.score([evidence])
        self._named.add(self._recogniser.judge(scores)[0].name(self._threshold))
        if self._name in names:
            self._own = min(self._own, float(scores[0, names.index(self._name)]))

    def scores(self) -> Scores:
        return Scores(self._within, mixed_voices.one_voice_nats(self._models.speakers, self._recordings), self._own)

    def conclude(self, force: bool) -> list[str]:
        """Advice for the user. Unless `force` is given, a plain mismatch is a VoiceMismatchError."""
        scores, limits = self.scores(), EMBEDDER_LIMITS if self._models.embedder else GMM_LIMITS
        if not force and (scores.within < limits.within or scores.between < limits.between):
            where = "a recording holds" if scores.within < limits.within else "the recordings hold"
            raise VoiceMismatchError(f"{where} more than one voice; enrol {self._name!r} talking alone")
        if not force and scores.own < limits.own:
            raise VoiceMismatchError(f"this is not the voice that {self._name!r} enrolled; choose another name")
        advice = [
            f"the voice matches {other!r}, who is already enrolled; if they are one person, forget one of the names"
            for other in sorted(filter(None, self._named - {self._name}))
        ]
        return advice + [UNLIKE] * (scores.own < UNLIKE_NATS)
