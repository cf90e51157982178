"""A learner's record of tries and own targets: in the store for an enrolled person, and in memory for a guest."""

import time

from msgspec import structs

from tractd.config.settings import Settings
from tractd.errors import TractdError
from tractd.practice import progress
from tractd.profiles.commit import commit
from tractd.profiles.practice_records import MOST_TARGETS, MOST_TRIES, KeptSound, OwnTarget, TryRecord
from tractd.profiles.store import Entry, Store
from tractd.profiles.store_requests import AddPractice, ErasePractice


class Record:
    def __init__(self, settings: Settings, name: str | None) -> None:
        self._settings, self._store = settings, Store(settings.store_path)
        self.entry = None if name is None else self._store.entry(name)
        self.session: list[TryRecord] = []  # the tries since the last long pause
        self.targets: list[OwnTarget] = []
        self.kept: list[KeptSound] = []
        if self.entry:
            self.session = progress.open_session(self._store.tries(self.entry.name), time.time())
            self._reload()

    @property
    def name(self) -> str | None:
        return self.entry.name if self.entry else None

    def present_entry(self) -> Entry | None:
        """The person as they are now, after any rename or reset. None for a guest, or if they were forgotten."""
        if self.entry is None:
            return None
        entries = self._store.entries()
        renamed = [entry for entry in entries if entry.token == self.entry.token]
        reset = [entry for entry in entries if entry.name == self.entry.name]
        return next(iter(renamed + reset), None)

    def add_try(self, one: TryRecord) -> None:
        """Count it in the session. `save` stores it."""
        self.session = [*progress.open_session(self.session, one.time), one][-MOST_TRIES:]

    def save(self, one: TryRecord) -> None:
        if self.entry:
            commit(self._settings, AddPractice(self.entry.token, [one]))

    def drop_try(self, one: TryRecord) -> None:
        """Erase it, with its sound if that was kept."""
        if self.entry:
            commit(self._settings, ErasePractice(self.entry.name, tries=[one.time]))
            self._reload()
        self.session = [other for other in self.session if other.time != one.time]

    def keep_sound(self, one: TryRecord, flac: bytes) -> None:
        if not self.entry:
            raise TractdError("nothing is stored for a guest; choose an enrolled learner first")
        self.save(structs.replace(one, flac=flac))
        self._reload()

    def drop_sound(self, number: int) -> None:
        commit(self._settings, ErasePractice(self._enrolled_name(), sound=number))
        self._reload()

    def kept_flac(self, number: int) -> bytes:
        return self._store.kept_flac(self._enrolled_name(), number)

    def add_target(self, target: OwnTarget) -> None:
        if any(other.label == target.label for other in self.targets):
            raise TractdError(f"there is already a target called {target.label!r}; choose another name, or remove it")
        if self.entry:
            commit(self._settings, AddPractice(self.entry.token, targets=[target]))
        elif len(self.targets) >= MOST_TARGETS:
            raise TractdError(f"there can be at most {MOST_TARGETS} kept targets; remove one first")
        self.targets = [*self.targets, target]

    def drop_target(self, label: str) -> None:
        if self.entry:
            commit(self._settings, ErasePractice(self.entry.name, target=label))
        self.targets = [target for target in self.targets if target.label != label]

    def _enrolled_name(self) -> str:
        if not self.entry:
            raise TractdError("that sound is no longer kept")
        return self.entry.name

    def _reload(self) -> None:
        name = self._enrolled_name()
        self.targets, self.kept = self._store.own_targets(name), self._store.kept_sounds(name)
