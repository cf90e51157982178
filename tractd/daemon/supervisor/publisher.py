"""The public endpoint: where it is, and who may connect to it."""

from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import zmq

from tractd import system
from tractd.config.settings import Settings
from tractd.config.sockets import DaemonSockets, ipc, is_loopback, public_endpoint, short_name
from tractd.daemon.shared_state import SharedState
from tractd.daemon.supervisor.forwarder import Forwarder
from tractd.errors import TractdError
from tractd.protocol.keys import read_key_pair, server_key_path
from tractd.protocol.messages import Message, json_line

QUEUED_MESSAGES = 10_000  # 47 s for each subscriber; a slower one loses the newest and holds up nobody
LONGEST_SUBSCRIPTION_BYTES = 4096


def check_endpoint(settings: Settings) -> None:
    """Features can be turned back into speech, so nothing goes beyond this machine unencrypted."""
    if not settings.endpoint.startswith("tcp://"):
        return
    if settings.allowed_keys:
        read_key_pair(server_key_path())
    elif not is_loopback(settings.endpoint.removeprefix("tcp://").rpartition(":")[0].strip("[]")):
        raise TractdError(f"{settings.endpoint} is beyond loopback and needs allowed_keys; see `tractd keys --help`")


class Publisher:
    def __init__(self, settings: Settings, sockets: DaemonSockets, shared: SharedState) -> None:
        check_endpoint(settings)
        self.endpoint = public_endpoint(settings)
        self.linger_seconds = 1.0  # how long `close` waits for a subscriber that is behind
        self._context = zmq.Context()
        self._cleanup = ExitStack()
        self._public = self._context.socket(zmq.XPUB)
        self._public.sndhwm, self._public.maxmsgsize = QUEUED_MESSAGES, LONGEST_SUBSCRIPTION_BYTES
        self._public.bind(sockets.stream)  # first, since options apply to later binds only
        try:
            self._public.bind(self._claim_path() if self.endpoint.startswith("ipc://") else self._secure_tcp(settings))
        except zmq.ZMQError as error:
            reason = zmq.strerror(error.errno or 0)
            raise TractdError(f"cannot publish on {self.endpoint}: {reason}; choose another --endpoint") from error
        self._forwarder = Forwarder(sockets.outbox, self._public, shared)

    def publish(self, message: Message) -> None:
        self._forwarder.send(json_line(message))

    def close(self) -> None:
        """Deliver all that has been published to the subscribers that keep up."""
        self._forwarder.close()
        self._public.close(round(1000 * self.linger_seconds))
        self._cleanup.close()
        self._context.term()

    def _claim_path(self) -> str:
        """ZeroMQ would replace whatever is at the path, be it another daemon's socket or somebody's file."""
        path = Path(self.endpoint.removeprefix("ipc://"))
        taken = f"another program is already publishing on {self.endpoint}; stop it, or choose another --endpoint"
        if not self._cleanup.enter_context(system.try_lock(system.runtime_folder() / f"{short_name(path)}.lock")):
            raise TractdError(taken)
        if path.is_symlink() or (path.exists() and not path.is_socket()):
            raise TractdError(f"{path} exists and is not a socket; choose another --endpoint")
        if system.is_listening(path):
            raise TractdError(taken)
        self._cleanup.callback(path.unlink, missing_ok=True)
        return ipc(path)

    def _secure_tcp(self, settings: Settings) -> str:
        if settings.allowed_keys:
            from zmq.auth.thread import ThreadAuthenticator  # loads asyncio

            authenticator = ThreadAuthenticator(self._context)
            authenticator.configure_curve_callback("*", _AllowedKeys(settings.allowed_keys))
            authenticator.start()
            self._cleanup.callback(authenticator.stop)
            self._public.curve_secretkey = read_key_pair(server_key_path())[1]
            self._public.curve_server = True
        self._public.ipv6 = "[" in self.endpoint
        return self.endpoint.replace("//localhost:", "//127.0.0.1:")


class _AllowedKeys(NamedTuple):
    """The credentials provider that `zmq.auth` asks about each subscriber's public key, in Z85."""

    keys: tuple[str, ...]

    def callback(self, _domain: str, key: bytes) -> bool:
        return key.decode() in self.keys
