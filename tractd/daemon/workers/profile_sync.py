"""Keeps a running stage's people in step with the store, in both directions."""

from concurrent.futures import Future, ThreadPoolExecutor

from tractd.daemon import wire
from tractd.daemon.workers.worker import Worker
from tractd.errors import TractdError
from tractd.models.contracts import Arrays, Learner, Person
from tractd.profiles import loading
from tractd.profiles.store import Entry, Store
from tractd.profiles.store_requests import Learn, Stage


class ProfileSync:
    def __init__(self, worker: Worker, models: loading.Models, stage: Stage, learner: Learner) -> None:
        self._worker, self._models, self._stage, self._learner = worker, models, stage, learner
        self._store = Store(worker.settings.store_path)
        self._entries: dict[str, Entry] = {}  # by token, as the learner has them
        self._learned: dict[str, Arrays] = {}  # by token; newer than the store's, if a save is under way or failed
        self._reader = ThreadPoolExecutor(1)  # the disk never delays a frame
        self._reading: Future[tuple[list[Entry], list[loading.Known]]] | None = None
        self._outdated = False
        self.refresh()
        self.catch_up(wait=True)

    def refresh(self) -> None:
        """The store has changed."""
        self._outdated = True
        self.catch_up()

    def catch_up(self, wait: bool = False) -> None:
        """Hand the learner what has been read. Cheap enough to call for every block."""
        if self._reading and (wait or self._reading.done()):
            reading, self._reading = self._reading, None
            try:
                self._apply(*reading.result())
                self._worker.state.problem = None
            except TractdError as error:
                self._worker.state.problem = str(error)
        if self._outdated and not self._reading:
            self._outdated, self._reading = False, self._reader.submit(self._read)

    def knows(self, name: str) -> bool:
        return any(entry.name == name for entry in self._entries.values())

    def save(self) -> None:
        """Send the supervisor what was learned about enrolled people. Nobody else's leaves this process."""
        tokens = {entry.name: token for token, entry in self._entries.items()}
        learned = {tokens[name]: arrays for name, arrays in self._learner.take_learned().items() if name in tokens}
        if learned:
            self._learned |= learned
            self._worker.report(Learn(self._stage, {token: loading.as_derived(a) for token, a in learned.items()}))

    def _read(self) -> tuple[list[Entry], list[loading.Known]]:
        entries = self._store.entries()
        revisions = {token: entry.revision for token, entry in self._entries.items()}
        changed = [entry for entry in entries if revisions.get(entry.token) != entry.revision]
        return entries, list(loading.load(self._store, self._models, self._stage, changed))

    def _apply(self, entries: list[Entry], changed: list[loading.Known]) -> None:
        self.save()
        current = {entry.token: entry for entry in entries}
        people: dict[str, Person | None] = {
            old.name: None
            for token, old in self._entries.items()
            if token not in current or current[token].name != old.name
        }
        for entry, person, _ in changed:
            learned = self._learned.get(entry.token, person.learned)
            people[entry.name] = loading.usable(self._stage, Person(person.given, learned))
        self._learner.set_people(people)
        self._entries = current
        self._learned = {token: arrays for token, arrays in self._learned.items() if token in current}
        if any(known.stale for known in changed):
            self._worker.report(wire.Stale())
