"""Typed requests on the daemon's private control socket."""

import time

import msgspec
import zmq
from msgspec import UNSET, Struct, UnsetType

from tractd.config.settings import Settings
from tractd.config.sockets import DaemonSockets
from tractd.errors import TractdError
from tractd.protocol.messages import Status

MOST_REQUEST_BYTES = 256_000_000
ANSWER_SECONDS = 3.0


class AskStatus(Struct, tag=True):
    pass


class Override(Struct, tag=True):
    """Choose the speaker by hand (None leaves it to the identifier), or pause learning, until the next reload."""

    speaker: str | UnsetType | None = UNSET
    adapt: bool | UnsetType = UNSET


class Reply(Struct):
    error: str | None = None
    status: Status | None = None


class Control:
    """A client of the daemon that serves these settings' store."""

    def __init__(self, settings: Settings) -> None:
        self.sockets = DaemonSockets(settings)

    def status(self) -> Status:
        status = self.ask(AskStatus(), ANSWER_SECONDS).status
        assert status
        return status

    def override(self, override: Override) -> None:
        self.ask(override, ANSWER_SECONDS)

    def ask(self, request: Struct, seconds: float) -> Reply:
        if not self.sockets.daemon_is_running():
            raise TractdError("the daemon is not running; start it with `tractd run` or `tractd service install`")
        if len(encoded := msgspec.msgpack.encode(request)) > MOST_REQUEST_BYTES:
            raise TractdError(f"a request holds at most {MOST_REQUEST_BYTES // 10**6} MB; give fewer recordings")
        socket: zmq.Socket = zmq.Context.instance().socket(zmq.REQ)
        with socket:
            socket.linger = 0
            socket.connect(self.sockets.control)
            socket.send(encoded)
            deadline = time.monotonic() + seconds
            while not socket.poll(250):
                if time.monotonic() > deadline or not self.sockets.daemon_is_running():
                    raise TractdError("the daemon did not answer; restart it and try again")
            reply = msgspec.msgpack.decode(socket.recv(), type=Reply)
        if reply.error:
            raise TractdError(reply.error)
        return reply
