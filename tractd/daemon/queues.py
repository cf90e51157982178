"""The queues into the mapper and the identifier: pairs of datagram sockets, which the supervisor holds open.

So a queue outlives its readers and writers, and one that is killed leaves no half message. ZeroMQ would wake two more
threads for every frame, and waking is most of what the daemon costs.
"""

import errno
import queue
import socket
import struct
import threading
import time
from typing import NamedTuple

import msgspec

from tractd.daemon import wire

LONGEST_MESSAGE_BYTES = 2**18  # over a second of frames and samples. The system buffers about this much
BACKLOG_MESSAGES = 500  # beyond that: five seconds of live audio, which outlasts a worker's restart
RETRY_SECONDS = 0.01


class QueueEnds(NamedTuple):
    """File descriptors, which every worker inherits."""

    writing: int
    reading: int


type Queues = dict[wire.Role, QueueEnds]


def new_queue() -> QueueEnds:
    writing, reading = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
    writing.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, LONGEST_MESSAGE_BYTES)
    reading.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, LONGEST_MESSAGE_BYTES)
    return QueueEnds(writing.detach(), reading.detach())


class QueueWriter:
    """What the system's buffer cannot take waits in a backlog, which a side thread sends on."""

    def __init__(self, ends: QueueEnds) -> None:
        self._socket = socket.socket(fileno=ends.writing)
        self._socket.setblocking(False)
        self._encode = msgspec.msgpack.Encoder().encode
        self._backlog: queue.Queue[bytes] = queue.Queue(BACKLOG_MESSAGES)
        threading.Thread(target=self._send_backlog, daemon=True).start()

    def send(self, message: wire.StageMessage, wait_seconds: float = 0) -> bool:
        """Whether it was queued, with at most that long to wait for room."""
        encoded = self._encode(message)
        if self._backlog.unfinished_tasks or not self._send_now(encoded):
            try:
                self._backlog.put(encoded, timeout=wait_seconds)
            except queue.Full:
                return False
        return True

    def deliver(self, seconds: float) -> None:
        """Wait for the backlog to leave this process."""
        with self._backlog.all_tasks_done:
            self._backlog.all_tasks_done.wait_for(lambda: not self._backlog.unfinished_tasks, seconds)

    def _send_backlog(self) -> None:
        while True:
            encoded = self._backlog.get()
            while not self._send_now(encoded):
                time.sleep(RETRY_SECONDS)
            self._backlog.task_done()

    def _send_now(self, encoded: bytes) -> bool:
        try:
            self._socket.send(encoded)
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.ENOBUFS):  # as Linux and macOS say "full"
                return False
            raise
        return True


class QueueReader:
    def __init__(self, ends: QueueEnds, wait_seconds: float) -> None:
        self._socket = socket.socket(fileno=ends.reading)
        # Python's own timeout would cost a second system call for every message.
        timeout = struct.pack("ll", *divmod(round(1e6 * wait_seconds), 10**6))
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, timeout)
        self._buffer = memoryview(bytearray(LONGEST_MESSAGE_BYTES))
        self._decode = msgspec.msgpack.Decoder(wire.StageMessage).decode

    def receive(self) -> wire.StageMessage | None:
        """None if nothing comes within the time to wait."""
        try:
            return self._decode(self._buffer[: self._socket.recv_into(self._buffer)])
        except BlockingIOError:
            return None
