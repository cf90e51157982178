"""Showing the page: its server until a signal, a browser, and a daemon if none is running."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

from tractd import system
from tractd.config.settings import Settings
from tractd.errors import TractdError
from tractd.protocol.control import Control
from tractd.web.server import serving

LOOK_SECONDS = 0.05


async def show(
    settings: Settings, announce: Callable[[str], None], port: int, browser: bool, run_flags: Sequence[str] | None
) -> None:
    """Serve until Ctrl-C or SIGTERM. With `run_flags`, `tractd run` is started with them, and lives as long."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with AsyncExitStack() as stack:
        daemon = None if run_flags is None else stack.enter_context(_own_daemon(run_flags))

        async def wait_until(condition: Callable[[], bool]) -> None:
            while not (stop.is_set() or condition()):
                if daemon and daemon.poll():
                    raise TractdError("the daemon failed; the lines above say why")
                await asyncio.sleep(LOOK_SECONDS)

        address = await stack.enter_async_context(serving(settings, port))
        # A misspelt device should end in its error, not in a browser on a dead page.
        await wait_until(lambda: not daemon or daemon.returncode == 0 or _has_started(settings))
        if stop.is_set():
            return
        announce(address)
        if browser:
            stack.enter_context(_opened_in_browser(address))
        await wait_until(stop.is_set)


def _has_started(settings: Settings) -> bool:
    try:
        return Control(settings).status().input != "starting"
    except TractdError:
        return False


@contextmanager
def _own_daemon(flags: Sequence[str]) -> Iterator[subprocess.Popen[bytes]]:
    """Even if this process is killed, the daemon must not go on listening unseen."""
    command = [sys.executable, "-P", "-m", "tractd", "run", "--quiet", *flags]
    with subprocess.Popen(command, preexec_fn=system.die_with_parent) as daemon:
        try:
            yield daemon
        finally:
            daemon.terminate()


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
