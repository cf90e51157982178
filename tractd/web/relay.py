"""The daemon's messages on their way to one browser, with poses added to the articulation."""

from collections import deque
from itertools import islice

import msgspec

from tractd.client import Client
from tractd.config.settings import Settings
from tractd.web.pose import add_pose

QUEUED_MESSAGES = 500  # over two seconds; a browser that falls further behind loses the oldest


class Relay:
    """A subscription that is read once for each of the screen's frames, since waking costs more than a message."""

    def __init__(self, settings: Settings) -> None:
        self._client = Client(settings=settings)
        self._queue: deque[bytes] = deque(maxlen=QUEUED_MESSAGES)

    def receive(self) -> None:
        """Queue what has come, without waiting."""
        self._queue += (item for item in islice(self._client.waiting(), QUEUED_MESSAGES) if isinstance(item, bytes))

    def take(self) -> list[bytes]:
        """Empty the queue. A screen cannot show every frame, so the newest gets a pose, and every second before it."""
        messages = [msgspec.json.decode(encoded) for encoded in self._queue]
        self._queue.clear()
        drawn = [message for message in messages if message.get("measures")]  # a user's own reference has no geometry
        for articulation in drawn[::-2]:
            add_pose(articulation)
        return list(map(msgspec.json.encode, messages))

    def close(self) -> None:
        self._client.close()
