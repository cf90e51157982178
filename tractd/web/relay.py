"""The daemon's messages, copied to every browser, with a pose added to each articulation."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from tractd.client import Client
from tractd.config.settings import Settings
from tractd.web.pose import add_pose

QUEUED_MESSAGES = 500  # over two seconds; a browser that falls further behind loses the oldest
POLL_SECONDS = 0.1  # how soon the thread notices `close`


class Relay:
    """One subscription, read by a thread until `close`. Nothing that a browser does can hold it up."""

    def __init__(self, settings: Settings) -> None:
        self._queues: tuple[deque[bytes], ...] = ()  # replaced, never changed, so the thread needs no lock
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._copy, args=(Client(settings=settings),), daemon=True)
        self._thread.start()

    @contextmanager
    def queue(self) -> Iterator[deque[bytes]]:
        """The newest messages, from now until the block is left."""
        own: deque[bytes] = deque(maxlen=QUEUED_MESSAGES)
        self._queues += (own,)
        try:
            yield own
        finally:
            self._queues = tuple(queue for queue in self._queues if queue is not own)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _copy(self, client: Client) -> None:
        with client:
            while not self._closing.is_set():
                for item in client.raw(POLL_SECONDS):
                    if isinstance(item, bytes) and self._queues:
                        message = _with_pose(item)
                        for queue in self._queues:
                            queue.append(message)


def _with_pose(encoded: bytes) -> bytes:
    message = msgspec.json.decode(encoded)
    if message["topic"] != "articulation" or not message["measures"]:  # a user's own reference has no geometry
        return encoded
    return msgspec.json.encode(add_pose(message))
