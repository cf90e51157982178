"""One worker process as the supervisor sees it: its last heartbeat, and its back-off after crashes."""

import os
import signal
import time
from contextlib import suppress

from tractd.daemon import wire
from tractd.daemon.supervisor.fork_server import ForkServer

STARTING_SECONDS = 20.0  # until its first heartbeat
STEADY_SECONDS = 10.0  # a worker that lived this long was not in a crash loop
LAST_REPORT_SECONDS = 2.0  # how long after its exit a worker's last reports may still be on their way
FREE_RESTARTS = 2  # then each waits twice as long as the one before
FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 30.0


class WorkerProcess:
    def __init__(self, role: wire.Role, fork_server: ForkServer) -> None:
        self.role, self._fork_server = role, fork_server
        self.pid: int | None = None  # until it is reaped
        self.starts = 0
        self.state = wire.Heartbeat(role, 0)
        self.start_at = 0.0
        self.replacing = False  # it was asked to stop, to start again with new settings
        self._started_at = self._frozen_at = 0.0
        self._exited_at: float | None = None
        self._crashes = 0

    @property
    def crash_looping(self) -> bool:
        return self._crashes > FREE_RESTARTS and not (self.pid and self._age() > STEADY_SECONDS)

    def start(self, assignment: wire.Assignment) -> None:
        self.pid = self._fork_server.start(assignment)
        self.starts += 1
        self.state = wire.Heartbeat(self.role, self.pid)
        self.replacing, self._exited_at = False, None
        self._started_at = time.monotonic()
        self._frozen_at = self._started_at + STARTING_SECONDS

    def record(self, heartbeat: wire.Heartbeat) -> None:
        self.state, self._frozen_at = heartbeat, time.monotonic() + heartbeat.timeout_seconds

    def is_frozen(self) -> bool:
        return (
            self.pid is not None and time.monotonic() > self._frozen_at and self._fork_server.status(self.pid) is None
        )

    def has_exited(self) -> bool:
        """Whether it has ended, and all that it reported has been taken in."""
        if not self.pid or (status := self._fork_server.status(self.pid)) is None:
            return False
        self._exited_at = self._exited_at or time.monotonic()
        return status < 0 or self.state.exiting or time.monotonic() > self._exited_at + LAST_REPORT_SECONDS

    def reap(self) -> int:
        """Kill it if need be, and return its exit status."""
        assert self.pid
        self.signal(signal.SIGKILL)
        status, self.pid = self._fork_server.wait(self.pid), None
        return status

    def signal(self, number: int) -> None:
        if self.pid and self._fork_server.status(self.pid) is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def back_off(self) -> None:
        """Put off the next start after a crash, if crashes come in a row."""
        self._crashes = 1 if self._age() > STEADY_SECONDS else self._crashes + 1
        if (excess := self._crashes - FREE_RESTARTS) > 0:
            delay = min(FIRST_DELAY_SECONDS * 2 ** min(excess - 1, 10), LONGEST_DELAY_SECONDS)
            self.start_at = time.monotonic() + delay

    def _age(self) -> float:
        return time.monotonic() - self._started_at
