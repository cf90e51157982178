"""From the store's rows to the people that a stage knows, and back."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tractd.config.settings import Settings
from tractd.dsp.frames import FRONT_END_VERSION, Frames
from tractd.errors import TractdError
from tractd.models.contracts import Arrays, Person
from tractd.profiles.serialisation import from_flac, pack, unpack
from tractd.profiles.store import Entry, Evidence, Store
from tractd.profiles.store_requests import Derived, Rederive, Stage

if TYPE_CHECKING:
    from tractd.models.articulation import Reference
    from tractd.models.speakers import SpeakerSystem

STAGES: tuple[Stage, ...] = ("identifier", "mapper")
FRONT_END = f"front end {FRONT_END_VERSION}"  # all that learned arrays depend on


class Models:
    """The models that some settings name, each loaded when first used."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def speakers(self) -> "SpeakerSystem":
        from tractd.models.speakers import load_system

        path = Path(self._settings.background) if self._settings.background else None
        return load_system(path, self._settings.method, self._settings.neighbours or None)

    @cached_property
    def reference(self) -> "Reference":
        from tractd.models.articulation import load_reference

        return load_reference(Path(self._settings.reference) if self._settings.reference else None)

    def of(self, stage: Stage) -> "SpeakerSystem | Reference":
        return self.speakers if stage == "identifier" else self.reference

    def source(self, stage: Stage) -> str:
        return f"{FRONT_END}, model {self.of(stage).fingerprint}"

    def describe(self, stage: Stage, frames: Frames, prompt: str | None) -> Derived:
        """A stage's evidence from one recording. Calibration takes tell the identifier nothing."""
        if stage == "mapper":
            known = any(prompt == candidate.key for candidate in self.reference.prompts)
            arrays = self.reference.describe(frames, prompt if known else None)
        else:
            arrays = self.speakers.describe(frames) if prompt is None else {}
        return Derived(self.source(stage), pack(arrays))

    def check(self, stage: Stage, person: Person) -> None:
        self.of(stage).check(person.given, person.learned)


class Known(NamedTuple):
    entry: Entry
    person: Person
    stale: list[Evidence]  # recordings that the stage's present model has not described


def usable(stage: Stage, person: Person) -> Person | None:
    """The identifier needs an enrolment. The mapper must have whatever there is, or it would learn afresh over it."""
    return person if person.given or stage == "mapper" else None


def as_derived(learned: Arrays) -> Derived:
    return Derived(FRONT_END, pack(learned))


def load(store: Store, models: Models, stage: Stage, entries: Sequence[Entry]) -> Iterator[Known]:
    """What the store has for these people, as it stands."""
    source = models.source(stage)
    knowledge = store.knowledge(stage, [entry.token for entry in entries])
    for entry in entries:
        evidence, learned = knowledge.pop(entry.token)
        fresh = {item.recording: item.derived for item in evidence if item.derived and item.derived.source == source}
        try:
            given = [arrays for derived in fresh.values() if (arrays := unpack(derived.arrays))]
            person = Person(given, unpack(learned.arrays) if learned and learned.source == FRONT_END else None)
            models.check(stage, person)
        except TractdError as error:
            raise store.damaged(error) from error
        yield Known(entry, person, [item for item in evidence if item.recording not in fresh])


def rederive(store: Store, models: Models, stage: Stage, known: Known) -> Rederive:
    """Describe a person's stale recordings again, from their sound."""
    from tractd.dsp.frontend import frames_of

    change = Rederive(known.entry.token, stage, {})
    for item in known.stale:
        if flac := store.flac(item.recording):
            frames = frames_of(from_flac(flac))
            try:
                change.by_recording[item.recording] = models.describe(stage, frames, item.prompt)
            except TractdError:  # of no use to this model, but kept for others
                change.by_recording[item.recording] = Derived(models.source(stage), pack({}))
    return change


def people(store: Store, models: Models, stage: Stage) -> dict[str, Person]:
    """Everyone, whole, without writing to the store: stale evidence is made again in memory."""
    everyone = {}
    for known in load(store, models, stage, store.entries()):
        remade = rederive(store, models, stage, known).by_recording.values() if known.stale else ()
        given = [*known.person.given, *filter(None, (unpack(derived.arrays) for derived in remade))]
        if person := usable(stage, Person(given, known.person.learned)):
            everyone[known.entry.name] = person
    return everyone
