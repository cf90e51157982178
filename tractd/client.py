"""Receive a running daemon's messages. This loads neither numpy, scipy nor PortAudio."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
import zmq

from tractd.config.settings import Settings, load_settings
from tractd.config.sockets import DaemonSockets
from tractd.errors import TractdError
from tractd.protocol.keys import read_key_pair
from tractd.protocol.messages import TOPICS, AnyMessage, Articulation, Features, Speaker, Status, Turn

__all__ = ["Articulation", "Attached", "Client", "Detached", "Features", "Gap", "Speaker", "Status", "Turn"]

SILENCE_SECONDS = 3.0  # a living daemon sends its status every second
POLL_SECONDS = 0.5


class Attached(NamedTuple):
    """The daemon has been heard. Every message from here on will be delivered, or counted in a `Gap`."""

    endpoint: str


class Detached(NamedTuple):
    """The daemon has gone quiet. The client attaches again by itself when it is back."""

    endpoint: str


class Gap(NamedTuple):
    """Frames are missing before the next message, because audio was lost or this program fell behind."""

    topic: str
    frames: int | None  # None when capture restarted, which begins a new stream


type Event = AnyMessage | Attached | Detached | Gap


class Client:
    """Iterate over it for messages of the given topics (all, if none), with `Attached`, `Detached` and `Gap`.

    Without an `endpoint` it finds the daemon of this user's `settings`, wherever and whenever that starts.
    One that demands CURVE needs its public `server_key`, and a `key_file` from `tractd keys` whose public half it
    allows.
    """

    def __init__(
        self,
        *topics: str,
        endpoint: str | None = None,
        server_key: str | None = None,
        key_file: Path | None = None,
        settings: Settings | None = None,
    ) -> None:
        if unknown := set(topics) - set(TOPICS):
            raise TractdError(f"there is no topic {min(unknown)!r}; choose from {', '.join(TOPICS)}")
        if bool(server_key) != bool(key_file):
            raise TractdError("CURVE needs both the server's public key and a key file; see `tractd keys --help`")
        self._local_settings = None if endpoint else settings or load_settings()
        self._topics = {topic.encode() for topic in topics or TOPICS}
        self._curve_keys = (server_key.encode(), *read_key_pair(key_file)) if server_key and key_file else None
        self.endpoint = endpoint or ""
        self._connect(self._find_endpoint())
        self._heard_at: float | None = None
        self._last_frames: dict[str, tuple[str, int]] = {}

    def __iter__(self) -> Iterator[Event]:
        return self.events()

    def events(self, seconds: float = float("inf")) -> Iterator[Event]:
        """The same as iterating, but for a limited time."""
        decode = msgspec.json.Decoder(AnyMessage).decode
        for item in self.raw(seconds):
            event = decode(item) if isinstance(item, bytes) else item
            if isinstance(event, Features | Articulation):
                stream, frame = self._last_frames.get(event.topic, (event.stream, event.frame - 1))
                self._last_frames[event.topic] = event.stream, event.frame
                if (stream, frame) != (event.stream, event.frame - 1):
                    yield Gap(event.topic, event.frame - frame - 1 if stream == event.stream else None)
            yield event

    def raw(self, seconds: float = float("inf")) -> Iterator[bytes | Attached | Detached]:
        """Each message's JSON, not decoded, for passing on."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            has_message = self._socket.poll(round(1000 * min(left, POLL_SECONDS)))
            yield from self._receive() if has_message else self._check_silence()

    def waiting(self) -> Iterator[bytes | Attached | Detached]:
        """As `raw`, but only what has already come."""
        while self._socket.get(zmq.EVENTS) == zmq.POLLIN:
            yield from self._receive()
        yield from self._check_silence()

    def _receive(self) -> Iterator[bytes | Attached]:
        topic, body = self._socket.recv_multipart()
        if self._heard_at is None:
            yield Attached(self.endpoint)
        self._heard_at = time.monotonic()
        if topic in self._topics:
            yield body

    def _check_silence(self) -> Iterator[Detached]:
        if self._heard_at is None:
            self._look_again()
        elif time.monotonic() - self._heard_at > SILENCE_SECONDS:
            self._heard_at = None
            yield Detached(self.endpoint)

    def _find_endpoint(self) -> str:
        return DaemonSockets(self._local_settings).stream if self._local_settings else self.endpoint

    def _look_again(self) -> None:
        """A local daemon may start in another runtime folder.

        Over TCP, ZeroMQ neither notices a peer that vanished nor tries again after a refused handshake.
        """
        endpoint = self._find_endpoint()
        unanswered = endpoint.startswith("tcp://") and time.monotonic() - self._connected_at > SILENCE_SECONDS
        if endpoint != self.endpoint or unanswered:
            self._socket.close()
            self._connect(endpoint)

    def _connect(self, endpoint: str) -> None:
        self.endpoint, self._connected_at = endpoint, time.monotonic()
        self._socket = socket = zmq.Socket(zmq.Context.instance(), zmq.SUB)
        socket.linger, socket.ipv6 = 0, "[" in endpoint
        try:
            if self._curve_keys:
                socket.curve_serverkey, socket.curve_publickey, socket.curve_secretkey = self._curve_keys
            for topic in self._topics | {b"status"}:
                socket.subscribe(topic)
            socket.connect(endpoint)
        except zmq.ZMQError as error:
            socket.close()
            raise TractdError(f"cannot subscribe to {endpoint}: {error}; check the address and keys") from error

    def close(self) -> None:
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
