"""The worker pool: starts the workers, replaces those that die or freeze, and stops them in order."""

import os
import signal
import time

from tractd.config.settings import Settings
from tractd.daemon import wire
from tractd.daemon.log import log
from tractd.daemon.queues import QueueWriter
from tractd.daemon.shared_state import SharedState
from tractd.daemon.supervisor.fork_server import ForkServer
from tractd.daemon.supervisor.worker_process import WorkerProcess
from tractd.daemon.wire import STAGES
from tractd.errors import TractdError
from tractd.protocol.messages import InputState, Worker

RETRY_INPUT_SECONDS = 2.0  # each try is a new process, the only way to a fresh list of devices

RESTART_FOR: dict[wire.Role, set[str]] = {
    "capture": {"input", "channel", "buffer_ms", "embedder", "phones"},
    "mapper": {"reference"},
    "identifier": {"background", "method", "neighbours", "embedder"},
}


class WorkerPool:
    def __init__(self, settings: Settings, shared: SharedState, fork_server: ForkServer, wait_for_device: bool) -> None:
        self.settings = settings
        self.input: InputState = "starting"
        self.dropped = 0
        self.latency_ms: float | None = None
        self._stopping = False
        self._workers = {role: WorkerProcess(role, fork_server) for role in RESTART_FOR}
        self._capture = self._workers["capture"]
        self._problems: dict[wire.Role, str | None] = {}
        self._shared = shared
        self._shared.adapt = settings.adapt
        self._run_id = os.urandom(3).hex()
        self._has_listened = wait_for_device  # from then on, trouble with the input is waited out
        self._to_stages = [QueueWriter(ends) for ends in fork_server.queues.values()]

    def workers(self) -> dict[str, Worker]:
        return {role: Worker(worker.pid, max(0, worker.starts - 1)) for role, worker in self._workers.items()}

    def problems(self) -> list[str]:
        looping = [f"{role} keeps crashing; the log says why" for role, c in self._workers.items() if c.crash_looping]
        return [*filter(None, self._problems.values()), *looping]

    def record(self, heartbeat: wire.Heartbeat) -> None:
        worker = self._workers[heartbeat.role]
        if heartbeat.pid != worker.state.pid:
            return
        worker.record(heartbeat)
        self.dropped += heartbeat.dropped
        if heartbeat.latency_ms is not None:
            self.latency_ms = max(self.latency_ms or 0, round(heartbeat.latency_ms, 1))
        knows_its_state = heartbeat.input or worker is not self._capture
        if knows_its_state and not heartbeat.exiting:
            self._problems[heartbeat.role] = heartbeat.problem
            self.input = heartbeat.input or self.input
            self._has_listened |= heartbeat.input in ("listening", "silent")

    def send_to_stages(self, message: wire.Refresh | wire.Apply) -> None:
        for queue in self._to_stages:
            queue.send(message)  # if it is full, its reader has long been down, and starts by reading everything afresh

    def apply(self, settings: Settings) -> None:
        """Put new settings in force, restarting only the workers that cannot do without."""
        changed = settings.changed_from(self.settings)
        self.settings, self._shared.adapt = settings, settings.adapt
        self.send_to_stages(wire.Apply(settings))
        for role, worker in self._workers.items():
            if changed & RESTART_FOR[role]:
                worker.replacing, worker.start_at = True, 0.0
                worker.signal(signal.SIGTERM)

    def supervise(self) -> None:
        """Reap the workers that have exited or frozen, and start those that are due."""
        for worker in self._running():
            if worker.has_exited() or worker.is_frozen():
                self._handle_exit(worker)
        for worker in self._workers.values():
            if not (worker.pid or self._stopping) and time.monotonic() >= worker.start_at:
                self._start(worker)
        for role in STAGES:
            worker = self._workers[role]
            self._shared.set_down(role, worker.crash_looping or (self._stopping and not worker.pid))

    def suspend(self) -> None:
        """Ctrl-Z: stop listening, and stop this process too, until it is continued."""
        for worker in self._running():
            worker.signal(signal.SIGSTOP)
        os.kill(os.getpid(), signal.SIGSTOP)
        for worker in self._running():
            worker.signal(signal.SIGCONT)
            worker.record(worker.state)

    def has_finished_input(self) -> bool:
        """Whether a file or pipe has ended, and all of it has been published."""
        return self._capture.state.input_ended and self._stages_have_finished()

    def stop_input(self) -> None:
        """From now on, no worker is started again."""
        self._stopping = True
        self._capture.signal(signal.SIGTERM)

    def has_drained(self) -> bool:
        """Whether capture has stopped, and all that it sent has been published."""
        return not self._capture.pid and self._stages_have_finished()

    def _stages_have_finished(self) -> bool:
        stream = self._capture.state.finished
        expected = [self._workers[role] for role in STAGES if not self._shared.is_down(role)]
        return not stream or all(worker.state.finished == stream for worker in expected)

    def ask_all_to_stop(self) -> None:
        self._stopping = True
        for worker in self._running():
            worker.signal(signal.SIGTERM)

    def all_exited(self) -> bool:
        return not self._running()

    def kill_all(self) -> None:
        for worker in self._running():
            worker.reap()

    def _running(self) -> list[WorkerProcess]:
        return [worker for worker in self._workers.values() if worker.pid]

    def _start(self, worker: WorkerProcess) -> None:
        stream = f"{self._run_id}-{worker.starts:07d}"
        worker.start(wire.Assignment(worker.role, self.settings, stream))

    def _handle_exit(self, worker: WorkerProcess) -> None:
        frozen, status, state = not worker.has_exited(), worker.reap(), worker.state
        if worker.replacing or self._stopping:
            return
        if worker is self._capture and self._capture_ended(status, state.if_frozen if frozen else None):
            return
        if status == wire.EXIT_FATAL and worker.starts == 1:
            raise TractdError(state.problem)
        log.warning("%s %s; starting it again", worker.role, "froze" if frozen else f"ended with status {status}")
        if state.exiting:
            self._problems[worker.role] = state.problem
        worker.back_off()

    def _capture_ended(self, status: int, if_frozen: str | None) -> bool:
        """Deal with an end of capture that was no crash, or return False."""
        state = self._capture.state
        if status == wire.EXIT_FATAL and (self._capture.starts == 1 or self.settings.source != "device"):
            raise TractdError(state.problem)
        if status == wire.EXIT_INPUT_LOST and self.settings.input and not self._has_listened:
            raise TractdError(state.problem)  # more likely misspelt than unplugged
        if status in (wire.EXIT_INPUT_LOST, wire.EXIT_FATAL) or if_frozen:
            self.input = state.input or ("stalled" if if_frozen else "absent")
            self._problems["capture"] = if_frozen or state.problem
            self._capture.start_at = time.monotonic() + (0 if state.finished else RETRY_INPUT_SECONDS)
        else:
            return False
        return True
