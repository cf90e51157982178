"""Keeps a running stage's people in step with the store, in both directions."""

import math
import time
from concurrent import futures

from tractd.daemon.workers.front_end_process import FrontEndProcess
from tractd.daemon.workers.worker import HEARTBEAT_SECONDS, Worker
from tractd.errors import TractdError
from tractd.models.contracts import Arrays, Learner, Person
from tractd.profiles import loading
from tractd.profiles.stages import StageModel
from tractd.profiles.store import Entry, Store
from tractd.profiles.store_requests import Learn, SaveStatistics

STARTING_SECONDS = 60.0  # to model everyone at the start, perhaps a thousand people on a small board


class ProfileSync:
    """It reads only the people who have changed, on a side thread, so that the disk never delays a frame.

    The first read is waited for, even if a new model must extract everyone's statistics again. Frames queue
    meanwhile, so their names are late but not wrong.
    """

    def __init__(self, worker: Worker, model: StageModel, learner: Learner, wait_seconds: float = math.inf) -> None:
        self._worker, self._model, self._learner = worker, model, learner
        self.problem: str | None = None
        self._store = Store(worker.settings.store_path)
        self._entries: dict[str, Entry] = {}  # by token, as the learner has them
        self._learned: dict[str, Arrays] = {}  # by token; newer than the store's, if a save is under way or failed
        self._damage: dict[str, list[str]] = {}  # by token
        self._reader = futures.ThreadPoolExecutor(1)
        self._reading: futures.Future[tuple[list[Entry], list[loading.Loaded]]] | None = None
        self._outdated = False
        self.refresh()
        give_up_at = time.monotonic() + wait_seconds
        while self._reading and time.monotonic() < give_up_at and not worker.stopping:
            if futures.wait([self._reading], HEARTBEAT_SECONDS).not_done:
                worker.heartbeat(STARTING_SECONDS)
            self.catch_up()

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self._entries.values()]

    def refresh(self) -> None:
        """The store has changed."""
        self._outdated = True
        self.catch_up()

    def catch_up(self) -> None:
        """Hand the learner what has been read. Cheap enough to call for every block."""
        if self._reading and self._reading.done():
            reading, self._reading = self._reading, None
            try:
                self._apply(*reading.result())
                self.problem = next((found[0] for found in self._damage.values() if found), None)
            except TractdError as error:
                self.problem = str(error)
        if self._outdated and not self._reading:
            self._outdated, self._reading = False, self._reader.submit(self._read)

    def save(self) -> None:
        """Send the supervisor what was learned about enrolled people. Nobody else's leaves this process."""
        tokens = {entry.name: token for token, entry in self._entries.items()}
        learned = {tokens[name]: arrays for name, arrays in self._learner.take_learned().items() if name in tokens}
        if learned:
            self._learned |= learned
            self._worker.report(Learn({token: self._model.learning(arrays) for token, arrays in learned.items()}))

    def _read(self) -> tuple[list[Entry], list[loading.Loaded]]:
        entries = self._store.entries()
        revisions = {token: entry.revision for token, entry in self._entries.items()}
        changed = [entry for entry in entries if revisions.get(entry.token) != entry.revision]
        with FrontEndProcess() as front_end:
            return entries, list(loading.load(self._store, self._model, changed, front_end))

    def _apply(self, entries: list[Entry], changed: list[loading.Loaded]) -> None:
        self.save()
        current = {entry.token: entry for entry in entries}
        people: dict[str, Person | None] = {
            old.name: None
            for token, old in self._entries.items()
            if token not in current or current[token].name != old.name
        }
        for entry, person, _, problems in changed:
            learned = self._learned.get(entry.token, person.learned)
            people[entry.name] = loading.usable(self._model, Person(person.given, learned))
            self._damage[entry.token] = problems
        if people:
            self._learner.set_people(people)
        self._entries = current
        self._learned = {token: arrays for token, arrays in self._learned.items() if token in current}
        self._damage = {token: problems for token, problems in self._damage.items() if token in current}
        if extracted := {number: derived for one in changed for number, derived in one.extracted.items()}:
            self._worker.report(SaveStatistics(extracted))
