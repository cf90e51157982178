"""The thread that passes the workers' messages to the subscribers, and tells the workers which topics have any.

Messages come as lines of JSON on plain Unix sockets. A ZeroMQ hop would wake two more threads for every frame, and
waking is most of what the daemon costs. For the same reason, while articulation comes frame by frame this thread wakes
for that alone, and takes the other messages with it.
"""

import select
import socket
import threading
from pathlib import Path
from typing import cast

import zmq

from tractd.daemon.shared_state import SharedState

READ_BYTES = 2**16
NEXT_FRAME_MS = 20  # the longest that other messages wait for a mapper that has fallen silent
TOPIC_START = len(b'{"topic":"')  # msgspec writes the tag first
EVENTS, POLLIN, SNDMORE = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.SNDMORE)  # enums are slow on a cold cache


class Forwarder:
    """It alone uses the public socket, until `close`."""

    def __init__(self, outbox: Path, public: zmq.Socket, shared: SharedState) -> None:
        self._public, self._shared = public, shared
        self._subscriptions: set[bytes] = set()
        self._senders: dict[int, tuple[socket.socket, bytes]] = {}  # by descriptor, each with its unfinished line
        self._closing = False
        self._send = super(zmq.Socket, public).send  # without a wrapper that costs as much again
        outbox.unlink(missing_ok=True)
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(bytes(outbox))
        self._listener.listen()
        self._own = socket.socket(socket.AF_UNIX)
        self._own.connect(bytes(outbox))
        self._poller, self._mapper_poller = select.poll(), select.poll()
        self._mapper: int | None = None  # its descriptor
        for source in (public.fileno(), self._listener):
            self._poller.register(source, select.POLLIN)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def send(self, lines: bytes) -> None:
        """The supervisor's own messages."""
        self._own.sendall(lines)

    def close(self) -> None:
        """Once the workers have exited: pass on all that they sent."""
        self._closing = True
        self._own.close()
        self._thread.join()
        self._listener.close()

    def _run(self) -> None:
        frame_by_frame = False
        while True:
            # The public socket's descriptor signals only a change, and a send may swallow that. Asking can wait only
            # while no new subscriber could want more than is being sent.
            if not (frame_by_frame and self._shared.features_wanted):
                self._take_subscriptions()
            if frame_by_frame:
                self._mapper_poller.poll(NEXT_FRAME_MS)
            if not (ready := self._poller.poll(0 if self._closing else None)):
                return
            frame_by_frame = self._forward(ready)

    def _forward(self, ready: list[tuple[int, int]]) -> bool:
        """Whether there was one frame's articulation. All is read first, so that ZeroMQ's thread wakes only once."""
        messages, one_frame = [], False
        for descriptor, _ in ready:
            if descriptor not in self._senders:
                self._attend_to(descriptor)
                continue
            lines = self._read_lines(descriptor)
            for line in lines:
                messages.append((line[TOPIC_START : line.index(b'"', TOPIC_START)], line))
            if len(lines) == 1 and messages[-1][0] == b"articulation":
                one_frame = True
                if descriptor != self._mapper:
                    self._mapper, self._mapper_poller = descriptor, select.poll()
                    self._mapper_poller.register(descriptor, select.POLLIN)
        for topic, line in messages:
            self._send(topic, SNDMORE)
            self._send(line)
        return one_frame

    def _read_lines(self, descriptor: int) -> list[bytes]:
        sender, unfinished = self._senders[descriptor]
        if not (received := sender.recv(READ_BYTES)):  # a worker that was killed may leave half a line
            self._poller.unregister(descriptor)
            self._senders.pop(descriptor)[0].close()
            return []
        lines = (unfinished + received).split(b"\n")
        self._senders[descriptor] = sender, lines.pop()
        return lines

    def _attend_to(self, descriptor: int) -> None:
        """A new sender, or news of subscribers."""
        if descriptor == self._listener.fileno():
            sender, _ = self._listener.accept()
            self._senders[sender.fileno()] = sender, b""
            self._poller.register(sender, select.POLLIN)
        else:
            self._take_subscriptions()

    def _take_subscriptions(self) -> None:
        while cast(int, self._public.get(EVENTS)) & POLLIN:
            self._note_subscription(self._public.recv())

    def _note_subscription(self, message: bytes) -> None:
        """ZeroMQ reports the first subscriber to a prefix with a 1, and the last to leave with a 0."""
        change, prefix = message[:1], message[1:]
        if change == b"\0":
            self._subscriptions.discard(prefix)
        elif change == b"\1" and (b"features".startswith(prefix) or b"articulation".startswith(prefix)):
            self._subscriptions.add(prefix)
        self._shared.features_wanted = b"features".startswith(tuple(self._subscriptions))
        self._shared.articulation_wanted = b"articulation".startswith(tuple(self._subscriptions))
