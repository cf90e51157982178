"""The latest tries of a session, whose sound is in memory only, and when the loudspeaker last played one."""

import time
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from tractd.errors import TractdError
from tractd.practice.targets import Target
from tractd.profiles.practice_records import TryRecord

if TYPE_CHECKING:
    from tractd.practice.tries import Try

MOST_TRIES = 30  # people go on talking while they type a name for the one that they keep
ECHO_SECONDS = 1.0  # a replay reaches the microphone within this, however short it is


class RecentTry(NamedTuple):
    attempt: Try
    target: Target | None
    record: TryRecord | None  # None if there was no target
    place: int  # of the frame that shows the judged sound


class RecentTries:
    def __init__(self) -> None:
        self._tries: dict[int, RecentTry] = {}  # by number
        self._numbers = count(1)
        self._replay_span = (0.0, 0.0)  # Unix times

    def add(self, recent: RecentTry) -> int:
        """Its number, which no other try has had."""
        self._tries[number := next(self._numbers)] = recent
        self.remove(number - MOST_TRIES)
        return number

    def find(self, number: int) -> RecentTry:
        if (recent := self._tries.get(number)) is None:
            raise TractdError("that try is no longer in memory; say it again")
        return recent

    def remove(self, number: int) -> None:
        self._tries.pop(number, None)

    def clear(self) -> None:
        self._tries.clear()

    def begin_replay(self, seconds: float) -> None:
        self._replay_span = (time.time(), time.time() + max(seconds, ECHO_SECONDS))

    def may_be_replay(self, start: float, end: float) -> bool:
        """Whether sound between these Unix times may have come from the loudspeaker."""
        return start < self._replay_span[1] and end > self._replay_span[0]
