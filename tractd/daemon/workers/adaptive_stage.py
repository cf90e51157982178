"""The receive loop that the mapper's and the identifier's processes share."""

import time
from contextlib import suppress

import msgspec

from tractd.config.settings import Settings
from tractd.daemon import wire
from tractd.daemon.queues import QueueReader
from tractd.daemon.workers.profile_sync import ProfileSync
from tractd.daemon.workers.worker import Worker
from tractd.errors import TractdError
from tractd.models.contracts import Learner
from tractd.models.selection import Models
from tractd.names import resolve_name
from tractd.profiles.stages import stage_model
from tractd.profiles.store_requests import Stage

SAVE_SECONDS = 15.0  # the most learning that a crash can lose
IDLE_SECONDS = 0.2  # longer than the identifier waits for a block, even in silence


class AdaptiveStage:
    def __init__(self, worker: Worker, models: Models, stage: Stage, learner: Learner) -> None:
        self.worker = worker
        self.stream = ""
        self._queue = QueueReader(worker.queues[worker.assignment.role], IDLE_SECONDS)
        self.profiles = ProfileSync(worker, stage_model(models, stage), learner)
        self.syncs = [self.profiles]  # one for each model that knows the people

    def run(self) -> None:
        worker, next_save = self.worker, time.monotonic() + SAVE_SECONDS
        self.apply(self.with_enrolled_spelling(worker.settings))
        self.report()
        while not worker.stopping:
            if worker.heartbeat_is_due():
                self.report()
                if time.monotonic() >= next_save:
                    next_save = time.monotonic() + SAVE_SECONDS
                    for sync in self.syncs:
                        sync.save()
                        if sync.problem:  # the store may have been mended
                            sync.refresh()
            message = self._queue.receive()
            for sync in self.syncs:
                sync.catch_up()
            self._dispatch(message)
        self.flush()
        for sync in self.syncs:
            sync.save()

    def problem(self) -> str | None:
        return next((sync.problem for sync in self.syncs if sync.problem), None)

    def report(self) -> None:
        """Send a heartbeat."""
        self.worker.state.problem = self.problem()
        self.worker.heartbeat()

    def _dispatch(self, message: wire.StageMessage | None) -> None:
        if isinstance(message, (wire.Block, wire.Decisions)):
            if message.stream > self.stream:
                self.flush()
                self.stream = message.stream
            if message.stream == self.stream:
                self.receive(message)
        elif isinstance(message, wire.Refresh):
            for sync in self.syncs:
                sync.refresh()
        elif isinstance(message, wire.Apply):
            self.apply(self.with_enrolled_spelling(message.settings))
        else:
            self.idle()

    def with_enrolled_spelling(self, settings: Settings) -> Settings:
        """The same, with the chosen speaker's name spelt as it was enrolled."""
        if settings.speaker:
            with suppress(TractdError):  # a spelling that fits two people is neither
                return msgspec.structs.replace(settings, speaker=resolve_name(settings.speaker, self.profiles.names))
        return settings

    def finish(self) -> None:
        """The stream's last block is in."""
        self.flush()
        self.worker.state.finished = self.stream
        self.worker.heartbeat()

    def apply(self, settings: Settings) -> None:
        """Take up the settings that may change while it runs."""
        raise NotImplementedError

    def receive(self, message: wire.Block | wire.Decisions) -> None:
        raise NotImplementedError

    def flush(self) -> None:
        """Publish whatever the present stream still owes."""
        raise NotImplementedError

    def idle(self) -> None:
        """Nothing has arrived for a moment."""
