"""Commands that pass the daemon's messages on to other programs."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

from tractd.cli import terminal
from tractd.cli.terminal import Endpoint, KeyFile, ServerKey


def osc(
    host: Annotated[str, typer.Option(help="Where the avatar program runs.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="Its VMC port.")] = 39539,
    rate: Annotated[float, typer.Option(min=1, max=100, help="Updates a second.")] = 60,
    gain: Annotated[float, typer.Option(min=0, max=10, help="Scales every blend shape.")] = 1,
    arkit: Annotated[bool, typer.Option("--arkit", help="Also send ARKit's mouth shapes.")] = False,
    perfect_sync: Annotated[bool, typer.Option("--perfect-sync", help="As --arkit, but spelt JawOpen.")] = False,
    visemes: Annotated[bool, typer.Option("--visemes", help="Also send the fifteen Oculus visemes.")] = False,
    endpoint: Endpoint = None,
    server_key: ServerKey = None,
    key_file: KeyFile = None,
) -> None:
    """Move an avatar's mouth, over OSC (VMC).

    Example: tractd osc --port 39540 --arkit
    """
    from tractd.bridges.vmc import bridge, choose_rig

    with terminal.subscribe(["articulation"], endpoint, server_key, key_file) as client:
        terminal.say(f"Sending to {host} port {port}.")
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the mouth is closed
        with suppress(KeyboardInterrupt):
            bridge(client, host, port, rate, gain, choose_rig(arkit, visemes, perfect_sync))
