"""Enrolment and calibration: checks recordings, extracts their statistics and stores them."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tractd.config.settings import Settings
from tractd.dsp.audiofile import AudioFile
from tractd.dsp.frames import RATE
from tractd.dsp.quality import Quality
from tractd.errors import TractdError
from tractd.models.selection import Models
from tractd.names import clean_name, name_to_enrol, new_name
from tractd.profiles.audio_recording import AudioRecording
from tractd.profiles.commit import commit
from tractd.profiles.serialisation import LONGEST_RECORDING_SECONDS
from tractd.profiles.stages import stage_models
from tractd.profiles.store import Store
from tractd.profiles.store_requests import MOST_PROFILE_BYTES, MOST_RECORDINGS, TOO_LARGE, Add, Profile, Recording
from tractd.profiles.voice_checks import VoiceChecker, VoiceMismatchError

LEAST_SPEECH_SECONDS = 1.5
LONGEST_ENROLMENT_SECONDS = 2 * 3600  # more than the FLAC of a profile can hold
RECORD_AGAIN = "record about 4 s of talking, close to the microphone"
ADVICE = {
    "too_quiet": "the audio is too quiet; move closer, or raise the microphone's gain",
    "clipped": "the audio is clipped; move back, or lower the microphone's gain",
    "mostly_silence": "the audio is mostly silence; talk without long pauses",
}

__all__ = ["Enrolled", "Enroller", "VoiceMismatchError", "check_total_length"]


class Enrolled(NamedTuple):
    name: str
    speech_seconds: float
    advice: list[str]


class Enroller:
    """Enrols and calibrates any number of people, with the models loaded once."""

    def __init__(self, settings: Settings) -> None:
        self.models = Models(settings)
        self.store = Store(settings.store_path)
        self.settings = settings

    def enrol(self, name: str, sounds: Iterable[AudioRecording], force: bool = False) -> Enrolled:
        """Enrol a person, or add to their enrolment. The recordings are taken one at a time, and only their FLAC kept.

        Another voice than the name's own, or two voices, is a VoiceMismatchError unless `force` is given.
        """
        entries = self.store.entries()
        name = name_to_enrol(name, [entry.name for entry in entries])
        check = self._checker.begin(name, entries)
        qualities: list[Quality] = []
        recordings: list[Recording] = []
        size, speech_seconds = 0, 0.0
        for sound in _long_enough(sounds, qualities):
            if sound.quality.not_speech:
                raise TractdError(f"a recording for {name!r} is more like other sound than speech; {RECORD_AGAIN}")
            size += len(sound.flac)
            if size > MOST_PROFILE_BYTES or len(recordings) == MOST_RECORDINGS:
                raise TractdError(TOO_LARGE)
            recordings.append(self.recording(sound, None))
            speech_seconds += sound.quality.speech_seconds
            check.add(sound)
        if not recordings:
            found = f"{sum(quality.speech_seconds for quality in qualities):.1f} s of {LEAST_SPEECH_SECONDS} s"
            raise TractdError(f"too little speech to enrol {name!r} ({found}); {RECORD_AGAIN}")
        advice = [text for fault, text in ADVICE.items() if any(getattr(quality, fault) for quality in qualities)]
        advice += check.conclude(force)
        commit(self.settings, Add(Profile(name, recordings)))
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

    def calibrate(self, name: str, answers: Mapping[str, Recording], token: str | None = None) -> None:
        """Store the accepted answers. A prompt that was skipped teaches nothing.

        `token` is that of the person's entry when the calibration began. With it, the answers follow a rename, and
        are refused if the person has been forgotten.
        """
        if not answers:
            raise TractdError("no recording was accepted, so nothing has changed; try again")
        name = clean_name(name) if token else new_name(name)
        commit(self.settings, Add(Profile(name, list(answers.values())), token=token))

    def recording(self, sound: AudioRecording, prompt: str | None) -> Recording:
        statistics = [stage.extract(sound.samples, sound.frames, prompt) for stage in stage_models(self.models)]
        return Recording(prompt, sound.flac, time.time(), statistics)

    @cached_property
    def _checker(self) -> VoiceChecker:
        return VoiceChecker(self.store, self.models, self.settings.threshold)


def check_total_length(paths: Sequence[Path]) -> None:
    """Refuse more audio than a profile can hold, by the lengths that the files state, before any is decoded."""
    seconds = 0.0
    for path in paths:
        with suppress(TractdError), AudioFile(path) as file:  # reading it will say what is wrong
            seconds += file.seconds if file.seconds <= LONGEST_RECORDING_SECONDS else 0
        if seconds > LONGEST_ENROLMENT_SECONDS:
            raise TractdError(f"these recordings last over {LONGEST_ENROLMENT_SECONDS // 3600} hours, and {TOO_LARGE}")


def _long_enough(sounds: Iterable[AudioRecording], qualities: list[Quality]) -> Iterator[AudioRecording]:
    """The recordings that can stand alone, then the rest joined into one, such as a folder of single words.

    The quality of each one given is appended to `qualities`.
    """
    short, short_samples = [], 0
    for sound in sounds:
        qualities.append(sound.quality)
        if sound.quality.speech_seconds >= LEAST_SPEECH_SECONDS:
            yield sound
        elif sound.quality.speech_seconds:
            short.append(sound.samples)
            if (short_samples := short_samples + len(sound.samples)) > LONGEST_RECORDING_SECONDS * RATE:
                raise TractdError(f"the short files come to over {LONGEST_RECORDING_SECONDS} s together; give fewer")
    if len(short) > 1:
        joined = AudioRecording.of(np.concatenate(short))
        if joined.quality.speech_seconds >= LEAST_SPEECH_SECONDS:
            yield joined
