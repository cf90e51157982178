"""The daemon's messages, copied to every browser without being decoded."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from tractd.client import Client
from tractd.config.settings import Settings

QUEUED_MESSAGES = 500  # over two seconds; a browser that falls further behind loses the oldest
LOOK_UP_SECONDS = 0.1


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
                for item in client.raw(LOOK_UP_SECONDS):
                    if isinstance(item, bytes):
                        for queue in self._queues:
                            queue.append(item)
