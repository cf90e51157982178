"""All that depends on the operating system, apart from the systemd units.

Unix-only modules are imported where they are used, so that a subscriber on any system can import this.
"""

import array
import contextlib
import ctypes
import os
import select
import signal
import socket
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from tractd.errors import TractdError

SYSTEM_RUNTIME = Path("/run/tractd")  # the system unit's RuntimeDirectory
PR_SET_PDEATHSIG, PR_SET_NAME = 1, 15

# Our matrices are small, so BLAS threads only spin. These must be set before numpy is imported.
SINGLE_THREADED = {f"{name}_THREADS": "1" for name in ("OPENBLAS_NUM", "OMP_NUM", "MKL_NUM", "VECLIB_MAXIMUM")}


def runtime_folder() -> Path:
    """The folder for this user's sockets and locks."""
    if SYSTEM_RUNTIME.is_dir() and SYSTEM_RUNTIME.stat().st_uid == os.getuid():
        return SYSTEM_RUNTIME
    if os.access(session_folder(), os.W_OK):
        return private_folder(session_folder() / "tractd")
    return private_folder(Path(tempfile.gettempdir()) / f"tractd-{os.getuid()}")


def session_folder() -> Path:
    """The runtime folder of this user's login session, if there is one."""
    return Path(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}")


def private_folder(path: Path) -> Path:
    """Make a folder that only this user can enter, refusing one that somebody else put there."""
    path.mkdir(mode=0o700, exist_ok=True)
    found = path.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
        raise TractdError(f"{path} is not a folder of your own; remove it, or set XDG_RUNTIME_DIR")
    if found.st_mode & 0o077:
        path.chmod(0o700)
    return path


def write_private(path: Path, content: bytes, replace: bool = False) -> None:
    """Write a file that only this user can read. It appears whole or not at all, and then survives a power cut."""
    if not replace and os.path.lexists(path):
        raise TractdError(f"{path} already exists; remove it or choose another name")
    draft = path.with_name(f".tractd-{os.urandom(4).hex()}.part")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise TractdError(f"cannot write {path}: {error.strerror}; check the path and the free space") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:  # not every file system can sync a folder
        folder = os.open(path.parent, os.O_RDONLY)
        stack.callback(os.close, folder)
        os.fsync(folder)


@contextlib.contextmanager
def try_lock(path: Path, shared: bool = False) -> Iterator[bool]:
    """Whether a folder or file could be locked. The lock lasts until the block is left or this process ends."""
    import fcntl

    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        yield False
        return
    try:
        yield True
    finally:
        os.close(descriptor)


def is_listening(path: Path) -> bool:
    """Whether a process accepts connections on this Unix socket."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        try:
            probe.connect(str(path))
        except BlockingIOError, TimeoutError:  # its backlog is full
            return True
        except OSError:
            return False
        return True


def waiting_bytes_meter(descriptor: int) -> Callable[[], int]:
    """A function that says how much can be read without blocking."""
    import fcntl
    import termios

    count = array.array("i", [0])

    def in_pipe() -> int:
        fcntl.ioctl(descriptor, termios.FIONREAD, count)
        return count[0]

    def in_file() -> int:
        return os.fstat(descriptor).st_size - os.lseek(descriptor, 0, os.SEEK_CUR)

    return in_file if stat.S_ISREG(os.fstat(descriptor).st_mode) else in_pipe


def nothing_more_will_come(descriptor: int) -> bool:
    """Whether this is a file, or a pipe or socket whose writer has finished."""
    poll = select.poll()
    poll.register(descriptor, getattr(select, "POLLRDHUP", select.POLLHUP))
    return bool(poll.poll(0)) or stat.S_ISREG(os.fstat(descriptor).st_mode)


def elapsed_seconds() -> float:
    """A steady clock that, on Linux, also counts the time that the machine sleeps."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def has_terminal() -> bool:
    """Whether this process has a controlling terminal, and it is still open."""
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK))
    except OSError:
        return False
    return True


def die_with_parent() -> None:
    """Have Linux end this process with its parent, even if it is frozen by then."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def name_process(name: str) -> None:
    """The name that `top` shows and `pkill` matches, on Linux."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_NAME, name.encode())


def silence_c_libraries() -> None:
    """Drop what ALSA and PortAudio print on their own, and keep Python's standard error."""
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)


def notify(*lines: str) -> None:
    """Tell systemd something, if it is listening (see sd_notify)."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, contextlib.suppress(OSError):
            channel.setblocking(False)
            channel.sendto("\n".join(lines).encode(), "\0" + address[1:] if address[0] == "@" else address)
