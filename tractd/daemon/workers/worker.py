"""What every worker process has: its sockets, its heartbeat and its exit."""

import importlib
import os
import signal
import time
from collections.abc import Iterable
from typing import NoReturn

import msgspec
import zmq

from tractd import system
from tractd.config.sockets import DaemonSockets
from tractd.daemon import wire
from tractd.daemon.log import log, start_logging
from tractd.errors import TractdError
from tractd.protocol.messages import Message

HEARTBEAT_SECONDS = 0.5
LINGER_MS = 2000
QUEUED_BLOCKS = 500  # five seconds of live audio, which outlasts a worker's restart
BLOCKING_MS = 6000  # long enough for a frozen worker to be replaced


class WorkerQueue:
    """A queue to another worker.

    A blocking one waits for room, so that nothing is dropped from a file or pipe. Once it has waited in vain it
    drops like the other kind, until its reader is back, so that one dead worker never stops the rest.
    """

    def __init__(self, socket: zmq.Socket, blocking: bool) -> None:
        self._socket, self._stuck = socket, False
        socket.sndtimeo = BLOCKING_MS if blocking else 0

    def send(self, order: wire.Order) -> bool:
        try:
            self._socket.send(msgspec.msgpack.encode(order), zmq.NOBLOCK if self._stuck else 0)
            self._stuck = False
        except zmq.Again:
            self._stuck = True
        return not self._stuck


class Worker:
    def __init__(self, assignment: wire.Assignment) -> None:
        self.assignment = assignment
        self.settings = assignment.settings
        self.sockets = DaemonSockets(assignment.settings)
        self.stopping = False
        self.state = wire.Heartbeat(assignment.role, os.getpid())  # goes out with the next heartbeat
        self._context = zmq.Context()
        self._reports = self._connect(self.sockets.reports)
        self._outbox = self._connect(self.sockets.outbox)
        self._encode = msgspec.json.Encoder().encode
        self._next_heartbeat = 0.0
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "stopping", True))

    def socket(self, kind: int) -> zmq.Socket:
        socket = self._context.socket(kind)
        socket.linger, socket.reconnect_ivl = LINGER_MS, 20
        socket.sndhwm = socket.rcvhwm = QUEUED_BLOCKS
        return socket

    def queue_to(self, role: wire.Role) -> WorkerQueue:
        return WorkerQueue(self._connect(self.sockets.inbox(role)), blocking=self.settings.source != "device")

    def publish(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self._outbox.send(message.topic.encode(), zmq.SNDMORE)
            self._outbox.send(self._encode(message))

    def report(self, report: wire.Report) -> None:
        self._reports.send(msgspec.msgpack.encode(report))

    def heartbeat_is_due(self) -> bool:
        return time.monotonic() >= self._next_heartbeat

    def heartbeat(self, timeout_seconds: float = wire.FROZEN_SECONDS) -> None:
        if os.getppid() != self.assignment.supervisor:
            os._exit(1)
        self.state.timeout_seconds = timeout_seconds
        self.report(self.state)
        self.state.dropped, self.state.latency_ms = 0, None
        self._next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS

    def leave(self, status: int = 0) -> NoReturn:
        """Deliver what is queued, and skip the interpreter's clean-up, which hangs on a frozen sound server."""
        self.state.leaving = True
        self.heartbeat(timeout_seconds=wire.FROZEN_SECONDS + LINGER_MS / 1000)
        self._context.destroy()
        os._exit(status)

    def _connect(self, endpoint: str) -> zmq.Socket:
        socket = self.socket(zmq.PUSH)
        socket.connect(endpoint)
        return socket


def main() -> NoReturn:
    system.die_with_parent()
    start_logging()
    worker = Worker(msgspec.json.decode(os.environ.pop(wire.ASSIGNMENT_VARIABLE), type=wire.Assignment))
    try:
        importlib.import_module(f"tractd.daemon.workers.{worker.assignment.role}").run(worker)
    except TractdError as error:
        worker.state.problem = str(error)
        worker.leave(wire.EXIT_FATAL)
    except Exception:
        log.exception("%s failed", worker.assignment.role)
        worker.leave(1)
    worker.leave()
