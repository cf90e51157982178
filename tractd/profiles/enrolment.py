"""Enrolment and calibration: checks recordings, extracts their statistics and stores them."""

import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tractd.config.settings import Settings
from tractd.dsp.frames import RATE
from tractd.errors import TractdError
from tractd.models.contracts import Person
from tractd.models.selection import Models
from tractd.models.speakers import Identifier
from tractd.names import clean_name
from tractd.profiles import loading
from tractd.profiles.audio_recording import AudioRecording
from tractd.profiles.commit import commit
from tractd.profiles.serialisation import LONGEST_RECORDING_SECONDS, unpack
from tractd.profiles.stages import stage_model, stage_models
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Add, Profile, Recording

LEAST_SPEECH_SECONDS = 1.5
ADVICE = {
    "too_quiet": "the audio is too quiet; move closer, or raise the microphone's gain",
    "clipped": "the audio is clipped; move back, or lower the microphone's gain",
    "mostly_silence": "the audio is mostly silence; talk without long pauses",
}
UNLIKE = "the voice is unlike this name's earlier one; unless the microphone or room is new, forget and enrol again"


class Enrolled(NamedTuple):
    name: str
    speech_seconds: float
    advice: list[str]


class Enroller:
    def __init__(self, settings: Settings) -> None:
        self.models = Models(settings)
        self.store = Store(settings.store_path)
        self.settings = settings

    def enrol(self, name: str, sounds: Sequence[AudioRecording]) -> Enrolled:
        """Enrol a person, or add to their enrolment."""
        name = clean_name(name)
        advice = [text for fault, text in ADVICE.items() if any(getattr(sound.quality, fault) for sound in sounds)]
        usable = _long_enough(sounds)
        speech_seconds = sum(sound.quality.speech_seconds for sound in usable or sounds)
        if not usable:
            found = f"too little speech to enrol {name!r} ({speech_seconds:.1f} s of {LEAST_SPEECH_SECONDS} s)"
            raise TractdError(f"{found}; record about 4 s of talking, close to the microphone")
        recordings = [self.recording(sound, None) for sound in usable]
        advice += self._doubts(name, usable)
        commit(self.settings, Add(Profile(name, recordings)))
        self._identifier.set_people({name: Person([unpack(r.statistics[0].arrays) for r in recordings])})
        return Enrolled(name, speech_seconds, advice)

    def read(self, path: Path) -> AudioRecording:
        return AudioRecording.from_file(path, self.settings.channel_index)

    def answer(self, prompt: str, sound: AudioRecording) -> Recording:
        """Accept a recording as the answer to a calibration prompt, or say why not. Nothing is stored yet."""
        keys = [known.key for known in self.models.reference.prompts]
        if prompt not in keys:
            raise TractdError(f"there is no prompt called {prompt!r}; `tractd calibrate --prompts` lists them")
        if sound.quality.clipped:
            raise TractdError(ADVICE["clipped"])
        if not sound.quality.speech_seconds:
            raise TractdError("the recording is silent; speak up, or move closer")
        return self.recording(sound, prompt)

    def calibrate(self, name: str, answers: Mapping[str, Recording]) -> None:
        """Store the accepted answers. A prompt that was skipped teaches nothing."""
        if not answers:
            raise TractdError("no recording was accepted, so nothing has changed; try again")
        commit(self.settings, Add(Profile(clean_name(name), list(answers.values()))))

    def recording(self, sound: AudioRecording, prompt: str | None) -> Recording:
        statistics = [stage.extract(sound.samples, sound.frames, prompt) for stage in stage_models(self.models)]
        return Recording(prompt, sound.flac, time.time(), statistics)

    def _doubts(self, name: str, sounds: Sequence[AudioRecording]) -> list[str]:
        """Whether this may be someone who has another name, or someone else than had this one."""
        heard = {self._identifier.identify([sound.frames]).name for sound in sounds}
        doubts = [
            f"the voice matches {other!r}, who is already enrolled; if they are one person, forget one of the names"
            for other in sorted(filter(None, heard - {name}))
        ]
        if name not in heard and name in self._voices:
            doubts.append(UNLIKE)
        return doubts

    @cached_property
    def _voices(self) -> dict[str, Person]:
        return loading.people(self.store, stage_model(self.models, "identifier"))

    @cached_property
    def _identifier(self) -> Identifier:
        identifier = Identifier(self.models.speakers, adapt=False, threshold=self.settings.threshold)
        identifier.set_people(self._voices)
        return identifier


def _long_enough(sounds: Sequence[AudioRecording]) -> list[AudioRecording]:
    """The recordings that can stand alone, and the rest joined into one, such as a folder of single words."""
    usable = [sound for sound in sounds if sound.quality.speech_seconds >= LEAST_SPEECH_SECONDS]
    short = [sound for sound in sounds if 0 < sound.quality.speech_seconds < LEAST_SPEECH_SECONDS]
    if sum(len(sound.samples) for sound in short) > LONGEST_RECORDING_SECONDS * RATE:
        raise TractdError(f"the short files come to over {LONGEST_RECORDING_SECONDS} s together; give fewer")
    if sum(sound.quality.speech_seconds for sound in short) >= LEAST_SPEECH_SECONDS:
        usable.append(AudioRecording.of(np.concatenate([sound.samples for sound in short])))
    return usable
