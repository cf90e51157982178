"""The process from which the workers are forked, so that they share one copy of their libraries and start at once.

The supervisor cannot do this itself, because it has threads, whose locks a fork would copy while they are held.
"""

import gc
import importlib
import os
import select
import signal
import socket
import struct
from contextlib import suppress
from typing import NoReturn

import msgspec

from tractd import system
from tractd.daemon import wire
from tractd.daemon.log import log
from tractd.daemon.queues import Queues, new_queue
from tractd.errors import TractdError

# Never sounddevice or onnxruntime: neither survives a fork.
SHARED_MODULES = (
    "tractd.daemon.workers.capture",
    "tractd.daemon.workers.identifier",
    "tractd.daemon.workers.mapper",
    "tractd.models.articulation.motion",
    "llvmlite.binding",
)
ANSWER_SECONDS = 60.0  # the first waits for those imports, perhaps on a small board
GONE = "the process that starts the workers has ended or frozen; start the daemon again"

_NOTICE = struct.Struct("ii")  # a worker's process id, and its exit status or _STARTED
_STARTED = 2**16
# The supervisor's to act on, though `pkill` may send them to every process.
_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


class ForkServer:
    """The supervisor's side. Make it before any thread, and before opening anything that workers must not inherit."""

    def __init__(self) -> None:
        self.queues = {role: new_queue() for role in wire.STAGES}  # by the role that reads each
        self._channel, its_end = socket.socketpair()
        self._statuses: dict[int, int] = {}
        self._gone = False
        gc.freeze()  # a collection would write to every shared page
        usual_mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        if not (pid := os.fork()):
            self._channel.close()
            _serve(its_end, self.queues)
        signal.pthread_sigmask(signal.SIG_SETMASK, usual_mask)
        self._pid = pid
        its_end.close()

    def fileno(self) -> int:
        """Readable when a worker has exited."""
        return self._channel.fileno()

    def start(self, assignment: wire.Assignment) -> int:
        """The new worker's process id."""
        with suppress(ConnectionError):
            self._channel.sendall(msgspec.json.encode(assignment) + b"\n")
        while notice := self._take_notice(ANSWER_SECONDS):
            if notice[1] == _STARTED:
                return notice[0]
        raise TractdError(GONE)

    def status(self, pid: int) -> int | None:
        """A worker's exit status as `subprocess` gives it, or None while it runs."""
        while self._take_notice(0):
            pass
        return self._statuses.get(pid, -signal.SIGKILL if self._gone else None)

    def wait(self, pid: int) -> int:
        """The status of a worker that has exited or been killed, which is then forgotten."""
        while pid not in self._statuses and self._take_notice(ANSWER_SECONDS):
            pass
        return self._statuses.pop(pid, -signal.SIGKILL)

    def close(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        self._channel.close()

    def _take_notice(self, wait_seconds: float) -> tuple[int, int] | None:
        if not select.select([self._channel], [], [], wait_seconds)[0]:
            return None
        try:
            pid, status = _NOTICE.unpack(self._channel.recv(_NOTICE.size, socket.MSG_WAITALL))
        except ConnectionError, struct.error:
            self._gone = True
            return None
        if status != _STARTED:
            self._statuses[pid] = status
        return pid, status


def _serve(channel: socket.socket, queues: Queues) -> NoReturn:
    def report_exits(*_: object) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                channel.sendall(_NOTICE.pack(ended[0], os.waitstatus_to_exitcode(ended[1])))

    try:
        _prepare()
        signal.signal(signal.SIGCHLD, report_exits)
        with channel.makefile("rb") as requests:
            for request in requests:
                if not (pid := os.fork()):
                    requests.close()
                    channel.close()
                    _work(msgspec.json.decode(request, type=wire.Assignment), queues)
                channel.sendall(_NOTICE.pack(pid, _STARTED))
    except ConnectionError:  # the supervisor has gone
        pass
    except Exception:
        log.exception("cannot start the workers")
    finally:
        os._exit(1)  # never back into the supervisor's code


def _prepare() -> None:
    system.die_with_parent()
    system.name_process("fork-server")
    os.setpgid(0, 0)  # out of reach of Ctrl-C and Ctrl-Z, so that the supervisor can stop the workers in order
    os.environ.update(system.SINGLE_THREADED)
    os.environ.pop("NOTIFY_SOCKET", None)
    for name in SHARED_MODULES:
        importlib.import_module(name)
    gc.freeze()


def _work(assignment: wire.Assignment, queues: Queues) -> NoReturn:
    from tractd.daemon.workers import worker

    for number in (signal.SIGCHLD, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    worker.main(assignment, queues)
