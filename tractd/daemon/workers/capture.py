"""The capture process: reads the input, and reports its health."""

import time

from tractd.daemon import wire
from tractd.daemon.inputs import STALLED_SECONDS, Chunk, InputLostError, Source, pipe, sound_server
from tractd.daemon.inputs.microphone import find_device, open_microphone
from tractd.daemon.inputs.tap import Tap
from tractd.daemon.workers.frame_sender import FrameSender
from tractd.daemon.workers.worker import Worker
from tractd.dsp.conditioner import Conditioner

SILENT_SECONDS = 3.0  # a working microphone never gives exact zeros for this long
ZERO_CHECK_SECONDS = 0.5  # after sound, samples are not checked for this long
END_REPEAT_SECONDS = 0.1

ONLY_ZEROS = "the input gives only zeros; unmute it, or allow microphone access in the system's privacy settings"
NO_AUDIO = "no audio arrives on standard input; check the program that writes to it"


def run(worker: Worker) -> None:
    try:
        if worker.settings.source == "device":  # look before loading anything, since this is retried while it is gone
            worker.state.if_frozen = sound_server.NO_ANSWER
            worker.heartbeat()
            find_device(worker.settings.input)
            worker.state.if_frozen = None
        worker.prepare_kernels()
        Capture(worker).run()
        worker.exit(deliver_seconds=wire.DRAIN_SECONDS)
    except InputLostError as error:
        worker.state.input, worker.state.problem = error.state, str(error)
        worker.exit(wire.EXIT_INPUT_LOST)


class Capture:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._sender, self._tap = FrameSender(worker), Tap(worker)
        self._last_audio = self._last_sound = time.monotonic()
        self._source = self._open()
        worker.heartbeat(timeout_seconds=wire.COMPILING_SECONDS)
        self._conditioner = Conditioner(self._source.rate, self._source.channels, worker.settings.channel_index)

    def run(self) -> None:
        worker, sender = self._worker, self._sender
        worker.heartbeat()
        self._last_audio = self._last_sound = time.monotonic()
        try:
            for chunk in self._source:
                if len(chunk.samples):
                    self._process(chunk)
                else:
                    sender.release()
                if worker.heartbeat_is_due() or (sender.seconds and not worker.state.input):
                    self._report()
                if worker.stopping:
                    break
        finally:
            sender.flush(self._conditioner.flush())
            sender.send_end()
        while not worker.stopping:  # its queues would end with it, so it stays until the other workers have finished
            worker.state.input_ended = True
            worker.heartbeat()
            time.sleep(END_REPEAT_SECONDS)
            sender.send_end()

    def _open(self) -> Source:
        settings, position = self._worker.settings, self._worker.shared.position
        if settings.source == "device":
            return open_microphone(settings)
        if settings.source == "pipe":
            return pipe.open_pipe(pipe.STDIN, settings.raw, position, self._await_header)
        from tractd.daemon.inputs.paced_file import PacedFile

        return PacedFile(settings.input, position)

    def _await_header(self) -> None:
        if self._worker.stopping:
            self._worker.exit()
        self._report()

    def _process(self, chunk: Chunk) -> None:
        if chunk.lost_seconds:
            self._sender.flush(self._conditioner.flush())
            self._sender.skip(chunk.lost_seconds)
        samples = self._conditioner.push(chunk.samples)
        self._sender.push(samples, len(chunk.samples) / self._source.rate)
        self._tap.offer(samples)
        self._last_audio = time.monotonic()
        if self._last_audio - self._last_sound > ZERO_CHECK_SECONDS and samples.any():
            self._last_sound = self._last_audio

    def _report(self) -> None:
        state, now = self._worker.state, time.monotonic()
        if now - self._last_audio > STALLED_SECONDS and self._worker.settings.source == "pipe":
            state.input, state.problem = "stalled", NO_AUDIO
        elif self._sender.seconds and now - self._last_sound > SILENT_SECONDS:
            state.input, state.problem = "silent", ONLY_ZEROS
        elif self._sender.seconds:
            state.input, state.problem = "listening", None
        self._sender.check_embedder()
        self._worker.heartbeat()
