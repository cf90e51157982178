"""Compares the voice in an enrolment with the people who are already enrolled."""

from tractd.dsp.frontend import frames_of
from tractd.errors import TractdError
from tractd.models.selection import Models
from tractd.models.speakers import Identifier
from tractd.profiles import loading
from tractd.profiles.audio_recording import AudioRecording
from tractd.profiles.stages import stage_model
from tractd.profiles.store import Store

UNLIKE = "the voice is unlike this name's earlier one; unless the microphone or room is new, remove this recording"


class VoiceMismatchError(TractdError):
    """An enrolment holds another voice than the name's own, or two voices. The user may insist."""


class VoiceChecker:
    """The enrolled people, loaded once for any number of enrolments."""

    def __init__(self, store: Store, models: Models, threshold: float) -> None:
        self._store, self._model = store, stage_model(models, "identifier")
        self._people = models.speakers.enrolled()
        self._people.update(loading.people(store, self._model))
        self._identifier = Identifier(models.speakers, self._people, adapt=False, threshold=threshold)

    def begin(self, name: str) -> VoiceCheck:
        return VoiceCheck(name, self._identifier, name in self._people.names)

    def reload(self, name: str) -> None:
        entries = [entry for entry in self._store.entries() if entry.name == name]
        loaded = loading.load(self._store, self._model, entries, frames_of)
        self._people.update({one.entry.name: one.person for one in loaded})


class VoiceCheck:
    """One enrolment, given a recording at a time."""

    def __init__(self, name: str, identifier: Identifier, is_enrolled: bool) -> None:
        self._name, self._identifier, self._is_enrolled = name, identifier, is_enrolled
        self._named: set[str | None] = set()

    def add(self, sound: AudioRecording) -> None:
        self._named.add(self._identifier.identify([sound.frames]).name)

    def conclude(self, force: bool) -> list[str]:
        """Advice for the user."""
        advice = [
            f"the voice matches {other!r}, who is already enrolled; if they are one person, forget one of the names"
            for other in sorted(filter(None, self._named - {self._name}))
        ]
        if self._is_enrolled and self._name not in self._named:
            advice.append(UNLIKE)
        return advice
