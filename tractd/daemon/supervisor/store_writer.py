"""The store's one writer: a thread of the supervisor, so that a slow disk holds up nothing else."""

import queue
import threading
from collections.abc import Callable

from tractd.errors import TractdError
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Change, Learn, Stage

RETRY_SECONDS = 10.0

Ticket = list[bytes]  # where the reply goes


class StoreWriter:
    def __init__(self, store: Store, wake: Callable[[], object]) -> None:
        self.problem: str | None = None  # why learning is not being saved
        self.done: queue.SimpleQueue[tuple[Ticket, Change, str | None]] = queue.SimpleQueue()
        self._store, self._wake = store, wake
        self._requests: queue.SimpleQueue[tuple[Ticket, Change] | None] = queue.SimpleQueue()
        self._unsaved: dict[tuple[Stage, str], Learn] = {}
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def submit(self, change: Change, ticket: Ticket | None = None) -> None:
        """The outcome of a change with a ticket appears in `done`."""
        self._requests.put((ticket or [], change))

    def close(self, seconds: float) -> None:
        self._requests.put(None)
        self._thread.join(seconds)

    def _work(self) -> None:
        self.problem = _failure(self._store.verify)
        while request := self._next():
            ticket, change = request
            if ticket:
                error = _failure(self._store.apply, change)
                self.problem = self.problem if error or self._unsaved else None
                self.done.put((ticket, change, error))
                self._wake()
            elif isinstance(change, Learn):
                for token, derived in change.by_token.items():
                    self._unsaved.setdefault((derived.stage, derived.model), Learn({})).by_token[token] = derived
                self._save()
            else:  # statistics, which a worker can extract again if this fails
                self.problem = _failure(self._store.apply, change) or self.problem
        self._save()

    def _next(self) -> tuple[Ticket, Change] | None:
        """The next request. While the store is in trouble, keep trying it meanwhile."""
        while True:
            try:
                return self._requests.get(timeout=RETRY_SECONDS if self.problem else None)
            except queue.Empty:
                if not self._unsaved:
                    self.problem = _failure(self._store.verify)
                self._save()

    def _save(self) -> None:
        for model, learn in list(self._unsaved.items()):
            self.problem = _failure(self._store.apply, learn)
            if self.problem:
                return
            del self._unsaved[model]


def _failure(action: Callable[..., None], *arguments: object) -> str | None:
    try:
        action(*arguments)
    except TractdError as error:
        return str(error)
    return None
