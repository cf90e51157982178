"""The daemon's stages run one after another over a recording, at full speed. The store is only read."""

import copy
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from tractd import __version__
from tractd.analysis.two_pass import UNNAMED, adapt_people, adapt_strangers, cut_at_turns
from tractd.config.settings import Settings, load_settings
from tractd.dsp.audiofile import Samples, Sound, mono_blocks
from tractd.dsp.conditioner import INTEGER_SCALES
from tractd.dsp.frames import FRAME, FRONT_END_VERSION, RATE, Frames, centre_seconds
from tractd.dsp.frontend import FrontEnd
from tractd.dsp.phone_network import BUNDLED_NETWORK
from tractd.errors import TractdError
from tractd.models.archive import fingerprint
from tractd.models.articulation import STATES, Articulation, EnrolledVoices, Layout, Mapper
from tractd.models.contracts import Guess, Person, Turn
from tractd.models.selection import Models
from tractd.models.speakers import EnrolledEmbeddings, EnrolledSpeakers, Identifier, Utterance
from tractd.models.speakers.recent_samples import RecentSamples
from tractd.names import resolve_name
from tractd.profiles import loading
from tractd.profiles.stages import StageModel, stage_model
from tractd.profiles.store import Store
from tractd.protocol import speaker_messages


class Results(NamedTuple):
    """What the three stages made of one block."""

    frames: Frames
    articulation: Articulation
    events: list[Guess | Turn]


class _TurnFields(NamedTuple):
    start: float  # seconds
    end: float
    name: str | None
    confidence: float


class TimedTurn(_TurnFields):
    """Unpacks to four values. `voice`, a stranger's number within the recording, is an attribute only."""

    voice: int | None = None


@dataclass(frozen=True)
class Analysis:
    """A whole recording. Arrays have a row for each 10 ms frame, and NaN where a value is unknown."""

    t: np.ndarray  # seconds
    speech: np.ndarray
    voiced: np.ndarray
    level_db: np.ndarray
    f0: np.ndarray  # Hz
    mfcc: np.ndarray  # (frames, 14)
    formants: np.ndarray  # (frames, 4) in Hz
    bandwidths: np.ndarray
    amplitudes: np.ndarray
    sibilant_peak: np.ndarray  # Hz, in fricatives
    sibilant_centroid: np.ndarray
    state: np.ndarray  # "tracked", "held" or "rest"
    params: dict[str, np.ndarray]
    std: dict[str, np.ndarray]
    measures: dict[str, np.ndarray]  # mm; empty with a user's own reference
    visemes: dict[str, np.ndarray]
    mouth_open: np.ndarray
    turns: list[TimedTurn]
    about: dict[str, Any]  # the versions and settings that made it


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
        fields: dict[str, list[np.ndarray]] = {
            name: [] for name in FRAME.names or () if name in Analysis.__annotations__
        }
        tables, turns = [], []
        for frames, articulation, events in self.results(sound):
            for name, parts in fields.items():  # whole frames would take five times the memory
                parts.append(frames[name].copy())
            tables.append(articulation.table)
            turns += timed_turns(events)
        table = np.empty((sum(map(len, tables)), self.layout.width), order="F")  # so that each track is contiguous
        shapes = Articulation(np.concatenate(tables, out=table), self.layout, [])
        del tables
        groups: dict[str, Any] = {
            group.field: dict(zip(group.names, shapes.group(group.field).T, strict=True)) if group.present else {}
            for group in self.layout.groups
        }
        acoustic: dict[str, Any] = {name: np.concatenate(parts) for name, parts in fields.items()}
        return Analysis(
            t=centre_seconds(shapes.index),
            **acoustic,
            **groups,
            state=np.array(STATES)[shapes.state],
            mouth_open=shapes.mouth_open,
            turns=turns,
            about=self.about(),
        )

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


def timed_turns(events: Iterable[Guess | Turn]) -> list[TimedTurn]:
    timed = []
    for turn in events:
        if isinstance(turn, Turn):
            timed.append(TimedTurn(*speaker_messages.turn_seconds(turn), turn.name, float(turn.confidence)))
            timed[-1].voice = turn.voice
    return timed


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
