"""The messages between the daemon's own processes. None is public, and any release may change them."""

from typing import Literal

from msgspec import Struct

from tractd.config.settings import Settings
from tractd.models.contracts import Guess, Turn
from tractd.profiles.store_requests import Learn, SaveStatistics
from tractd.protocol.messages import InputState

type Role = Literal["capture", "mapper", "identifier"]

STAGES: tuple[Role, ...] = ("mapper", "identifier")  # the workers that capture sends its frames to
FROZEN_SECONDS = 3.0  # a worker that has not reported for this long is killed
COMPILING_SECONDS = 600.0  # unless this is the very first start, perhaps on a small board
DRAIN_SECONDS = 10.0  # after a signal, the longest wait for queued frames to be published
EXIT_FATAL = 3  # trying again cannot help
EXIT_INPUT_LOST = 4


class Assignment(Struct):
    """All that a worker is told when it starts."""

    role: Role
    settings: Settings
    stream: str  # later streams sort after earlier ones


class _Compact(Struct, tag=True, array_like=True, gc=False):
    """Encoded without field names, since one is sent for every frame."""


class Block(_Compact):
    """Frames from capture. A stream's last block is empty, and is repeated until the daemon stops."""

    stream: str
    origin: float  # the Unix time at which `t` was 0, as of this block
    frames: bytes
    last: bool = False
    samples: bytes = b""  # float32, all since the last block; only for an identifier that has an embedder
    first_sample: int = 0  # its index in the stream
    learn: bool = False  # whether learning was on all the while that this was heard


class Decisions(_Compact):
    """The identifier's events up to a frame, sent even when there are none."""

    stream: str
    last_frame: int
    events: list[tuple[Guess | None, Turn | None]]  # one or the other
    last: bool = False


class Refresh(_Compact):
    """The store has changed."""


class Apply(_Compact):
    """Settings that take effect without a restart have changed."""

    settings: Settings


type StageMessage = Block | Decisions | Refresh | Apply


class Heartbeat(Struct, tag=True):
    """A worker's periodic report of its state."""

    role: Role
    pid: int
    timeout_seconds: float = FROZEN_SECONDS  # how long until the next
    problem: str | None = None
    if_frozen: str | None = None  # what is wrong if no other heartbeat follows
    input: InputState | None = None
    dropped: int = 0  # since the last heartbeat
    latency_ms: float | None = None
    exiting: bool = False  # its exit status will say what to make of the problem
    finished: str | None = None  # a stream of which it has passed on everything
    input_ended: bool = False


type Report = Heartbeat | Learn | SaveStatistics
