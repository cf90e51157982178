"""Turns capture's samples into frames, publishes them, and sends them to the mapper and the identifier."""

import time

import numpy as np

from tractd.daemon import wire
from tractd.daemon.workers.batching import IDENTIFIER_BATCH_FRAMES, Batcher
from tractd.daemon.workers.worker import Worker
from tractd.dsp.frames import FRAME, FRAMES_PER_SECOND, HOP_SAMPLES, Frames
from tractd.dsp.frontend import FrontEnd
from tractd.models.selection import Models
from tractd.protocol import encoding

BATCH_BYTES = IDENTIFIER_BATCH_FRAMES * FRAME.itemsize


class FrameSender:
    def __init__(self, worker: Worker) -> None:
        self.seconds = 0.0  # of this stream, lost ones included
        self._worker, self._stream = worker, worker.assignment.stream
        self._mapper, self._identifier = worker.queue_to("mapper"), worker.queue_to("identifier")
        self._phone_weights = Models(worker.settings).phone_weights
        self._front_end, self._batcher = FrontEnd(phone_weights=self._phone_weights), Batcher()
        encoding.features(self._front_end.flush(), self._stream)  # load the machine code now, not at the first frame
        self._origin = 0.0  # the Unix time of the stream's first sample
        self._next_sample = 0
        self._batch_frames = b""  # what the identifier has not been sent yet
        self._batch_samples: list[bytes] = []
        self._batch_paused = False  # whether learning was off for any of it
        self.check_embedder()

    def check_embedder(self) -> None:
        """The identifier needs samples only for its embedder, which may be downloaded at any time."""
        self._sends_samples = self._worker.settings.embedder_path is not None

    def push(self, samples: np.ndarray, seconds: float) -> None:
        """Conditioned samples, made from that much input."""
        self.seconds += seconds
        self._origin = time.time() - self.seconds
        shared = self._worker.shared
        self._batch_paused |= not shared.learning
        if (due := self._batcher.push(samples, shared.articulation_wanted or shared.features_wanted)) is not None:
            self._analyse(due)

    def release(self) -> None:
        """No input has come for a moment, so send what was held back."""
        self._analyse(self._batcher.flush())

    def flush(self, last_samples: np.ndarray) -> None:
        """Send every frame, before a gap or the end."""
        self.release()
        self._analyse(last_samples)
        self._send(self._front_end.flush())
        if self._batch_frames:
            self._send_batch()
        self._batch_samples = []

    def skip(self, seconds: float) -> None:
        """After a flush, leave a gap in the frames' numbers, so that later frames keep their true times."""
        self.seconds += seconds
        first_frame = round(self.seconds * FRAMES_PER_SECOND)
        self._front_end = FrontEnd(first_frame, phone_weights=self._phone_weights)
        self._next_sample = first_frame * HOP_SAMPLES
        self._worker.state.dropped += round(seconds * FRAMES_PER_SECOND)

    def send_end(self) -> None:
        """After a flush, say that the stream is over. This may be repeated, for a worker that has restarted."""
        for queue in (self._mapper, self._identifier):
            queue.send(wire.Block(self._stream, self._origin, b"", last=True))
        self._worker.state.finished = self._stream

    def _analyse(self, samples: np.ndarray) -> None:
        self._next_sample += len(samples)
        if self._sends_samples or self._batch_samples:  # a batch's samples have no gap
            self._batch_samples.append(samples.tobytes())
        self._send(self._front_end.push(samples))

    def _send(self, frames: Frames) -> None:
        if not len(frames):
            return
        block = wire.Block(self._stream, self._origin, frames.tobytes(), learn=not self._batch_paused)
        if self._worker.shared.features_wanted:  # first, since the forwarder looks when the mapper has answered
            self._worker.publish(encoding.features(frames, self._stream, self._origin))
        if not self._mapper.send(block):
            self._worker.state.dropped += len(frames)
        self._batcher.note(block.frames)
        self._batch_frames += block.frames
        if len(self._batch_frames) >= BATCH_BYTES:
            self._send_batch()

    def _send_batch(self) -> None:
        samples = b"".join(self._batch_samples)
        first_sample = self._next_sample - len(samples) // np.float32().itemsize
        block = wire.Block(
            self._stream, self._origin, self._batch_frames,
            samples=samples, first_sample=first_sample, learn=not self._batch_paused,
        )  # fmt: skip
        self._batch_frames, self._batch_samples = b"", []
        self._batch_paused = not self._worker.shared.learning  # the front end still holds the next frame's start
        if not self._identifier.send(block):
            self._worker.state.dropped += len(block.frames) // FRAME.itemsize
