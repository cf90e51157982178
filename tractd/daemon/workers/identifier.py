"""The identifier's process: frames in, names out."""

import numpy as np

from tractd.config.settings import Settings
from tractd.daemon import wire
from tractd.daemon.log import log
from tractd.daemon.workers.adaptive_stage import AdaptiveStage
from tractd.daemon.workers.embedder_loader import EmbedderLoader
from tractd.daemon.workers.worker import Worker
from tractd.dsp.frames import FRAME
from tractd.models.contracts import Guess, Turn
from tractd.models.selection import Models
from tractd.models.speakers import Identifier
from tractd.protocol import speaker_messages
from tractd.protocol.messages import json_line


def run(worker: Worker) -> None:
    IdentifierProcess(worker).run()


class IdentifierProcess(AdaptiveStage):
    def __init__(self, worker: Worker) -> None:
        models = Models(worker.settings)
        self._identifier = Identifier(models.speakers)
        self._mapper = worker.queue_to("mapper")
        self._origin, self._heard, self._log_names = 0.0, -1, False
        super().__init__(worker, models, "identifier", self._identifier)
        self._embedder = EmbedderLoader(worker, self._identifier)

    def problem(self) -> str | None:
        return super().problem() or self._embedder.problem

    def report(self) -> None:
        self._embedder.poll()
        self.syncs = [self.profiles, self._embedder.profiles] if self._embedder.profiles else [self.profiles]
        if not self._embedder.is_loading:
            super().report()

    def apply(self, settings: Settings) -> None:
        self._identifier.threshold = settings.threshold
        self._identifier.claimed, self._log_names = settings.speaker or None, settings.log_names

    def receive(self, message: wire.Block | wire.Decisions) -> None:
        assert isinstance(message, wire.Block)
        frames = np.frombuffer(message.frames, FRAME)
        self._origin = message.origin
        if message.samples:
            self._identifier.samples.append(message.first_sample, np.frombuffer(message.samples, np.float32))
        if len(frames):
            self._heard, self._identifier.adapt = int(frames["index"][-1]), message.learn
            self._publish(self._identifier.push(frames))
        if message.last:
            self.finish()

    def flush(self) -> None:
        if self.stream:
            self._publish(self._identifier.flush(), last=True)

    def _publish(self, events: list[Guess | Turn], last: bool = False) -> None:
        pairs = [(None, event) if isinstance(event, Turn) else (event, None) for event in events]
        self._mapper.send(wire.Decisions(self.stream, self._heard, list(pairs), last))
        messages = (speaker_messages.message(event, self.stream, self._origin) for event in events)
        self.worker.publish(b"".join(map(json_line, messages)))
        for _, turn in pairs:
            if turn and self._log_names:
                start, end = speaker_messages.turn_seconds(turn)
                log.info("%s spoke for %.1f s", turn.name or "a stranger", end - start)
