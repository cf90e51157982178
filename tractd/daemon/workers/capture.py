"""The capture process: audio in, frames out."""

import time

import numpy as np

from tractd.daemon import wire
from tractd.daemon.inputs import STALLED_SECONDS, Chunk, InputLostError, Source, pipe
from tractd.daemon.inputs.microphone import Microphone, find_device
from tractd.daemon.inputs.tap import Tap
from tractd.daemon.workers.silence_batching import SilenceBatcher
from tractd.daemon.workers.worker import Worker
from tractd.dsp.frames import FRAME, FRAMES_PER_SECOND, HOP_SAMPLES, Frames

SILENT_SECONDS = 3.0  # a working microphone never gives exact zeros for this long
LOOK_SECONDS = 0.5  # having heard sound, it need not look again for this long
BATCH_BYTES = 10 * FRAME.itemsize  # the identifier decides no more often, and waking it costs more than its arithmetic

ONLY_ZEROS = "the input gives only zeros; unmute it, or allow microphone access in the system's privacy settings"
NO_AUDIO = "no audio arrives on standard input; check the program that writes to it"
NO_ANSWER = "the sound server does not answer; restart it"


def run(worker: Worker) -> None:
    try:
        if worker.settings.source == "device":  # look before the costly imports, since this is retried while it is gone
            worker.state.if_frozen = NO_ANSWER
            worker.heartbeat()
            find_device(worker.settings.input)
            worker.state.if_frozen = None
        worker.heartbeat(timeout_seconds=wire.COMPILING_SECONDS)
        Capture(worker).run()
        worker.leave(0 if worker.stopping else wire.EXIT_END_OF_INPUT)
    except InputLostError as error:
        worker.state.input, worker.state.problem = error.state, str(error)
        worker.leave(wire.EXIT_INPUT_LOST)


class Capture:
    def __init__(self, worker: Worker) -> None:
        from tractd.dsp.conditioner import Conditioner
        from tractd.dsp.frontend import FrontEnd
        from tractd.protocol.encoding import features

        self._worker, self._stream = worker, worker.assignment.stream
        self._mapper, self._identifier = worker.queue_to("mapper"), worker.queue_to("identifier")
        self._tap = Tap(worker)
        self._front_end = FrontEnd()
        self._encode = features
        features(self._front_end.flush(), self._stream)  # load the machine code now, not at the first frame
        self._batcher = SilenceBatcher()
        self._batch = b""
        self._samples: list[bytes] = []  # that go with the batch
        self._next_sample = 0  # in the stream
        self._sends_samples = worker.settings.embedder_path is not None
        self._position = worker.assignment.position
        self._heard = 0.0  # seconds of this stream, lost ones included
        self._origin = 0.0
        self._last_audio = self._last_sound = time.monotonic()
        self._source = self._open()
        self._conditioner = Conditioner(self._source.rate, self._source.channels, worker.settings.channel_index)

    def run(self) -> None:
        worker = self._worker
        worker.state.position = self._position
        worker.heartbeat()
        try:
            for chunk in self._source:
                if len(chunk.samples):
                    self._hear(chunk)
                else:
                    self._analyse(self._batcher.flush())
                if worker.heartbeat_is_due() or (self._heard and not worker.state.input):
                    self._report()
                if worker.stopping:
                    break
        finally:
            self._flush(last=True)
            worker.state.finished = self._stream

    def _open(self) -> Source:
        settings = self._worker.settings
        if settings.source == "device":
            return Microphone(settings)
        if settings.source == "file":
            from tractd.daemon.inputs.paced_file import PacedFile

            return PacedFile(settings.input, self._position.seconds)
        if self._position.pcm:
            return pipe.Pipe(self._position.pcm)
        self._position.pcm, size = pipe.read_header(while_waiting=self._idle)
        self._worker.state.position = self._position
        self._worker.heartbeat(timeout_seconds=wire.COMPILING_SECONDS)
        return pipe.Pipe(self._position.pcm, size)

    def _idle(self) -> None:
        if self._worker.stopping:
            self._worker.leave()
        self._report()

    def _hear(self, chunk: Chunk) -> None:
        if chunk.lost_seconds:
            self._skip(chunk.lost_seconds)
        seconds = len(chunk.samples) / self._source.rate
        self._heard += seconds
        self._position.seconds += seconds
        self._origin = time.time() - self._heard
        samples = self._conditioner.push(chunk.samples)
        if (due := self._batcher.push(samples)) is not None:
            self._analyse(due)
        self._tap.offer(samples)
        self._last_audio = time.monotonic()
        if self._last_audio - self._last_sound > LOOK_SECONDS and samples.any():
            self._last_sound = self._last_audio

    def _skip(self, seconds: float) -> None:
        """Leave a gap in the frames' numbers, so that later frames keep their true times."""
        self._flush()
        self._heard += seconds
        first_frame = round(self._heard * FRAMES_PER_SECOND)
        self._front_end, self._next_sample = type(self._front_end)(first_frame=first_frame), first_frame * HOP_SAMPLES
        self._worker.state.dropped += round(seconds * FRAMES_PER_SECOND)

    def _flush(self, last: bool = False) -> None:
        self._analyse(self._batcher.flush())
        self._analyse(self._conditioner.flush())
        self._send(self._front_end.flush(), last)
        if self._batch:
            self._send_batch(wire.Block(self._stream, self._origin, b""))
        self._samples = []

    def _analyse(self, samples: np.ndarray) -> None:
        self._next_sample += len(samples)
        if self._sends_samples or self._samples:  # a batch's samples have no gap
            self._samples.append(samples.tobytes())
        self._send(self._front_end.push(samples))

    def _send(self, frames: Frames, last: bool = False) -> None:
        if not (len(frames) or last):
            return
        block = wire.Block(self._stream, self._origin, frames.tobytes(), last)
        features = self._encode(frames, self._stream, self._origin)  # first, so that ZeroMQ wakes once for both
        if not self._mapper.send(block):
            self._worker.state.dropped += len(frames)
        self._worker.publish(features)
        self._batcher.note(block.frames)
        self._batch += block.frames
        if last or len(self._batch) >= BATCH_BYTES:
            self._send_batch(block)

    def _send_batch(self, block: wire.Block) -> None:
        block.frames, self._batch = self._batch, b""
        block.samples, self._samples = b"".join(self._samples), []
        block.first_sample = self._next_sample - len(block.samples) // np.float32().itemsize
        if not self._identifier.send(block):
            self._worker.state.dropped += len(block.frames) // FRAME.itemsize

    def _report(self) -> None:
        state, now = self._worker.state, time.monotonic()
        self._sends_samples = self._worker.settings.embedder_path is not None  # it may be downloaded at any time
        if now - self._last_audio > STALLED_SECONDS and self._worker.settings.source == "pipe":
            state.input, state.problem = "stalled", NO_AUDIO
        elif self._heard and now - self._last_sound > SILENT_SECONDS:
            state.input, state.problem = "silent", ONLY_ZEROS
        elif self._heard:
            state.input, state.problem = "listening", None
        self._worker.heartbeat()
