"""Where a daemon's sockets are."""

import hashlib
from pathlib import Path

from tractd import system
from tractd.config.settings import Settings
from tractd.errors import TractdError

LONGEST_SOCKET_PATH = 103  # bytes, on macOS; Linux allows four more


def public_endpoint(settings: Settings) -> str:
    return settings.endpoint or ipc(system.runtime_folder() / "stream")


def ipc(path: Path) -> str:
    if len(bytes(path)) > LONGEST_SOCKET_PATH:
        raise TractdError(f"the socket path {path} is over {LONGEST_SOCKET_PATH} bytes long; use a shorter folder")
    return f"ipc://{path}"


def short_name(path: Path) -> str:
    return hashlib.sha256(bytes(path.resolve())).hexdigest()[:8]


class DaemonSockets:
    """The private sockets of the daemon that serves one profile store, so that daemons of two stores never meet."""

    def __init__(self, settings: Settings) -> None:
        self.folder = system.private_folder(system.runtime_folder() / short_name(settings.store_path))
        self.control = ipc(self.folder / "control")  # requests from commands and the page
        self.reports = ipc(self.folder / "reports")  # workers to the supervisor
        self.outbox = ipc(self.folder / "outbox")  # public messages on their way out
        self.stream = ipc(self.folder / "stream")  # the public messages again, whatever the endpoint is
        self.tap = ipc(self.folder / "tap")  # audio, while someone enrols or calibrates

    def inbox(self, worker: str) -> str:
        return ipc(self.folder / worker)

    def daemon_is_running(self) -> bool:
        return system.is_listening(self.folder / "control")
