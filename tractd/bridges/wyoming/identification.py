"""Identifies the speaker of each command, against people who follow the store. Nothing is learned or written."""

import logging
import threading
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tractd.config.settings import Settings
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frontend import FrontEnd, frames_of
from tractd.dsp.pcm import PcmFormat
from tractd.errors import TractdError
from tractd.models.contracts import Person
from tractd.models.selection import Models
from tractd.models.speakers import EnrolledEmbeddings, EnrolledSpeakers, Utterance
from tractd.profiles import loading
from tractd.profiles.stages import StageModel, stage_model
from tractd.profiles.store import Entry, Store

log = logging.getLogger("tractd")


class Identity(NamedTuple):
    speaker: str | None = None
    confidence: float = 0.0  # that the best-scoring person spoke, whether or not they are named


class People(NamedTuple):
    """The enrolled people at one moment. They never change, so any number of commands may share them."""

    entries: dict[str, Entry]  # by name
    speakers: EnrolledSpeakers
    embeddings: EnrolledEmbeddings | None


class Household:
    """The models, and the people in the store. It may be used from any thread."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._store = Store(settings.store_path)
        self._lock = threading.Lock()
        self._load_models(settings.embedder_path)

    def _load_models(self, embedder_path: Path | None) -> None:
        self.models, self._embedder_path = Models(self.settings), embedder_path
        embeddings = EnrolledEmbeddings(self.models.embedder) if self.models.embedder else None
        self.latest = People({}, self.models.speakers.enrolled(), embeddings)

    def people(self) -> People:
        """As the store has them now. Only those who have changed are read."""
        with self._lock:
            if (embedder_path := self.settings.embedder_path) != self._embedder_path:
                self._load_models(embedder_path)
            known, speakers, embeddings = self.latest
            entries = {entry.name: entry for entry in self._store.entries()}
            if entries != known:
                changed = [entry for name, entry in entries.items() if known.get(name) != entry]
                gone = dict.fromkeys(known.keys() - entries.keys())
                speakers, embeddings = speakers.copy(), embeddings and embeddings.copy()
                speakers.update(gone | self._read(stage_model(self.models, "identifier"), changed))
                if embeddings:
                    embeddings.set_people(gone | self._read(StageModel("embedder", embeddings.embedder), changed))
                self.latest = People(entries, speakers, embeddings)
            return self.latest

    def present_name(self, entry: Entry) -> str | None:
        """None if the person has been forgotten."""
        return next((now.name for now in self._store.entries() if now.token == entry.token), None)

    def _read(self, model: StageModel, entries: list[Entry]) -> dict[str, Person | None]:
        people = {}
        for entry, person, _, problems in loading.load(self._store, model, entries, frames_of):
            people[entry.name] = loading.usable(model, person)
            for problem in problems:
                log.warning("%s", problem)
        return people


class CommandStream:
    """One command's audio, on its way through the front end and the speaker models. One thread at a time uses it."""

    def __init__(self, household: Household, pcm: PcmFormat) -> None:
        self._household, self._pcm = household, pcm
        self._people = household.people()
        self._conditioner, self._front_end = Conditioner(pcm.rate, pcm.channels), FrontEnd()
        self._utterance = Utterance(household.models.speakers, self._people.speakers, self._people.embeddings)
        self._blocks: list[np.ndarray] = []
        self._sample_count = 0
        self._partial_frame = b""  # a chunk may end anywhere

    @property
    def samples(self) -> np.ndarray:
        """All of it, conditioned."""
        return np.concatenate(self._blocks)

    def push(self, pcm: PcmFormat, audio: bytes) -> None:
        if pcm != self._pcm:
            raise TractdError("the audio changed its format within one command")
        audio = self._partial_frame + audio
        whole_bytes = len(audio) - len(audio) % pcm.frame_bytes
        self._partial_frame = audio[whole_bytes:]
        self._analyse(self._conditioner.push(pcm.decode(audio[:whole_bytes])))

    def finish(self) -> Identity:
        self._analyse(self._conditioner.flush())
        self._utterance.push(self._front_end.flush())
        guess = self._utterance.finish(self._household.settings.threshold)
        if guess.name is None:
            return Identity(None, guess.confidence)
        name = self._household.present_name(self._people.entries[guess.name])
        return Identity(name, guess.confidence) if name else Identity()

    def _analyse(self, samples: np.ndarray) -> None:
        self._blocks.append(samples)
        self._utterance.samples.append(self._sample_count, samples)
        self._sample_count += len(samples)
        self._utterance.push(self._front_end.push(samples))
