"""Runs the stages that an output needs, one after another over a recording."""

import copy
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from itertools import repeat
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from tractd import __version__
from tractd.analysis.results import Analysis, Results, gathered
from tractd.analysis.two_pass import UNNAMED, adapt_people, adapt_strangers, cut_at_turns
from tractd.config.settings import Settings, load_settings
from tractd.dsp.audiofile import Samples, Sound, mono_blocks
from tractd.dsp.conditioner import INTEGER_SCALES
from tractd.dsp.frames import FRAME, FRONT_END_VERSION, RATE, Frames
from tractd.dsp.frontend import FrontEnd
from tractd.dsp.phone_network import BUNDLED_NETWORK
from tractd.errors import TractdError
from tractd.models.archive import fingerprint
from tractd.models.articulation import EnrolledVoices, Layout, Mapper
from tractd.models.contracts import Guess, Person, Turn
from tractd.models.selection import Models
from tractd.models.speakers import EnrolledEmbeddings, EnrolledSpeakers, Identifier, Utterance
from tractd.models.speakers.recent_samples import RecentSamples
from tractd.names import resolve_name
from tractd.profiles import loading
from tractd.profiles.stages import StageModel, stage_model
from tractd.profiles.store import Store


class Analyser:
    """The models and profiles, loaded once for any number of recordings. Each starts from the stored profiles."""

    def __init__(self, settings: Settings) -> None:
        store = self._store = Store(settings.store_path)
        speaker = settings.speaker and resolve_name(settings.speaker, [entry.name for entry in store.entries()])
        self.settings = msgspec.structs.replace(settings, speaker=speaker)
        self.models = Models(settings)
        self.voices = cache(lambda: loading.people(store, stage_model(self.models, "identifier")))
        self.mouths = cache(lambda: loading.people(store, stage_model(self.models, "mapper")))
        self._frozen: EnrolledVoices | None = None

    def frozen_at(self, people: Mapping[str, Person] | None) -> Analyser:
        """An analyser for the second pass, given the outcome of `first_pass`."""
        second = copy.copy(self)
        second._frozen = None if people is None else self._enrolled_voices(people)
        return second

    @property
    def layout(self) -> Layout:
        return self.models.reference.layout

    def frames(self, sound: Sound, kept: RecentSamples | None = None) -> Iterator[Frames]:
        """The front end alone, block by block. Each block's samples are first added to `kept`."""
        front_end, first = FrontEnd(phone_weights=self.models.phone_weights), 0
        for samples in mono_blocks(sound, self.settings.channel_index):
            if kept is not None:
                kept.append(first, samples)
            first += len(samples)
            yield front_end.push(samples)
        yield front_end.flush()

    def identified(self, sound: Sound) -> Iterator[tuple[Frames, list[Guess | Turn]]]:
        """The front end and the identifier."""
        identifier = self._identifier()
        for frames in self.frames(sound, identifier.samples):
            yield frames, identifier.push(frames)
        identifier.adapt = False  # nothing more will be scored
        yield np.zeros(0, FRAME), identifier.flush()

    def results(self, sound: Sound, need_events: bool = True) -> Iterator[Results]:
        """Every stage. If no events are needed, the identifier runs only where it could choose the mapper's model."""
        if self._frozen is not None:
            yield from self._second_pass(sound, self._frozen.copy())
            return
        mapper = self._mapper(self._stored_voices.copy(), self.settings.adapt)
        identify = need_events or self.voices() or (self.settings.adapt and not self.settings.speaker)
        for frames, events in self.identified(sound) if identify else zip(self.frames(sound), repeat([])):
            for event in events:
                mapper.push_event(event)
            yield Results(frames, mapper.push(frames), events)

    def identify(self, sound: Sound) -> Guess:
        utterance = Utterance(self.models.speakers, self._stored_speakers, self._stored_embeddings)
        for frames in self.frames(sound, utterance.samples):
            utterance.push(frames)
        return utterance.finish(self.settings.threshold)

    def first_pass(self, sounds: Iterable[Sound]) -> dict[str, Person]:
        """Everyone's articulation model after adapting over all of these."""
        voices, speaker = self._stored_voices.copy(), self.settings.speaker
        needs_identifier = speaker in self.voices() if speaker else bool(self.voices())
        for sound in sounds:
            with suppress(TractdError):  # the second pass reports a file that cannot be read
                if needs_identifier:
                    adapt_people(voices, self.identified(sound))
                else:
                    for frames in self.frames(sound):
                        voices.learn_speech(speaker or UNNAMED, frames)
        adapted = voices.take_learned().items()
        return self.mouths() | {
            name: self.mouths().get(name, Person([]))._replace(learned=new) for name, new in adapted
        }

    def analysis(self, sound: Sound) -> Analysis:
        return gathered(self.results(sound), self.layout, self.about())

    def about(self) -> dict[str, Any]:
        relevant = ("channel", "adapt", "speaker", "threshold", "method", "neighbours")
        return {
            "tractd": __version__,
            "front_end": FRONT_END_VERSION,
            "background": self.models.speakers.fingerprint,
            "embedder": self.models.embedder and self.models.embedder.fingerprint,
            "reference": self.models.reference.fingerprint,
            "phones": fingerprint(Path(self.settings.phones or BUNDLED_NETWORK)),
            "settings": {key: getattr(self.settings, key) for key in relevant},
            "two_pass": self._frozen is not None,
        }

    @cached_property
    def _stored_speakers(self) -> EnrolledSpeakers:
        people = self.models.speakers.enrolled()
        people.update(self.voices())
        return people

    @cached_property
    def _stored_embeddings(self) -> EnrolledEmbeddings | None:
        if self.models.embedder is None:
            return None
        embeddings = EnrolledEmbeddings(self.models.embedder)
        embeddings.set_people(loading.people(self._store, StageModel("embedder", self.models.embedder)))
        return embeddings

    @cached_property
    def _stored_voices(self) -> EnrolledVoices:
        return self._enrolled_voices(self.mouths())

    def _enrolled_voices(self, people: Mapping[str, Person]) -> EnrolledVoices:
        voices = EnrolledVoices(self.models.reference)
        voices.update(people)
        return voices

    def _identifier(self) -> Identifier:
        people, settings = self._stored_speakers.copy(), self.settings
        embeddings = self._stored_embeddings and self._stored_embeddings.copy()
        identifier = Identifier(
            self.models.speakers, people, embeddings, adapt=settings.adapt, threshold=settings.threshold
        )
        identifier.claimed = settings.speaker or None
        return identifier

    def _mapper(self, people: EnrolledVoices, adapt: bool) -> Mapper:
        return Mapper(self.models.reference, people, adapt=adapt, speaker=self.settings.speaker or None)

    def _second_pass(self, sound: Sound, voices: EnrolledVoices) -> Iterator[Results]:
        """Reads the recording twice: to adapt a model to each of its strangers, then to map it with frozen models."""
        events: deque[Guess | Turn] = deque()

        def noted() -> Iterator[tuple[Frames, list[Guess | Turn]]]:
            for block in self.identified(sound):
                events.extend(block[1])
                yield block

        owners = adapt_strangers(voices, noted())
        if self.settings.speaker or not owners:
            owners = [(0, self.settings.speaker or UNNAMED)]
        mapper = self._mapper(voices, adapt=False)
        for block in self.frames(sound):
            for frames, key in cut_at_turns(block, owners):
                mapper.speaker, due = key, []
                while events and events[0].frame <= frames["index"][-1]:
                    due.append(events.popleft())
                names = [None if key.startswith(UNNAMED) else key] * len(frames)
                yield Results(frames, mapper.push(frames)._replace(speaker=names), due)
        no_frames = np.zeros(0, FRAME)
        yield Results(no_frames, mapper.push(no_frames), list(events))


def analyze(
    audio: str | os.PathLike[str] | np.ndarray, rate: int = RATE, *, two_pass: bool = False, **settings: Any
) -> Analysis:
    """Analyse a file, or samples at `rate`, with no daemon. Keywords override settings, as in `adapt=False`.

    Samples are (samples,) or (samples, channels): floats with full scale at 1, or integers at their type's.
    """
    sound = audio if isinstance(audio, str | os.PathLike) else Samples(_checked(np.asarray(audio)), rate)
    analyser = Analyser(load_settings(**settings))
    if two_pass:
        analyser = analyser.frozen_at(analyser.first_pass([sound]))
    return analyser.analysis(sound)


def _checked(values: np.ndarray) -> np.ndarray:
    if values.ndim not in (1, 2) or (values.dtype.kind != "f" and values.dtype not in INTEGER_SCALES):
        raise TractdError("samples must be floats, uint8, int16 or int32, shaped (samples,) or (samples, channels)")
    return values[:, None] if values.ndim == 1 else values
