"""Loads people from the store for one model, extracting whatever statistics the store lacks for it."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tractd.dsp.frames import Frames
from tractd.errors import TractdError, TractdWarning
from tractd.models.contracts import Arrays, Person
from tractd.profiles.serialisation import from_flac, unpack
from tractd.profiles.stages import INHERITING_STAGES, StageModel
from tractd.profiles.store import Entry, Store, StoredStatistics
from tractd.profiles.store_requests import Derived

type FrontEndFunction = Callable[[np.ndarray], Frames]

# These may be logged, so they name nobody.
DAMAGED_RECORDING = "the stored recording {} is damaged and is left out; see `tractd speakers recordings`"
DAMAGED_LEARNING = "what was learned about the speaker of recording {} is damaged and is left out; reset that person"


class Loaded(NamedTuple):
    entry: Entry
    person: Person
    extracted: dict[int, Derived]  # by recording: statistics that the store lacked
    problems: list[str]  # damage, which affects this person alone


def load(store: Store, model: StageModel, entries: Sequence[Entry], front_end: FrontEndFunction) -> Iterator[Loaded]:
    """These people, each as whole as their rows allow. The store is only read."""
    stored = store.stage_data(model.stage, model.statistics_key, [entry.token for entry in entries])
    for entry in entries:
        recordings, learning = stored.pop(entry.token)
        given, extracted, problems = [], {}, []
        for item in recordings:
            arrays = _stored_statistics(model, item)
            if arrays is None and (flac := store.flac(item.recording)) is not None:
                try:
                    samples = from_flac(flac)
                except TractdError:
                    problems.append(DAMAGED_RECORDING.format(item.recording))
                    continue
                extracted[item.recording] = model.extract_if_usable(samples, front_end(samples), item.prompt)
                arrays = unpack(extracted[item.recording].arrays)
            if arrays:
                given.append(arrays)
        try:
            learned = _learning(model, learning)
        except TractdError:
            learned = None
            problems += [DAMAGED_LEARNING.format(item.recording) for item in recordings[:1]]
        yield Loaded(entry, Person(given, learned), extracted, problems)


def usable(model: StageModel, person: Person) -> Person | None:
    """Naming needs an enrolment. The mapper must have whatever there is, or it would learn afresh over it."""
    return person if person.given or model.stage == "mapper" else None


def people(store: Store, model: StageModel) -> dict[str, Person]:
    """Everyone whom the model can use, by name. Damage is a TractdWarning."""
    from tractd.dsp.frontend import frames_of  # loads the front end

    everyone = {}
    for entry, person, _, problems in load(store, model, store.entries(), frames_of):
        for problem in problems:
            warnings.warn(f"{entry.name}: {problem}", TractdWarning, stacklevel=2)
        if usable(model, person):
            everyone[entry.name] = person
    return everyone


def _stored_statistics(model: StageModel, item: StoredStatistics) -> Arrays | None:
    """None if they are missing or malformed: either way, they can be extracted again."""
    with suppress(TractdError):
        return None if item.arrays is None else model.checked_statistics(item.arrays)
    return None


def _learning(model: StageModel, by_model: dict[str, bytes]) -> Arrays | None:
    """The model's own learning, or else the newest of another model that it can start from."""
    packed = by_model.get(model.learning_key)
    if packed is None and model.stage in INHERITING_STAGES:
        packed = next(iter(by_model.values()), None)
    return None if packed is None else model.checked_learning(packed)
