"""Where a daemon's sockets are, and how the one daemon of a profile store is found from that store.

The daemon locks the store's folder, which works on a full or read-only disk too. Beside the store it notes where its
sockets are, since a caller's environment may name another runtime folder.
"""

import hashlib
import ipaddress
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tractd import system
from tractd.config.settings import Settings
from tractd.errors import TractdError

LONGEST_SOCKET_PATH = 103  # bytes, on macOS; Linux allows four more
ALREADY_RUNNING = "a daemon is already running on this profile store; stop it, or set TRACTD_STATE_DIR for a second one"


def public_endpoint(settings: Settings) -> str:
    return settings.endpoint or ipc(system.runtime_folder() / "stream")


def ipc(path: Path) -> str:
    if len(bytes(path)) > LONGEST_SOCKET_PATH:
        raise TractdError(f"the socket path {path} is over {LONGEST_SOCKET_PATH} bytes long; use a shorter folder")
    return f"ipc://{path}"


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def short_name(path: Path) -> str:
    return hashlib.sha256(bytes(path.resolve())).hexdigest()[:8]


class DaemonSockets:
    """The private sockets of a store's daemon: where they are now, or else where this process would put them."""

    def __init__(self, settings: Settings) -> None:
        self.folder = _noted_folder(settings) or system.private_folder(
            system.runtime_folder() / short_name(settings.store_path)
        )
        self.control = ipc(self.folder / "control")  # requests from commands and the page
        self.reports = ipc(self.folder / "reports")  # workers to the supervisor
        self.outbox = self.folder / "outbox"  # public messages on their way out, as lines of JSON
        self.stream = ipc(self.folder / "stream")  # the public messages again, whatever the endpoint is
        self.tap = ipc(self.folder / "tap")  # audio, while someone enrols or calibrates

    def daemon_is_running(self) -> bool:
        return system.is_listening(self.folder / "control")


@contextmanager
def serving(settings: Settings) -> Iterator[DaemonSockets]:
    """Be the store's one daemon within this block."""
    with ExitStack() as stack:
        if folder := _store_folder(settings):
            while not stack.enter_context(system.try_lock(folder)):
                if is_served(settings):
                    raise TractdError(ALREADY_RUNNING)
                time.sleep(0.05)  # a command is writing to the store
        sockets = DaemonSockets(settings)
        if not stack.enter_context(system.try_lock(sockets.folder / "lock")):  # the store's folder may be a new one
            raise TractdError(ALREADY_RUNNING)
        with suppress(TractdError):  # on a full disk, callers with another environment are refused instead
            system.write_private(_note_path(settings), bytes(sockets.folder), replace=True)
            stack.callback(_remove_note, settings)
        yield sockets


@contextmanager
def without_daemon(settings: Settings) -> Iterator[bool]:
    """Whether no daemon serves the store. If none does, none starts until the block is left."""
    with ExitStack() as stack:
        folder = _store_folder(settings)
        unlocked = not folder or stack.enter_context(system.try_lock(folder, shared=True))
        yield unlocked and not DaemonSockets(settings).daemon_is_running()


def is_served(settings: Settings) -> bool:
    """Whether a daemon holds the store, even one that is still starting or cannot be reached from here."""
    if not (folder := _note_path(settings).parent).is_dir():
        return False
    with system.try_lock(folder, shared=True) as unlocked:
        return not unlocked


def _store_folder(settings: Settings) -> Path | None:
    """None if it cannot be made, in which case there is no store to guard."""
    folder = _note_path(settings).parent
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder if os.access(folder, os.R_OK | os.X_OK) else None


def _note_path(settings: Settings) -> Path:
    return settings.store_path.resolve().with_name("daemon-sockets")


def _noted_folder(settings: Settings) -> Path | None:
    """A note that outlived a crash may name a folder that is gone, or by now somebody else's."""
    note = _note_path(settings)
    with suppress(OSError, ValueError):
        folder = Path(os.fsdecode(note.read_bytes()))
        for_this_store = folder.name == short_name(settings.store_path)  # the note may have been copied with a store
        if for_this_store and folder.lstat().st_uid == note.stat().st_uid and system.is_listening(folder / "control"):
            return folder
    return None


def _remove_note(settings: Settings) -> None:
    with suppress(OSError):
        _note_path(settings).unlink()
