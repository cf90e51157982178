"""Where live audio comes from: a microphone, a file at the pace of speech, or a pipe."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from tractd.errors import TractdError
from tractd.protocol.messages import InputState

WAIT_SECONDS = 0.2  # a source yields at least this often, with no samples if need be
STALLED_SECONDS = 1.5

GONE = "the microphone has gone; plug it in again"
NO_AUDIO = "the microphone sends no audio; restart the sound server"


class Chunk(NamedTuple):
    samples: np.ndarray  # (samples, channels), in any type that the conditioner takes
    lost_seconds: float = 0.0  # audio that went missing just before them


NOTHING = Chunk(np.zeros((0, 1), np.float32))


class Source(Protocol):
    rate: int
    channels: int

    def __iter__(self) -> Iterator[Chunk]: ...


class InputLostError(TractdError):
    """The microphone is gone or frozen, and may come back."""

    def __init__(self, state: InputState, message: str) -> None:
        super().__init__(message)
        self.state = state
