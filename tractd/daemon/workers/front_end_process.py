"""Runs the front end in a short-lived process, so that it neither delays a stage's frames nor adds to its memory."""

import subprocess
import sys
from contextlib import suppress
from typing import IO, Self

import numpy as np

from tractd.dsp.frames import FRAME, FRONT_END_VERSION, Frames
from tractd.errors import TractdError

_FORMAT = f"{FRONT_END_VERSION} {FRAME.itemsize}"


class FrontEndProcess:
    """Call it with a recording's samples for its frames. The process starts at the first call."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()

    def __call__(self, samples: np.ndarray) -> Frames:
        if not self._process:
            command = [sys.executable, "-P", "-m", __name__, _FORMAT]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdin and self._process.stdout
        try:
            _write(self._process.stdin, samples.astype(np.float32))
            return _read(self._process.stdout, FRAME)
        except (OSError, EOFError) as error:
            raise TractdError(
                "cannot analyse the stored recordings; restart the daemon if tractd was upgraded"
            ) from error


def _write(pipe: IO[bytes], array: np.ndarray) -> None:
    pipe.write(array.nbytes.to_bytes(8) + array.tobytes())
    pipe.flush()


def _read(pipe: IO[bytes], dtype: np.dtype) -> np.ndarray:
    header = pipe.read(8)
    content = pipe.read(size := int.from_bytes(header))
    if len(header) < 8 or len(content) < size:
        raise EOFError
    return np.frombuffer(content, dtype)


def _serve() -> None:
    from tractd.dsp.frontend import frames_of

    with suppress(EOFError, BrokenPipeError):  # the worker has gone
        while sys.argv[1] == _FORMAT:
            _write(sys.stdout.buffer, frames_of(_read(sys.stdin.buffer, np.dtype(np.float32))))


if __name__ == "__main__":
    _serve()
