"""Capture's private audio tap, through which a command or the page records from the daemon's microphone."""

import time
from collections.abc import Generator
from typing import TYPE_CHECKING

import numpy as np
import zmq

from tractd.config.sockets import DaemonSockets
from tractd.daemon.inputs import InputLostError

if TYPE_CHECKING:
    from tractd.daemon.workers.worker import Worker

POLL_SECONDS = 0.1  # how often capture looks for a listener
WAIT_MS = 4000  # longer than a restart of capture


class Tap:
    """No audio leaves capture unless someone is subscribed."""

    def __init__(self, worker: Worker) -> None:
        self._socket = worker.socket(zmq.XPUB)
        self._socket.linger = 0
        self._socket.bind(worker.sockets.tap)
        self._open = False
        self._next_poll = 0.0

    def offer(self, samples: np.ndarray) -> None:
        if (now := time.monotonic()) >= self._next_poll:
            self._next_poll = now + POLL_SECONDS
            while self._socket.get(zmq.EVENTS) == zmq.POLLIN | zmq.POLLOUT:
                self._open = self._socket.recv()[0] == 1  # the first listener came, or the last one left
        if self._open:
            self._socket.send(samples.tobytes())


def tapped_audio(sockets: DaemonSockets) -> Generator[np.ndarray]:
    """Blocks of the daemon's conditioned 16 kHz audio, for as long as they are asked for."""
    socket: zmq.Socket = zmq.Context.instance().socket(zmq.SUB)
    with socket:
        socket.linger = 0
        socket.subscribe(b"")
        socket.connect(sockets.tap)
        while socket.poll(WAIT_MS):
            yield np.frombuffer(socket.recv(), np.float32)
    raise InputLostError("stalled", "the daemon hears no audio; `tractd status` says why")
