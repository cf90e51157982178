"""What every worker process has: its sockets, its heartbeat and its exit."""

import importlib
import os
import signal
import socket
import time
from typing import NoReturn

import msgspec
import zmq

from tractd import system
from tractd.config.sockets import DaemonSockets
from tractd.daemon import wire
from tractd.daemon.log import log
from tractd.daemon.queues import Queues, QueueWriter
from tractd.daemon.shared_state import SharedState
from tractd.dsp import compiled
from tractd.errors import TractdError

HEARTBEAT_SECONDS = 0.5
LINGER_MS = 5000  # for the supervisor, which is always reading
SEND_WAIT_SECONDS = 0.1  # between heartbeats, while a queue is full


class WorkerQueue:
    """A queue to another worker. When it is full, a microphone's audio is dropped and a file or pipe waits.

    It waits however slow its reader is, since the supervisor replaces a frozen one. It does not wait for one that
    keeps crashing, so that one dead worker never stops the rest.
    """

    def __init__(self, worker: Worker, reader: wire.Role) -> None:
        self._worker, self._reader = worker, reader
        self._writer = QueueWriter(worker.queues[reader])

    def send(self, message: wire.StageMessage) -> bool:
        """Whether it was queued."""
        worker, wait_seconds = self._worker, 0.0
        while not self._writer.send(message, wait_seconds):
            if worker.settings.source == "device" or worker.shared.is_down(self._reader):
                return False
            if worker.heartbeat_is_due():
                worker.heartbeat()
            wait_seconds = SEND_WAIT_SECONDS
        return True

    def close(self, deliver_seconds: float) -> None:
        self._writer.deliver(0 if self._worker.shared.is_down(self._reader) else deliver_seconds)


class Worker:
    def __init__(self, assignment: wire.Assignment, queues: Queues) -> None:
        self.assignment, self.queues = assignment, queues
        self._parent = os.getppid()
        self.settings = assignment.settings
        self.sockets = DaemonSockets(assignment.settings)
        self.shared = SharedState.attach(self.sockets.folder)
        self.stopping = False
        self.state = wire.Heartbeat(assignment.role, os.getpid())  # goes out with the next heartbeat
        self._context = zmq.Context()
        self._reports = self.socket(zmq.PUSH)
        self._reports.connect(self.sockets.reports)
        self._outbox = socket.socket(socket.AF_UNIX)
        self._outbox.connect(bytes(self.sockets.outbox))
        self._next_heartbeat = 0.0
        self._outgoing: list[WorkerQueue] = []
        self._starting = True
        signal.signal(signal.SIGTERM, self._stop)

    def socket(self, kind: int) -> zmq.Socket:
        socket = self._context.socket(kind)
        socket.linger = LINGER_MS
        return socket

    def queue_to(self, role: wire.Role) -> WorkerQueue:
        self._outgoing.append(WorkerQueue(self, role))
        return self._outgoing[-1]

    def publish(self, lines: bytes) -> None:
        """Messages, as lines of JSON."""
        if lines:
            self._outbox.sendall(lines)

    def report(self, report: wire.Report) -> None:
        self._reports.send(msgspec.msgpack.encode(report))

    def heartbeat_is_due(self) -> bool:
        return time.monotonic() >= self._next_heartbeat

    def heartbeat(self, timeout_seconds: float = wire.FROZEN_SECONDS) -> None:
        """A worker that is still starting asks for a longer timeout."""
        if os.getppid() != self._parent:
            os._exit(1)
        self.state.timeout_seconds = timeout_seconds
        self._starting = timeout_seconds > wire.FROZEN_SECONDS and not self.state.exiting
        self.report(self.state)
        self.state.dropped, self.state.latency_ms = 0, None
        self._next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS

    def prepare_kernels(self) -> None:
        """On the very first start, have them compiled elsewhere: the compiler's memory would stay with this process."""
        self.heartbeat(wire.COMPILING_SECONDS)
        if compiled.will_compile():
            from tractd.analysis.compilation import compile_apart

            compile_apart()

    def exit(self, status: int = 0, deliver_seconds: float = 0.5) -> NoReturn:
        """Deliver what is queued, and skip the interpreter's clean-up, which hangs on a frozen sound server."""
        self.state.exiting = True
        self.heartbeat(timeout_seconds=deliver_seconds + LINGER_MS / 1000)
        for queue in self._outgoing:
            queue.close(deliver_seconds)
        self._context.destroy()
        os._exit(status)

    def _stop(self, number: int, _frame: object) -> None:
        """One that is still starting has nothing to save, and may be compiling for a long time yet."""
        if self._starting:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        self.stopping = True


def main(assignment: wire.Assignment, queues: Queues) -> NoReturn:
    system.die_with_parent()
    system.name_process(assignment.role)
    worker = Worker(assignment, queues)
    try:
        importlib.import_module(f"tractd.daemon.workers.{worker.assignment.role}").run(worker)
    except TractdError as error:
        worker.state.problem = str(error)
        worker.exit(wire.EXIT_FATAL)
    except Exception:
        log.exception("%s failed", worker.assignment.role)
        worker.exit(1)
    worker.exit()
