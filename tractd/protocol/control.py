"""Typed requests on the daemon's private control socket."""

import time
from typing import Annotated

import msgspec
import zmq
from msgspec import UNSET, Meta, Struct, UnsetType

from tractd.config.settings import Settings
from tractd.config.sockets import DaemonSockets, is_served
from tractd.errors import TractdError
from tractd.protocol.messages import Status

MOST_REQUEST_BYTES = 256_000_000
ANSWER_SECONDS = 5.0


class AskStatus(Struct, tag=True):
    pass


class Override(Struct, tag=True):
    """Choose the speaker by hand until the next reload (None leaves it to the identifier), or pause learning.

    `adapt=False` begins a pause, which outlasts reloads and restarts, and `adapt=True` ends it.
    """

    speaker: str | UnsetType | None = UNSET
    adapt: bool | UnsetType = UNSET


class HoldLearning(Struct, tag=True):
    """Learn nothing from what is heard in the next seconds. Unlike a pause, this lapses unless it is renewed."""

    seconds: Annotated[float, Meta(ge=0, le=30)]


class Reply(Struct):
    error: str | None = None
    status: Status | None = None


class Control:
    """A client of the daemon that serves these settings' store."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @property
    def sockets(self) -> DaemonSockets:
        return DaemonSockets(self._settings)

    def status(self) -> Status:
        status = self.ask(AskStatus(), ANSWER_SECONDS).status
        assert status
        return status

    def override(self, override: Override) -> None:
        self.ask(override, ANSWER_SECONDS)

    def hold_learning(self, seconds: float) -> None:
        self.ask(HoldLearning(seconds), ANSWER_SECONDS)

    def ask(self, request: Struct, seconds: float) -> Reply:
        sockets = self._find_daemon()
        if len(encoded := msgspec.msgpack.encode(request)) > MOST_REQUEST_BYTES:
            raise TractdError(f"a request holds at most {MOST_REQUEST_BYTES // 10**6} MB; give fewer recordings")
        socket: zmq.Socket = zmq.Context.instance().socket(zmq.REQ)
        with socket:
            socket.linger = 0
            socket.connect(sockets.control)
            socket.send(encoded)
            deadline = time.monotonic() + seconds
            while not socket.poll(250):
                if time.monotonic() > deadline or not sockets.daemon_is_running():
                    raise TractdError("the daemon did not answer; restart it and try again")
            reply = msgspec.msgpack.decode(socket.recv(), type=Reply)
        if reply.error:
            raise TractdError(reply.error)
        return reply

    def _find_daemon(self) -> DaemonSockets:
        """One that holds the store but does not listen may be starting."""
        deadline = time.monotonic() + ANSWER_SECONDS
        while not (sockets := self.sockets).daemon_is_running():
            if not is_served(self._settings):
                raise TractdError("the daemon is not running; start it with `tractd run` or `tractd service install`")
            if time.monotonic() > deadline:
                raise TractdError("a daemon holds the store but cannot be reached from here; restart or stop it")
            time.sleep(0.05)
        return sockets
