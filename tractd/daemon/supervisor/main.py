"""The supervisor: keeps the workers running, answers requests, publishes the status and talks to systemd."""

import os
import signal
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

import msgspec
import zmq
from msgspec import UNSET, structs

from tractd import system
from tractd.config import pause
from tractd.config.settings import Settings
from tractd.config.sockets import serving
from tractd.daemon import wire
from tractd.daemon.log import ProblemLog, log
from tractd.daemon.shared_state import SharedState
from tractd.daemon.supervisor.fork_server import ForkServer
from tractd.daemon.supervisor.publisher import Publisher
from tractd.daemon.supervisor.reloading import check_models, check_reload
from tractd.daemon.supervisor.store_writer import StoreWriter
from tractd.daemon.supervisor.worker_pool import WorkerPool
from tractd.errors import TractdError
from tractd.names import clean_name, same_name
from tractd.profiles import store_requests
from tractd.profiles.store import Store
from tractd.protocol.control import MOST_REQUEST_BYTES, AskStatus, HoldLearning, Override, Reply
from tractd.protocol.messages import VERSION, Status

TICK_MS = 250  # a worker's death wakes the loop at once; this is for the frozen ones
EXIT_SECONDS = 10.0  # for the workers to hand over their learning; a frozen one is killed sooner
SUBSCRIBERS_SECONDS = 10.0  # for a subscriber to take the rest of a fast pipe's messages


def run(read_settings: Callable[[], Settings], wait_for_device: bool = False) -> None:
    """Run the daemon until a signal or the end of its input. SIGHUP calls `read_settings` again."""
    os.umask(0o077)
    with ExitStack() as stack:
        Supervisor(read_settings, wait_for_device, stack).run()


class Supervisor:
    def __init__(self, read_settings: Callable[[], Settings], wait_for_device: bool, stack: ExitStack) -> None:
        fork_server = stack.enter_context(closing(ForkServer()))
        self._read_settings = read_settings
        self._signals: set[int] = set()
        self._ends_with_terminal = system.has_terminal() and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN  # nohup
        self._wakeups, waker = (stack.enter_context(end) for end in socket.socketpair())
        waker.setblocking(False)
        signal.set_wakeup_fd(waker.fileno(), warn_on_full_buffer=False)
        stack.callback(signal.set_wakeup_fd, -1)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGTSTP):
            signal.signal(number, lambda number, _: self._signals.add(number))

        settings = read_settings()
        check_models(settings, Settings())
        sockets = stack.enter_context(serving(settings))
        self._may_adapt, self._paused = settings.adapt, pause.is_paused(settings)
        self._shared = SharedState.create(sockets.folder)
        self._publisher = stack.enter_context(closing(Publisher(settings, sockets, self._shared)))
        context = zmq.Context()
        stack.callback(context.destroy, 500)
        self._reports, self._control = context.socket(zmq.PULL), context.socket(zmq.ROUTER)
        self._control.maxmsgsize = MOST_REQUEST_BYTES
        self._reports.bind(sockets.reports)
        self._control.bind(sockets.control)
        self._poller = zmq.Poller()
        for source in (self._wakeups, self._reports, self._control, fork_server.fileno()):
            self._poller.register(source, zmq.POLLIN)

        self._writer = StoreWriter(Store(settings.store_path), wake=lambda: waker.send(b"\0"))
        self._pool = WorkerPool(self._with_pause(settings), self._shared, fork_server, wait_for_device)
        self._bad_reload: str | None = None
        self._problem_log = ProblemLog()
        self._latency_ms: float | None = None
        self._next_status = time.monotonic() + 1
        self._ready = False

    def run(self) -> None:
        pool = self._pool
        try:
            pool.supervise()
            while not (self._must_stop() or pool.has_finished_input()):
                self._serve(TICK_MS)
                if signal.SIGHUP in self._signals:
                    self._reload()
                if signal.SIGTSTP in self._signals:
                    self._signals.remove(signal.SIGTSTP)
                    pool.suspend()
                self._report()
            system.notify("STOPPING=1")
            if not self._must_stop():
                self._publisher.linger_seconds = SUBSCRIBERS_SECONDS
            pool.stop_input()
            self._serve_until(pool.has_drained, wire.DRAIN_SECONDS)
        finally:
            pool.ask_all_to_stop()
            self._serve_until(pool.all_exited, EXIT_SECONDS)
            pool.kill_all()
            self._writer.close(seconds=10)
            self._answer_changes()

    def _must_stop(self) -> bool:
        return bool(self._signals & {signal.SIGINT, signal.SIGTERM})

    def _serve_until(self, condition: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            self._serve(TICK_MS)

    def _serve(self, wait_ms: int) -> None:
        ready = dict(self._poller.poll(wait_ms))
        if self._wakeups.fileno() in ready:
            self._wakeups.recv(4096)
        self._take_reports()
        if self._control in ready:
            *reply_to, body = self._control.recv_multipart()
            self._answer(reply_to, body)
        self._answer_changes()
        self._pool.supervise()

    def _take_reports(self) -> None:
        while self._reports.poll(0):
            match report := _decode_report(self._reports.recv()):
                case wire.Heartbeat():
                    self._pool.record(report)
                case store_requests.Learn() | store_requests.SaveStatistics():
                    self._writer.submit(report)

    def _answer(self, reply_to: list[bytes], body: bytes) -> None:
        try:
            match request := _decode_request(body):
                case AskStatus():
                    self._reply(reply_to, Reply(status=self._status()))
                case Override():
                    self._override(request)
                    self._reply(reply_to, Reply())
                case HoldLearning(seconds):
                    self._shared.held_until = max(self._shared.held_until, time.monotonic() + seconds)
                    self._reply(reply_to, Reply())
                case _:
                    self._writer.submit(request, reply_to)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            self._reply(reply_to, Reply(f"malformed request ({error}); restart the daemon if tractd was upgraded"))
        except TractdError as error:
            self._reply(reply_to, Reply(str(error)))

    def _answer_changes(self) -> None:
        while not self._writer.done.empty():
            reply_to, change, error = self._writer.done.get()
            self._pool.send_to_stages(wire.Refresh())
            chosen = None if error else self._pool.settings.speaker
            if (
                isinstance(change, store_requests.Rename | store_requests.Forget)
                and chosen
                and same_name(change.name, chosen)
            ):
                self._override(Override(speaker=change.new_name if isinstance(change, store_requests.Rename) else None))
            self._reply(reply_to, Reply(error))

    def _reply(self, reply_to: list[bytes], reply: Reply) -> None:
        self._control.send_multipart([*reply_to, msgspec.msgpack.encode(reply)])

    def _override(self, override: Override) -> None:
        settings = self._pool.settings
        if override.speaker is not UNSET:
            settings = structs.replace(settings, speaker=clean_name(override.speaker) if override.speaker else "")
        if override.adapt is True:  # a pause that cannot be taken off the disk goes on
            pause.set_paused(settings, False)
        if override.adapt is not UNSET:
            self._paused = not override.adapt
        self._pool.apply(self._with_pause(settings))
        if override.adapt is False:  # and one that cannot be saved still begins
            pause.set_paused(settings, True)
        if override.adapt is True and not self._may_adapt:
            raise TractdError("learning is off in the daemon's settings; set adapt = true, or leave out --no-adapt")

    def _with_pause(self, settings: Settings) -> Settings:
        return structs.replace(settings, adapt=self._may_adapt and not self._paused)

    def _reload(self) -> None:
        self._signals.remove(signal.SIGHUP)
        if self._ends_with_terminal and not system.has_terminal():  # a real hang-up: do not go on listening unseen
            self._signals.add(signal.SIGTERM)
            return
        system.notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
        try:
            settings = self._read_settings()
            check_reload(settings, self._pool.settings)
        except TractdError as error:
            self._bad_reload = f"the reload failed and the old settings stay: {error}"
        else:
            self._bad_reload, self._may_adapt = None, settings.adapt
            self._pool.apply(self._with_pause(settings))
            log.info("settings reloaded")
        system.notify("READY=1")

    def _status(self) -> Status:
        pool = self._pool
        problems = dict.fromkeys(filter(None, [*pool.problems(), self._writer.problem, self._bad_reload]))
        return Status(
            VERSION, time.time(), pool.input, pool.dropped, self._latency_ms, pool.workers(), list(problems),
            self._shared.learning, pool.settings.speaker or None, self._publisher.endpoint, self._paused,
        )  # fmt: skip

    def _report(self) -> None:
        if not self._ready and self._pool.input != "starting":  # a missing microphone is waited for, not failed on
            self._ready = True
            log.info("publishing on %s", self._publisher.endpoint)
            system.notify("READY=1")
        if (now := time.monotonic()) >= self._next_status:
            self._next_status = max(self._next_status + 1, now + 0.5)
            self._latency_ms, self._pool.latency_ms = self._pool.latency_ms, None
            status = self._status()
            self._publisher.publish(status)
            self._problem_log.update(status.problems)
            system.notify("WATCHDOG=1", f"STATUS={status.problems[0] if status.problems else status.input}")


_decode_report = msgspec.msgpack.Decoder(wire.Report).decode
_decode_request = msgspec.msgpack.Decoder(store_requests.Change | AskStatus | Override | HoldLearning).decode
