"""Values that the daemon's processes share in memory, because a message would be late or die with its sender."""

import ctypes
import mmap
import time
from pathlib import Path
from typing import Self


class InputPosition(ctypes.Structure):
    """Where a new capture process takes up a file or a pipe. Samples are counted in one channel."""

    _fields_ = (
        ("samples", ctypes.c_int64),  # taken so far
        ("end", ctypes.c_int64),  # how many there are, if something else follows them in the pipe; else 0
        ("rate", ctypes.c_int64),
        ("channels", ctypes.c_int64),
        ("encoding", ctypes.c_char * 16),  # empty until a pipe's header has been read
    )


class SharedState(ctypes.Structure):
    """Capture writes `position`, and the supervisor the rest."""

    _fields_ = (
        ("position", InputPosition),
        ("adapt", ctypes.c_bool),  # the setting, unless the user has paused learning
        ("held_until", ctypes.c_double),  # on the monotonic clock; nothing is learned before then
        ("features_wanted", ctypes.c_bool),  # whether anyone subscribes to them
        ("articulation_wanted", ctypes.c_bool),
        ("mapper_down", ctypes.c_bool),  # it is not coming back soon, so nobody should wait for it
        ("identifier_down", ctypes.c_bool),
    )

    @classmethod
    def create(cls, folder: Path) -> Self:
        (folder / "state").unlink(missing_ok=True)
        (folder / "state").write_bytes(bytes(cls()))
        return cls.attach(folder)

    @classmethod
    def attach(cls, folder: Path) -> Self:
        with (folder / "state").open("r+b") as file:
            return cls.from_buffer(mmap.mmap(file.fileno(), ctypes.sizeof(cls)))

    @property
    def learning(self) -> bool:
        """Whether what is heard at this moment may be learned."""
        return self.adapt and time.monotonic() >= self.held_until

    def is_down(self, role: str) -> bool:
        return getattr(self, f"{role}_down")

    def set_down(self, role: str, down: bool) -> None:
        setattr(self, f"{role}_down", down)
