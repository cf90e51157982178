"""`tractd ui`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from tractd.cli import terminal
from tractd.cli.terminal import ReferencePath
from tractd.errors import TractdError

if TYPE_CHECKING:
    from tractd.config.settings import Settings


def ui(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on loopback; 0 is any free one.")] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    source: Annotated[
        str | None, typer.Option("--input", metavar="SOURCE", help="The device or file, if no daemon runs.")
    ] = None,
    reference: ReferencePath = None,
) -> None:
    """Open the live page.

    It shows the running daemon. If there is none, one is started, and stopped again with Ctrl-C.

    Example: tractd ui --input USB
    """
    from tractd.config.settings import load_settings
    from tractd.config.sockets import DaemonSockets

    settings = load_settings(input=source, reference=reference)
    run_flags = None
    if not DaemonSockets(settings).daemon_is_running():
        run_flags = [f"--{flag}={value}" for flag, value in (("input", source), ("reference", reference)) if value]
    elif source:
        raise TractdError("a daemon is already running with its own input; stop it, or leave out --input")
    show_page(settings, port, not no_browser, run_flags)


def show_page(settings: Settings, port: int = 0, browser: bool = True, run_flags: Sequence[str] | None = None) -> None:
    """Print the page's address, and serve it until Ctrl-C or SIGTERM."""
    import asyncio

    from tractd.web import launch

    def announce(address: str) -> None:
        print(address, flush=True)
        terminal.say("The live page is at that address, which is yours alone. Ctrl-C stops it.")

    asyncio.run(launch.show(settings, announce, port, browser, run_flags))
