"""The mapper's process: frames and names in, articulation out."""

import time
from collections import deque

import numpy as np

from tractd.config.settings import Settings
from tractd.daemon import wire
from tractd.daemon.log import log
from tractd.daemon.workers.adaptive_stage import AdaptiveStage
from tractd.daemon.workers.worker import Worker
from tractd.dsp.frames import FRAME, FRAMES_PER_SECOND, Frames, centre_seconds
from tractd.models.articulation import DELAY_FRAMES, Mapper
from tractd.models.selection import Models
from tractd.protocol import encoding

BACKLOG_FRAMES = 20  # only input that runs ahead of the clock comes in blocks this long
LIVE_BACKLOG_SECONDS = 5.0  # live input gets no further ahead, since that is more than a pipe holds
LIVE_WAIT_SECONDS = 0.5


def run(worker: Worker) -> None:
    worker.prepare_kernels()
    MapperProcess(worker).run()


class MapperProcess(AdaptiveStage):
    """A live frame is mapped at once. A backlog waits for the identifier, so that a fast pipe is repeatable too."""

    def __init__(self, worker: Worker) -> None:
        models = Models(worker.settings)
        self._mapper = Mapper(models.reference)
        encoding.articulation(Mapper(models.reference).push(np.zeros(1, FRAME)), "")  # load the machine code now
        self._waiting: deque[tuple[Frames, wire.Block]] = deque()
        self._identified = -1  # the last frame that the identifier has heard
        self._waiting_since: float | None = None  # for the identifier to get further
        self._ended: set[type] = set()
        super().__init__(worker, models, "mapper", self._mapper)
        if worker.settings.speaker and self.with_enrolled_spelling(worker.settings).speaker not in self.profiles.names:
            log.warning("the chosen speaker has no profile, so nothing learned is kept; check `tractd speakers`")

    def apply(self, settings: Settings) -> None:
        self._mapper.speaker = settings.speaker or None

    def receive(self, message: wire.Block | wire.Decisions) -> None:
        if isinstance(message, wire.Decisions):
            self._identified, self._waiting_since = message.last_frame, None
            for event in (event for pair in message.events for event in pair if event):
                self._mapper.push_event(event)
        elif message.frames:
            self._waiting.append((np.frombuffer(message.frames, FRAME), message))
        if message.last:
            self._ended.add(type(message))
        self.idle()

    def idle(self) -> None:
        while self._waiting and not self._must_wait(self._waiting[0][0]):
            self._map(*self._waiting.popleft())
        if wire.Block in self._ended and (wire.Decisions in self._ended or self.worker.shared.identifier_down):
            self.finish()

    def flush(self) -> None:
        while self._waiting:
            self._map(*self._waiting.popleft())
        self._mapper.flush()
        self._identified, self._ended = -1, set()

    def _must_wait(self, frames: Frames) -> bool:
        if len(frames) < BACKLOG_FRAMES or frames["index"][-1] - DELAY_FRAMES < self._identified:
            return False
        self._waiting_since = self._waiting_since or time.monotonic()
        waited = time.monotonic() - self._waiting_since
        backlog_seconds = (self._waiting[-1][0]["index"][-1] - frames["index"][0]) / FRAMES_PER_SECOND
        is_live = wire.Block not in self._ended and backlog_seconds - waited < LIVE_BACKLOG_SECONDS
        return not (self.worker.shared.identifier_down or (is_live and waited > LIVE_WAIT_SECONDS))

    def _map(self, frames: Frames, block: wire.Block) -> None:
        self._mapper.adapt = block.learn
        articulation = self._mapper.push(frames)
        if self.worker.shared.articulation_wanted:
            self.worker.publish(encoding.articulation(articulation, self.stream, block.origin))
        state, spoken_at = self.worker.state, block.origin + centre_seconds(frames["index"].item(-1))
        state.latency_ms = max(state.latency_ms or 0, 1000 * (time.time() - spoken_at))
        if self._waiting and self.worker.heartbeat_is_due():  # a backlog takes a while
            self.worker.heartbeat()
