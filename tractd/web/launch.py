"""Showing the page: its server until a signal, a browser, and a daemon if none is running."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack, closing, contextmanager
from pathlib import Path

from tractd import system
from tractd.config.settings import Settings
from tractd.config.sockets import is_served
from tractd.errors import TractdError
from tractd.protocol.control import Control
from tractd.web.server import serving

POLL_SECONDS = 0.05
RESTART_SECONDS = 3.0  # between starts of a daemon that keeps failing


async def show(
    settings: Settings, announce: Callable[[str], None], port: int, browser: bool, run_flags: Sequence[str] | None
) -> None:
    """Serve until Ctrl-C or SIGTERM. With `run_flags`, `tractd run` is started with them, and kept going."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with AsyncExitStack() as stack:
        daemon = None if run_flags is None else stack.enter_context(closing(OwnDaemon(settings, run_flags)))
        address = await stack.enter_async_context(serving(settings, port))
        # A misspelt device should end in its error, not in a browser on a dead page.
        while daemon and not (stop.is_set() or daemon.has_started()):
            await asyncio.sleep(POLL_SECONDS)
        if stop.is_set():
            return
        announce(address)
        if browser:
            stack.enter_context(_opened_in_browser(address))
        while not stop.is_set():
            if daemon:
                daemon.restart_if_ended()
            await asyncio.sleep(POLL_SECONDS)


class OwnDaemon:
    """A daemon that runs for as long as the page is served. Even if this process is killed, it ends too."""

    def __init__(self, settings: Settings, flags: Sequence[str]) -> None:
        self._settings = settings
        self._command = [sys.executable, "-P", "-m", "tractd", "run", "--quiet", *flags]
        self._start()

    def has_started(self) -> bool:
        if self._process.poll():
            raise TractdError("the daemon failed; the lines above say why")
        try:
            return self._process.returncode == 0 or Control(self._settings).status().input != "starting"
        except TractdError:
            return False

    def restart_if_ended(self) -> None:
        """Unless its file or pipe has come to an end, or another daemon has taken its place."""
        status = self._process.poll()
        if status is None or (status == 0 and self._settings.source != "device"):
            return
        if time.monotonic() > self._started_at + RESTART_SECONDS and not is_served(self._settings):
            self._start("--wait")

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()

    def _start(self, *flags: str) -> None:
        self._process = subprocess.Popen([*self._command, *flags], preexec_fn=system.die_with_parent)
        self._started_at = time.monotonic()


@contextmanager
def _opened_in_browser(address: str) -> Iterator[None]:
    """Every user can read a process's arguments, so the browser is given a private file that leads to the address."""
    with tempfile.TemporaryDirectory(dir=system.runtime_folder()) as folder:
        redirect = Path(folder, "tractd.html")
        system.write_private(redirect, f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">'.encode())
        if _has_screen():  # some browsers' commands return only when their window closes, hence the thread
            threading.Thread(target=webbrowser.open, args=(redirect.as_uri(),), daemon=True).start()
        yield


def _has_screen() -> bool:
    """Without one, `webbrowser` would give the terminal to a text browser."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
